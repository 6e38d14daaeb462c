"""The corpus's words with their forms merged, by which summaries compare documents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int, Shaped
from scipy import sparse

from ppl_tweetsum.classifier.meanings import meaning_rows, meaning_table
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.matrices import row
from ppl_tweetsum.text.rows import BATCH
from ppl_tweetsum.text.word_table import count_pairs
from ppl_tweetsum.text.words import stem

_NOTHING = np.float32(1e-9)
"""Stands for the length of a vector of zeros."""


@dataclass(frozen=True, eq=False)
class Terms:
    """A view of `corpus.word_counts`.

    Attributes:
        names: The terms, in alphabetical order.
        has: [document, term] 1 where the document has the term.
        frequency: How many documents have each term.
        rarity: Its inverse document frequency, log((documents + 1) / frequency).
        vectors: [document, term] Rows of unit length, each term weighted by its rarity.
        term_meanings: The word vector of each term, of unit length or zero.
    """

    names: pl.Series
    has: sparse.csr_array
    frequency: Float[np.ndarray, " term"]
    rarity: Float[np.ndarray, " term"]
    vectors: sparse.csr_array
    term_meanings: Float[np.ndarray, "term width"]

    @classmethod
    def of(cls, corpus: Corpus) -> "Terms":
        words = pl.Series(corpus.vocabulary, dtype=pl.String)
        stems = pl.select(stem(pl.lit(words))).to_series()
        names, term = stems.unique().sort(), stems.rank("dense").to_numpy() - 1
        merging = count_pairs(
            np.arange(len(term), dtype=np.int32), term.astype(np.int32), (len(term), len(names))
        )
        has = (corpus.word_counts @ merging).sign()
        frequency = has.sum(axis=0)
        rarity = np.log((corpus.num_documents + 1) / np.maximum(frequency, 1))
        meanings = merging.T @ meaning_table()[meaning_rows(words)]
        meanings /= _lengths(meanings)[:, None]
        weighted = sparse.csr_array((rarity[has.indices], has.indices, has.indptr), has.shape)
        return cls(names, has, frequency, rarity, unit_rows(weighted), meanings)

    @cached_property
    def first_document(self) -> Int[np.ndarray, " term"]:
        """The document in which each term first occurs."""
        return self.has.argmax(axis=0)

    @cached_property
    def is_number(self) -> Bool[np.ndarray, " term"]:
        return self.names.str.contains(r"^\d").to_numpy()

    def cosines(self, document: int) -> Float[np.ndarray, " document"]:
        """Return how near every document is to this one."""
        own = row(self.vectors, document)
        return own[terms := np.flatnonzero(own)] @ self._by_term[terms]

    def holders(self, terms: Int[np.ndarray, " some"]) -> sparse.csr_array:
        """Return those columns of `has` as rows, in a time that follows their frequency."""
        return self._by_term[terms].sign()

    def count(self, is_counted: Shaped[np.ndarray, " term"]) -> Int[np.ndarray, " document"]:
        """Count how many of a few terms each document has."""
        return np.bincount(self._by_term[np.flatnonzero(is_counted)].indices, minlength=self.has.shape[0])

    @cached_property
    def _by_term(self) -> sparse.csr_array:
        return self.vectors.T.tocsr()

    def meanings(self, documents: Int[np.ndarray, " some"]) -> Float[np.ndarray, "some width"]:
        """Return what each document means beyond what the event's all do, as a vector of unit length."""
        scales, shifts, common = self._centring
        return self._sums(documents) * scales[documents, None] - shifts[documents, None] * common

    def meaning_cosines(self, document: int) -> Float[np.ndarray, " document"]:
        """Return how near the `meanings` of every document are to this one's, without holding them all."""
        (scales, shifts, common), (own,) = self._centring, self.meanings(np.array([document]))
        return self.vectors @ (self.term_meanings @ own) * scales - shifts * (common @ own)

    def _sums(self, documents: Int[np.ndarray, " some"] | slice) -> Float[np.ndarray, "some width"]:
        return self.vectors[documents] @ self.term_meanings

    @cached_property
    def _centring(self) -> tuple[np.ndarray, np.ndarray, Float[np.ndarray, " width"]]:
        """A meaning is the unit sum of a document's words, less half the mean of those, made a unit again.

        So it is a scale times the sum, less a shift times that common half. These three are returned.
        """
        blocks = (slice(start, start + BATCH) for start in range(0, self.has.shape[0], BATCH))
        sizes = np.concatenate([_lengths(self._sums(block)) for block in blocks])
        common = (1 / sizes) @ self.vectors @ self.term_meanings / (2 * len(sizes))
        along = self.vectors @ (self.term_meanings @ common) / sizes
        shifts = 1 / np.sqrt(np.maximum((sizes > _NOTHING) - 2 * along + common @ common, _NOTHING**2))
        return shifts / sizes, shifts, common

    def likeness(
        self, some: Int[np.ndarray, " some"], others: Int[np.ndarray, " other"]
    ) -> Float[np.ndarray, "some other"]:
        """Return the mean of two cosines between documents: of their terms, and of their meanings."""
        words = (self.vectors[some] @ self.vectors[others].T).toarray()
        return (words + self.meanings(some) @ self.meanings(others).T) / 2

    def padded(
        self, documents: Int[np.ndarray, " some"], width: int
    ) -> tuple[Int[np.ndarray, "some width"], Float[np.ndarray, "some width"]]:
        """Return up to `width` terms of each document, and their rarities, which are 0 for the padding."""
        places = self.has.indptr[documents, None] + np.arange(width)
        terms = self.has.indices.take(places, mode="clip")
        return terms, self.rarity[terms] * (places < self.has.indptr[documents + 1, None])


def _lengths(rows: Float[np.ndarray, "row width"]) -> Float[np.ndarray, " row"]:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), _NOTHING)


def unit_rows(matrix: sparse.sparray) -> sparse.csr_array:
    matrix = sparse.csr_array(matrix)
    lengths = np.maximum(np.sqrt(matrix.power(2).sum(axis=1)), 1e-9)
    data = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices.copy(), matrix.indptr), matrix.shape)
