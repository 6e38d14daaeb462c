"""A stream as the default ranking sees it: each post's words, its weight and its place in time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse
from scipy.ndimage import gaussian_filter1d

from ppl_tweetsum.retrieval.stream import Stream
from ppl_tweetsum.text.word_table import hashtag_stems, tabulate_words

TIME_BINS, TIME_BANDWIDTH = 200, 4
PRIOR_POSTS = 3.0  # Added to both sides of the time term, so that a few posts say little.

Posts = Bool[np.ndarray, " post"]


@dataclass(frozen=True, eq=False)
class Table:
    """The posts to rank, and after them the sample of the others.

    Attributes:
        texts: The posts as written.
        has: [post, word] 1 where the post has that word of `vocabulary`.
        weight: How many posts each counts for. Copies of a text count as one post together.
        time_bin: Each post's place on a clock that counts posts, from 0 to `TIME_BINS`.
        matched: The posts that a query matches.
        may_join: The posts that are neither barred by a query nor sampled. A sampled post stands for many.
    """

    texts: pl.Series
    has: sparse.csr_array
    vocabulary: pl.Series
    weight: Float[np.ndarray, " post"]
    time_bin: Int[np.ndarray, " post"]
    matched: Posts
    may_join: Posts

    @classmethod
    def of(
        cls, stream: Stream, matched: Bool[np.ndarray, " ranked"], barred: Bool[np.ndarray, " ranked"]
    ) -> Self:
        rows = stream.with_sample()
        has, vocabulary = tabulate_words(rows["text"], hashtag_stems(stream.posts["text"].filter(matched)))
        # Posts with the same words have the same sum of random codes.
        codes = has @ np.random.default_rng(0).integers(2**40, size=has.shape[1])
        _, text, copies = np.unique(codes, return_inverse=True, return_counts=True)
        weight = rows["stands_for"].to_numpy() / copies[text]
        instant = rows["created_at"].rank("dense").to_numpy() - 1
        per_instant = np.bincount(instant, weight)
        bins = ((np.cumsum(per_instant) - per_instant) / weight.sum() * TIME_BINS).astype(int)[instant]
        matched, may_join = (np.pad(each, (0, len(rows) - len(each))) for each in (matched, ~barred))
        return cls(rows["text"], has.astype(float), vocabulary, weight, bins, matched, may_join)

    def word_counts(self, posts: Posts) -> Float[np.ndarray, " word"]:
        """Count the `posts` that have each word."""
        return (self.weight * posts) @ self.has

    def time_counts(self, posts: Posts) -> Float[np.ndarray, " bin"]:
        """Count the `posts` in each bin of time."""
        return np.bincount(self.time_bin, self.weight * posts, TIME_BINS)

    def time_evidence(self, posts: Posts) -> Float[np.ndarray, " post"]:
        """Return, for the time of every post, log(`posts` near it / as many as chance would put there)."""
        expected = self.time_counts(np.ones_like(posts)) * np.average(posts, weights=self.weight)
        nearby = gaussian_filter1d([self.time_counts(posts), expected], TIME_BANDWIDTH)
        found, expected = nearby * TIME_BANDWIDTH * np.sqrt(2 * np.pi) + PRIOR_POSTS
        return np.log(found / expected)[self.time_bin]

    def likeness(self, posts: Posts) -> Float[np.ndarray, " post"]:
        """Return every post's cosine with the tf-idf centroid of `posts`."""
        centroid = (self.weight * posts) @ self._tf_idf
        return self._tf_idf @ centroid / (np.linalg.norm(centroid) or 1)

    @cached_property
    def _tf_idf(self) -> sparse.csr_array:
        idf = 1 + np.log((1 + self.weight.sum()) / (1 + self.weight @ self.has))
        length = np.sqrt(self.has @ idf**2).clip(1)
        return sparse.diags_array(1 / length) @ self.has @ sparse.diags_array(idf)
