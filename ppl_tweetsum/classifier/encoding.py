"""Tokens as the rows of integers that the network reads."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Int

from ppl_tweetsum.text.word_table import word_numbers

PIECE_LENGTH = 48
"""A longer text is read in pieces."""
REACH = 10
"""A number is read with this many tokens on each side."""

_TOKEN = pl.col("token")
_SHAPES = [r"^\p{Lu}{2}", r"^\p{Lu}", r"^\p{L}", r"^\d"]
# Digits are masked, so that nothing is learned of one event's own figures. A pair keeps its dash.
_BARE = (
    _TOKEN.str.to_lowercase().str.replace_all(r"\d", "0").str.normalize("NFD").str.replace_all(r"\p{M}", "")
)
FEATURES = {
    "shape": pl.coalesce(
        *(pl.when(_TOKEN.str.contains(shape)).then(pl.lit(shape)) for shape in _SHAPES), pl.lit("sign")
    ),
    "form": pl.when(_TOKEN == "1").then(_TOKEN).otherwise(_BARE),
    "prefix": _BARE.str.head(4),
    "suffix": _BARE.str.tail(3),
}
"""Each has a list of the values that the network knows, and an embedding for each value."""


class Encoded(NamedTuple):
    """Texts as rows of types, which are their distinct tokens. Type 0 is padding."""

    features: Int[np.ndarray, "type feature"]
    """The place of each of a type's features in its list, from 1, or 0 if it is not known."""
    pieces: Int[np.ndarray, "piece place"]
    piece_text: Int[np.ndarray, " piece"]
    contexts: Int[np.ndarray, "number place"]
    """For each token that has a `value`, the types around it. It stands in the middle."""


def encode(tokens: pl.DataFrame, known: Mapping[str, pl.Series]) -> Encoded:
    """Encode a table from `cut_with_numbers`, given the `known` values of each feature."""
    distinct = tokens.select(_TOKEN.unique(maintain_order=True))
    features = distinct.select(
        (word_numbers(value, known[name]) + 1).fill_null(0).alias(name) for name, value in FEATURES.items()
    )
    types = tokens.select(word_numbers(_TOKEN, distinct["token"]) + 1).to_series().to_numpy()
    text = tokens["text"].to_numpy()
    place = (np.arange(len(text)) - np.searchsorted(text, text)) % PIECE_LENGTH
    pieces = np.zeros((np.count_nonzero(place == 0), PIECE_LENGTH), np.int32)
    pieces[np.cumsum(place == 0) - 1, place] = types
    numbers = np.flatnonzero(tokens["value"].is_not_null())[:, None]
    around = numbers + np.arange(-REACH, REACH + 1)
    is_inside = (around >= 0) & (around < len(text)) & (text.take(around, mode="clip") == text[numbers])
    contexts = types.take(around, mode="clip") * is_inside
    return Encoded(np.pad(features.to_numpy(), [(1, 0), (0, 0)]), pieces, text[place == 0], contexts)
