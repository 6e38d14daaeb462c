"""How much of a reference some posts say. Every measure counts stemmed content words."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
import snowballstemmer
from jaxtyping import Float

from ppl_tweetsum.text import content_words

NGRAM_WEIGHTS = np.array([0.2, 0.3, 0.5])

Ngram = tuple[str, ...]

_stem = cache(snowballstemmer.stemmer("porter").stemWord)


def sim(posts: Sequence[str], reference: Sequence[str]) -> float:
    """Return Chua and Asur's 0.2 g₁ + 0.3 g₂ + 0.5 g₃, where gₙ counts shared n-grams (equations 3 and 4).

    It is a count, so longer posts raise it.

    >>> sim(["The bridge closed today"], ["Bridge closes"])
    0.7
    """
    return float(_new_matches(posts, _ngrams(reference)).sum(axis=0) @ NGRAM_WEIGHTS)


def rouge(posts: Sequence[str], reference: Sequence[str]) -> dict[str, float]:
    """Return the F-measures `rouge1` and `rouge2`, with each side's lines read as one text."""
    sides = [[term for terms in _terms(side) for term in terms] for side in (posts, reference)]
    scores = {}
    for n in (1, 2):
        ours, theirs = (Counter(_ngrams_of(terms, [n])) for terms in sides)
        scores[f"rouge{n}"] = 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
    return scores


def ngram_curve(ranked_posts: Sequence[str], reference: Sequence[str]) -> pl.DataFrame:
    """Return the paper's precision and recall of the top `rank` posts, for every rank.

    Precision is gₙ per post and may exceed 1; recall is gₙ over the reference's n-grams. Both are weighted
    over n as in `sim`.
    """
    wanted = _ngrams(reference)
    sizes = np.bincount([len(ngram) - 1 for ngram in wanted.elements()], minlength=len(NGRAM_WEIGHTS))
    new = _new_matches(ranked_posts, wanted)
    found, rank = new.cumsum(axis=0), np.arange(1, len(new) + 1)
    precision, recall = found @ NGRAM_WEIGHTS / rank, found / np.maximum(sizes, 1) @ NGRAM_WEIGHTS
    return pl.DataFrame({"rank": rank, "precision": precision, "recall": recall})


def curve_area(curve: pl.DataFrame) -> float:
    """Sum precision times the gain in recall, as average precision does for yes-or-no labels."""
    return float(curve["precision"].to_numpy() @ np.diff(curve["recall"].to_numpy(), prepend=0))


def _terms(texts: Sequence[str]) -> list[list[str]]:
    words = pl.DataFrame({"text": texts}, {"text": pl.String}).select(content_words(pl.col("text")))
    return [list(map(_stem, each)) for each in words.to_series().to_list()]


def _ngrams_of(terms: list[str], sizes: Sequence[int] = (1, 2, 3)) -> list[Ngram]:
    return [tuple(terms[start : start + n]) for n in sizes for start in range(len(terms) - n + 1)]


def _ngrams(texts: Sequence[str]) -> Counter[Ngram]:
    return Counter(ngram for terms in _terms(texts) for ngram in _ngrams_of(terms))


def _new_matches(posts: Sequence[str], wanted: Counter[Ngram]) -> Float[np.ndarray, "post size"]:
    """Count the wanted n-grams that each post has, and that the posts before it left over."""
    left = wanted.copy()
    new = np.zeros((len(posts), len(NGRAM_WEIGHTS)))
    for row, terms in enumerate(_terms(posts)):
        for ngram in _ngrams_of(terms):
            if left[ngram]:
                left[ngram] -= 1
                new[row, len(ngram) - 1] += 1
    return new
