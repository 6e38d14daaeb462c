"""The objective of the default selection: to say what a typical good summary would say."""

import numpy as np
from scipy import sparse
from scipy.special import gammainc


class Coverage:
    """The expected number of features that the chosen documents share with a random summary.

    The random summary is `size` documents drawn in proportion to `votes`, so it uses feature f about
    N_f ~ Poisson(size · p_f) times, where p_f is the share of the votes cast by documents with f.
    Using f for the n-th time gains P(N_f ≥ n). The event's name can thus recur, a development is worth
    saying once, and what only one document says is worth nothing: p_f leaves one of its documents out.
    """

    def __init__(self, features: sparse.csr_array, votes: np.ndarray, size: int) -> None:
        documents = features.sum(axis=0)
        shared = documents > 1
        self._features = features[:, shared]
        self._rate = size * (votes @ self._features) / votes.sum() * (1 - 1 / documents[shared])
        self._uses = np.zeros(len(self._rate))
        self._worth = gammainc(1, self._rate)

    def gains(self) -> np.ndarray:
        """What each document would add."""
        return self._features @ self._worth

    def add(self, document: int) -> None:
        used = self._features[[document]].indices
        self._uses[used] += 1
        self._worth[used] = gammainc(self._uses[used] + 1, self._rate[used])
