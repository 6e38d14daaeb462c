"""The objective of the default selection: to say what a typical good summary would say."""

import numpy as np
from scipy import sparse
from scipy.special import gammainc


def shared_rates(features: sparse.csr_array, votes: np.ndarray) -> np.ndarray:
    """p_f: the share of the votes cast by documents with feature f, leaving one of those documents out."""
    return votes @ features / votes.sum() * (1 - 1 / np.maximum(features.sum(axis=0), 1))


class Coverage:
    """The expected number of features that the chosen documents share with a random summary.

    The random summary is `size` documents drawn in proportion to `votes`, so it uses feature f about
    N_f ~ Poisson(size · p_f) times. Using f for the n-th time gains P(N_f ≥ n). The event's name can thus
    recur, a development is worth saying once, and what only one document says is worth nothing.
    """

    def __init__(self, features: sparse.csr_array, votes: np.ndarray, size: float) -> None:
        rates = shared_rates(features, votes)
        self._features, self._rate = features[:, rates > 0], size * rates[rates > 0]
        self._uses = np.zeros(len(self._rate))
        self._worth = gammainc(1, self._rate)

    def gains(self) -> np.ndarray:
        """What each document would add."""
        return self._features @ self._worth

    def add(self, document: int) -> None:
        used = self._features[[document]].indices
        self._uses[used] += 1
        self._worth[used] = gammainc(self._uses[used] + 1, self._rate[used])
