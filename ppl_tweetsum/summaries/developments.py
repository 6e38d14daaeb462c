"""A fit's topics as developments: how much each matters, and how well each document tells it.

Draws of a topic model group the posts differently, and none is the truth. So each topic of each draw counts
as a development, with its share of the draws, and a post gains from all those that it tells.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.summaries.terms import Terms


class Grouping(NamedTuple):
    """`members` is [document, development]. A document's row sums to `num_draws`, or to 0 without words."""

    members: sparse.csr_array
    num_draws: int

    @classmethod
    def of(cls, posterior: Posterior) -> "Grouping":
        """Take the fit's draws of the assignment or, if it kept none, its probabilities."""
        corpus, draws = posterior.corpus, posterior.estimate.partitions
        if draws is None:
            return cls(sparse.csr_array(posterior.document_topics * (posterior.document_topics > 0.01)), 1)
        columns = draws + posterior.num_topics * np.arange(len(draws))[:, None]
        cells = np.tile(corpus.phrases.document, len(draws)), columns.ravel()
        shape = corpus.num_documents, len(draws) * posterior.num_topics
        return cls(sparse.csr_array((np.tile(corpus.share, len(draws)), cells), shape), len(draws))

    def shared_with(self, document: int) -> Float[np.ndarray, " document"]:
        """Return how likely each document is to be in one development with this one."""
        return self.members @ self.members[document].toarray() / self.num_draws


class Developments(NamedTuple):
    """The developments, weighed by their reports.

    Attributes:
        importance: √(its reports / its spread): many reports in a short time. A draw's have a mean
            of 1 / `num_draws`.
        telling: Whether a candidate is in the development, times how far its cosine with the development's
            reports reaches that of the average report.
    """

    importance: Float[np.ndarray, " development"]
    telling: Float[np.ndarray, "candidate development"]

    @classmethod
    def of(
        cls,
        grouping: Grouping,
        terms: Terms,
        weights: Float[np.ndarray, " document"],
        candidates: Int[np.ndarray, " candidate"],
    ) -> "Developments":
        members = grouping.members.tocsc()
        reports = sparse.csr_array(members.T, copy=True)
        reports.data = (reports.data * weights[reports.indices]).astype(terms.vectors.dtype)
        mass, sums = reports.sum(axis=1) + 1e-9, reports @ terms.vectors
        # The average report's product with a sum of unit vectors is the sum's squared length over the mass.
        vectors = terms.vectors[candidates]
        used, lengths = (
            np.unique(vectors.indices),
            sparse.csr_array((sums.data**2, sums.indices, sums.indptr), sums.shape),
        )
        reach = vectors[:, used] @ sums[:, used].T.toarray() * (mass / (lengths.sum(axis=1) + 1e-12))
        importance = np.sqrt(mass / _spreads(members))
        telling = grouping.members[candidates].toarray() * np.minimum(reach, 1)
        return cls(importance / importance.mean() / grouping.num_draws, telling.astype(np.float32))


def _spreads(members: sparse.csc_array) -> Float[np.ndarray, " development"]:
    """Return the share of the event's documents that lie between each development's quartiles in time."""
    before = np.append([0], np.cumsum(members.data, dtype=float))
    start, size = before[members.indptr[:-1]], np.diff(before[members.indptr])
    early, late = (
        members.indices.take(np.searchsorted(before[1:], start + q * size), mode="clip") for q in (0.25, 0.75)
    )
    # A few posts lie close together by chance, so each development starts with the event's whole span.
    return ((late - early) / members.shape[0] * size + 0.5) / (size + 1)
