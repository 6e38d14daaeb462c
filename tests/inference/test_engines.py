"""One contract for every shipped model under every engine, on posts with planted topics."""

from functools import cache

import numpy as np
import numpyro
import numpyro.distributions as dist
import optax
import polars as pl
import pytest
from made_up import START, corpus_of, planted_order, posts_of, topical_texts

import ppl_tweetsum as ts
from ppl_tweetsum import models
from ppl_tweetsum.inference.kernels import layout

pytestmark = pytest.mark.slow

PEAK_HOURS, SPREAD_HOURS = np.array([20.0, 50.0, 80.0]), np.array([6.0, 15.0, 10.0])
RATES = np.array([2.0, 10.0, 40.0])
MIXES = np.array([[0.7, 0.2, 0.1], [0.1, 0.1, 0.8], [0.3, 0.6, 0.1]])
HALF_LIVES = np.array([0.002, 0.01, 0.1])
NUM_POSTS = 600


def popular(corpus, num_topics):
    """GDTM in which each topic also has its own rate of shares."""
    assignment = ts.models.gdtm(corpus, num_topics)
    with numpyro.plate("topic", num_topics):
        rate = numpyro.sample("rate", dist.LogNormal(0.0, 2.0))
    with numpyro.plate("phrase", corpus.num_phrases):
        numpyro.sample("shares", dist.Poisson(rate[assignment]), obs=corpus.covariates["shares"])


ENGINES = {
    "gibbs": ts.CollapsedGibbs(num_warmup=10, num_draws=40),
    "exact": ts.CollapsedGibbs(num_warmup=10, num_draws=30, sweeps_per_draw=1, exact=True),
    "variational": ts.Variational(optax.adam(0.05)),
}
SHIPPED = [
    "lda",
    "np_lda",
    "dtm",
    "gdtm",
    "with_shares",
    "with_category",
    "heavy_tailed",
    "learned_decay",
    "seeded",
]
OPTIONS = {"seeded": {"seeds": {"third": ["C1", "c2"], "first": ["a3"]}}}


def decaying_topics(hours, generator):
    """Topics that follow each other as in DTM, on a clock that runs from 0 to 1."""
    in_topic, in_all, topics = np.zeros(3), np.zeros(3), []
    for gap in np.diff(hours, prepend=0) / hours[-1]:
        in_topic, in_all = (mass * 0.5 ** (gap / HALF_LIVES) for mass in (in_topic, in_all))
        weights = 0.1 + in_topic / (1 + in_all)
        topics.append(generator.choice(3, p=weights / weights.sum()))
        in_topic[topics[-1]] += 6
        in_all += 6
    return np.array(topics)


@cache
def planted(times="normal"):
    """A corpus whose rows are in no order of time, and the topic of each."""
    generator = np.random.default_rng(0)
    topics = generator.integers(3, size=NUM_POSTS)
    if times == "decaying":
        hours = np.arange(1.0, 4 * NUM_POSTS)
        topics = decaying_topics(hours, generator)
    else:
        noise = generator.standard_t(3, NUM_POSTS) if times == "heavy" else generator.normal(size=NUM_POSTS)
        hours = PEAK_HOURS[topics] + SPREAD_HOURS[topics] * noise
    corpus = corpus_of(
        topical_texts(topics, generator),
        hours,
        clock="rank" if times == "decaying" else "real",
        shares=generator.poisson(RATES[topics]),
        source=[generator.choice(list("xyz"), p=MIXES[topic]) for topic in topics],
    )
    return corpus, topics


@cache
def fitted(name, engine):
    corpus, topics = planted({"heavy_tailed": "heavy", "learned_decay": "decaying"}.get(name, "normal"))
    model = popular if name == "popular" else getattr(models, name)
    return ts.fit(model, corpus, 3, inference=ENGINES[engine], **OPTIONS.get(name, {})), topics


def draws_of(name, engine, site):
    fit, _ = fitted(name, engine)
    return fit.samples[site][:, planted_order(fit)]


