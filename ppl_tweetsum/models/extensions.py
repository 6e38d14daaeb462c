"""Five models that add to the paper's by declaring more. Every engine fits them as they are."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array
from jaxtyping import Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.models.decay import half_life_decay
from ppl_tweetsum.models.topic_models import (
    BETA,
    TAU,
    TIME_WEIGHT,
    dtm,
    gdtm,
    once_per_post,
    topic_times,
)


def with_shares(corpus: Corpus, num_topics: int, *, column: str = "shares") -> Int[Array, " phrase"]:
    """GDTM in which each topic has its own mean `rate` of a count, such as shares or likes.

    The count is negative binomial: under a Poisson, one viral post would take a topic for itself.
    """
    assignment = gdtm(corpus, num_topics)
    concentration = numpyro.sample("concentration", dist.LogNormal(0.0, 1.0))
    with numpyro.plate("topic", num_topics):
        rate = numpyro.sample("rate", dist.LogNormal(0.0, 2.0))
    with once_per_post(corpus):
        counts = dist.NegativeBinomial2(rate[assignment], concentration)
        numpyro.sample("count", counts, obs=corpus.covariates[column])
    return assignment


def with_category(corpus: Corpus, num_topics: int, *, column: str = "source") -> Int[Array, " phrase"]:
    """GDTM in which each topic has its own `mix` of the values of a column, such as source or language."""
    assignment = gdtm(corpus, num_topics)
    category = corpus.covariates[column]
    if column not in corpus.categories:
        raise InputError(f"Covariate {column!r} holds numbers. Cast it to text to use it as a category.")
    with numpyro.plate("topic", num_topics):
        mix = numpyro.sample("mix", dist.Dirichlet(np.ones(len(corpus.categories[column]))))
    with once_per_post(corpus):
        numpyro.sample("category", dist.Categorical(mix[assignment]), obs=category)
    return assignment


def heavy_tailed(corpus: Corpus, num_topics: int, *, degrees: float = 3.0) -> Int[Array, " phrase"]:
    """GDTM with Student's t for the times, so that a few late posts do not widen a sharp topic."""
    peak, spread = topic_times(corpus, num_topics)
    assignment = dtm(corpus, num_topics, half_life=math.log(2) / half_life_decay(spread, TAU))
    with once_per_post(corpus, TIME_WEIGHT):
        numpyro.sample("time", dist.StudentT(degrees, peak[assignment], spread[assignment]), obs=corpus.time)
    return assignment


def learned_decay(corpus: Corpus, num_topics: int) -> Int[Array, " phrase"]:
    """The Decay Topic Model with each topic's `half_life` learned from how its posts follow each other."""
    with numpyro.plate("topic", num_topics):
        half_life = numpyro.sample("half_life", dist.LogNormal(math.log(0.03), 2.0))
    return dtm(corpus, num_topics, half_life=half_life)


def seeded(
    corpus: Corpus, num_topics: int, *, seeds: Mapping[str, Sequence[str]], strength: float = 1.0
) -> Int[Array, " phrase"]:
    """GDTM in which the first topics are the named aspects of `seeds`, in their order.

    A seed word starts in its topic with `strength` times the count that it has in the whole corpus.
    """
    if len(seeds) > num_topics:
        raise InputError(f"{len(seeds)} seeded aspects need at least as many topics; got {num_topics}.")
    counts, prior = corpus.word_counts.sum(axis=0), np.full((num_topics, corpus.num_words), BETA)
    for topic, (aspect, words) in enumerate(seeds.items()):
        known = np.isin(corpus.vocabulary, np.char.lower(words))
        if not known.any():
            raise InputError(f"None of the seed words of {aspect!r} is in the corpus's vocabulary.")
        prior[topic] += strength * counts * known
    return gdtm(corpus, num_topics, beta=prior)
