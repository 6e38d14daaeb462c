"""Running the classifier on texts, with the weights that ship in the package."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import polars as pl
from jaxtyping import Array, Float, Int
from scipy.special import expit

from ppl_tweetsum.classifier import network
from ppl_tweetsum.classifier.encoding import FEATURES, PIECE_LENGTH, Encoded, encode, types_of
from ppl_tweetsum.classifier.labels import MEASURES, NUMBER_LABELS, POST_LABELS, WORDED
from ppl_tweetsum.classifier.meanings import meaning_table
from ppl_tweetsum.text.numbers import cut_with_numbers
from ppl_tweetsum.text.rows import batches, expand, fetch_in_turn
from ppl_tweetsum.text.words import is_stop_word

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
# A few shapes serve every input, so the compilation cache soon always hits.
BLOCK = 256
# Half of a full piece is padding. With so many pieces, it pays to compile the network for narrower ones too.
WIDTHS, MANY_PIECES = (16, 24, 32, PIECE_LENGTH), 30_000
RANGE_WORDS = ["to", "and", "or", "a", "à", "y", "e", "et", "o", "ou"]

Stored = Mapping[str, np.ndarray]
"""The network's weights and, for each feature, its known `values` and their `embedding`."""


class Classified(NamedTuple):
    """What the classifier makes of some texts."""

    posts: pl.DataFrame
    """A row for each text, with the probability of each of `POST_LABELS`."""
    numbers: pl.DataFrame
    """A row for each number: its `text`, `value` and `second`, its likeliest `measure`, and the probabilities
    that it `is_measure`, `is_amount` or `is_aside`. Also the `unit` next to it, the `next_word` after that,
    and the `range_start` if it ends a range such as "5 to 15"."""

    def take(self, texts: Int[np.ndarray, " some"]) -> "Classified":
        """Return what was made of these of the texts, numbered afresh."""
        text, row = expand(texts, self.numbers["text"])
        numbers = self.numbers[row].with_columns(text=pl.Series(text, dtype=self.numbers["text"].dtype))
        return Classified(self.posts[texts], numbers)


@cache
def shipped_weights() -> Stored:
    with np.load(WEIGHTS_FILE) as stored:
        return dict(stored)


def known_values(stored: Stored) -> dict[str, pl.Series]:
    return {name: pl.Series(stored[f"{name}/values"].tobytes().decode().split("\n")) for name in FEATURES}


def classify(texts: pl.Series, stored: Stored | None = None) -> Classified:
    """Classify `texts`. It needs no spaCy pipeline. A long text has the greatest value of its pieces.

    >>> found = classify(pl.Series(["Storm kills twelve in Leeds, police say", "my 2 cats are so cute"]))
    >>> (found.posts["develops"] > 0.5).to_list(), found.numbers.select("value", "measure").row(0)
    ([True, False], (12.0, 'dead'))
    """
    stored = stored or shipped_weights()
    posts, numbers = [], []
    for start, batch in batches(texts, "Classifying"):
        found = _classify_batch(batch, stored)
        posts.append(found.posts)
        numbers.append(found.numbers.with_columns(pl.col("text") + start))
    return Classified(pl.concat(posts, rechunk=True), pl.concat(numbers, rechunk=True))