def assert_recovers(draws, truth, most_error):
    """The truth is within four posterior deviations, and the posterior is narrow enough for that to count."""
    assert (np.abs(draws.mean(0) - truth) < 4 * draws.std(0)).all()
    assert (draws.std(0) < most_error).all()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", SHIPPED)
def test_contract(name, engine):
    fit, topics = fitted(name, engine)
    assert fit.post_topics.shape == (len(topics), 3)
    assert fit.topic_words.shape == (3, len(fit.corpus.vocabulary))
    for table in (fit.post_topics, fit.topic_words):
        assert table.min() >= 0
        np.testing.assert_allclose(table.sum(1), 1, rtol=1e-5)
    assert (fit.post_topics.argmax(1) == planted_order(fit)[topics]).mean() > 0.95
    assert all(np.isfinite(draws).all() for draws in fit.estimate.chains.values())
    assert all(np.ptp(fit.samples[site], axis=0).all() for site in fit.declared.structure.latents)
    assert fit.converged is (True if engine == "variational" else None)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_model_scores_new_posts_and_simulates(name):
    fit, topics = fitted(name, "gibbs")
    assert (fit.transform(fit.corpus.posts[:200]).argmax(1) == planted_order(fit)[topics[:200]]).mean() > 0.95
    # Each word is as common as any other, so a model without topics would score log(1 / 36).
    assert fit.held_out_likelihood(fit.corpus) > np.log(1 / 36) + 0.3
    replica = fit.simulate(seed=1)
    letters = np.array(["abc".index(word[0]) for word in fit.corpus.vocabulary])
    in_topic = planted_order(fit)[letters[replica.corpus.words[:, 0]]] == replica.sites["assignment"]
    assert (replica.corpus.words != fit.corpus.words).any()
    assert in_topic.mean() > 0.8


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
class TestRecovery:
    @pytest.mark.parametrize("name", ["gdtm", "heavy_tailed"])
    def test_peaks_and_spreads(self, name, engine):
        clock = fitted(name, engine)[0].corpus.clock
        peaks = draws_of(name, engine, "peak")
        hours = (clock.to_dates(peaks) - START).dt.total_seconds().to_numpy().reshape(peaks.shape) / 3600
        assert_recovers(hours, PEAK_HOURS, 3)
        assert_recovers(np.log(draws_of(name, engine, "spread") / clock.hour), np.log(SPREAD_HOURS), 0.2)

    @pytest.mark.parametrize("name", ["popular", "with_shares"])
    def test_rates(self, name, engine):
        assert_recovers(np.log(draws_of(name, engine, "rate")), np.log(RATES), 0.1)

    def test_mixes(self, engine):
        assert_recovers(draws_of("with_category", engine, "mix"), MIXES, 0.06)

    def test_half_lives(self, engine):
        assert_recovers(np.log(draws_of("learned_decay", engine, "half_life")), np.log(HALF_LIVES), 1.5)

    def test_seed_words_name_the_topics(self, engine):
        assert planted_order(fitted("seeded", engine)[0]).tolist() == [1, 2, 0]


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
def test_a_seed_gives_the_same_fit_and_another_does_not(engine):
    first, _ = fitted("gdtm", engine)
    again, other = (ts.fit(models.gdtm, first.corpus, 3, inference=ENGINES[engine], seed=s) for s in (0, 1))
    assert np.array_equal(first.samples["peak"], again.samples["peak"])
    assert np.array_equal(first.post_topics, again.post_topics)
    assert not np.array_equal(first.samples["peak"], other.samples["peak"])


def test_a_variational_fit_that_was_cut_short_says_so(caplog):
    cut_short = ts.Variational(ENGINES["variational"].optimizer, max_steps=3)
    assert ts.fit(models.gdtm, planted()[0], 3, inference=cut_short).converged is False
    assert "not converged after 3 steps" in caplog.text


def test_chains_are_aligned_before_they_are_averaged():
    fit = ts.fit(models.gdtm, planted()[0], 3, inference=ts.CollapsedGibbs(5, 10, num_chains=6))
    assert fit.estimate.chains["peak"].mean(1).std(0).max() < fit.corpus.clock.hour
    assert fit.post_topics.max(1).mean() > 0.95


