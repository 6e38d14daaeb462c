"""SumBasic (Nenkova and Vanderwende 2005): posts made of frequent words, which count for less once used."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.summary import Summary

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus


def summarize_sumbasic(corpus: Corpus, length: int, settings: Settings) -> Summary:
    """Summarize by SumBasic, in at most `length` lines."""
    return build_summary(corpus, sumbasic(corpus.recut("post").word_counts, length), None, settings)


def sumbasic(word_counts: sparse.csr_array, length: int) -> list[int]:
    """Up to `length` rows of a [document, word] table, in the order chosen.

    1. P(w) = n(w) / Σ n.
    2. Score(S) = the mean of P(w) over the distinct words of S.
    3. Choose the best post; of equals, the first.
    4. Square P(w) for each of its words.
    5. Repeat from 2.
    """
    counts = word_counts.sum(axis=0, dtype=np.float64)
    probability = counts / counts.sum()
    words = word_counts.sign().astype(np.float64)
    lengths = words.sum(axis=1)
    is_free = lengths > 0
    chosen = []
    for _ in range(min(length, int(is_free.sum()))):
        best = int(np.where(is_free, words @ probability / np.maximum(lengths, 1), -1).argmax())
        chosen.append(best)
        is_free[best] = False
        probability[words[[best]].indices] **= 2
    return chosen
