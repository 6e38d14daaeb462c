"""The words of the corpus, arranged so that a scan meets almost no padding.

A tile holds as many phrases as a device has lanes. It takes as many rows as its longest phrase needs, and a
row holds up to four words of each phrase. Where each step's phrases need about as many rows, the steps are
the tiles. Otherwise each device sorts its slots by length to make them.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.corpus.phrases import LONGEST, NO_WORD
from ppl_tweetsum.inference.compile.staging import bucket
from ppl_tweetsum.models.decay import AnyArray

LONGEST_PHRASE = max(LONGEST.values())
PLACES_IN_ROW = 4
COMMON_WORDS = 500
EMPTY_WORDS = 16
"""The last words of the padded vocabulary mark empty places. With only one, counting would queue for it."""


class Tiles(NamedTuple):
    slot: Int[AnyArray, "tile lane"] | None
    """Which of the device's slots, flattened, stands here. None if the steps are the tiles."""
    position: Int[AnyArray, "step lane"] | None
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
    prior: Float[AnyArray, "kind #topic"]
    """Words with one prior share a row, and topics that all agree a column. The last row is of ones."""
    prior_row: Int[AnyArray, " word"]
    prior_total: Float[AnyArray, " topic"]
    row_tile: Int[AnyArray, " row"]
    first_row: Int[AnyArray, " tile_and_end"]

    def prior_of(self, words: AnyArray) -> Float[Array, "... #topic"]:
        return rows_of(self.prior, rows_of(self.prior_row, words))

    def is_empty(self, entries: AnyArray) -> Bool[AnyArray, "..."]:
        return (entries >= len(self.numbers) - EMPTY_WORDS) & (entries < len(self.numbers))


def row_of(array: AnyArray, index: Array) -> Array:
    return lax.dynamic_index_in_dim(array, index, keepdims=False, allow_negative_indices=False)


def rows_of(table: AnyArray, indices: AnyArray) -> Array:
    """Index a table without checking the indices, which would cost as much as reading it."""
    return jnp.asarray(table).at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


