"""What each document says that could undo another, or be undone: its turns, states, subjects and names."""

from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse

from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.text.opposites import GROUPS, STATES, TURNS, turning_phrases
from ppl_tweetsum.text.word_table import count_pairs, word_numbers
from ppl_tweetsum.text.words import stem

MOST_READ = 10_000
"""The documents that matter least take no stance, if there are more than this."""
_UNDOING = [*TURNS[:2], *GROUPS[-len(STATES) :]]
_FIRST_WORD = r"(?:^|[.:!?])\W*\w+"


class Stances(NamedTuple):
    """The phrases of `text/opposites.py` in each document.

    Attributes:
        turns: Whether it has one of each of the `TURNS`.
        states: 1 where it has only the first of two opposite states, and -1 where it has the second.
        undoes: [document, term] 1 for the terms of a clause that ends or denies, or has a second state.
        is_name: Whether a term mostly has a capital, also inside a sentence if it is a common word.
    """

    turns: Bool[np.ndarray, "document turn"]
    states: Int[np.ndarray, "document state"]
    undoes: sparse.csr_array
    is_name: Bool[np.ndarray, " term"]

    @classmethod
    def of(cls, texts: pl.Series, terms: Terms, merit: Float[np.ndarray, " document"]) -> "Stances":
        read = np.argsort(-merit, kind="stable")[:MOST_READ]
        found, has = turning_phrases(texts := texts.gather(read)), np.zeros((len(merit), len(GROUPS)), bool)
        has[read[found["text"]], found["group"].to_physical()] = True
        turns, first, second = np.split(has, [len(TURNS), -len(STATES)], axis=1)

        def with_terms(rows: pl.DataFrame, words: pl.Expr) -> pl.DataFrame:
            rows = rows.with_columns(term=words).explode("term")
            term = pl.col("term").str.to_lowercase()
            return rows.with_columns(term=word_numbers(stem(term), terms.names)).drop_nulls("term")

        clauses = found.filter(pl.col("group").is_in(_UNDOING))
        undone = with_terms(clauses, pl.col("clause").str.extract_all(r"\w+"))
        capitals, inner = (
            np.bincount(
                with_terms(texts.to_frame("text"), text.str.extract_all(r"\p{Lu}\p{Ll}+"))["term"],
                minlength=len(terms.names),
            )
            for text in (pl.col("text"), pl.col("text").str.replace_all(_FIRST_WORD, " "))
        )
        is_word = terms.term_meanings.any(1)
        return cls(
            turns,
            np.where(second, -1, first).astype(np.int8),
            count_pairs(read[undone["text"]], undone["term"], terms.has.shape).sign(),
            (2 * capitals > terms.has[read].sum(axis=0)) & ((inner > 0) | ~is_word),
        )
