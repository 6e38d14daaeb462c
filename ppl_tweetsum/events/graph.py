"""The event graph: entities and event phrases, ranked by PageRank and partitioned into sub-events."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import polars as pl
from jaxtyping import Float, Int
from scipy import sparse

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.events.pagerank import local_partitions, pagerank
from ppl_tweetsum.text.extraction.entities import find_entities
from ppl_tweetsum.text.extraction.events import find_events
from ppl_tweetsum.text.obscenities import are_obscene
from ppl_tweetsum.text.word_table import count_pairs
from ppl_tweetsum.text.words import CUT_OFF, LINK

LEAST_SCORE = 0.9  # Of the average: at 1, a story told in fewer words than the others would be lost.
OWN_SHARE = 0.5  # An entity in more of the documents is what they all are about, and tells none apart.
LEAST_SHARE = 0.1
MOST_PARTITIONS = 40
MOST_NODES_PER_PARTITION = 70
# These bound the work on a very long post, and the say of one that is copied thousands of times.
MOST_NODES_PER_DOCUMENT = 30
MOST_COPIES = 10

Nodes = Int[np.ndarray, " member"]


@dataclass(frozen=True)
class Mentions:
    """Which documents mention which entities and event phrases.

    Attributes:
        nodes: A row per entity or event: its `name` and `is_entity`. An entity's name is its commonest
            spelling, and an event's its lemma. None is obscene, as names label entries and sub-events.
        matrix: [document, node], 1 for a mention.
    """

    nodes: pl.DataFrame
    matrix: sparse.csr_array

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        tokens = corpus.tokens.rename({"document": "text"})
        entities = find_entities(tokens, corpus.tagger.nlp.vocab).with_columns(is_entity=True)
        entities = _without_fragments(entities, corpus.documents["text"])
        events = find_events(tokens).with_columns(phrase="key", is_entity=False)
        found = pl.concat([entities, events])
        found = (
            found.remove(are_obscene(found["phrase"], corpus.posts["text"]))
            .filter(pl.struct("text", "key").is_first_distinct())
            .filter(pl.int_range(pl.len()).over("text") < MOST_NODES_PER_DOCUMENT)
            .with_columns(node=pl.col("key").rank("dense") - 1)
        )
        nodes = (
            found.group_by("node", "phrase", "is_entity")
            .len()
            .sort("node", "len", "phrase", "is_entity", descending=[False, True, False, True])
            .filter(pl.col("node").is_first_distinct())
            .select(name="phrase", is_entity="is_entity")
        )
        return cls(
            nodes, count_pairs(found["text"], found["node"], (corpus.num_documents, len(nodes))).astype(float)
        )

    def within(self, documents: Int[np.ndarray, " kept"]) -> "Mentions":
        """Return the mentions of some documents, without the nodes that none of them has."""
        rows = self.matrix[documents]
        present = np.unique(rows.indices)
        return Mentions(self.nodes[present], rows[:, present])


@dataclass(frozen=True)
class EventGraph:
    """What EventRank found, and the `evidence` of its summary.

    Attributes:
        mentions: The nodes, and the documents that mention them.
        weights: How many posts each document counts for.
        edges: [node, node] How many posts mention both.
        scores: Each node's weighted PageRank.
        partitions: The nodes of each sub-event, both in order of falling score.
        shares: Each partition's part of the score of all the nodes that could be partitioned.
    """

    mentions: Mentions
    weights: Int[np.ndarray, " document"]
    edges: sparse.csr_array
    scores: Float[np.ndarray, " node"]
    partitions: tuple[Nodes, ...]
    shares: Float[np.ndarray, " partition"]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        return cls.from_mentions(Mentions.of(corpus), np.bincount(corpus.post_document))

    @classmethod
    def from_mentions(cls, mentions: Mentions, copies: Int[np.ndarray, " document"]) -> Self:
        """Rank and partition the graph of `mentions`, given how many posts each document stands for."""
        matrix, weights = mentions.matrix, np.minimum(copies, MOST_COPIES)
        together = matrix.T @ (matrix * weights[:, None])
        edges = (together - sparse.diags_array(together.diagonal())).tocsr()
        scores = pagerank(edges, np.ones(len(mentions.nodes)))

        is_own = mentions.nodes["is_entity"].to_numpy() & (matrix.sum(axis=0) > OWN_SHARE * len(weights))
        # Scores average 1, but the others' fall below that by what the cluster's own entity draws.
        average = scores[~is_own].sum() / max(1, (~is_own).sum())
        is_salient = ~is_own & (weights @ matrix > 1) & (scores > LEAST_SCORE * average)
        ranked = np.argsort(-scores, kind="stable")
        salient = ranked[is_salient[ranked]]
        partitions = _partition(edges, scores, salient)
        shares = np.array([scores[nodes].sum() for nodes in partitions]) / scores[salient].sum()
        return cls(mentions, weights, edges, scores, tuple(partitions), shares)

    @property
    def num_focuses(self) -> int:
        """How many sub-events deserve a line: the length of a flexible summary, at least 1.

        A partition does if it holds a tenth of the score. In a large event none may, so half of the largest
        partition's score is enough too.
        """
        return max(1, int((self.shares > min(LEAST_SHARE, self.shares.max(initial=0) / 2)).sum()))

    def coverage(self, partition: Nodes) -> Float[np.ndarray, " document"]:
        """Sum the scores of the partition's nodes that each document mentions."""
        return self.mentions.matrix[:, partition] @ self.scores[partition]

    @property
    def nodes(self) -> pl.DataFrame:
        """A row per node: `name`, `is_entity`, `score`, and `partition` (−1 for none)."""
        partition = np.full(len(self.scores), -1)
        for number, members in enumerate(self.partitions):
            partition[members] = number
        return self.mentions.nodes.with_columns(score=self.scores, partition=partition)


