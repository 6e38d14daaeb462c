"""Where the engines start. Short posts give a sampler little to climb on, so a good start lasts."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.declared import Declared

Start = Literal["kmeans", "random"]

_SAMPLE = 20_000
_ROUNDS = 15


def first_assignment(declared: Declared, start: Start, generator: np.random.Generator) -> NDArray[np.int32]:
    """A topic for each phrase: at random, or its document's cluster by spherical k-means on tf-idf."""
    corpus, num_topics = declared.corpus, declared.program.num_topics
    if start == "random":
        return generator.integers(num_topics, size=corpus.num_phrases, dtype=np.int32)
    if start != "kmeans":
        raise InputError(f"start must be 'kmeans' or 'random'; got {start!r}.")
    counts = corpus.word_counts
    weighted = counts * np.log1p(len(counts.indptr) / counts.sum(axis=0).clip(1)).astype(np.float32)
    vectors = sparse.csr_array(weighted / _norms(weighted)[:, None])
    sample = vectors[generator.permutation(corpus.num_documents)[:_SAMPLE]]
    clusters = generator.integers(num_topics, size=sample.shape[0])
    for _ in range(_ROUNDS):
        centres = (membership(clusters, num_topics) @ sample).toarray()
        norms = _norms(centres)
        scores = sample @ centres.T
        # A document must not vote for itself, or its rare words would pin it to wherever it began.
        own = np.arange(len(clusters)), clusters
        scores[own] -= 1
        clusters = np.where(generator.random(len(clusters)) < 0.5, (scores / norms).argmax(axis=1), clusters)
    centres = (membership(clusters, num_topics) @ sample).toarray()
    centres /= _norms(centres)[:, None]
    # Where the prior tells topics apart, as seed words do, each gets the cluster that suits it.
    order = linear_sum_assignment(np.log(declared.word_prior) @ centres.T, maximize=True)[1]
    return (vectors @ centres[order].T).argmax(axis=1).astype(np.int32)[corpus.phrases.document]


def membership(groups: np.ndarray, num_groups: int, weights: np.ndarray | None = None) -> sparse.csc_array:
    """The [group, member] matrix that sums the members of each group."""
    values = np.ones(len(groups), np.float32) if weights is None else weights
    return sparse.csc_array((values, groups, np.arange(len(groups) + 1)), shape=(num_groups, len(groups)))


def _norms(rows: sparse.sparray | np.ndarray) -> np.ndarray:
    return np.sqrt((rows * rows).sum(axis=1)).clip(1e-9)
