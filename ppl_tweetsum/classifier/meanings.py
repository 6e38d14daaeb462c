"""Short vectors for common words, in which synonyms and translations lie close together."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from jaxtyping import Float, Int

from ppl_tweetsum.text.word_table import word_numbers
from ppl_tweetsum.text.words import bare


@cache
def _stored() -> tuple[pl.Series, Float[np.ndarray, "word width"]]:
    with np.load(Path(__file__).with_name("meanings.npz")) as stored:
        words, vectors = stored["words"].tobytes().decode().split("\n"), stored["vectors"].astype(np.float32)
    return pl.Series(words), np.pad(
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [(1, 0), (0, 0)]
    )


def meaning_table() -> Float[np.ndarray, "word width"]:
    """Return the vectors, of unit length. The first is zero, and stands for every word that is not known."""
    return _stored()[1]


def meaning_rows(words: pl.Series) -> Int[np.ndarray, " word"]:
    """Return each word's row in the `meaning_table`.

    >>> hurt, feridos, bridge = meaning_table()[meaning_rows(pl.Series(["injured", "Feridos", "bridge"]))]
    >>> bool(hurt @ feridos > 0.7 > 0.3 > hurt @ bridge)
    True
    """
    return (
        pl.select((word_numbers(bare(pl.lit(words)), _stored()[0]) + 1).fill_null(0)).to_series().to_numpy()
    )