def tile_words(
    words: Int[np.ndarray, "phrase place"],
    phrases: Int[np.ndarray, "step lane"],
    length: Int[np.ndarray, "step lane"],
    prior: Float[np.ndarray, "topic word"],
    num_devices: int,
    smallest: int,
    *,
    sort: bool,
) -> tuple[Tiles, Lexicon]:
    """Cut the phrases into tiles, and number their words and repeats of words."""
    num_lanes, widest = length.shape[1], words.shape[1]
    slots, slot, position = np.arange(length.size).reshape(length.shape), None, None
    if sort:
        slots, slot, position = _sorted_slots(length, num_devices)
    tile_length = length.ravel()[slots]
    depth = min(widest, PLACES_IN_ROW)
    row_tile, row_piece = np.nonzero(np.arange(0, widest, depth) < tile_length.max(axis=1)[:, None].clip(1))
    # As a multiple of the steps, the number of rows changes only when theirs does, or the style of the posts.
    usual = 1 if widest == depth else 3
    num_rows = len(length) * bucket(max(-(-len(row_tile) // len(length)), usual), 0, 4)

    num_words = bucket(prior.shape[1] + EMPTY_WORDS, 2 * smallest)
    entries, repeats = _number_repeats(words, num_words)

    found = entries.reshape(len(words), -1, depth)[
        phrases.ravel()[slots[row_tile]], row_piece[:, None]
    ].swapaxes(1, 2)
    del entries
    rows = np.full((num_rows, depth, num_lanes), num_words - 1 - np.arange(num_lanes) % EMPTY_WORDS, np.int32)
    np.copyto(rows[: len(row_tile)], found, where=(found != NO_WORD) & (tile_length[row_tile, None] > 0))

    numbers = _in_order_of_use(rows.reshape(-1, num_lanes), num_devices, prior.shape[1], num_words)
    rows = np.append(numbers, np.arange(num_words, num_words + repeats.shape[1], dtype=np.int32))[rows]
    repeats[0] = numbers[repeats[0]]

    # Unused entries stand for an empty word.
    plain = np.stack([np.arange(num_words), np.zeros(num_words), np.ones(num_words)])
    unused = bucket(repeats.shape[1], smallest // 4 + 1, 1) - repeats.shape[1]
    word, before, copies = np.hstack([plain, repeats, plain[:, [-1] * unused]])
    distinct, kind = _distinct_priors(prior, smallest)
    prior_row = np.full(num_words, len(distinct) - 1, np.int32)
    prior_row[numbers[: prior.shape[1]]] = kind
    lexicon = Lexicon(
        numbers=numbers,
        word=word.astype(np.int32),
        copies_before=before.astype(np.float32),
        copies=copies.astype(np.float32),
        prior=distinct,
        prior_row=prior_row,
        prior_total=prior.sum(axis=1).astype(np.float32),
        row_tile=np.pad(row_tile, (0, num_rows - len(row_tile))).astype(np.int32),
        first_row=np.searchsorted(row_tile, np.arange(len(length) + 1)).astype(np.int32),
    )
    return Tiles(slot, position, tile_length.astype(np.int32), rows.reshape(-1, num_lanes)), lexicon


def _sorted_slots(length: Int[np.ndarray, "step lane"], num_devices: int) -> tuple[np.ndarray, ...]:
    """Sort each device's slots by length. Return their numbers among all, then `slot` and `position`."""
    width = length.shape[1] // num_devices

    def by_device(array: np.ndarray) -> np.ndarray:
        return array.reshape(-1, num_devices, width).swapaxes(0, 1).reshape(num_devices, -1)

    def by_lane(array: np.ndarray) -> np.ndarray:
        return array.reshape(num_devices, -1, width).swapaxes(0, 1).reshape(length.shape).astype(np.int32)

    order = np.argsort(by_device(length).astype(np.uint8), axis=1, kind="stable")
    slots = np.take_along_axis(by_device(np.arange(length.size)), order, axis=1)
    return by_lane(slots), by_lane(order), by_lane(np.argsort(order, axis=1))


def _distinct_priors(
    prior: Float[np.ndarray, "topic word"], smallest: int
) -> tuple[Float[np.ndarray, "kind #topic"], Int[np.ndarray, " word"]]:
    """Return the words' distinct priors, padded with ones, and the row of each word."""
    columns = (prior[:1] if (prior == prior[0]).all() else prior).astype(np.float32)
    factors = np.random.default_rng(0).integers(2**64, size=len(columns), dtype=np.uint64)
    hashes = np.einsum("k,kw->w", factors, columns.view(np.uint32))
    _, first, kind = np.unique(hashes, return_index=True, return_inverse=True)
    unused = bucket(len(first) + 1, smallest // 2 + 1, 1) - len(first)
    return np.pad(columns[:, first].T, [(0, unused), (0, 0)], constant_values=1), kind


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
    """Return the words as entries, and the word, copies before and copies of each entry for a repeat.

    The order of a phrase's words makes no difference to its probability, so copies are put side by side.
    """
    entries = -words  # Sorted downwards, the empty places stay last.
    entries.sort(axis=1)
    entries *= -1
    is_copy = np.zeros(words.size, bool)
    flags = is_copy.reshape(words.shape)[:, 1:]
    np.equal(entries[:, 1:], entries[:, :-1], out=flags, where=entries[:, 1:] != NO_WORD)
    copies = np.flatnonzero(is_copy)
    places = np.union1d(copies, copies - 1)
    run, starts = np.cumsum(~is_copy[places]) - 1, places[~is_copy[places]]
    shape = num_words, LONGEST_PHRASE, LONGEST_PHRASE + 1
    triples = entries.ravel()[places], places - starts[run], np.bincount(run)[run]
    distinct, entry = np.unique(np.ravel_multi_index(triples, shape), return_inverse=True)
    entries.ravel()[places] = num_words + entry
    return entries, np.stack(np.unravel_index(distinct, shape))
