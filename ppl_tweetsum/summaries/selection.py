"""The default choice of lines: one new development at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ppl_tweetsum.summaries.coverage import Coverage
from ppl_tweetsum.summaries.preferences import Length, Preferences
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.summaries.voice import Voice

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus


def select_lines(
    corpus: Corpus, k: Length, preferences: Preferences, document_topics: np.ndarray
) -> list[int]:
    terms, voice = Terms.of(corpus), Voice.of(corpus, preferences.prefer)
    size = 10 if k == "auto" else k
    coverage = Coverage(sparse.hstack([terms.words, terms.pairs], "csr"), voice.weight, size)
    length = terms.words.sum(axis=1)
    merit = voice.weight**0.3 / np.maximum(length, 6) ** 0.7
    is_open = voice.faults == voice.faults.min()
    chosen: list[int] = []
    while len(chosen) < size and is_open.any():
        best = int(np.where(is_open, coverage.gains() * merit, -1).argmax())
        chosen.append(best)
        coverage.add(best)
        is_open &= terms.words @ terms.words[best].toarray() <= 0.55 * np.minimum(length, length[best])
        is_open[best] = False
    return chosen
