"""How much of a reference some posts say. Every measure counts stemmed content words."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace

import numpy as np
import polars as pl
from nltk import PorterStemmer, everygrams
from rouge_score.rouge_scorer import RougeScorer

from ppl_tweetsum.text import content_words

NGRAM_WEIGHTS = np.array([0.2, 0.3, 0.5])

_stem = cache(PorterStemmer().stem)


def sim(posts: Sequence[str], reference: Sequence[str]) -> float:
    """Chua and Asur's 0.2 g₁ + 0.3 g₂ + 0.5 g₃, where gₙ counts shared n-grams (their equations 3 and 4).

    It is a count, so longer posts raise it.

    >>> sim(["The bridge closed today"], ["Bridge closes"])
    0.7
    """
    return float(_new_matches(posts, _ngrams(reference)).sum(axis=0) @ NGRAM_WEIGHTS)


def rouge(posts: Sequence[str], reference: Sequence[str]) -> dict[str, float]:
    """The F-measures `rouge1` and `rouge2`."""
    scorer = RougeScorer(["rouge1", "rouge2"], tokenizer=SimpleNamespace(tokenize=str.split))
    ours, theirs = (" ".join(term for terms in _terms(side) for term in terms) for side in (posts, reference))
    return {name: score.fmeasure for name, score in scorer.score(theirs, ours).items()}


def ngram_curve(ranked_posts: Sequence[str], reference: Sequence[str]) -> pl.DataFrame:
    """The paper's precision and recall of the top `rank` posts, for every rank.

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
    """The sum of precision times the gain in recall, as average precision is for yes-or-no labels."""
    return float(curve["precision"].to_numpy() @ np.diff(curve["recall"].to_numpy(), prepend=0))


def _terms(texts: Sequence[str]) -> list[list[str]]:
    words = pl.DataFrame({"text": texts}, {"text": pl.String}).select(content_words(pl.col("text")))
    return [list(map(_stem, each)) for each in words.to_series().to_list()]


def _ngrams(texts: Sequence[str]) -> Counter[tuple[str, ...]]:
    return Counter(ngram for terms in _terms(texts) for ngram in everygrams(terms, 1, len(NGRAM_WEIGHTS)))


def _new_matches(posts: Sequence[str], wanted: Counter[tuple[str, ...]]) -> np.ndarray:
    """[post, n - 1]: the wanted n-grams that each post has, and that the posts before it left over."""
    left = wanted.copy()
    new = np.zeros((len(posts), len(NGRAM_WEIGHTS)))
    for row, terms in enumerate(_terms(posts)):
        for ngram in everygrams(terms, 1, len(NGRAM_WEIGHTS)):
            if left[ngram]:
                left[ngram] -= 1
                new[row, len(ngram) - 1] += 1
    return new
