"""The main job: from sources and queries to a summary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ppl_tweetsum import feedback
from ppl_tweetsum.api.claiming import fit_and_read
from ppl_tweetsum.api.fitting import summarize_fit
from ppl_tweetsum.api.methods import Method
from ppl_tweetsum.api.run import Run
from ppl_tweetsum.api.searching import find_event
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.events.eventrank import summarize_eventrank
from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.io import Source
from ppl_tweetsum.retrieval import as_queries
from ppl_tweetsum.sections import summarize_events
from ppl_tweetsum.settings import METHODS_WITHOUT_MODEL, Length, Settings
from ppl_tweetsum.summaries import Summary
from ppl_tweetsum.summaries.sumbasic import summarize_sumbasic


def summarize(
    source: Source, query: str | Sequence[str] | None = None, k: Length = 10, **options: Any
) -> Run:
    """Find an event's posts, fit topics to them, and choose the posts that tell what happened.

    Args:
        source: Paths, or a polars or pandas frame.
        query, k, options: The fields of `Settings`; see `help(ts.Settings)`.

    >>> from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
    >>> summarize(DEMO_POSTS, DEMO_QUERY, k=1, focus="diesel").lines[0].text[:64]
    'An estimated 60 tonnes of diesel have leaked from a cracked tank'
    """
    settings = Settings(query=as_queries(query), k=k, **options)
    method = Method(settings)
    found = find_event(source, method)
    corpus = method.corpus(found.event)
    if settings.method not in METHODS_WITHOUT_MODEL:
        fit = fit_and_read(corpus, method.fit_corpus, settings.device)
        # The excluded posts have left the event already.
        return Run.of(summarize_fit(fit, replace(settings, exclude=())), settings, fit, found)
    with feedback.progress("Choosing lines"):
        if settings.by:
            summary = summarize_events(corpus, settings, lambda part: _without_model(part, settings)[0])
            return Run.of(summary, settings, None, found)
        summary, graph = _without_model(corpus, settings)
    return Run.of(summary, settings, graph, found)


def _without_model(corpus: Corpus, settings: Settings) -> tuple[Summary, EventGraph | None]:
    """Summarize by EventRank, whose graph is returned too, or by SumBasic."""
    if settings.method == "eventrank":
        graph = EventGraph.of(corpus)
        return summarize_eventrank(corpus, graph, settings), graph
    # SumBasic has no length of its own.
    length = EventGraph.of(corpus).num_focuses if settings.k == "auto" else settings.k
    return summarize_sumbasic(corpus, length, settings), None
