"""Summaries from a fitted topic model: the paper's, and the default."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.preferences import Length, Preferences, check_length
from ppl_tweetsum.summaries.selection import select_lines
from ppl_tweetsum.summaries.summary import Summary

if TYPE_CHECKING:
    from ppl_tweetsum.inference import Posterior


def summarize_topics(
    posterior: Posterior, k: Length = 10, *, paper: bool = False, preferences: Preferences | None = None
) -> Summary:
    check_length(k)
    preferences = preferences or Preferences()
    corpus = posterior.corpus
    topics = np.asarray(posterior.document_topics)
    settings = {"k": k, "paper": paper, **asdict(preferences)}
    line_aspects = None
    if paper:
        best = lowest_perplexity(np.asarray(posterior.topic_perplexity()), topics.sum(axis=0), k)
        chosen, line_aspects = list(best.values()), list(best)
    else:
        chosen = select_lines(corpus, k, preferences, topics)
    return build_summary(
        corpus,
        chosen,
        topics.argmax(axis=1),
        line_aspects=line_aspects,
        settings=settings,
        evidence=posterior,
    )


def lowest_perplexity(perplexity: np.ndarray, topic_sizes: np.ndarray, k: Length) -> dict[int, int]:
    """For each of the k largest topics, the document with the lowest `perplexity` [document, topic].

    A document that is best for two topics goes to the larger, and the other takes its next best.
    """
    best: dict[int, int] = {}
    for topic in np.argsort(-topic_sizes, kind="stable")[: None if k == "auto" else k]:
        candidates = perplexity[:, topic].copy()
        candidates[list(best.values())] = np.inf
        if np.isfinite(candidates.min()):
            best[int(topic)] = int(candidates.argmin())
    return best
