"""A model that would be fitted wrongly is refused, by the name of the site."""

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from made_up import corpus_of, ragged_corpus

from ppl_tweetsum import InputError, ModelError, models
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.models import DecayingTopics, PhraseWords

CORPUS = ragged_corpus(20)


def custom(prior=None, held=lambda x: x, topics=lambda z: z, outside=None, inside=None, scale=1, alpha=1.0):
    def model(corpus, num_topics):
        with numpyro.plate("topic", num_topics):
            law = prior(corpus) if prior else dist.Dirichlet(np.ones(corpus.num_words))
            topic_words = numpyro.sample("topic_words", law)
            level = numpyro.sample("level", dist.Normal())
        z = numpyro.sample("assignment", DecayingTopics(np.full(num_topics, alpha), 1.0, corpus))
        if outside:
            outside(topic_words, z)
        with numpyro.plate("phrase", corpus.num_phrases):
            with numpyro.handlers.scale(scale=scale) if scale != 1 else numpyro.handlers.trace():
                numpyro.sample("words", PhraseWords(held(topic_words), topics(z), corpus), obs=corpus.words)
            if inside:
                inside(corpus, level, z)

    return model


def observe(law, value):
    numpyro.sample("extra", law, obs=value)


REFUSED = {
    "no topics at all": (lambda corpus, num_topics: None, "one DecayingTopics site"),
    "a prior that is not Dirichlet": (
        custom(prior=lambda c: dist.Uniform().expand([c.num_words]).to_event(1)),
        "'topic_words'.*Uniform",
    ),
    "bounds that are learned": (
        custom(inside=lambda c, level, z: observe(dist.Uniform(level[z] - 9, level[z] + 9), c.time)),
        "bounds of site 'extra'.*DiscreteHMCGibbs",
    ),
    "changed topic words": (custom(held=lambda x: x**2), "'words'.*very value"),
    "a changed assignment": (custom(topics=lambda z: z // 2), "'words'.*'assignment'"),
    "tempered words": (custom(scale=0.5), "'words' is scaled"),
    "a second use of the topic words": (
        custom(outside=lambda words, z: numpyro.factor("extra", words[0, 0])),
        "site 'extra' depends on it",
    ),
    "the assignment outside the plate": (
        custom(outside=lambda words, z: numpyro.factor("extra", 1.0 * (z == 0).sum())),
        "'extra' uses 'assignment' outside",
    ),
    "a neighbour's topic": (
        custom(inside=lambda c, level, z: observe(dist.Normal(level[jnp.roll(z, 1)]), c.time)),
        "'extra' depends on the topics of other phrases",
    ),
    "the topics' sizes": (
        custom(inside=lambda c, level, z: observe(dist.Normal(level[z] * (z == 0).mean()), c.time)),
        "'extra' depends on the topics of other phrases",
    ),
    "a latent for each phrase": (
        custom(inside=lambda c, level, z: numpyro.sample("extra", dist.Normal(level[z]))),
        "'extra' is a latent for each phrase.*DiscreteHMCGibbs",
    ),
    "a discrete latent": (
        custom(outside=lambda words, z: numpyro.sample("extra", dist.Bernoulli(0.5))),
        "'extra' is a discrete latent",
    ),
    "a parameter": (custom(outside=lambda words, z: numpyro.param("extra", 1.0)), "'extra' is a param"),
    "too many latents": (
        custom(outside=lambda words, z: numpyro.sample("extra", dist.Normal().expand([500_000]).to_event(1))),
        "'extra'. The limit",
    ),
    "data outside the support": (
        custom(inside=lambda c, level, z: observe(dist.Poisson(jnp.exp(level[z])), c.time)),
        "'extra' has a value",
    ),
    "a negative alpha": (custom(alpha=-1.0), "'assignment' needs a positive alpha"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    model, message = REFUSED[name]
    with pytest.raises(ModelError, match=message):
        declare(model, CORPUS, 3)


@pytest.mark.parametrize(
    ("data", "by_table"),
    [
        (lambda corpus: jnp.log1p(corpus.covariates["shares"]), False),
        (lambda corpus: np.log1p(corpus.covariates["shares"]), True),
        (lambda corpus: corpus.time - corpus.time.mean(), True),
        (lambda corpus: CORPUS.time, True),
    ],
    ids=["its own entry", "through NumPy", "centred on the corpus", "closed over"],
)
def test_a_model_that_reads_the_whole_corpus_is_run_on_the_whole_corpus(data, by_table, caplog):
    model = custom(inside=lambda corpus, level, z: observe(dist.Normal(level[z]), data(corpus)))
    assert declare(model, CORPUS, 3).program.by_table == by_table
    assert ("does not run on one phrase alone" in caplog.text) == by_table


def test_programs_are_equal_only_if_they_compute_the_same():
    first, second = (declare(models.gdtm, ragged_corpus(size, "post"), 3).program for size in (300, 400))
    assert first == second
    assert first != declare(models.gdtm, ragged_corpus(300, "post"), 3, tau=0.2).program
    reading_time = custom(inside=lambda corpus, level, z: observe(dist.Normal(level[z]), corpus.time))
    reading_share = custom(inside=lambda corpus, level, z: observe(dist.Normal(level[z]), corpus.share))
    assert declare(reading_time, CORPUS, 3).program != declare(reading_share, CORPUS, 3).program


@pytest.mark.parametrize(
    ("corpus", "num_topics", "message"), [(CORPUS, 0, "number of topics"), (corpus_of([""]), 2, "no words")]
)
def test_nothing_to_fit(corpus, num_topics, message):
    with pytest.raises(InputError, match=message):
        declare(models.gdtm, corpus, num_topics)
