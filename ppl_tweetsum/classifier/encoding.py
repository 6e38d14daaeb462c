"""Tokens as the rows of integers that the network reads."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Int
from scipy import sparse

from ppl_tweetsum.classifier.meanings import meaning_rows
from ppl_tweetsum.text.word_table import word_numbers
from ppl_tweetsum.text.words import bare

PIECE_LENGTH = 48
"""A longer text is read in pieces."""
PHRASES = 2**18
_LAST_PHRASE = PHRASES - 1  # A mask, which is faster than a remainder.
REACH = 10
"""A number is read with this many tokens on each side."""

_TOKEN = pl.col("token").cast(pl.String)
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
        forms = self.features[:, list(FEATURES).index("form")].astype(np.int32).take(self.pieces)
        forms = np.pad(forms, [(0, 0), (0, 1)]).ravel()
        place = np.flatnonzero(forms > 0)
        first, second = forms[place].astype(np.int64), forms[place + 1].astype(np.int64)
        row = place // (PIECE_LENGTH + 1) * PHRASES
        pairs = row + ((first * 40_503 + second * 7_919) & _LAST_PHRASE)
        cells = np.sort(np.append(row + (first & _LAST_PHRASE), pairs[second > 0]))
        cells = cells[np.diff(cells, prepend=-1) > 0]
        starts = np.searchsorted(cells, np.arange(len(self.pieces) + 1) * PHRASES)
        ones = np.ones(len(cells), np.float32)
        return sparse.csr_array((ones, cells & _LAST_PHRASE, starts), (len(self.pieces), PHRASES))


def types_of(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return each distinct `token` of a table from `cut_with_numbers`, in the order of the enum."""
    return tokens["token"].dtype.categories.to_frame("token")  # type: ignore[attr-defined]


def encode(tokens: pl.DataFrame, known: Mapping[str, pl.Series]) -> Encoded:
    """Encode a table from `cut_with_numbers`, given the `known` values of each feature."""
    distinct = types_of(tokens)
    features = distinct.select(
        (word_numbers(value, known[name]) + 1).fill_null(0).alias(name) for name, value in FEATURES.items()
    )
    types = tokens["token"].to_physical().cast(pl.Int32).to_numpy() + 1
    text = tokens["text"].to_numpy()
    lengths = np.bincount(text)
    sizes = -(-lengths // PIECE_LENGTH)
    piece_text, gaps = np.repeat(np.arange(len(sizes)), sizes), sizes * PIECE_LENGTH - lengths
    pieces = np.zeros((len(piece_text), PIECE_LENGTH), np.int32)
    pieces.ravel()[np.arange(len(text)) + np.repeat(gaps.cumsum() - gaps, lengths)] = types
    numbers = np.flatnonzero(tokens["value"].is_not_null())[:, None]
    around = numbers + np.arange(-REACH, REACH + 1)
    is_inside = (around >= 0) & (around < len(text)) & (text.take(around, mode="clip") == text[numbers])
    contexts = types.take(around, mode="clip") * is_inside
    meanings = np.append([0], meaning_rows(distinct["token"]))
    return Encoded(np.pad(features.to_numpy(), [(1, 0), (0, 0)]), meanings, pieces, piece_text, contexts)
