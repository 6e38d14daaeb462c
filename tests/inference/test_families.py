"""With default settings, both engines find groups that only a column shows, whatever its likelihood."""

from functools import cache

import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from families import FAMILIES, deviations, planted
from made_up import corpus_of, planted_order, topical_texts
from scipy import stats
from scipy.special import softmax

import ppl_tweetsum as ts

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("engine", ["gibbs", "variational"])]


@cache
def case(name):
    # LDA's prior compiles fastest. The first family stands on GDTM, whose own sites compete for the topics.
    return planted(FAMILIES[name], base=ts.models.gdtm if name == "laplace" else ts.models.topics_and_words)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_posterior_has_the_planted_mean_and_the_right_width(name, engine):
    model, corpus, *truth = case(name)
    fit = ts.fit(model, corpus, 2, inference=engine)
    errors_off, width_in_errors = deviations(fit, *truth)
    assert np.abs(errors_off).max() < 4
    assert 1 / 3 < width_in_errors.min() <= width_in_errors.max() < 3
    assert fit.converged is not False


def test_correlated_and_hierarchical_latents_have_the_posterior_of_least_squares(engine):
    """Years are far from zero, so a regression's slope and intercept correlate by 0.999999."""
    generator = np.random.default_rng(0)
    topics, year = generator.integers(3, size=600), generator.normal(2020, 3, 600)
    y = np.array([0.0, 1.0, 2.0])[topics] + 0.5 * (year - 2020) + generator.normal(size=600)

    def model(corpus, num_topics):
        assignment = ts.models.topics_and_words(corpus, num_topics)
        mean, slope = (numpyro.sample(name, dist.Normal(0, 1e4)) for name in ("mean", "slope"))
        with numpyro.plate("topic", num_topics):
            level = numpyro.sample("level", dist.Normal(mean, 10))
        with numpyro.plate("phrase", corpus.num_phrases):
            line = level[assignment] + slope * corpus.covariates["year"]
            numpyro.sample("y", dist.Normal(line), obs=corpus.covariates["y"])

    fit = ts.fit(model, corpus_of(topical_texts(topics, generator, 1), year=year, y=y), 3, inference=engine)
    design = np.column_stack([np.eye(3)[topics], year])
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    draws = np.column_stack([fit.samples["level"][:, planted_order(fit)], fit.samples["slope"]])
    assert (np.abs(draws.mean(0) - np.linalg.lstsq(design, y)[0]) < 0.6 * errors).all()
    np.testing.assert_allclose(draws.std(0), errors, rtol=0.35)


def test_the_scale_of_weakly_observed_groups_does_not_collapse(engine):
    """The joint density is highest where all groups are alike, but the posterior's mass is not there."""
    generator = np.random.default_rng(0)
    groups = np.arange(600) % 30
    y = generator.normal(generator.normal(0, 0.3, 30)[groups])

    def model(corpus, num_topics):
        ts.models.topics_and_words(corpus, num_topics)
        scale = numpyro.sample("scale", dist.HalfNormal(1.0))
        with numpyro.plate("group", 30):
            level = numpyro.sample("level", dist.Normal(0, scale))
        with numpyro.plate("phrase", corpus.num_phrases):
            numpyro.sample("y", dist.Normal(level[corpus.covariates["group"]]), obs=corpus.covariates["y"])

    corpus = corpus_of(topical_texts(generator.integers(3, size=600), generator), group=groups, y=y)
    draws = ts.fit(model, corpus, 3, inference=engine).samples["scale"]
    grid, means = np.linspace(0, 2, 2000), np.bincount(groups, y)[:, None] / 20
    exact = softmax(stats.norm.logpdf(grid) + stats.norm.logpdf(means, 0, np.sqrt(grid**2 + 1 / 20)).sum(0))
    deviation = np.sqrt(exact @ grid**2 - (exact @ grid) ** 2)
    assert abs(draws.mean() - exact @ grid) < 0.6 * deviation
    assert 1 / 2 < draws.std() / deviation < 2
