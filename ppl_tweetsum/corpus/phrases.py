"""Phrases: the runs of words that each get one topic."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int, Shaped
from numpy.typing import NDArray
from scipy import sparse

from ppl_tweetsum.text.word_table import count_pairs

Unit = Literal["post", "phrase", "noun_phrase", "word"]

# Longer phrases are split into even pieces, so one long post cannot widen every row of `words`.
LONGEST: Mapping[str, int] = {"post": 64, "phrase": 4, "noun_phrase": 4, "word": 1}
TAGGED_UNITS = ("phrase", "noun_phrase")
NO_WORD = -1


class Phrases(NamedTuple):
    """Arrays with a row for each phrase, in time order. Inside an engine they are JAX's."""

    words: Int[np.ndarray, "phrase place"]
    """Indices into the vocabulary, padded with -1."""
    length: Int[np.ndarray, " phrase"]
    """How many words the phrase has."""
    document: Int[np.ndarray, " phrase"]
    opens: Bool[np.ndarray, " phrase"]
    """Whether the phrase is the first of its document."""
    time: Float[np.ndarray, " phrase"]
    gap: Float[np.ndarray, " phrase"]
    """Time since the phrase before, taken in float64."""
    share: Float[np.ndarray, " phrase"]
    """The phrase's share of its document's words."""
    covariates: Mapping[str, Shaped[np.ndarray, "phrase ..."]]

    def word_counts(self, num_documents: int, num_words: int) -> sparse.csr_array:
        """Count the words by [document, word]."""
        cells = np.repeat(self.document, self.length), self.words[self.words != NO_WORD]
        return count_pairs(*cells, (num_documents, num_words))

    def take(self, rows: int | np.ndarray | None) -> "Phrases":
        """The given rows of every array."""
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        return Phrases._make([*(values[rows] for values in self[:-1]), covariates])


def counted_words(tokens: pl.DataFrame, unit: Unit) -> pl.DataFrame:
    """The tokens that a model sees: `document`, `word` and, if the unit depends on it, `noun_phrase`."""
    words = tokens.select("document", "word", *["noun_phrase"] * (unit in TAGGED_UNITS)).drop_nulls("word")
    return words.drop_nulls("noun_phrase") if unit == "noun_phrase" else words


def cut_phrases(
    words: pl.DataFrame, unit: Unit, times: NDArray[np.float64], covariates: Mapping[str, np.ndarray]
) -> Phrases:
    """Cut `words`, whose `word` is a vocabulary index, into phrases. The rest is given by document."""
    documents = words["document"].to_numpy().astype(np.int32)
    starts_run = np.diff(documents, prepend=np.int32(-1)) != 0
    if unit in TAGGED_UNITS:
        noun_phrase = words["noun_phrase"]
        starts_run |= (noun_phrase != noun_phrase.shift()).fill_null(True).to_numpy()
    run_length = np.diff(np.flatnonzero(starts_run), append=len(documents))
    pieces = -(-run_length // LONGEST[unit])
    run = np.repeat(np.arange(len(pieces)), pieces)
    piece = np.arange(len(run)) - (pieces.cumsum() - pieces)[run]
    start, stop = (-(-(piece + end) * run_length[run] // pieces[run]) for end in (0, 1))
    length = stop - start
    # Few posts pass 32 words, and corpora of one width can share compiled code.
    width = min(LONGEST[unit], max(-(-length.max(initial=0) // 8) * 8, 32))
    table = np.full((len(length), width), NO_WORD, np.int32)
    table[np.arange(width) < length[:, None]] = words["word"].to_numpy()
    document = documents[length.cumsum() - length]
    time = times[document]
    return Phrases(
        words=table,
        length=length.astype(np.int32),
        document=document,
        opens=np.diff(document, prepend=-1) != 0,
        time=time.astype(np.float32),
        gap=np.diff(time, prepend=time[:1]).astype(np.float32),
        share=(length / np.bincount(document, length)[document]).astype(np.float32),
        covariates={name: values[document] for name, values in covariates.items()},
    )
