"""Only interchangeable topics are renumbered, and only along the axes that run over topics."""

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from made_up import corpus_of, planted_order, topical_texts

import ppl_tweetsum as ts
from ppl_tweetsum.inference.compile.declared import declare

GENERATOR = np.random.default_rng(0)
TOPICS, SOURCES = GENERATOR.integers(3, size=(2, 600))
LEVELS, OFFSETS = np.array([-1.0, 0.0, 2.0]), np.array([10.0, 20.0, 30.0])
CORPUS = corpus_of(
    topical_texts(TOPICS, GENERATOR, 1),
    source=SOURCES,
    y=GENERATOR.normal(LEVELS[TOPICS], 0.5),
    w=GENERATOR.normal(OFFSETS[SOURCES], 0.5),
)


def model(corpus, num_topics, source_plate="source", topic_plate="topic", means=0.0, width=50.0, **options):
    assignment = ts.models.topics_and_words(corpus, num_topics, **options)

    def vector(name, plate, prior):
        if plate is None:
            return numpyro.sample(name, prior.expand([3]).to_event(1))
        with numpyro.plate(plate, 3):
            return numpyro.sample(name, prior)

    offset = vector("offset", source_plate, dist.Normal(0, 50))
    level = vector("level", topic_plate, dist.Normal(jnp.asarray(means), width))
    numpyro.deterministic("above_first", level - level[0])
    with numpyro.plate("phrase", corpus.num_phrases):
        numpyro.sample("y", dist.Normal(level[assignment], 0.5), obs=corpus.covariates["y"])
        numpyro.sample("w", dist.Normal(offset[corpus.covariates["source"]], 0.5), obs=corpus.covariates["w"])


@pytest.mark.parametrize(
    ("source_plate", "topic_plate"), [("source", "topic"), (None, None), (None, "theme")]
)
def test_an_axis_runs_over_topics_only_if_the_model_treats_it_so(source_plate, topic_plate):
    declared = declare(model, CORPUS, 3, source_plate=source_plate, topic_plate=topic_plate)
    assert (declared.topic_axes["offset"], declared.topic_axes["level"]) == (None, 0)
    assert declared.kinds.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({"alpha": np.array([1.0, 0.1, 0.1])}, [0, 1, 1]),
        ({"beta": np.array([[0.1], [0.1], [0.2]])}, [0, 0, 1]),
        ({"means": [-3000.0, 3000.0, 3000.0], "width": 5000.0}, [0, 1, 1]),
    ],
)
def test_topics_with_different_priors_are_of_different_kinds(options, kinds):
    assert declare(model, CORPUS, 3, **options).kinds.tolist() == kinds


@pytest.mark.slow
def test_aligning_chains_leaves_other_plates_alone():
    fit = ts.fit(model, CORPUS, 3, inference=ts.CollapsedGibbs(10, 10, num_chains=6))
    level = fit.samples["level"]
    assert np.abs(fit.samples["offset"] - OFFSETS).max() < 0.25
    assert np.abs(level[:, planted_order(fit)] - LEVELS).max() < 0.25
    np.testing.assert_allclose(fit.samples["above_first"], level - level[:, :1], atol=1e-5)


@pytest.mark.slow
def test_each_topic_starts_with_the_cluster_that_its_prior_expects():
    engine = ts.CollapsedGibbs(10, 10, num_chains=4)
    fit = ts.fit(model, CORPUS, 3, inference=engine, means=[2.0, -1.0, 0.0], width=0.3)
    assert np.abs(fit.samples["level"] - [2, -1, 0]).max() < 0.25
