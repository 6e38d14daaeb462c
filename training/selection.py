"""Learning the weights by which lines are chosen, and by which posts are found to support them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

import ppl_tweetsum as ts
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.selection import FEATURES, Selection
from ppl_tweetsum.summaries.support import Comparison

SHORTLIST, NEAREST = 400, 40
NOISE = 0.08
"""Of the scores while lines are drawn to learn from, so that they vary."""


class Example(NamedTuple):
    """A fitted event. `worth` is [document, fact]: the fact's weight where the document states it."""

    corpus: ts.Corpus
    grouping: Grouping
    claims: Claims
    worth: np.ndarray


def choices(
    example: Example, weights: np.ndarray, generator: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Draw ten lines. Before each, yield the best candidates' features and shares of the untold facts."""
    selection = Selection(example.corpus, example.grouping, example.claims, ts.Settings())
    while len(selection.chosen) < selection.length:
        features = selection.features()
        scores = features @ weights + selection.style
        shortlist = np.argsort(-scores)[:SHORTLIST]
        gains = example.worth[selection.candidates[shortlist]] @ ~example.worth[selection.chosen].any(0)
        if gains.any():
            yield features[shortlist], gains / gains.sum()
        best = selection.best(scores + NOISE * generator.gumbel(size=len(scores)))
        if best is None:
            return
        selection.add(best)


def train_selection(examples: Sequence[Example], seed: int = 0) -> np.ndarray:
    """Fit a softmax over the candidates to the facts that each would add, in two rounds of drawing lines."""
    generator, weights = np.random.default_rng(seed), np.array([0.5, 0.5] + [0] * (len(FEATURES) - 2))
    drawn: list[tuple[np.ndarray, np.ndarray]] = []

    def loss(weights: np.ndarray) -> float:
        return -float(np.mean([shares @ log_softmax(features @ weights) for features, shares in drawn]))

    for _ in range(2):
        drawn += [choice for example in examples for choice in choices(example, weights, generator)]
        weights = minimize(loss, weights).x
    return weights


def train_support(examples: Sequence[Example], weights: np.ndarray) -> np.ndarray:
    """Fit a logistic regression of whether a post near a line states one of the line's facts."""
    features, agrees = [], []
    for corpus, grouping, claims, worth in examples:
        for line in Selection(corpus, grouping, claims, ts.Settings(k=20)).complete(weights):
            if worth[line].any():
                compared = Comparison.of(claims, line, grouping)
                nearest = np.argsort(-compared.cosines[compared.near])[:NEAREST]
                features.append(compared.features()[nearest])
                agrees.append(worth[compared.near[nearest]] @ worth[line] > 0)
    return (
        LogisticRegression(C=3, fit_intercept=False).fit(np.vstack(features), np.concatenate(agrees)).coef_[0]
    )
