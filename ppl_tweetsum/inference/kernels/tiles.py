"""The words of the corpus, arranged so that a scan meets almost no padding.

Each device sorts its slots by phrase length and cuts them into tiles as wide as its lanes. A tile takes
as many rows as its longest phrase needs, and a row holds up to four words of each phrase.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from ppl_tweetsum.corpus.phrases import LONGEST, NO_WORD
from ppl_tweetsum.inference.compile.staging import bucket
from ppl_tweetsum.models.decay import AnyArray

LONGEST_PHRASE = max(LONGEST.values())
PLACES_IN_ROW = 4
COMMON_WORDS = 500
EMPTY_WORDS = 16
"""The last words of the padded vocabulary mark empty places. With only one, counting would queue for it."""


class Tiles(NamedTuple):
    slot: Int[AnyArray, "tile lane"]
    """Which of the device's slots, flattened, stands here."""
    position: Int[AnyArray, "step lane"]
    """The inverse of `slot`: where each slot stands among the device's tiles, flattened."""
    length: Int[AnyArray, "tile lane"]
    entries: Int[AnyArray, "row_and_place lane"]
    """The words, as entries of the lexicon."""


class Lexicon(NamedTuple):
    """The lexicon is the table of words that all devices share.

    A word's collapsed probability depends on its copies in the same phrase. So the entries are the words
    themselves, followed by one for each (word, copies before it, copies in all) that some phrase needs.
    """

    numbers: Int[AnyArray, " word"]
    """For each word of the vocabulary, its number here and in the engines' counts."""
    word: Int[AnyArray, " entry"]
    copies_before: Float[AnyArray, " entry"]
    copies: Float[AnyArray, " entry"]
    prior: Float[AnyArray, "word #topic"]
    """It has one column if the topics agree. Empty words have 1, whose logarithm adds nothing."""
    prior_total: Float[AnyArray, " topic"]
    row_tile: Int[AnyArray, " row"]
    row_place: Float[AnyArray, " row"]


def tile_words(
    words: Int[np.ndarray, "step lane place"],
    length: Int[np.ndarray, "step lane"],
    prior: Float[np.ndarray, "topic word"],
    num_devices: int,
    smallest: int,
) -> tuple[Tiles, Lexicon]:
    """Sort the phrases into tiles, and number their words and repeats of words."""
    _, num_lanes, widest = words.shape
    width = num_lanes // num_devices

    def by_device(array: np.ndarray) -> np.ndarray:
        return array.reshape(-1, num_devices, width).swapaxes(0, 1).reshape(num_devices, -1)

    def by_lane(array: np.ndarray) -> np.ndarray:
        return array.reshape(num_devices, -1, width).swapaxes(0, 1).reshape(-1, num_lanes).astype(np.int32)

    order = np.argsort(by_device(length).astype(np.uint8), axis=1, kind="stable")
    slots = by_lane(np.take_along_axis(by_device(np.arange(length.size)), order, axis=1))
    tile_length = length.ravel()[slots]
    depth = min(widest, PLACES_IN_ROW)
    row_tile, row_piece = np.nonzero(np.arange(0, widest, depth) < tile_length.max(axis=1)[:, None])
    num_rows = bucket(max(len(row_tile), min(widest // depth, 2) * smallest // num_lanes), 1)

    num_words = bucket(prior.shape[1] + EMPTY_WORDS, 2 * smallest)
    entries, repeats = _number_repeats(words.reshape(-1, widest), num_words)

    found = entries.reshape(length.size, -1, depth)[slots[row_tile], row_piece[:, None]].swapaxes(1, 2)
    rows = np.full((num_rows, depth, num_lanes), num_words - 1 - np.arange(num_lanes) % EMPTY_WORDS, np.int32)
    np.copyto(rows[: len(row_tile)], found, where=(found != NO_WORD) & (tile_length[row_tile, None] > 0))

    numbers = _in_order_of_use(rows.reshape(-1, num_lanes), num_devices, prior.shape[1], num_words)
    rows = np.append(numbers, np.arange(num_words, num_words + repeats.shape[1], dtype=np.int32))[rows]
    repeats[0] = numbers[repeats[0]]

    plain = np.stack([np.arange(num_words), np.zeros(num_words), np.ones(num_words)])
    unused = bucket(repeats.shape[1], smallest // 4 + 1) - repeats.shape[1]
    word, before, copies = np.hstack([plain, np.pad(repeats, [(0, 0), (0, unused)])])
    distinct = prior[:1] if (prior == prior[0]).all() else prior
    padded_prior = np.ones((num_words, len(distinct)), np.float32)
    padded_prior[numbers[: prior.shape[1]]] = distinct.T
    tiles = Tiles(
        slot=by_lane(order),
        position=by_lane(np.argsort(order, axis=1)),
        length=tile_length.astype(np.int32),
        entries=rows.reshape(-1, num_lanes),
    )
    lexicon = Lexicon(
        numbers=numbers,
        word=word.astype(np.int32),
        copies_before=before.astype(np.float32),
        copies=copies.astype(np.float32),
        prior=padded_prior,
        prior_total=prior.sum(axis=1).astype(np.float32),
        row_tile=np.pad(row_tile, (0, num_rows - len(row_tile))).astype(np.int32),
        row_place=np.pad(row_piece * depth, (0, num_rows - len(row_tile))).astype(np.float32),
    )
    return tiles, lexicon


def _in_order_of_use(entries: np.ndarray, num_devices: int, count: int, padded: int) -> np.ndarray:
    """Renumber `count` words: the common keep theirs, and the rest go in the order they are met.

    Common words stay in the processor's cache, and the others are then read from memory in order.
    """
    met = np.concatenate(np.split(entries, num_devices, axis=1)).ravel()
    first_use = np.full(max(met.max() + 1, padded), len(met))
    np.minimum.at(first_use, met, np.arange(len(met)))
    numbers = np.arange(padded, dtype=np.int32)
    rare = np.arange(COMMON_WORDS, count)
    numbers[rare[np.argsort(first_use[rare], kind="stable")]] = rare
    return numbers


def _number_repeats(
    words: Int[np.ndarray, "phrase place"], num_words: int
) -> tuple[Int[np.ndarray, "phrase place"], Int[np.ndarray, "3 entry"]]:
    """Return the words as entries, and the word, copies before and copies of each entry for a repeat."""
    ordered = np.sort(words, axis=1)
    affected = np.flatnonzero(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_WORD)).any(axis=1))
    same = words[affected, :, None] == words[affected, None, :]
    before, copies = np.tril(same, -1).sum(axis=2), same.sum(axis=2)
    phrase, place = np.nonzero((copies > 1) & (words[affected] != NO_WORD))
    shape = num_words, LONGEST_PHRASE, LONGEST_PHRASE + 1
    triples = words[affected[phrase], place], before[phrase, place], copies[phrase, place]
    distinct, entry = np.unique(np.ravel_multi_index(triples, shape), return_inverse=True)
    entries = words.copy()
    entries[affected[phrase], place] = num_words + entry
    return entries, np.stack(np.unravel_index(distinct, shape))
