"""Tokens as the rows of integers that the network reads."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Int
from scipy import sparse

from ppl_tweetsum.classifier.meanings import bare, meaning_rows
from ppl_tweetsum.text.word_table import count_pairs, word_numbers

PIECE_LENGTH = 48
"""A longer text is read in pieces."""
PHRASES = 2**18
REACH = 10
"""A number is read with this many tokens on each side."""

_TOKEN = pl.col("token")
_SHAPES = [r"^\p{Lu}{2}", r"^\p{Lu}", r"^\p{L}", r"^\d"]
# Digits are masked, so that nothing is learned of one event's own figures. A pair keeps its dash.
_BARE = bare(_TOKEN).str.replace_all(r"\d", "0")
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
    meanings: Int[np.ndarray, " type"]
    """Its row in the `meaning_table`."""
    pieces: Int[np.ndarray, "piece place"]
    piece_text: Int[np.ndarray, " piece"]
    contexts: Int[np.ndarray, "number place"]
    """For each token that has a `value`, the types around it. It stands in the middle."""

    def phrases(self) -> sparse.csr_array:
        """Return [piece, phrase] 1 for each known form, and each pair of neighbours, hashed to `PHRASES`."""
        forms = self.features[:, list(FEATURES).index("form")].astype(np.int32)[self.pieces]
        piece, place = np.nonzero(forms)
        first, second = (
            forms[piece, place].astype(np.int64),
            np.pad(forms, [(0, 0), (0, 1)])[piece, place + 1],
        )
        pairs = (first * 40_503 + second * 7_919)[second > 0]
        rows, columns = np.append(piece, piece[second > 0]), np.append(first, pairs) % PHRASES
        return count_pairs(rows, columns, (len(forms), PHRASES)).sign()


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
    meanings = np.append(0, meaning_rows(distinct["token"]))
    return Encoded(
        np.pad(features.to_numpy(), [(1, 0), (0, 0)]), meanings, pieces, text[place == 0], contexts
    )
