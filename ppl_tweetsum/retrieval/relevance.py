"""The default ranking: a post's words and time, in the event against the rest of the stream.

It is naive Bayes, trained on its own decisions and started from the seeds, which at first are the matches. A
word's weight is

    w = logit((e + a p) / (n + a)) − logit(p)

where n other posts have the word, e of them are the event's, and p is the event's share of all words.
Two things stay tied to the seeds, to keep the rounds from drifting to another subject: the time term, and a
cap on e from the number of seeds that have the word. When the rounds settle, `Widening` may add seeds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float
from scipy.special import logit

from ppl_tweetsum.retrieval.table import Posts, Table
from ppl_tweetsum.retrieval.widening import Widening

PRIOR_POSTS = 10.0  # a
POSTS_PER_SEED = 25  # The cap on e, for each seed that has the word.
POSTS_WITHOUT_SEED = 5  # The cap on e for a word that no seed has.
WEIGHT_AGAINST = 0.25  # People mix an event with their own affairs, so unrelated words say little.
HIGHEST_PRIOR = 0.8  # However much of the stream is the event, a post needs evidence of its own.
WEIGHT_OF_CENTROID = 2.0
MARGIN = 2.5  # Nats of evidence that chance alone gives a post's best words.
LEAST_SEED_SCORE = 0.01
SETTLED = 0.002  # Rounds have settled when one changes a smaller share of the event.
EVIDENCE_WORDS = 3


class Ranking(NamedTuple):
    """The outcome of a round. Posts with a `score` above 0 belong to the event."""

    score: Float[np.ndarray, " post"]
    settled: bool


class Relevance:
    """The model of one stream and its matches. `rounds` trains it, and `evidence` explains the last round."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def rounds(self, widening: Widening) -> Iterator[Ranking]:
        """Yield the ranking by the matches, and then by each larger guess at the event's posts."""
        table = self._table
        seeds = members = table.matched
        while True:
            prior = logit(min(self._train(members, seeds), HIGHEST_PRIOR)) + table.time_evidence(seeds)
            guess = members | (table.may_join & (prior + self._sum_by_post(self._log_odds) > 0))
            score = prior + self._word_evidence() - MARGIN
            score = np.where(seeds & ~table.matched, score.clip(LEAST_SEED_SCORE), score)
            settled = (guess != members).sum() <= SETTLED * guess.sum()
            if settled:
                further = widening.seeds(seeds | (table.may_join & (score > 0)))
                seeds, settled = seeds | further, not further.any()
            # The centroid improves the order on each side of the cut, but would misplace the cut itself.
            order = WEIGHT_OF_CENTROID * (table.likeness(members) - (score <= 0)) * ~table.matched
            yield Ranking(score + order, bool(settled))
            members = guess | seeds

    def _train(self, members: Posts, seeds: Posts) -> float:
        """Weigh the words for a post outside `members` and for one inside, and return the event's share."""
        table = self._table
        in_stream, in_event = table.weight @ table.has, table.word_counts(members)
        share = (in_event.sum() + 1) / (in_stream.sum() + 2)
        # A word far over its cap marks another subject that has crept in, so it turns against its posts.
        cap = table.word_counts(seeds) * (1 + POSTS_PER_SEED) + POSTS_WITHOUT_SEED
        credited = np.minimum(in_event, cap**2 / np.maximum(in_event, 1))
        # Leaving the post out keeps it from vouching for itself.
        others = np.maximum(in_stream - 1, 0)[:, None]
        others_in_event = np.clip(credited[:, None] - [0, 1], 0, others)
        rate = (others_in_event + PRIOR_POSTS * share) / (others + PRIOR_POSTS)
        self._log_odds, self._side = logit(rate) - logit(share), members.astype(int)
        return share

    def _sum_by_post(self, weights: Float[np.ndarray, "word side"]) -> Float[np.ndarray, " post"]:
        return np.choose(self._side, (self._table.has @ weights).T)

    def _word_evidence(self) -> Float[np.ndarray, " post"]:
        """Take the Euclidean norm of each post's words' weights. A sum would overcount related words."""
        support, doubt = (
            np.sqrt(self._sum_by_post(np.maximum(sign * self._log_odds, 0) ** 2)) for sign in (1, -1)
        )
        return support - WEIGHT_AGAINST * doubt

    def evidence(self, wanted: Bool[np.ndarray, " ranked"]) -> pl.DataFrame:
        """Return each wanted `post` with its words of the highest weight, as `evidence`."""
        rows = np.flatnonzero(wanted)
        row, word = self._table.has[rows].nonzero()
        weight = self._log_odds[word, self._side[rows[row]]]
        words = pl.DataFrame({"post": rows[row], "evidence": self._table.vocabulary[word], "weight": weight})
        best_first = words.filter(pl.col("weight") > 0).sort("weight", "evidence", descending=[True, False])
        return best_first.group_by("post").agg(pl.col("evidence").head(EVIDENCE_WORDS))
