"""What each document says, as sparse matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus


# Hashtags that trail a post file it under a heading, and say nothing.
IS_TERM = pl.col("word").is_not_null() & (pl.col("pos") != "X")


def incidence(rows: np.ndarray, columns: np.ndarray, num_rows: int = 0) -> sparse.csr_array:
    """The matrix with 1 at each (row, column), and at least `num_rows` rows."""
    shape = (max(num_rows, int(rows.max(initial=0)) + 1), int(columns.max(initial=0)) + 1)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape).sign()


def unit_rows(matrix: sparse.sparray) -> sparse.csr_array:
    """The matrix with each row scaled to length 1; empty rows stay empty."""
    return (matrix / np.maximum(np.sqrt(matrix.power(2).sum(axis=1)), 1e-9)[:, None]).tocsr()


@dataclass(frozen=True)
class Terms:
    """The content words of a corpus in running order, with the forms of one word counted as one term."""

    document: np.ndarray
    term: np.ndarray
    num_documents: int

    @classmethod
    def of(cls, corpus: Corpus) -> Terms:
        words = corpus.tokens.filter(IS_TERM)
        term = words["lemma"].str.to_lowercase().rank("dense") - 1
        return cls(words["document"].to_numpy(), term.to_numpy(), len(corpus.documents))

    @cached_property
    def words(self) -> sparse.csr_array:
        """[document, term]: 1 where the document has the term."""
        return incidence(self.document, self.term, self.num_documents)

    @cached_property
    def pairs(self) -> sparse.csr_array:
        """[document, pair]: 1 where the document has the pair of terms one after the other."""
        within = self.document[1:] == self.document[:-1]
        codes = self.term[:-1].astype(np.int64) * self.words.shape[1] + self.term[1:]
        pair = np.unique(codes[within], return_inverse=True)[1]
        return incidence(self.document[1:][within], pair, self.num_documents)

    @cached_property
    def vectors(self) -> sparse.csr_array:
        """[document, term]: rows of unit length, each term weighted by its inverse document frequency."""
        return unit_rows(
            self.words * np.log((self.num_documents + 1) / np.maximum(self.words.sum(axis=0), 1))
        )
