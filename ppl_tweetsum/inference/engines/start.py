"""Where the engines start. Short posts give a sampler little to climb on, so a good start lasts."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.declared import Declared

Start = Literal["kmeans", "random"]

_SAMPLE = 5_000
_RESTARTS = 4
_ROUNDS = 30
_BLOCK = 20_000


def first_assignment(declared: Declared, start: Start, generator: np.random.Generator) -> NDArray[np.int32]:
    """A topic for each phrase: at random, or its document's cluster by spherical k-means on tf-idf."""
    corpus, num_topics = declared.corpus, declared.program.num_topics
    if start == "random":
        return generator.integers(num_topics, size=corpus.num_phrases, dtype=np.int32)
    if start != "kmeans":
        raise InputError(f"start must be 'kmeans' or 'random'; got {start!r}.")
    return _cluster_documents(corpus.word_counts, declared.word_prior, generator)[corpus.phrases.document]


def _cluster_documents(
    counts: sparse.csr_array, word_prior: np.ndarray, generator: np.random.Generator
) -> NDArray[np.int32]:
    """Cluster a sample of the rows of `counts` [document, word], and give every row the nearest centre."""
    num_documents = counts.shape[0]
    rarity = np.log1p(num_documents / counts.sum(axis=0).clip(1)).astype(np.float32)
    sample = counts[generator.permutation(num_documents)[:_SAMPLE]] * rarity
    sample = sparse.csr_array(sample / _norms(sample)[:, None])
    words = np.unique(sample.indices)
    sample = sample[:, words]
    attempts = (_cluster_sums(sample, len(word_prior), generator) for _ in range(_RESTARTS))
    centres = max(attempts, key=lambda sums: _norms(sums).sum())
    centres /= _norms(centres)[:, None]
    # Where the prior tells topics apart, as seed words do, each gets the cluster that suits it.
    centres = centres[linear_sum_assignment(np.log(word_prior[:, words]) @ centres.T, maximize=True)[1]]
    by_word = np.ascontiguousarray((centres * rarity[words]).T)
    blocks = (counts[first : first + _BLOCK][:, words] for first in range(0, num_documents, _BLOCK))
    return np.concatenate([(block @ by_word).argmax(axis=1) for block in blocks]).astype(np.int32)


def _cluster_sums(vectors: sparse.csr_array, count: int, generator: np.random.Generator) -> np.ndarray:
    """[cluster, word] the sum of each cluster's unit vectors, whose length is its total similarity."""
    one_hot = np.eye(count, dtype=np.float32)
    clusters = generator.integers(count, size=vectors.shape[0])
    sums = np.ascontiguousarray(vectors.T @ one_hot[clusters])
    # The halves move in turn. All at once, two documents could swap clusters for ever.
    halves = [(vectors[first::2], clusters[first::2]) for first in (0, 1)]
    for half, own in halves * (_ROUNDS // 2):
        similarity = half @ sums
        # A document must not vote for itself, or its rare words would pin it to wherever it began.
        similarity[np.arange(len(own)), own] -= 1
        similarity /= np.sqrt(np.einsum("wk,wk->k", sums, sums)).clip(1)
        nearest, sizes = similarity.argmax(axis=1), np.diff(half.indptr)
        moved = np.flatnonzero(np.repeat(nearest != own, sizes))
        for change, of_document in ((np.subtract, own), (np.add, nearest)):
            cells = half.indices[moved] * count + np.repeat(of_document, sizes)[moved]
            change.at(sums.ravel(), cells, half.data[moved])
        own[:] = nearest
    return (vectors.T @ one_hot[clusters]).T


def _norms(rows: sparse.sparray | np.ndarray) -> np.ndarray:
    return np.sqrt((rows * rows).sum(axis=1)).clip(1e-9)
