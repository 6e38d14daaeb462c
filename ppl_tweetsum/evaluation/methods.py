"""The things that are compared. Each gives a summary and, if it can, a ranking and aspects."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ppl_tweetsum.api.summarizing import summarize
from ppl_tweetsum.retrieval import match_queries

PAPER = "paper:"

Summarizer = Callable[[pl.DataFrame, int, int], Sequence[str]]
"""A method from outside: `(posts, k, seed)` to the texts of a summary."""


class Outcome(NamedTuple):
    """What a method gave: a summary's `texts`, `Search.posts`, and the aspect `found` for each `id`."""

    texts: Sequence[str]
    ranking: pl.DataFrame | None = None
    aspects: pl.DataFrame | None = None


Method = Callable[[pl.DataFrame, Sequence[str], int, int], Outcome]


def built_in(name: str, **settings: Any) -> Method:
    """Wrap `summarize` with `method=name`. The prefix "paper:" selects the published preset."""

    def run(posts: pl.DataFrame, queries: Sequence[str], seed: int, k: int) -> Outcome:
        method, paper = name.removeprefix(PAPER), name.startswith(PAPER)
        summary = summarize(posts, queries, k, method=method, paper=paper, seed=seed, **settings)
        corpus = summary.corpus
        return Outcome(
            [line.text for line in summary.lines],
            summary.search.posts if summary.search else None,
            corpus.posts.select("id", found=summary.document_aspects[corpus.post_document]),
        )

    return run


def from_outside(summarizer: Summarizer) -> Method:
    """Wrap another tool, which is given the posts that match the queries."""
    return lambda posts, queries, seed, k: Outcome(summarizer(posts.filter(_matched(queries)), k, seed))


def at_random(posts: pl.DataFrame, queries: Sequence[str], seed: int, k: int) -> Outcome:
    """Draw the baseline: k of the matches, a random order of the unselected others, and k random aspects."""
    rng = np.random.default_rng(seed)
    ranking = posts.with_columns(
        matched=_matched(queries), selected=_matched(queries), score=rng.random(len(posts))
    )
    event = ranking.filter("matched")
    aspects = event.select("id", found=rng.integers(k, size=len(event)))
    return Outcome(event.sort("score")["text"].head(k).to_list(), ranking, aspects)


def _matched(queries: Sequence[str]) -> pl.Expr:
    return match_queries(pl.col("text"), queries) if queries else pl.lit(True)
