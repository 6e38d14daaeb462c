"""The vectorised kernels against the equations."""

import math
from dataclasses import replace
from functools import partial

import equations
import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from jax.sharding import PartitionSpec as P
from made_up import corpus_of, ragged_corpus
from scipy import stats

from ppl_tweetsum import models
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.inference.engines.estimate import words_log_density
from ppl_tweetsum.inference.kernels.density import Density
from ppl_tweetsum.inference.kernels.layout import BY_LANE, lay_out
from ppl_tweetsum.inference.kernels.sweep import visit_phrases
from ppl_tweetsum.inference.kernels.word_terms import (
    count_words,
    expected_counts,
    expected_word_terms,
    word_terms,
)
from ppl_tweetsum.models.distributions import draw_category

ALPHA = np.array([0.1, 0.4, 0.2])
BETA = np.random.default_rng(0).uniform(0.02, 0.5, (3, 9))
NO_DECAY = np.zeros(3), 1e-30
"""A decay, and a bound on inheritance that leaves none."""
POSITION = np.array([-0.3, 0.0, 0.2, 0.5, -0.2, 1.0, 0.3, 1.0, 1.5], np.float32)


def popular(corpus, num_topics, inheritance, shares=None):
    assignment = models.gdtm(
        corpus,
        num_topics,
        alpha=ALPHA,
        beta=BETA,
        background=0,
        tau=0.5,
        inheritance=inheritance,
        time_weight=0.7,
    )
    with numpyro.plate("topic", num_topics):
        rate = numpyro.sample("rate", dist.LogNormal(0.0, 2.0))
    with numpyro.plate("phrase", corpus.num_phrases):
        observed = corpus.covariates["shares"] if shares is None else shares
        numpyro.sample("shares", dist.Poisson(rate[assignment]), obs=observed)


def by_hand(corpus, position):
    """The decay, the [phrase, topic] terms and the log prior at an unconstrained position."""
    peak, free_spread, log_rate = np.split(position.astype(float), 3)
    fraction = stats.logistic.cdf(free_spread)
    spread = corpus.clock.resolution + (1 - corpus.clock.resolution) * fraction
    terms = equations.log_times(corpus, peak, spread, 0.7 * corpus.share)
    terms += stats.poisson.logpmf(corpus.covariates["shares"][:, None], np.exp(log_rate))
    prior = stats.norm.logpdf(peak, 0, 0.5) + stats.norm.logpdf(log_rate, 0, 2)
    prior += stats.loguniform.logpdf(spread, corpus.clock.resolution, 1)
    prior += np.log(1 - corpus.clock.resolution) + stats.logistic.logpdf(free_spread)
    return equations.decay_of(spread, 0.5), terms, prior.sum()


def run(function, layout, assignment, out_spec):
    on_devices = jax.jit(lambda layout, slots: layout.on_each_device(function, BY_LANE, out_spec)(slots))
    return jax.device_get(on_devices(layout, layout.to_slots(assignment)))


@pytest.fixture(
    scope="module",
    params=[("phrase", math.inf, 2, False), ("post", 1.0, 2, False), ("word", 1.0, 1, True)],
    ids=["phrases", "posts", "words, closing over an array"],
)
def case(request):
    unit, inheritance, num_devices, closes_over = request.param
    corpus = ragged_corpus(70, unit)
    shares = corpus.covariates["shares"] if closes_over else None
    declared = declare(partial(popular, inheritance=inheritance, shares=shares), corpus, 3)
    assert declared.program.by_table == closes_over
    layout = lay_out(declared, jax.devices()[:num_devices], smallest=8)
    assert layout.lanes.rows.shape[1] >= 8 * num_devices
    assignment = np.random.default_rng(1).integers(3, size=corpus.num_phrases, dtype=np.int32)
    return corpus, declared.program, layout, assignment, inheritance


def test_conditionals_equal_the_equations(case):
    corpus, program, layout, assignment, inheritance = case

    def conditionals(layout, slots):
        latents, counts = program.latents_at(POSITION), count_words(layout, slots)
        return visit_phrases(program, layout, latents, slots, counts, lambda _, old: old, slots)[1].swapaxes(
            1, 2
        )

    found = run(conditionals, layout, assignment, BY_LANE)
    found = layout.to_phrases(np.asarray(found))
    decay, terms, _ = by_hand(corpus, POSITION)
    expected = [
        equations.conditional(corpus, assignment, phrase, ALPHA, BETA, decay, inheritance, terms)
        for phrase in range(corpus.num_phrases)
    ]
    np.testing.assert_allclose(found / found.sum(1, keepdims=True), expected, rtol=2e-3, atol=1e-7)


