"""EventRank (Xu, Grishman, Meyers and Ritter 2013): one post for each sub-event of the event graph."""

import numpy as np
from scipy import sparse

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.labels import PHRASES_PER_ASPECT
from ppl_tweetsum.summaries.summary import Summary
from ppl_tweetsum.summaries.terms import Terms

REPEATED_SHARE = 0.6  # A post with more of its words in one chosen post repeats it.


def summarize_eventrank(corpus: Corpus, graph: EventGraph, settings: Settings) -> Summary:
    """Summarize by EventRank. The aspects are the sub-events of the corpus's `graph`."""
    length = graph.num_focuses if settings.k == "auto" else settings.k
    chosen = representatives(graph, Terms.of(corpus).has, length)
    partitions = graph.partitions[: min(length, graph.num_focuses)]
    coverage = np.column_stack([np.zeros(corpus.num_documents), *map(graph.coverage, partitions)])
    aspects = coverage.argmax(axis=1) - 1
    aspects[list(chosen)] = list(chosen.values())
    names = graph.mentions.nodes["name"]
    labels = {number: names[nodes[:PHRASES_PER_ASPECT]].to_list() for number, nodes in enumerate(partitions)}
    return build_summary(corpus, list(chosen), aspects, settings, labels=labels)


def representatives(graph: EventGraph, words: sparse.csr_array, length: int) -> dict[int, int]:
    """Choose up to `length` documents, each with the number of the sub-event that it stands for.

    A sub-event's representative is its most typical post. Let f(w) be the share of posts that have the
    word w, each post weighted by the score it covers. The post S maximises Σ_{w ∈ S} f(w) / (|S| + Σ_w f(w)),
    about half its F-measure against a random post of the sub-event.

    If there are more lines than sub-events, they take further turns in proportion to their shares, now
    counting only words not yet used. Posts outside every sub-event come last, under the next number.
    """
    partitions = graph.partitions[: graph.num_focuses]
    weights = [graph.weights * graph.coverage(nodes) for nodes in partitions] + [graph.weights]
    frequencies = [each @ words / each.sum() for each in weights]
    shares, turns = np.append(graph.shares[: len(partitions)], 0), np.zeros(len(weights))
    lengths = words.sum(axis=1)
    is_free, is_unused = lengths > 0, np.ones(words.shape[1], dtype=bool)
    chosen: dict[int, int] = {}
    while len(chosen) < length and is_free.any():
        priority = np.where(turns == 0, shares + (shares > 0), shares / (turns + 1))
        number = int(np.where([is_free @ each > 0 for each in weights], priority, -1).argmax())
        frequency = frequencies[number] * is_unused if turns[number] else frequencies[number]
        typical = words @ frequency / np.maximum(lengths + frequencies[number].sum(), 1)
        best = int(np.where(is_free & (weights[number] > 0), typical, -1).argmax())
        chosen[best] = number
        turns[number] += 1
        said = words[best].toarray()
        is_unused &= said == 0
        is_free &= words @ said <= REPEATED_SHARE * lengths
    return chosen
