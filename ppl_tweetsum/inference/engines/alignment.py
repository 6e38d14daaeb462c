"""Topics have no order of their own, so two draws or fits must be matched before they are compared."""

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ppl_tweetsum.inference.compile.symmetry import Order

MATCHED_WORDS = 2000
"""Fits are matched on this many of the commonest words."""
MATCHED_PHRASES = 20_000
"""Draws are matched on up to this many phrases, evenly spaced."""


def match_topics(
    reference: Float[np.ndarray, "topic word"],
    topic_words: Float[np.ndarray, "topic word"],
    kinds: Int[np.ndarray, " topic"] | None = None,
) -> Order:
    """Return the order that makes `topic_words[order]` most like `reference`."""
    # The Bhattacharyya coefficient of each pair of topics.
    return _best_order(
        np.sqrt(reference[:, :MATCHED_WORDS]) @ np.sqrt(topic_words[:, :MATCHED_WORDS]).T, kinds
    )


def _best_order(scores: Float[np.ndarray, "topic topic"], kinds: Int[np.ndarray, " topic"] | None) -> Order:
    if kinds is not None:
        scores[kinds[:, None] != kinds] = -np.inf
    return linear_sum_assignment(scores, maximize=True)[1]


class Aligner:
    """Numbers each draw's topics like those of the draws before it, by the phrases that they hold.

    Phrases tell topics apart whichever site sorted them, as words may not. Only topics of one kind swap.
    """

    def __init__(self, num_phrases: int, kinds: Int[np.ndarray, " topic"], num_draws: int) -> None:
        self._kinds, self._order = kinds, np.arange(len(kinds))
        self.tallies = np.zeros((num_phrases, len(kinds)), np.min_scalar_type(num_draws))

    def add(self, assignment: Int[np.ndarray, " phrase"]) -> Order:
        """Tally a draw, and return the order of its topics."""
        spaced = slice(None, None, -(-len(assignment) // MATCHED_PHRASES))
        topics, reference = assignment[spaced], self.tallies[spaced].astype(np.float32)
        cells = np.ones(len(topics), np.float32), topics, np.arange(len(topics) + 1)
        overlap = (sparse.csc_array(cells, shape=reference.shape[::-1]) @ reference).T.astype(float)
        overlap[np.arange(len(overlap)), self._order] += 0.5  # Empty topics keep their numbers.
        self._order = _best_order(overlap, self._kinds)
        self.tallies[np.arange(len(assignment)), np.argsort(self._order)[assignment]] += 1
        return self._order
