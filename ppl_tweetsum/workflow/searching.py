"""From sources and queries to the event's posts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import Account, ReadOptions, Source, load_posts, scan_posts
from ppl_tweetsum.retrieval import Search, Stream, as_queries, gather_stream, search_stream
from ppl_tweetsum.workflow.presets import Recipe


def search(
    source: Source,
    query: str | Sequence[str] | None,
    *,
    rounds: int | None = None,
    paper: bool = False,
    seed: int = 0,
    spacy_model: str | None = None,
    **options: Any,
) -> Search:
    """Find an event's posts in a stream: those that match a query, and those that belong with them.

    Args:
        source: Paths, or a polars or pandas frame.
        query: Terms that a post must all have, `|` between a term's alternatives. Several queries are
            alternatives. With none, every post is the event's.
        rounds: The most rounds of adding posts. 0 keeps to the keywords.
        paper: Rank by the topics' perplexity, as published.
        seed: For the topic model. The default ranking involves no chance.
        spacy_model: A spaCy pipeline's name or folder, to tag with.
        options: The fields of `ReadOptions`.

    >>> from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
    >>> found = search(DEMO_POSTS, DEMO_QUERY)
    >>> len(found.event) == found.counts["matched"] + found.counts["added"] < len(found.posts)
    True
    """
    recipe = Recipe(paper=paper, seed=seed, spacy_model=spacy_model)
    return find_event(source, query, ReadOptions(**options), recipe=recipe, rounds=rounds)


def find_event(
    source: Source,
    query: str | Sequence[str] | None,
    reading: ReadOptions | None = None,
    *,
    recipe: Recipe,
    rounds: int | None = None,
    rank_all: bool = False,
) -> Search:
    """`search`, with the topic model of a `recipe`. With `rank_all`, even a long stream is held in memory."""
    queries = as_queries(query)
    if rounds is not None and rounds < 0:
        raise InputError(
            f"--rounds is {rounds}. Give 0 to keep to the keywords, or more to add related posts."
        )
    stream, account = read_stream(source, queries, reading, rank_all)
    found = search_stream(stream, queries, recipe.fit, rounds=rounds, paper=recipe.paper)
    if queries:
        feedback.note(_outcome(found))
    return replace(found, account=account)


def read_stream(
    source: Source, queries: Sequence[str], reading: ReadOptions | None, rank_all: bool = False
) -> tuple[Stream, Account]:
    """Scan files in batches when queries can narrow them. A frame is in memory already."""
    if rank_all or not queries or hasattr(source, "columns"):
        posts, account = load_posts(source, reading)
        return Stream(posts), account
    account = Account()
    return gather_stream(scan_posts(source, reading or ReadOptions(), account), queries), account


def _outcome(found: Search) -> str:
    counts = found.counts
    message = f"Posts that match the query: {counts['matched']:,}. Related posts added: {counts['added']:,}."
    if found.rounds and not found.settled:
        message += f" The search had not settled after round {len(found.rounds)}: --rounds allows more."
    if found.stream.passed_over:
        message += f" Posts with no word that goes with the query, not ranked: {found.stream.passed_over:,}."
    return message
