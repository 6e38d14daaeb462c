"""Perplexity and document completion, worked by hand."""

import math

import numpy as np
import pytest
from made_up import corpus_of, posts_of
from scipy.stats import norm

from ppl_tweetsum import InputError, models
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.inference.engines.estimate import Estimate

# Over the vocabulary a, b, c.
TOPIC_WORDS = np.array([[0.6, 0.3, 0.1], [0.2, 0.1, 0.7]])


def posterior_of(model, corpus, assignment, sites=None, **options):
    chains = {name: np.float32([[value]]) for name, value in (sites or {}).items()}
    estimate = Estimate(np.eye(2, dtype=np.float32)[assignment], TOPIC_WORDS, chains, np.zeros((1, 1)), None)
    return Posterior(declare(model, corpus, 2, **options), estimate)


def test_perplexity_of_the_published_gdtm():
    corpus = corpus_of(["a a", "a b | c"], unit="phrase")  # At times -1/4 and 1/4.
    # With this τ, topic 0's half-life is the time between the posts.
    tau = 0.5 / (0.5 * math.sqrt(2 * math.log(2)))
    options = {"alpha": 0.5, "tau": tau, "inheritance": math.inf, "time_weight": 1, "time_per": "word"}
    fit = posterior_of(models.gdtm, corpus, [0, 0, 1], {"peak": [0, 0.25], "spread": [0.5, 0.3]}, **options)
    # α, half of the first post's two words, and the post's own two phrases.
    theta = np.array([0.5 + 1 + 1, 0.5 + 1]) / 4
    gaussian = np.array([norm.pdf(0.25, 0, 0.5), norm.pdf(0.25, 0.25, 0.3)])
    first, second = theta * [0.6 * 0.3, 0.2 * 0.1] * gaussian**2, theta * [0.1, 0.7] * gaussian
    assert fit.perplexity()[1] == pytest.approx((first.sum() * second.sum()) ** (-1 / 3), rel=1e-5)
    assert fit.topic_perplexity()[1] == pytest.approx((first * second) ** (-1 / 3), rel=1e-5)


@pytest.fixture(scope="module")
def without_inheritance():
    return posterior_of(models.dtm, corpus_of(["a a a", "b b c"]), [0, 1], inheritance=1e-9)


def test_unknown_words_raise_the_perplexity(without_inheritance):
    others = without_inheritance.corpus.encode(posts_of(["a", "a zebra", "zebra"]))
    known, partly, unknown = without_inheritance.perplexity(others)
    assert partly == pytest.approx(math.sqrt(known / 0.1), rel=1e-5)
    assert unknown == math.inf


def test_completion_predicts_every_second_word_from_the_others(without_inheritance):
    held_out = without_inheritance.corpus.encode(posts_of(["a c b"]))
    given_a_and_b = np.array([0.6 * 0.3, 0.2 * 0.1]) / 0.2
    expected = math.log(given_a_and_b @ [0.1, 0.7])
    assert without_inheritance.held_out_likelihood(held_out) == pytest.approx(expected, rel=1e-5)
    with pytest.raises(InputError, match="another vocabulary"):
        without_inheritance.held_out_likelihood(corpus_of(["x y"]))
