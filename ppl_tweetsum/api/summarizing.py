"""The main job: from sources and queries to a summary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ppl_tweetsum.api.methods import Method
from ppl_tweetsum.api.run import Run
from ppl_tweetsum.api.searching import find_event
from ppl_tweetsum.events.eventrank import summarize_eventrank
from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.io import Source
from ppl_tweetsum.retrieval import as_queries
from ppl_tweetsum.settings import Length, Settings
from ppl_tweetsum.summaries import summarize_topics
from ppl_tweetsum.summaries.sumbasic import summarize_sumbasic


def summarize(
    source: Source, query: str | Sequence[str] | None = None, k: Length = 10, **options: Any
) -> Run:
    """Find an event's posts, fit topics to them, and choose the posts that tell what happened.

    Args:
        source: Paths, or a polars or pandas frame.
        query, k, options: The fields of `Settings`; see `help(ts.Settings)`.

    >>> from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
    >>> summary = summarize(DEMO_POSTS, DEMO_QUERY, k=2, focus="diesel")
    >>> ["diesel" in line.text.lower() for line in summary.lines]
    [True, True]
    """
    settings = Settings(query=as_queries(query), k=k, **options)
    method = Method(settings)
    found = find_event(source, method)
    if settings.method == "eventrank":
        corpus = method.corpus(found.event)
        graph = EventGraph.of(corpus)
        return Run.of(summarize_eventrank(corpus, graph, settings), settings, graph, found)
    if settings.method == "sumbasic":
        corpus = method.corpus(found.event)
        # SumBasic has no length of its own.
        length = EventGraph.of(corpus).num_focuses if settings.k == "auto" else settings.k
        return Run.of(summarize_sumbasic(corpus, length, settings), settings, None, found)
    fit = method.fit(found.event)
    # The excluded posts have left the event already.
    return Run.of(summarize_topics(fit, replace(settings, exclude=())), settings, fit, found)