def _without_fragments(entities: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Drop the names that stand only where a post was cut off, such as "New York Fi".

    A post was cut off if an ellipsis says so, or if its last name is the start of another, up to mid-word.
    """
    text, key = pl.lit(texts.gather(entities["text"])), pl.col("key")
    ending = text.str.replace_all(f"{CUT_OFF}|{LINK}", "").str.strip_chars_end()
    keys = entities.select(key.unique().sort())
    longer = key.shift(-1)
    begun = keys.filter(longer.str.starts_with(key), longer.str.strip_prefix(key).str.contains(r"^\p{L}"))
    is_cut = ending.str.ends_with(pl.col("phrase")) & (
        text.str.contains(CUT_OFF) | key.is_in(begun["key"].implode())
    )
    return entities.with_columns(cut=is_cut).remove(pl.col("cut").all().over("key")).drop("cut")


def _partition(edges: sparse.csr_array, scores: Float[np.ndarray, " node"], salient: Nodes) -> list[Nodes]:
    """Find sub-events among the `salient` nodes, which come best first. The heaviest is returned first."""

    def grow(nodes: Nodes, count: int) -> list[Nodes]:
        found = local_partitions(_above_chance(edges[nodes][:, nodes]), seeds=np.arange(len(nodes)))
        return [nodes[np.sort(members)] for members in islice(found, count)]

    def heaviest_first(parts: list[Nodes]) -> list[Nodes]:
        return sorted(parts, key=lambda nodes: -scores[nodes].sum())

    partitions = heaviest_first(grow(salient, MOST_PARTITIONS))
    # The sweep over a large graph meets no clear minimum before its middle, so broad parts are cut again.
    for _ in range(MOST_PARTITIONS):
        if not partitions or len(partitions[0]) <= MOST_NODES_PER_PARTITION:
            break
        broad, (part,) = partitions[0], grow(partitions[0], 1)
        if scores[broad].sum() <= LEAST_SHARE * scores[salient].sum() or len(part) == len(broad):
            break
        partitions = heaviest_first([*partitions[1:], part, broad[~np.isin(broad, part)]])
    return partitions


def _above_chance(edges: sparse.csr_array) -> sparse.csr_array:
    """Keep the edges heavier than their ends' degrees predict, lest common words tie all sub-events."""
    degree, pairs = edges.sum(axis=1), edges.tocoo()
    kept = pairs.data * degree.sum() > degree[pairs.row] * degree[pairs.col]
    return sparse.csr_array((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), edges.shape)
