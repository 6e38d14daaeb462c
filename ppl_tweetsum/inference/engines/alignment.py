"""Topics have no order of their own, so two draws or fits must be matched before they are compared."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ppl_tweetsum.inference.compile.declared import Declared

MATCHED_WORDS = 2000
"""Topics are matched on this many of the commonest words."""


def match_topics(
    reference: np.ndarray, topic_words: np.ndarray, kinds: np.ndarray | None = None
) -> NDArray[np.intp]:
    """The order that makes `topic_words[order]` most like `reference`. Only topics of one kind may swap."""
    # The Bhattacharyya coefficient of each pair of topics.
    scores = np.sqrt(reference[:, :MATCHED_WORDS]) @ np.sqrt(topic_words[:, :MATCHED_WORDS]).T
    if kinds is not None:
        scores[kinds[:, None] != kinds] = -np.inf
    return linear_sum_assignment(scores, maximize=True)[1]


def topic_kinds(word_prior: np.ndarray) -> NDArray[np.intp]:
    """A number for each topic, the same for those that have the same prior."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in word_prior])


def reorder(
    sites: Mapping[str, np.ndarray], topic_axes: Mapping[str, int | None], order: np.ndarray
) -> dict[str, np.ndarray]:
    """One draw of the sites, with its topics in the given order."""
    return {
        name: value if (axis := topic_axes[name]) is None else np.take(value, order, axis)
        for name, value in sites.items()
    }


class Aligner:
    """Numbers each draw's topics like those of the draws before it."""

    def __init__(self, declared: Declared) -> None:
        self._name = declared.structure.topic_words
        self._axes = {**declared.structure.topic_axes, self._name: 0}
        self._kinds = topic_kinds(declared.word_prior)
        self.total_topic_words = np.zeros(declared.word_prior.shape)

    def add(self, sites: Mapping[str, np.ndarray]) -> tuple[NDArray[np.intp], dict[str, np.ndarray]]:
        """The order of a draw's topics, and its sites, the topics' words among them, in that order."""
        reference = self.total_topic_words if self.total_topic_words[0, 0] else sites[self._name]
        order = match_topics(reference, sites[self._name], self._kinds)
        aligned = reorder(sites, self._axes, order)
        self.total_topic_words += aligned[self._name]
        return order, aligned
