"""Summaries from a fitted topic model: the paper's, and the default."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.preferences import Length, Preferences, check_length
from ppl_tweetsum.summaries.selection import select_lines
from ppl_tweetsum.summaries.summary import Summary

if TYPE_CHECKING:
    from ppl_tweetsum.inference import Posterior


def summarize_topics(
    posterior: Posterior, k: Length = 10, *, paper: bool = False, preferences: Preferences | None = None
) -> Summary:
    """A timeline of at most `k` of the fitted posts. The aspects are the topics.

    With `paper`, each topic is represented by its post of lowest perplexity, and "auto" means every topic.
    Otherwise the lines are chosen to cover the news, as the `preferences` direct.
    """
    k = check_length(k)
    preferences = preferences or Preferences()
    corpus, topics = posterior.corpus, posterior.document_topics.argmax(axis=1)
    notes: list[str] = []
    if paper:
        preferences.refuse("--paper")
        best = lowest_perplexity(posterior.topic_perplexity(), posterior.topic_shares, k)
        chosen, aspects = list(best.values()), list(best)
    else:
        chosen, notes = select_lines(corpus, k, preferences, topics)
        aspects = topics[chosen].tolist()
    return build_summary(
        corpus,
        chosen,
        topics,
        line_aspects=aspects,
        num_aspects=posterior.num_topics,
        preferences=preferences,
        settings={"k": k, "paper": paper, "topics": posterior.num_topics, **asdict(preferences)},
        notes=notes,
        evidence=posterior,
    )


def lowest_perplexity(perplexity: np.ndarray, topic_shares: np.ndarray, k: Length) -> dict[int, int]:
    """For each of the `k` largest topics, the document with the lowest `perplexity` [document, topic].

    A document that is best for two topics goes to the larger, and the other takes its next best.
    """
    best: dict[int, int] = {}
    for topic in np.argsort(-topic_shares, kind="stable")[: None if k == "auto" else k]:
        candidates = perplexity[:, topic].copy()
        candidates[list(best.values())] = np.inf
        if np.isfinite(candidates.min()):
            best[int(topic)] = int(candidates.argmin())
    return best
