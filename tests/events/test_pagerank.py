import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from ppl_tweetsum.events.pagerank import local_partitions, pagerank


def partitions(graph):
    edges = nx.to_scipy_sparse_array(graph, nodelist=sorted(graph))
    return sorted(sorted(members.tolist()) for members in local_partitions(edges, np.arange(len(graph))))


@pytest.mark.parametrize("seed", [None, 0, 20])
def test_pagerank_matches_networkx(seed):
    graph = nx.karate_club_graph()  # Its edges have weights.
    restart = np.ones(len(graph)) if seed is None else np.eye(len(graph))[seed]
    expected = nx.pagerank(graph, 0.85, dict(enumerate(restart)), tol=1e-12, max_iter=1000)
    scores = pagerank(nx.to_scipy_sparse_array(graph), restart)
    np.testing.assert_allclose(scores / restart.sum(), list(expected.values()), atol=1e-7)


def test_a_node_without_edges_keeps_only_its_restart():
    edges = sparse.csr_array([[0, 2, 0], [2, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(pagerank(edges, np.ones(3)), [1, 1, 0.15])


@pytest.mark.parametrize("seed", range(5))
def test_planted_groups_of_unequal_size_are_recovered(seed):
    graph = nx.random_partition_graph([20, 14, 10, 8], p_in=0.9, p_out=0.02, seed=seed)
    found, planted = partitions(graph), graph.graph["partition"]
    # A sweep may pick up a stranger that happens to touch the seed itself.
    assert sum(len(set(ours) - theirs) for ours, theirs in zip(found, planted, strict=True)) <= 1


def test_a_ring_of_cliques_is_cut_at_every_link():
    assert partitions(nx.ring_of_cliques(6, 5)) == np.arange(30).reshape(6, 5).tolist()


def test_a_clique_stays_whole_and_a_lone_node_alone():
    assert partitions(nx.disjoint_union(nx.complete_graph(6), nx.empty_graph(1))) == [[0, 1, 2, 3, 4, 5], [6]]
