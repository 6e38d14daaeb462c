"""The default ranking: a post's words and time, in the event against the rest of the stream.

It is naive Bayes, trained on its own decisions and started from the matches. A word's weight is

    w = logit((e + a p) / (n + a)) − logit(p)

where n other posts have the word, e of them are the event's, and p is the event's share of all words.
Copies of a text count as one post. Two things stay tied to the matches, to keep the rounds from drifting to
another subject: the time term, and a cap on e from the number of matches that have the word.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float
from scipy.ndimage import gaussian_filter1d
from scipy.special import logit

from ppl_tweetsum.retrieval.stream import Stream
from ppl_tweetsum.text.word_table import hashtag_stems, tabulate_words

PRIOR_POSTS = 10.0  # a
POSTS_PER_MATCH = 20  # The cap on e, for each match that has the word.
POSTS_WITHOUT_MATCH = 5  # The cap on e for a word that no match has.
WEIGHT_AGAINST = 0.25  # People mix an event with their own affairs, so unrelated words say little.
HIGHEST_PRIOR = 0.8  # However much of the stream is the event, a post needs evidence of its own.
MARGIN = 2.5  # Nats of evidence that chance alone gives a post's best words.
SETTLED = 0.002  # A round that changes a smaller share of the event is the last.
TIME_BINS, TIME_BANDWIDTH = 200, 4
PRIOR_MATCHES = 3.0  # Added to both sides of the time term, so that a few matches say little.
EVIDENCE_WORDS = 3


class Ranking(NamedTuple):
    """The outcome of a round. Posts with a `score` above 0 belong to the event."""

    score: Float[np.ndarray, " post"]
    settled: bool


class Relevance:
    """The model of one stream and its matches. `rounds` trains it, and `evidence` explains the last round."""

    def __init__(self, stream: Stream, matched: Bool[np.ndarray, " post"]) -> None:
        rows = stream.with_sample()
        stems = hashtag_stems(stream.posts["text"].filter(matched))
        has, self._vocabulary = tabulate_words(rows["text"], stems)
        self._num_ranked = len(matched)
        self._matched = np.pad(matched, (0, len(rows) - len(matched)))
        # Posts with the same words have the same sum of random codes.
        codes = has @ np.random.default_rng(0).integers(2**40, size=has.shape[1])
        _, text, copies = np.unique(codes, return_inverse=True, return_counts=True)
        self._weight = rows["stands_for"].to_numpy() / copies[text]
        self._has = has
        self._post, self._word = has.nonzero()
        self._time = _time_evidence(rows["created_at"], self._weight, self._matched)

    def rounds(self) -> Iterator[Ranking]:
        """Yield the ranking by the matches, and then by each larger guess at the event's posts."""
        in_stream = self._weight @ self._has
        in_matches = (self._weight * self._matched) @ self._has
        cap = in_matches * (1 + POSTS_PER_MATCH) + POSTS_WITHOUT_MATCH
        others = np.maximum(in_stream[self._word] - 1, 0)
        members = self._matched
        while True:
            in_event = (self._weight * members) @ self._has
            share = (in_event.sum() + 1) / (in_stream.sum() + 2)
            # A word far over its cap marks another subject that has crept in, so it turns against its posts.
            credited = np.minimum(in_event, cap**2 / np.maximum(in_event, 1))
            # Leaving the post out keeps it from vouching for itself.
            others_in_event = np.clip(credited[self._word] - members[self._post], 0, others)
            rate = (others_in_event + PRIOR_POSTS * share) / (others + PRIOR_POSTS)
            self._log_odds = logit(rate) - logit(share)
            prior = logit(min(share, HIGHEST_PRIOR)) + self._time
            guess = members | (prior + self._sum_by_post(self._log_odds) > 0)
            guess[self._num_ranked :] = False  # A sampled post stands for many, and stays background.
            yield Ranking(self._score(prior), bool((guess != members).sum() <= SETTLED * guess.sum()))
            members = guess

    def _sum_by_post(self, entries: Float[np.ndarray, " post_word"]) -> Float[np.ndarray, " post"]:
        return np.bincount(self._post, entries, len(self._matched))

    def _score(self, prior: Float[np.ndarray, " post"]) -> Float[np.ndarray, " ranked"]:
        """Score posts by the Euclidean norm of their words' weights. A sum would overcount related words."""
        support, doubt = (
            np.sqrt(self._sum_by_post(np.maximum(side * self._log_odds, 0) ** 2)) for side in (1, -1)
        )
        return (prior + support - WEIGHT_AGAINST * doubt - MARGIN)[: self._num_ranked]

    def evidence(self, wanted: Bool[np.ndarray, " ranked"]) -> pl.DataFrame:
        """Return each wanted `post` with its words of the highest weight, as `evidence`."""
        entries = np.flatnonzero(np.isin(self._post, np.flatnonzero(wanted)) & (self._log_odds > 0))
        entries = entries[np.argsort(-self._log_odds[entries], kind="stable")]
        words = pl.DataFrame({"post": self._post[entries], "evidence": self._vocabulary[self._word[entries]]})
        return words.group_by("post").agg(pl.col("evidence").head(EVIDENCE_WORDS))


def _time_evidence(
    times: pl.Series, weight: Float[np.ndarray, " post"], matched: Bool[np.ndarray, " post"]
) -> Float[np.ndarray, " post"]:
    """Return log(matches near each post / matches expected there), on a clock that counts posts."""
    instant = times.rank("dense").to_numpy() - 1
    per_instant = np.bincount(instant, weight)
    bins = ((np.cumsum(per_instant) - per_instant) / weight.sum() * TIME_BINS).astype(int)[instant]

    def nearby(counts: Float[np.ndarray, " post"]) -> Float[np.ndarray, " bin"]:
        smooth = gaussian_filter1d(np.bincount(bins, counts, TIME_BINS), TIME_BANDWIDTH)
        return smooth * TIME_BANDWIDTH * np.sqrt(2 * np.pi) + PRIOR_MATCHES

    expected = weight * np.average(matched, weights=weight)
    return np.log(nearby(weight * matched) / nearby(expected))[bins]