def test_log_joint_and_its_gradient_equal_the_equations(case):
    corpus, program, layout, assignment, inheritance = case

    def log_joint(position):
        decay, terms, prior = by_hand(corpus, position)
        topics = equations.log_assignment(corpus, assignment, ALPHA, decay, inheritance)
        return prior + topics + terms[range(len(terms)), assignment].sum()

    def ours(layout, slots):
        density = Density(program, layout, slots, count_words(layout, slots))
        point = density.at(jax.numpy.asarray(POSITION))
        return density.value(point), point.gradient, density.counts

    density, gradient, counts = run(ours, layout, assignment, P())
    assert density == pytest.approx(log_joint(POSITION), rel=1e-5)
    slopes = [(log_joint(POSITION + step) - log_joint(POSITION - step)) / 2e-5 for step in 1e-5 * np.eye(9)]
    np.testing.assert_allclose(gradient, slopes, rtol=2e-3, atol=1e-3)
    words = words_log_density(counts[layout.lexicon.numbers[:9]].T, BETA)
    assert words == pytest.approx(equations.log_words(corpus, assignment, BETA))


def test_variational_word_terms_equal_the_samplers_when_topics_are_certain(case):
    _, _, layout, assignment, _ = case

    def both(layout, slots):
        certain = jax.nn.one_hot(slots, 3, axis=1) * layout.lanes.live[:, None]
        expected = expected_word_terms(layout, expected_counts(layout, certain), certain)
        of_step = word_terms(layout, count_words(layout, slots), slots)
        return [jax.lax.map(each, np.arange(len(slots))).swapaxes(1, 2) for each in (expected, of_step)]

    soft, hard = run(both, layout, assignment, BY_LANE)
    np.testing.assert_allclose(layout.to_phrases(soft), layout.to_phrases(hard), rtol=1e-4, atol=1e-4)


def test_a_learned_word_prior_changes_the_density_as_the_equations_say():
    def model(corpus, num_topics):
        models.dtm(corpus, num_topics, beta=numpyro.sample("size", dist.LogNormal()) * BETA, background=0)

    corpus = ragged_corpus(70, "post")
    declared, assignment = declare(model, corpus, 3), np.arange(70, dtype=np.int32) % 3
    layout = lay_out(declared, jax.devices()[:2], smallest=8)

    def by_hand(x):
        return stats.norm.logpdf(x) + equations.log_words(corpus, assignment, math.exp(x) * BETA)

    def ours(layout, slots):
        density = Density(declared.program, layout, slots, count_words(layout, slots))
        start, end = (density.at(jax.numpy.array([x])) for x in (-1.0, 2.0))
        return density.gain(start, end), end.gradient[0]

    gain, slope = run(ours, layout, assignment, P())
    assert gain == pytest.approx(by_hand(2) - by_hand(-1), rel=1e-4)
    assert slope == pytest.approx((by_hand(2 + 1e-5) - by_hand(2 - 1e-5)) / 2e-5, rel=1e-3)


def conditionals_of(declared, assignment, devices=1):
    layout = lay_out(declared, jax.devices()[:devices], smallest=8)

    def conditionals(layout, slots):
        latents, counts = declared.program.latents_at(np.zeros(0)), count_words(layout, slots)
        found = visit_phrases(declared.program, layout, latents, slots, counts, lambda _, old: old, slots)
        return found[1].swapaxes(1, 2)

    found = layout.to_phrases(run(conditionals, layout, assignment, BY_LANE))
    return found / found.sum(1, keepdims=True)


