from itertools import combinations

import numpy as np
import polars as pl
import pytest

from ppl_tweetsum import summarize
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.events.graph import MOST_NODES_PER_DOCUMENT, EventGraph, Mentions
from ppl_tweetsum.io import read_posts
from ppl_tweetsum.text.word_table import count_pairs

STORIES = {
    "Siemens": "Lisbon hired Siemens and signed a deal",
    "Madonna": "Madonna sang at a concert in Lisbon",
    "Benfica": "Benfica defeated Porto in Lisbon",
}
ASIDES = [
    "says my old aunt",
    "big surprise, honestly",
    "what a strange week, folks",
    "full story, more pictures",
]


def corpus_of(texts):
    times = pl.int_range(len(texts), eager=True) + 1_600_000_000
    return Corpus.from_posts(read_posts(pl.DataFrame({"created_at": times, "text": texts})))


def told(*names):
    return corpus_of([f"{STORIES[name]}, {aside}" for aside in ASIDES for name in names])


def test_edges_count_the_posts_that_mention_both():
    graph = EventGraph.of(corpus_of(["Obama visited Berlin", "Obama visited Berlin", "Obama praised Berlin"]))
    names = graph.nodes["name"]
    edges = {
        (names[int(u)], names[int(v)]): weight for (u, v), weight in graph.edges.todok().items() if u < v
    }
    assert edges == {
        ("Berlin", "Obama"): 3,
        ("Berlin", "visit"): 2,
        ("Obama", "visit"): 2,
        ("Berlin", "praise"): 1,
        ("Obama", "praise"): 1,
    }


def summary_of(corpus, k, method="eventrank"):
    return summarize(corpus.posts, k=k, method=method, keep_duplicates=not corpus.group_duplicates)


def test_each_story_gets_a_line_and_the_shared_entity_no_partition():
    summary = summary_of(told(*STORIES), "auto")
    assert sorted(name for line in summary.lines for name in STORIES if name in line.text) == sorted(STORIES)
    assert len({line.aspect for line in summary.lines}) == 3
    nodes = summary.evidence.nodes
    assert nodes.sort("score").select("name", "partition").row(-1) == ("Lisbon", -1)


@pytest.mark.parametrize("method", ["eventrank", "sumbasic"])
def test_flexible_length_follows_the_number_of_stories(method):
    assert len(summary_of(told("Madonna"), "auto", method).lines) == 1
    assert len(summary_of(told(*STORIES), "auto", method).lines) == 3


def test_a_fixed_length_is_met_without_repeats():
    corpus = Corpus.from_posts(read_posts(DEMO_POSTS))
    lines = summary_of(corpus, 12).lines
    words = [set(corpus.word_counts[[line.document]].indices) for line in lines]
    assert len(lines) == 12
    assert max(len(a & b) / len(a | b) for a, b in combinations(words, 2)) < 0.5


@pytest.mark.parametrize("method", ["eventrank", "sumbasic"])
@pytest.mark.parametrize("k", [3, "auto"])
@pytest.mark.parametrize(("texts", "expected"), [(["red apples", "the"], ["red apples"]), (["🙂", ""], [])])
def test_posts_without_a_graph_still_give_what_they_can(method, k, texts, expected):
    assert [line.text for line in summary_of(corpus_of(texts), k, method).lines] == expected


def test_a_very_long_post_adds_a_bounded_number_of_edges():
    names = ["Zar" + "".join(letters) for letters in combinations("bcdfgklmnp", 3)]
    graph = EventGraph.of(corpus_of([" ".join(f"We met {name} there." for name in names)]))
    assert np.shape(graph.edges) == (MOST_NODES_PER_DOCUMENT, MOST_NODES_PER_DOCUMENT)


def sub_events(node):
    """The sub-events that get a line, of posts that mention the nodes in each row."""
    nodes = pl.DataFrame({"name": np.arange(node.max() + 1).astype(str), "is_entity": False})
    mentions = Mentions(
        nodes,
        count_pairs(np.arange(len(node)).repeat(node.shape[1]), node.ravel(), (len(node), len(nodes))).sign(),
    )
    graph = EventGraph.from_mentions(mentions, np.ones(len(node)))
    return graph.partitions[: graph.num_focuses]


def test_a_noisy_graph_is_cut_into_its_planted_stories():
    stories, size, shape = 6, 60, (6000, 4)
    rng = np.random.default_rng(0)
    own, stray = rng.integers(stories, size=(shape[0], 1)), rng.integers(stories, size=shape)
    node = np.where(rng.random(shape) < 0.85, own, stray) * size + rng.integers(size, size=shape)
    planted = [np.bincount(members // size) for members in sub_events(node)]
    assert sorted(counts.argmax() for counts in planted) == list(range(stories))
    assert min(counts.max() / counts.sum() for counts in planted) > 0.9


def test_a_long_story_without_seams_is_cut_into_stretches():
    ring = (np.arange(400)[:, None] + np.arange(3)) % 400
    stretches = sub_events(ring)
    # Three halvings bring 400 nodes under 70. What a cut around a seed leaves may lie on both sides of it.
    breaks = [np.isin((members + 1) % 400, members, invert=True).sum() for members in stretches]
    assert len(stretches) == 8
    assert max(breaks) <= 2
