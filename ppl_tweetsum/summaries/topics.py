"""Summaries from a fitted topic model: the paper's, and the default."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ppl_tweetsum.settings import Length, Settings
from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.novelty import Update
from ppl_tweetsum.summaries.questions import choose_lines
from ppl_tweetsum.summaries.summary import Summary

if TYPE_CHECKING:
    from ppl_tweetsum.inference import Posterior


def summarize_topics(
    posterior: Posterior, settings: Settings, update: Update | None, claims: Claims
) -> Summary:
    """A timeline of at most `k` of the fitted posts. The aspects are the topics.

    With `paper`, each topic is represented by its post of lowest perplexity, and "auto" means every topic.
    Otherwise the lines tell the developments that matter most, as the settings direct.
    """
    corpus, topics = posterior.corpus, posterior.main_topics
    grouping = Grouping.of(posterior)
    notes: list[str] = []
    if settings.paper:
        best = lowest_perplexity(posterior.topic_perplexity(), posterior.topic_shares, settings.k)
        chosen, aspects = list(best.values()), list(best)
    else:
        chosen, notes = choose_lines(corpus, grouping, claims, settings)
        aspects = topics[chosen].tolist()
    return build_summary(
        corpus,
        chosen,
        topics,
        settings,
        line_aspects=aspects,
        claims=claims,
        grouping=grouping,
        num_aspects=posterior.num_topics,
        update=update,
        notes=notes,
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
