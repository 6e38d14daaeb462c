"""What NumPyro's users do with a fit, a kernel and a model."""

import pickle
from functools import cache

import equations
import jax
import numpy as np
import numpyro
import pytest
from made_up import START, corpus_of, planted_order, topical_texts
from numpyro import handlers
from numpyro.infer import MCMC, NUTS, DiscreteHMCGibbs, Predictive, log_likelihood
from scipy import stats

import ppl_tweetsum as ts
from ppl_tweetsum import models

pytestmark = pytest.mark.slow

PEAK_HOURS = np.array([20.0, 50.0, 80.0])


@cache
def planted(shift=0.0):
    generator = np.random.default_rng(0)
    topics = generator.integers(3, size=600)
    hours = np.array([1, 1, 1 + shift])[topics] * PEAK_HOURS[topics] + generator.normal(0, 8, 600)
    return corpus_of(topical_texts(topics, generator), hours, clock="real")


def in_hours(corpus, peaks):
    return ((corpus.clock.to_dates(peaks) - START).dt.total_minutes() / 60).to_numpy()


@cache
def fitted():
    return ts.fit(models.gdtm, planted(), 3)


def test_predictive_draws_from_the_fitted_topics():
    fit, corpus = fitted(), planted()
    words = Predictive(handlers.uncondition(models.gdtm), fit.samples)(jax.random.key(0), corpus, 3)["words"]
    letters = np.array(["abc".index(word[0]) for word in corpus.vocabulary])
    in_topic = planted_order(fit)[letters[words[:, :, 0]]] == fit.estimate.phrase_topics.argmax(1)
    assert in_topic.mean() == pytest.approx(0.8 + 0.2 / 3, abs=0.03)


def test_log_likelihood_is_that_of_each_draw():
    samples, corpus = fitted().samples, planted()
    found = log_likelihood(models.gdtm, samples, corpus, 3)
    topics = samples["assignment"][7]
    times = stats.norm.logpdf(corpus.time, samples["peak"][7, topics], samples["spread"][7, topics])
    words = np.log(samples["topic_words"][7][topics[:, None], corpus.words[:, :6]]).sum(1)
    np.testing.assert_allclose([found["time"][7], found["words"][7]], [times, words], atol=1e-3)


def test_samples_can_be_used_as_a_dict():
    samples = fitted().samples
    assert samples.pop("assignment").shape == (100, 600)
    samples["extra"] = np.zeros(100)
    for form in (samples, samples | {}, {} | samples, samples.copy(), pickle.loads(pickle.dumps(samples))):
        assert set(form) == {"peak", "spread", "decay", "topic_words", "extra"}
    assert "assignment" in fitted().samples


def test_draws_of_the_topics_words_have_the_dirichlets_spread():
    fit = fitted()
    mean, total = fit.topic_words, 3600 * fit.topic_shares[:, None]
    ratios = fit.samples["topic_words"].std(0) / np.sqrt(mean * (1 - mean) / total)
    assert ratios.mean() == pytest.approx(1, abs=0.05)


@cache
def sampled(chain_method):
    kernel = ts.GibbsKernel(models.gdtm)
    mcmc = MCMC(
        kernel, num_warmup=5, num_samples=100, num_chains=2, chain_method=chain_method, progress_bar=False
    )
    mcmc.run(jax.random.key(0), planted(), num_topics=3)
    return mcmc


@pytest.mark.parametrize("chain_method", ["sequential", "vectorized", "parallel"])
def test_the_kernel_runs_under_mcmc(chain_method):
    mcmc = sampled(chain_method)
    samples = mcmc.sampler.align(mcmc.get_samples(group_by_chain=True))
    assert set(samples) == {"topic_words", "assignment", "peak", "spread", "decay"}
    assert (numpyro.diagnostics.split_gelman_rubin(samples["peak"]) < 1.2).all()
    assert not np.array_equal(*samples["peak"])
    assert (samples["assignment"][0] == samples["assignment"][1]).mean() > 0.95
    np.testing.assert_allclose(in_hours(planted(), np.sort(samples["peak"].mean((0, 1)))), PEAK_HOURS, atol=4)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_reads_the_mcmc():
    import arviz

    data = arviz.from_numpyro(sampled("vectorized"), log_likelihood=True)
    assert data.posterior["peak"].dims == ("chain", "draw", "topic")
    assert data.log_likelihood["words"].shape == (2, 100, 600)


def test_a_pickled_mcmc_can_still_align():
    mcmc = sampled("vectorized")
    copy = pickle.loads(pickle.dumps(mcmc))
    np.testing.assert_equal(copy.sampler.align(copy.get_samples()), mcmc.sampler.align(mcmc.get_samples()))


def test_jit_model_args_follows_the_corpus_and_init_params_number_the_topics():
    mcmc = MCMC(
        ts.GibbsKernel(models.gdtm), num_warmup=5, num_samples=20, jit_model_args=True, progress_bar=False
    )
    for shift, order in ((0.0, [2, 0, 1]), (0.2, [1, 2, 0])):
        corpus, hours = planted(shift), (PEAK_HOURS * [1, 1, 1 + shift])[order]
        peak = (hours - in_hours(corpus, 0.0)) * corpus.clock.hour
        mcmc.run(jax.random.key(0), corpus, 3, init_params={"peak": peak, "spread": np.full(3, -3.0)})
        np.testing.assert_allclose(in_hours(corpus, mcmc.get_samples()["peak"].mean(0)), hours, atol=4)
    with pytest.raises(ts.InputError, match=r"init_params needs.*spread"):
        mcmc.run(jax.random.key(0), corpus, 3, init_params={"peak": peak})


@pytest.mark.parametrize(
    "engine", [ts.CollapsedGibbs(5, 20), ts.CollapsedGibbs(5, 20, 1, exact=True), "variational"]
)
def test_engines_run_in_64_bits(engine):
    with jax.enable_x64(True):
        fit = ts.fit(models.gdtm, planted(), 3, inference=engine)
        assert fit.held_out_likelihood(planted()) > np.log(1 / 36) + 0.3
    assert fit.samples["peak"].dtype == np.float64
    np.testing.assert_allclose(
        in_hours(planted(), fit.samples["peak"].mean(0)[planted_order(fit)]), PEAK_HOURS, atol=4
    )


def test_numpyros_own_sampler_finds_the_enumerated_posterior():
    corpus = corpus_of(["a b | a", "c", "b b | c"], [0, 1, 3], unit="phrase")
    mcmc = MCMC(DiscreteHMCGibbs(NUTS(models.dtm)), num_warmup=200, num_samples=20_000, progress_bar=False)
    mcmc.run(jax.random.key(0), corpus, 2, alpha=0.5, beta=0.5, background=0, half_life=0.3)
    decay = np.full(2, np.log(2) / 0.3)
    exact = equations.posterior(corpus, 0.5, np.full((2, 3), 0.5), decay, 1.0, np.zeros((5, 2)))
    draws, states = np.asarray(mcmc.get_samples()["assignment"]), equations.every_assignment(corpus, 2)
    together = (draws[:, 1:] == draws[:, :1]).astype(float)
    errors = together.std(0) / np.sqrt(numpyro.diagnostics.effective_sample_size(together[None]))
    assert (np.abs(together.mean(0) - exact @ (states[:, 1:] == states[:, :1])) < 4 * errors).all()
    assert errors.max() < 0.01
