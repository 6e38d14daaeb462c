"""From sources and queries to the event's posts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.api.exclusion import exclude_posts
from ppl_tweetsum.api.fitting import Fit
from ppl_tweetsum.api.methods import Method
from ppl_tweetsum.errors import in_callers_terms, option
from ppl_tweetsum.io import Account, History, Source, load_posts, scan_posts
from ppl_tweetsum.retrieval import Search, Stream, Suggestion, as_queries, gather_stream, search_stream
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.text.obscenities import are_obscene
from ppl_tweetsum.text.word_table import hashtag_stems

TEXTS_READ, WORDS_NAMED = 2000, 5


@dataclass(frozen=True, eq=False)
class EventSearch(Search):
    """A `Search` with its `settings`, by which it can fit the event's topics when they are asked for.

    For a save, it keeps the `notices` of what was withdrawn, and the posts that were `excluded`.
    """

    settings: Settings = field(kw_only=True, repr=False)
    notices: pl.DataFrame = field(kw_only=True, repr=False)
    excluded: pl.DataFrame = field(kw_only=True, repr=False)

    @cached_property
    def posterior(self) -> Fit:
        """The topic model of `event`."""
        return Method(self.settings).fit(self.event)

    @cached_property
    def suggestions(self) -> tuple[Suggestion, ...]:
        """Queries, made of the topics' words, for the selected posts that `queries` missed."""
        return self.suggest(self.posterior) if self.counts["added"] else ()


def search(source: Source, query: str | Sequence[str] | None, **options: Any) -> EventSearch:
    """Find an event's posts in a stream: those that match a query, and those that belong with them.

    Args:
        source: Paths, or a polars or pandas frame.
        query: Terms that a post must all have, `|` between a term's alternatives. Several queries are
            alternatives. With none, every post is the event's.
        options: Fields of `Settings`: the reading options, `rounds`, `paper` to rank by perplexity as
            published, and those of the topic model.

    >>> from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
    >>> found = search(DEMO_POSTS, DEMO_QUERY)
    >>> len(found.event) == found.counts["matched"] + found.counts["added"] < len(found.posts)
    True
    """
    return find_event(source, Method(Settings(query=as_queries(query), **options)))


def find_event(source: Source, method: Method, rank_all: bool = False) -> EventSearch:
    """Read and search. With `rank_all`, even a long stream is held in memory."""
    settings = method.settings
    stream, account = read_stream(source, settings, history := History(), rank_all)
    stream, excluded = exclude_posts(stream, settings, history.notices)
    refit = method.fit if settings.paper else None
    found = search_stream(stream, settings.query, rounds=settings.rounds, fit_topics=refit)
    if settings.query:
        feedback.note(_outcome(found))
    found = replace(found, account=account)
    return EventSearch(**vars(found), settings=settings, notices=history.notices, excluded=excluded)


def read_stream(
    source: Source, settings: Settings, history: History, rank_all: bool = False
) -> tuple[Stream, Account]:
    """Scan files in batches when queries can narrow them. A frame is in memory already."""
    queries = as_queries(settings.query)
    if rank_all or not queries or hasattr(source, "columns"):
        posts, account = load_posts(source, settings, history)
        return Stream(posts), account
    account = Account()
    return gather_stream(scan_posts(source, settings, account, history), queries), account


def _outcome(found: Search) -> str:
    counts = found.counts
    message = f"Posts that match the query: {counts['matched']:,}. Related posts added: {counts['added']:,}"
    message += f" ({option('rounds')} 0 adds none)." if counts["added"] > counts["matched"] else "."
    if found.rounds and not found.settled:
        message += f" The search had not settled after round {len(found.rounds)}: raise {option('rounds')}."
    return f"{message} {_left_out(found)}"


def _left_out(found: Search) -> str:
    """Say how many posts are not the event's, and what they are about, so that a loss can be noticed."""
    texts = found.stream.posts["text"].filter(~found.ranking["selected"])
    number = len(texts) + found.stream.passed_over
    if not number:
        return "No post is left out."
    message = f"Left out: {number:,} of {number + found.counts['selected']:,}"
    if found.stream.passed_over:
        message += f" (not ranked, having no word that goes with the query: {found.stream.passed_over:,})"
    words = pl.Series(hashtag_stems(texts.gather_every(len(texts) // TEXTS_READ + 1)), dtype=pl.String)
    if named := words.filter(~are_obscene(words, texts)).head(WORDS_NAMED).to_list():
        message += f". Their commonest words: {', '.join(named)}"
    listing = in_callers_terms(python="search().posts", command="tweetsum search --all")
    return f"{message}. {listing} lists them, and without a query every post is kept."
