import math

import equations
import jax
import numpy as np
import pytest
from made_up import corpus_of, ragged_corpus
from numpyro import handlers
from numpyro.infer import Predictive
from numpyro.infer.util import log_density
from scipy import stats

from ppl_tweetsum import InputError, models
from ppl_tweetsum.models import DecayingTopics, PhraseWords
from ppl_tweetsum.models.decay import walk

ALPHA, DECAY = np.array([0.1, 0.4, 0.2]), np.array([1.0, 8.0, 40.0])


@pytest.fixture(scope="module")
def tiny():
    return corpus_of(["a b | a", "c", "b b | c"], [0, 1, 3], unit="phrase")


@pytest.mark.parametrize("inheritance", [math.inf, 1.0])
def test_the_scan_equals_the_quadratic_sum(inheritance):
    corpus = ragged_corpus()
    assignment = np.random.default_rng(0).integers(3, size=corpus.num_phrases)
    topics = DecayingTopics(ALPHA, DECAY, corpus, inheritance)
    weights = walk(topics.prior, topics.steps, np.eye(3, dtype=np.float32)[assignment]).weights
    openings = np.flatnonzero(corpus.phrases.opens)
    expected = [ALPHA + equations.inherited(corpus, assignment, i, DECAY, inheritance) for i in openings]
    np.testing.assert_allclose(weights[openings], expected, rtol=1e-4)


def test_fast_decay_over_a_long_stream_does_not_overflow():
    corpus = corpus_of(["a"] * 3, [0, 1, 9000], clock="real")
    assert DecayingTopics(ALPHA, 1e9, corpus).log_prob(np.zeros(3, int)) == pytest.approx(3 * math.log(1 / 7))


@pytest.mark.parametrize(("decay", "inheritance"), [(None, 1.0), (DECAY, math.inf), (DECAY, 1.0)])
def test_assignments_sum_to_one_and_are_drawn_as_often_as_log_prob_says(tiny, decay, inheritance):
    topics = DecayingTopics(ALPHA, decay, tiny, inheritance)
    chances = np.exp(topics.log_prob(equations.every_assignment(tiny, 3)), dtype=float)
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    draws = np.asarray(topics.sample(jax.random.key(0), (100_000,)))
    seen = np.bincount(np.ravel_multi_index(draws.T, (3,) * 5), minlength=len(chances))
    assert stats.chisquare(seen, chances / chances.sum() * seen.sum()).pvalue > 0.001


def test_words_are_drawn_from_their_topic_at_their_lengths(tiny):
    topic_words, assignment = np.array([[0.7, 0.3, 0.0], [0.1, 0.1, 0.8]]), np.array([0, 1, 1, 0, 0])
    draws = np.asarray(PhraseWords(topic_words, assignment, tiny).sample(jax.random.key(0), (10_000,)))
    assert ((draws >= 0).sum(2) == tiny.length).all()
    shares = (draws[:, :, :1] == np.arange(3)).mean(0)
    np.testing.assert_allclose(shares, topic_words[assignment], atol=4 * math.sqrt(0.25 / 10_000))


def test_decay_halves_a_topic_when_its_gaussian_has_halved():
    half_life = math.log(2) / float(models.half_life_decay(2.0, 1.0))
    assert stats.norm.pdf(half_life, scale=2) / stats.norm.pdf(0, scale=2) == pytest.approx(0.5)


def test_log_density_of_the_published_gdtm_is_the_papers(tiny):
    values = {
        "topic_words": np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]),
        "assignment": np.array([0, 1, 1, 0, 1]),
        "peak": np.array([-0.2, 0.1]),
        "spread": np.array([0.2, 0.4]),
    }
    options = {"beta": 0.1, "background": 0, "tau": 1, "inheritance": math.inf, "time_weight": 1}
    found, _ = log_density(models.gdtm, (tiny, 2), {**options, "time_per": "word"}, values)
    topic_words, z, peak, spread = values.values()
    expected = (
        sum(stats.dirichlet.logpdf(row, [0.1] * 3) for row in topic_words)
        + stats.norm.logpdf(peak, 0, 0.5).sum()
        + stats.loguniform.logpdf(spread, tiny.clock.resolution, 1).sum()
        + equations.log_assignment(tiny, z, 0.1, equations.decay_of(spread, 1), math.inf)
        + sum(np.log(topic_words[k, row[row >= 0]]).sum() for k, row in zip(z, tiny.words, strict=True))
        + equations.log_times(tiny, peak, spread, tiny.length)[range(5), z].sum()
    )
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("model", "num_phrases"), [("lda", 7), ("np_lda", 5), ("dtm", 3), ("gdtm", 3)])
def test_models_run_under_predictive_and_cut_posts_their_own_way(tiny, model, num_phrases):
    unobserved = handlers.uncondition(getattr(models, model))
    draws = Predictive(unobserved, num_samples=20)(jax.random.key(0), tiny.recut("post"), 2)
    assert draws["assignment"].shape == (20, num_phrases)
    assert ((draws["words"] >= 0).sum((1, 2)) == 7).all()
    assert len(np.unique(draws["words"], axis=0)) > 1
    first_words = np.asarray(draws["topic_words"])[
        np.arange(20), draws["assignment"][:, 0], draws["words"][:, 0, 0]
    ]
    # The prior is so sparse that a topic is nearly one word. A word drawn without regard to it has 1/3.
    assert first_words.mean() > 0.65


@pytest.mark.parametrize("options", [{"time_weight": 0}, {"time_per": "phrase"}])
def test_an_unusable_time_term_is_named(tiny, options):
    with pytest.raises(InputError, match=next(iter(options))):
        models.gdtm(tiny, 2, **options)