def _classify_batch(texts: pl.Series, stored: Stored) -> Classified:
    tokens = cut_with_numbers(texts)
    encoded = encode(tokens, known_values(stored))
    embedded = _embedded(stored, encoded)
    weights = jax.device_put({name: x.astype(np.float32) for name, x in stored.items() if "/" not in name})

    def in_blocks(apply: Callable[..., Array], types: np.ndarray) -> np.ndarray:
        padded = np.pad(types, [(0, BLOCK - len(types) % BLOCK), (0, 0)])
        blocks = (apply(weights, embedded.take(x, axis=0)) for x in np.split(padded, len(padded) // BLOCK))
        return fetch_in_turn(blocks)[: len(types)]

    by_piece = np.zeros((len(encoded.pieces), len(POST_LABELS)), np.float32)
    widths = np.array(WIDTHS if len(by_piece) >= MANY_PIECES else WIDTHS[-1:])
    fitting = widths[np.searchsorted(widths, np.count_nonzero(encoded.pieces, axis=1))]
    for width in widths:
        by_piece[fitting == width] = in_blocks(_post_probabilities, encoded.pieces[fitting == width, :width])
    by_text, worded = np.zeros((len(texts), len(POST_LABELS)), np.float32), [*map(POST_LABELS.index, WORDED)]
    by_words = expit(
        encoded.phrases() @ stored["phrases/weights"].astype(np.float32) + stored["phrases/bias"]
    )
    by_piece[:, worded] = (by_piece[:, worded] + by_words) / 2
    with_tokens, first_pieces = np.unique(encoded.piece_text, return_index=True)
    by_text[with_tokens] = np.maximum.reduceat(by_piece, first_pieces)
    by_number = in_blocks(_number_probabilities, encoded.contexts)
    by_measure = by_number[:, : len(MEASURES)]
    return Classified(
        pl.DataFrame(by_text, POST_LABELS, orient="row"),
        _with_units(tokens).with_columns(
            measure=pl.Series(list(MEASURES)).gather(by_measure.argmax(1)),
            is_measure=by_measure.max(1),
            is_amount=by_number[:, NUMBER_LABELS.index("amount")],
            is_aside=by_number[:, NUMBER_LABELS.index("aside")],
        ),
    )


def _with_units(tokens: pl.DataFrame) -> pl.DataFrame:
    """Keep the numbers, each with the content words next to it. A currency or per cent sign is one too."""
    word, unit, text, value = pl.col("word"), pl.col("unit"), pl.col("text"), pl.col("value")
    is_unit = word.str.contains(r"^[\p{L}\p{Sc}%]") & ~is_stop_word(word)
    types = types_of(tokens).select(word=pl.col("token").str.to_lowercase())
    types = types.select(unit=pl.when(is_unit).then(word), is_dash=word == "-", joins=word.is_in(RANGE_WORDS))
    has_number = text.is_in(tokens.drop_nulls("value")["text"].implode())
    tokens = tokens.filter(has_number)
    tokens = tokens.hstack(types[tokens["token"].to_physical()]).remove("is_dash")
    last, first, second = (pl.when(text.shift(n) == text).then(unit.shift(n)) for n in (1, -1, -2))
    before = pl.when(pl.when(unit.is_not_null()).then(text).forward_fill() == text).then(unit.forward_fill())
    follows_less = (text.shift(2) == text) & (value.shift(2) < value) & pl.col("joins").shift(1)
    numbers = tokens.with_columns(
        last=last,
        unit=pl.coalesce(first, before),
        next_word=second,
        range_start=pl.when(follows_less).then(value.shift(2)),
    ).drop_nulls("value")
    currency_or_unit = pl.when(pl.col("last").str.contains(r"\p{Sc}")).then("last").otherwise(unit)
    return numbers.select(
        "text", "value", "second", currency_or_unit.alias("unit"), "next_word", "range_start"
    )


def _embedded(stored: Stored, encoded: Encoded) -> Float[np.ndarray, "type width"]:
    embedded = meaning_table()[encoded.meanings] @ stored["meaning/table"].astype(np.float32)
    for name, values in zip(FEATURES, encoded.features[1:].T, strict=True):
        embedded[1:] += stored[f"{name}/embedding"][values] * stored[f"{name}/scale"]
    return embedded


@jax.jit
def _post_probabilities(weights: network.Weights, embedded: Array) -> Float[Array, "piece label"]:
    return jax.nn.sigmoid(network.dense(weights, "post", network.pooled_units(weights, embedded)))


@jax.jit
def _number_probabilities(weights: network.Weights, embedded: Array) -> Float[Array, "number label"]:
    return jax.nn.softmax(network.number_logits(weights, embedded))
