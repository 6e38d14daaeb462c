"""The search loop: match the queries, model the event, add what belongs, and repeat until it settles."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float

from ppl_tweetsum import feedback
from ppl_tweetsum.io import Account
from ppl_tweetsum.retrieval.perplexity import perplexity_rounds
from ppl_tweetsum.retrieval.queries import has_negated_term, match_queries
from ppl_tweetsum.retrieval.relevance import Ranking, Relevance
from ppl_tweetsum.retrieval.stream import Stream, no_match
from ppl_tweetsum.retrieval.suggestions import Suggestion, suggest_queries
from ppl_tweetsum.retrieval.table import Table
from ppl_tweetsum.retrieval.widening import Widening

if TYPE_CHECKING:
    from ppl_tweetsum.inference import Posterior

ROUNDS = 200
PAPER_ROUNDS = 2  # Each is a fit.


class Round(NamedTuple):
    """How many posts a round `added` to the event and `dropped` from it, and how many it left `selected`."""

    added: int
    dropped: int
    selected: int


@dataclass(frozen=True, eq=False)
class Search:
    """What a search found.

    Attributes:
        queries: As they were given. Without any, every post is the event's.
        ranking: A row per post of `stream.posts`: `matched` by a query, `score` (higher is more relevant),
            `selected` (matched, or a score above 0), and as `evidence` the words that got a post added.
        rounds: What each round changed.
        settled: Whether another round would have changed next to nothing.
        account: What became of the rows that were read.
    """

    queries: tuple[str, ...]
    stream: Stream = field(repr=False)
    ranking: pl.DataFrame = field(repr=False)
    rounds: tuple[Round, ...]
    settled: bool
    account: Account = field(default_factory=Account, repr=False)

    @property
    def posts(self) -> pl.DataFrame:
        """Every ranked post in time order, with the columns of `ranking`."""
        return self.stream.posts.with_columns(self.ranking)

    @property
    def event(self) -> pl.DataFrame:
        """The selected posts, as they were read."""
        return self.stream.posts.filter(self.ranking["selected"])

    def suggest(self, posterior: "Posterior") -> tuple[Suggestion, ...]:
        """Return queries, made of the topics' words, for the selected posts that `queries` missed."""
        matched, selected = (self.ranking[name].to_numpy() for name in ("matched", "selected"))
        return suggest_queries(posterior, self.stream, matched, selected) if self.counts["added"] else ()

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of posts `matched`, `added` and `selected`, and of `rounds`."""
        matched, selected = (int(self.ranking[name].sum()) for name in ("matched", "selected"))
        added = selected - matched
        return {"matched": matched, "added": added, "selected": selected, "rounds": len(self.rounds)}


def search_stream(
    stream: Stream,
    queries: Sequence[str],
    *,
    rounds: int | None = None,
    fit_topics: Callable[[pl.DataFrame], "Posterior"] | None = None,
) -> Search:
    """Find the event's posts. With `rounds=0` the stream is ranked, but only the matches are selected.

    By default each round retrains `Relevance`. Given `fit_topics`, each round fits topics with it and ranks
    by their perplexity, as published.
    """
    posts = stream.posts
    if not queries:
        everything = np.ones(len(posts), bool)
        return Search((), stream, _table(everything, np.zeros(len(posts)), everything), (), True)
    matched = posts.select(match_queries(pl.col("text"), queries)).to_series().to_numpy()
    if not matched.any():
        raise no_match(queries, len(posts) + stream.passed_over)
    barred = posts.select(has_negated_term(pl.col("text"), queries)).to_series().to_numpy() & ~matched
    if fit_topics:
        relevance, rankings = None, perplexity_rounds(posts, matched, fit_topics)
    else:
        with feedback.progress("Indexing words"):
            relevance = Relevance(words := Table.of(stream, matched, barred))
            rankings = relevance.rounds(Widening(words))
    if rounds is None:
        rounds = PAPER_ROUNDS if fit_topics else ROUNDS
    highest = np.where(barred, 0, np.inf)
    rankings = (each._replace(score=each.score[: len(posts)].clip(max=highest)) for each in rankings)
    last, selected, history = _run_rounds(rankings, matched, rounds)
    table = _table(matched, last.score, selected)
    if relevance:
        evidence = relevance.evidence(selected & ~matched)
        table = table.with_row_index("post").update(evidence, on="post").drop("post")
    return Search(tuple(queries), stream, table, history, last.settled)


def _run_rounds(
    rankings: Iterator[Ranking], matched: Bool[np.ndarray, " post"], rounds: int
) -> tuple[Ranking, Bool[np.ndarray, " post"], tuple[Round, ...]]:
    if not rounds:
        return next(rankings), matched, ()
    selected, history = matched, []
    with feedback.progress("Searching", None) as advance:
        for ranking in islice(rankings, rounds):
            before, selected = selected, matched | (ranking.score > 0)
            history.append(Round(*(int(x.sum()) for x in (selected & ~before, before & ~selected, selected))))
            advance(1)
            if ranking.settled:
                break
    return ranking, selected, tuple(history)


def _table(
    matched: Bool[np.ndarray, " post"], score: Float[np.ndarray, " post"], selected: Bool[np.ndarray, " post"]
) -> pl.DataFrame:
    table = pl.DataFrame({"matched": matched, "score": score, "selected": selected})
    return table.with_columns(evidence=pl.lit([], pl.List(pl.String)))