@pytest.mark.parametrize("scale", [1, 1e-9], ids=["usual prior", "tiny prior"])
def test_posts_in_order_of_length_have_the_conditionals_of_the_equations(scale):
    # Rare words, alone and repeated, leave little but the prior when their post is taken out of its topic.
    texts = [*ragged_corpus(30, "post").documents["text"], "once w1", "twice w2 twice", "a a a", "a b"]
    corpus, generator = corpus_of(texts), np.random.default_rng(1)
    beta = scale * generator.uniform(0.02, 0.5, (3, 4))[:, np.arange(corpus.num_words) % 4]
    declared = declare(lambda corpus, count: models.topics_and_words(corpus, count, ALPHA, beta), corpus, 3)
    assignment, none = generator.integers(3, size=len(texts), dtype=np.int32), np.zeros((len(texts), 3))
    expected = [
        equations.conditional(corpus, assignment, phrase, ALPHA, beta, *NO_DECAY, none)
        for phrase in range(len(texts))
    ]
    np.testing.assert_allclose(conditionals_of(declared, assignment, 2), expected, rtol=2e-3, atol=1e-7)


def test_a_site_that_reads_the_words_gets_them():
    def model(corpus, num_topics):
        assignment = models.topics_and_words(corpus, num_topics, ALPHA, BETA)
        with numpyro.plate("phrase", corpus.num_phrases):
            numpyro.sample("first", dist.Poisson(1.0 + assignment), obs=corpus.words[:, 0])

    corpus, assignment = ragged_corpus(30, "post"), np.arange(30, dtype=np.int32) % 3
    terms = stats.poisson.logpmf(corpus.words[:, :1], 1 + np.arange(3))
    expected = [
        equations.conditional(corpus, assignment, n, ALPHA, BETA, *NO_DECAY, terms) for n in range(30)
    ]
    found = conditionals_of(declare(model, corpus, 3), assignment)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-7)


def test_a_post_of_hundreds_of_phrases_counts_them_all():
    corpus = corpus_of([" ".join(["a"] * 300), "b"], unit="word")
    declared, assignment = (
        declare(models.lda, corpus, 2),
        (np.arange(301, dtype=np.int32) > 280).astype(np.int32),
    )
    prior = np.full(2, models.topic_models.ALPHA), declared.word_prior
    expected = equations.conditional(
        corpus, assignment, 0, *prior, NO_DECAY[0][:2], NO_DECAY[1], np.zeros((301, 2))
    )
    np.testing.assert_allclose(conditionals_of(declared, assignment)[0], expected, rtol=2e-3)


@pytest.mark.parametrize("count", [2**16 - 1, 2**16])
def test_a_word_is_counted_on_either_side_of_what_two_bytes_hold(count):
    corpus = corpus_of([" ".join(["a"] * 32)] * (count // 32) + ["b" + " a" * (count % 32)])
    layout = lay_out(declare(models.dtm, corpus, 1), jax.devices()[:2])
    counts = run(count_words, layout, np.zeros(corpus.num_phrases, np.int32), P())
    assert counts[layout.lexicon.numbers[:2], 0].tolist() == [count, 1]


@pytest.mark.parametrize("count", [1, 5, 17, 101])
def test_a_draw_inverts_the_cumulative_weights(count):
    generator = np.random.default_rng(count)
    weights = generator.exponential(size=(count, 2000)).astype(np.float32) ** 3
    weights *= (generator.random(weights.shape) < 0.5) | (weights == weights.max(0))
    uniform = np.append(generator.random(1000), [0, 1 - 2**-23] * 500).astype(np.float32)
    drawn = np.asarray(jax.jit(draw_category)(weights, uniform))
    ends, lanes = np.cumsum(weights, 0, float) / weights.sum(0, float), np.arange(2000)
    assert (weights[drawn, lanes] > 0).all()
    assert (ends[drawn, lanes] > uniform - 1e-6).all()
    assert ((ends - weights / weights.sum(0, float))[drawn, lanes] < uniform + 1e-6).all()


def test_counts_pass_the_limit_of_float32():
    layout = lay_out(declare(models.dtm, corpus_of(["a"]), 1), jax.devices()[:1], smallest=1)
    layout = replace(layout, count_type=np.int32)
    many = np.zeros((2**24 + 3, 1), np.int32)
    lexicon = layout.lexicon._replace(row_tile=np.zeros(1, int))
    layout = replace(layout, tiles=layout.tiles._replace(entries=many), lexicon=lexicon)
    assert int(jax.jit(count_words)(layout, np.zeros((1, 1), np.int32))[0, 0]) == 2**24 + 3
