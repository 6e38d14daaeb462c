"""What each document says, as sparse matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import linalg

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus


# Hashtags that trail a post file it under a heading, and say nothing.
IS_TERM = pl.col("word").is_not_null() & (pl.col("pos") != "X")


def with_distinct(rows: pl.DataFrame, column: str, **added: pl.Expr) -> pl.DataFrame:
    """`rows.with_columns(**added)` for expressions of one column, worked out once for each distinct value."""
    values = rows.select(pl.col(column).unique()).with_columns(**added)
    return rows.join(values, column, how="left", maintain_order="left")


def incidence(rows: ArrayLike, columns: ArrayLike, num_rows: int = 0) -> sparse.csr_array:
    """The matrix with 1 at each (row, column), and at least `num_rows` rows."""
    rows, columns = np.asarray(rows), np.asarray(columns)
    shape = (max(num_rows, int(rows.max(initial=0)) + 1), int(columns.max(initial=0)) + 1)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape).sign()


@dataclass(frozen=True)
class Terms:
    """The content words of a corpus in running order, with the forms of one word counted as one term.

    `document` and `term` have an entry for each word. `numbers` are the terms that are numbers.
    """

    document: np.ndarray
    term: np.ndarray
    numbers: np.ndarray
    num_documents: int

    @classmethod
    def of(cls, corpus: Corpus) -> Terms:
        # Lemmas leave "4,000" apart from "4000", and the noun "launching" apart from "launch".
        names = pl.col("lemma").str.to_lowercase().str.replace_all(r",|(\w{4})ing$", "$1")
        words = with_distinct(
            corpus.tokens.filter(IS_TERM).select("document", "lemma"),
            "lemma",
            term=names.rank("dense") - 1,
            is_number=names.str.contains(r"^[\d.]+$"),
        )
        numbers = np.unique(words.filter("is_number")["term"])
        return cls(words["document"].to_numpy(), words["term"].to_numpy(), numbers, len(corpus.documents))

    @cached_property
    def lengths(self) -> np.ndarray:
        """[document]: how many words it has."""
        return np.bincount(self.document, minlength=self.num_documents)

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
        weighted = self.words * np.log((self.num_documents + 1) / np.maximum(self.words.sum(axis=0), 1))
        return (weighted / np.maximum(linalg.norm(weighted, axis=1), 1e-9)[:, None]).tocsr()
