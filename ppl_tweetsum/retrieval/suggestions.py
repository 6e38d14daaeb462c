"""New queries from the topics: what to ask a platform for, to get the posts that the keywords missed."""

from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Int

from ppl_tweetsum.retrieval.stream import Stream
from ppl_tweetsum.text.obscenities import are_obscene
from ppl_tweetsum.text.word_table import tabulate_words

if TYPE_CHECKING:
    from ppl_tweetsum.inference import Posterior

TOP_WORDS = 12
LEAST_PRECISION = 0.9
FEWEST_NEW_POSTS = 3
MOST_QUERIES = 5
SHORTEST_QUERY_BYTES = 4  # "two" or "38" may be precise in this stream, but will not be on a platform.


class Suggestion(NamedTuple):
    """A query, and how many of the event's posts it finds that no query before it does."""

    query: str
    new_posts: int


def suggest_queries(
    posterior: "Posterior",
    stream: Stream,
    matched: Bool[np.ndarray, " post"],
    selected: Bool[np.ndarray, " post"],
) -> tuple[Suggestion, ...]:
    """Suggest a few queries, the most useful first.

    Candidates are one or two of a topic's top words that find almost nothing but selected posts.
    """
    rows = stream.with_sample()
    has, vocabulary = tabulate_words(rows["text"], stems=[])
    by_word = has.tocsc()
    ranked = len(selected)
    stands_for = rows["stands_for"].to_numpy()
    top = np.argsort(-np.asarray(posterior.topic_words), axis=1, kind="stable")[:, :TOP_WORDS]
    words = pl.Series(posterior.corpus.vocabulary, dtype=pl.String)
    columns = words.replace_strict(vocabulary, range(len(vocabulary)), default=-1).to_numpy()
    is_usable = (columns >= 0) & ~are_obscene(words, stream.posts["text"].filter(selected)).to_numpy()

    def posts_with(word: int) -> Int[np.ndarray, " found"]:
        return by_word[:, [columns[word]]].indices

    candidates = {}
    for topic in top:
        hits = {words[int(word)]: posts_with(word) for word in topic if is_usable[word]}
        pairs = {f"{a} {b}": np.intersect1d(hits[a], hits[b], True) for a, b in combinations(hits, 2)}
        for query, found in (hits | pairs).items():
            inside = found[found < ranked]
            inside = inside[selected[inside]]
            is_precise = len(inside) >= LEAST_PRECISION * stands_for[found].sum()
            if is_precise and len(query.encode()) >= SHORTEST_QUERY_BYTES:
                candidates[query] = inside
    return _most_useful(candidates, ~matched)


def _most_useful(
    candidates: dict[str, Int[np.ndarray, " found"]], missing: Bool[np.ndarray, " post"]
) -> tuple[Suggestion, ...]:
    chosen: list[Suggestion] = []
    while candidates and len(chosen) < MOST_QUERIES:
        best = max(candidates, key=lambda query: missing[candidates[query]].sum())
        found = candidates.pop(best)
        if missing[found].sum() < FEWEST_NEW_POSTS:
            break
        chosen.append(Suggestion(best, int(missing[found].sum())))
        missing[found] = False
    return tuple(chosen)
