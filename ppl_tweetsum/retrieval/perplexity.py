"""The ranking as published: fit topics to the event's posts, and rank the stream by perplexity."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from jaxtyping import Bool

from ppl_tweetsum.retrieval.relevance import SETTLED, Ranking

if TYPE_CHECKING:
    from ppl_tweetsum.inference import Posterior


def perplexity_rounds(
    posts: pl.DataFrame, matched: Bool[np.ndarray, " post"], fit: Callable[[pl.DataFrame], "Posterior"]
) -> Iterator[Ranking]:
    """Yield log(cut / perplexity), by Chua and Asur's equation 2, refitting to what each round selects.

    The paper names no cut. Ours is the median perplexity of the matches: a post is added if the topics
    explain it better than they do half of the posts that the queries found.
    """
    members = matched
    while True:
        posterior = fit(posts.filter(members))
        corpus = posterior.corpus.encode(posts)
        cost = np.log(np.asarray(posterior.perplexity(corpus), np.float64))[corpus.post_document]
        # A post without words has no perplexity, and goes last.
        known = np.isfinite(cost)
        cost[~known] = cost[known].max(initial=0) + 1
        score = np.median(cost[matched & known]) - cost
        guess = matched | (score > 0)
        yield Ranking(score, bool((guess != members).sum() <= SETTLED * guess.sum()))
        members = guess