AWKWARD_TIMES = {
    "one post from 1970": lambda hours: np.append(-477_000, hours[1:]),
    "two bursts a year apart": lambda hours: hours + 8760 * (hours > 50),
    "all at one instant": np.zeros_like,
    "dates without times": lambda hours: hours // 24 * 24,
}


@pytest.mark.parametrize("times", AWKWARD_TIMES)
def test_awkward_times_leave_the_topics_whole(times):
    corpus, topics = planted()
    hours = (corpus.posts["created_at"] - START).dt.total_seconds().to_numpy() / 3600
    fit = ts.fit(models.gdtm, corpus_of(corpus.posts["text"], AWKWARD_TIMES[times](hours)), 3)
    assert (fit.post_topics.argmax(1) == planted_order(fit)[topics]).mean() > 0.95
    assert 0.03 < fit.samples["spread"].min() <= fit.samples["spread"].max() < 0.6


def test_a_post_without_words_keeps_its_row():
    texts = planted()[0].posts["text"].to_list()
    fit = ts.fit(models.gdtm, corpus_of(["", *texts]), 3)
    np.testing.assert_allclose(fit.post_topics[0], fit.post_topics[1:].mean(0), atol=1e-4)
    np.testing.assert_allclose(fit.transform(posts_of(["unknown"]))[0], fit.post_topics[0])


def test_a_covariate_is_drawn_afresh_in_a_prior_predictive_check():
    corpus = planted()[0]
    replica = ts.simulate(popular, corpus, 3, given={"rate": [1.0, 100.0, 10_000.0]})
    shares = pl.DataFrame({"topic": replica.sites["assignment"], "n": replica.corpus.covariates["shares"]})
    means = shares.group_by("topic").mean().sort("topic")["n"]
    np.testing.assert_allclose(means, [1, 100, 10_000], rtol=0.3)


def test_a_simulated_corpus_stays_simulated_when_it_is_cut_again_or_split():
    corpus = planted()[0]
    replica = ts.simulate(models.with_category, corpus, 3).corpus

    def bags(corpus):
        spelled = [
            sorted(np.repeat(corpus.vocabulary, row)) for row in corpus.word_counts.toarray().astype(int)
        ]
        sources = corpus.covariates["source"][corpus.phrases.opens]
        return dict(zip(corpus.documents["id"], zip(spelled, sources, strict=True), strict=True))

    training, held = replica.split()
    real, drawn = bags(corpus), bags(replica)
    assert np.mean([real[post][0] == words for post, (words, _) in drawn.items()]) < 0.01
    assert bags(replica.recut("word")) == bags(replica.encode(replica.posts)) == drawn
    assert all(drawn[post] == bag for post, bag in bags(training).items())
    # A held-out post loses any word that the training part lacks.
    assert np.mean([drawn[post] == bag for post, bag in bags(held).items()]) > 0.95


def test_an_engine_may_be_named():
    assert ts.fit(models.gdtm, planted()[0], 3, inference="variational").inference == ts.Variational()
    for wrong in ("nuts", ts.Variational):
        with pytest.raises(ts.InputError, match="`inference` must be gibbs, variational or an engine"):
            ts.fit(models.gdtm, planted()[0], 3, inference=wrong)


@pytest.mark.parametrize("name", ["gdtm", "np_lda"])
def test_two_devices_share_a_variational_fit_without_changing_it(name, monkeypatch):
    alone, _ = fitted(name, "variational")
    monkeypatch.setattr(layout, "WORDS_PER_DEVICE", 1)
    assert len(layout.busy_devices(alone.declared)) == 2
    shared = ts.fit(getattr(models, name), alone.corpus, 3, inference=ENGINES["variational"])
    np.testing.assert_allclose(shared.document_topics, alone.document_topics, atol=2e-3)
    for site in alone.declared.latent_sites:
        np.testing.assert_allclose(shared.samples[site], alone.samples[site], atol=2e-3)
