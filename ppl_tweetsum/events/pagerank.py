"""PageRank and local partitioning on weighted, undirected graphs held as symmetric sparse matrices."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

DAMPING = 0.85
# Each step shrinks the error by the damping factor: 0.85 ** 100 is 1e-7.
STEPS = 100
# A dip in conductance counts as a minimum once the sweep has climbed this far above it.
REBOUND = 1.2
# At this conductance, half of a set's weight leaves it.
NO_CUT = 0.5


def pagerank(edges: sparse.csr_array, restart: Float[np.ndarray, " node"]) -> Float[np.ndarray, " node"]:
    """Solve Score(u) = (1 − d) · restart(u) + d · Σ_v e_uv · Score(v) / Σ_w e_vw.

    A restart of ones gives the lecture's EventRank, whose scores average 1 (a node without edges keeps
    1 − d). A restart on one node gives that node's personalised PageRank.

    >>> star = sparse.csr_array([[0, 1, 1], [1, 0, 0], [1, 0, 0]])
    >>> pagerank(star, np.ones(3)).round(2)
    array([1.46, 0.77, 0.77])
    """
    degree = edges.sum(axis=1)
    share = np.divide(DAMPING, degree, out=np.zeros(len(degree)), where=degree > 0)
    scores = restart
    for _ in range(STEPS):
        scores = (1 - DAMPING) * restart + edges @ (share * scores)
    return scores


def local_partitions(
    edges: sparse.csr_array, seeds: Int[np.ndarray, " seed"]
) -> Iterator[Int[np.ndarray, " member"]]:
    """Yield disjoint sets of nodes, each grown around the first of `seeds` that no earlier set took.

    As in Andersen, Chung and Lang (2006), the nodes are swept in order of the seed's personalised PageRank
    over their degree, and cut at a minimum of the conductance, cut(S) / min(volume(S), volume(not S)).
    We take the first clear minimum, since the lowest tends to halve the graph whatever is in it.
    """
    degree = edges.sum(axis=1)
    free = np.ones(len(degree), dtype=bool)
    for seed in seeds:
        if not free[seed]:
            continue
        members = np.array([seed])
        if degree[seed]:
            reach = pagerank(edges, (np.arange(len(degree)) == seed).astype(float))
            near = np.flatnonzero(free & (reach > 0))
            sweep = near[np.argsort(-reach[near] / degree[near], kind="stable")]
            members = sweep[: _first_minimum(_conductances(edges, sweep, degree)) + 1]
        free[members] = False
        yield members


def _conductances(
    edges: sparse.csr_array, sweep: Int[np.ndarray, " step"], degree: Float[np.ndarray, " node"]
) -> Float[np.ndarray, " step"]:
    volume = degree[sweep].cumsum()
    inside = 2 * sparse.tril(edges[sweep][:, sweep]).sum(axis=1).cumsum()
    smaller_side = np.minimum(volume, degree.sum() - volume)
    # The whole graph has no other side. It stays whole unless a part keeps most of its edges' weight inside.
    return np.divide(volume - inside, smaller_side, out=np.full(len(sweep), NO_CUT), where=smaller_side > 0)


def _first_minimum(values: Float[np.ndarray, " step"]) -> int:
    lowest = np.minimum.accumulate(values)
    has_rebounded = np.logical_or.accumulate((lowest < NO_CUT) & (values > REBOUND * lowest))
    return int(values[~has_rebounded].argmin())
