"""Which documents say much the same as each line."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from ppl_tweetsum.summaries.terms import Terms

SUPPORTING_COSINE = 0.35
RESTATING_COSINE = 0.5
LONGEST_SILENCE = timedelta(hours=3)


@dataclass(frozen=True)
class Support:
    """Arrays with an entry for each document.

    Attributes:
        nearest: The line with the highest tf-idf cosine, or -1 if it shares no word with any.
        cosine: That cosine; infinite for the line's own document.
        supports: Whether it is close to that line, and does not give other numbers in place of the line's.
        restates: Whether it is very close, and has one of the line's numbers if the line has any.
    """

    nearest: np.ndarray
    cosine: np.ndarray
    supports: np.ndarray
    restates: np.ndarray

    @classmethod
    def of(cls, terms: Terms, lines: np.ndarray) -> "Support":
        """The support of the documents `lines`."""
        nearest, best = np.full(terms.num_documents, -1), np.zeros(terms.num_documents)
        agrees = np.zeros(terms.num_documents, bool)
        numbers = terms.words[:, terms.numbers]
        has_numbers = np.diff(numbers.indptr) > 0
        for line, document in enumerate(lines):
            cosine = terms.vectors @ terms.vectors[document].toarray()
            cosine[document] = np.inf
            nearer = cosine > best
            nearest[nearer], best[nearer] = line, cosine[nearer]
            agrees[nearer] = ~has_numbers[document] | (numbers @ numbers[[document]].sum(axis=0) > 0)[nearer]
        supports = (best >= SUPPORTING_COSINE) & (agrees | ~has_numbers)
        return cls(nearest, best, supports, (best >= RESTATING_COSINE) & agrees)


def first_report(times: pl.Series) -> datetime:
    """Where the last run of the sorted `times` starts.

    Like words before a long silence are usually about something else: an earlier suspect, an earlier vote.
    """
    return times.filter((times.diff() > LONGEST_SILENCE).fill_null(True))[-1]
