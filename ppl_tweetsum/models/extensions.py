"""Models that add to the paper's by declaring more. Every engine fits them as they are."""

import math
from collections.abc import Mapping, Sequence

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.models.decay import half_life_decay
from ppl_tweetsum.models.topic_models import (
    ALPHA,
    BACKGROUND,
    BETA,
    TAU,
    TIME_WEIGHT,
    dtm,
    gdtm,
    once_per_post,
    topic_times,
    topics_and_words,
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
    category = _category(corpus, column)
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


def learned_tau(corpus: Corpus, num_topics: int) -> Int[Array, " phrase"]:
    """GDTM with `tau` learned: how long a topic's posts draw others after them, for a given spread."""
    return gdtm(corpus, num_topics, tau=numpyro.sample("tau", dist.LogNormal(math.log(TAU), 2.0)))


def learned_beta(corpus: Corpus, num_topics: int) -> Int[Array, " phrase"]:
    """GDTM with `beta` learned: how evenly a topic spreads over the vocabulary."""
    beta = numpyro.sample("beta", dist.LogNormal(math.log(BETA), 2.0))
    return gdtm(corpus, num_topics, beta=beta, background=0.0)


def prevalence(
    corpus: Corpus, num_topics: int, *, columns: Sequence[str], scale: float = 2.5
) -> Int[Array, " phrase"]:
    """One topic a post, with log odds `baseline + x @ effect`, as in the structural topic model.

    `effect` has a row for each number of `columns`, in order. A text column gives a row for each category but
    its first. Rows sum to zero over the topics, and `scale` is their prior deviation per unit of the column.
    """
    posts = corpus.recut("post")
    x = jnp.hstack(
        [_predictors(posts, name) for name in ([columns] if isinstance(columns, str) else columns)]
    )
    baseline = numpyro.sample("baseline", dist.ZeroSumNormal(5.0, (num_topics,)))
    with numpyro.plate("predictor", x.shape[1]):
        effect = numpyro.sample("effect", dist.ZeroSumNormal(scale, (num_topics,)))
    assignment = topics_and_words(posts, num_topics, background=BACKGROUND)
    with once_per_post(posts):
        numpyro.sample("prevalence", dist.Categorical(logits=baseline + x @ effect), obs=assignment)
    return assignment


def author_topics(
    corpus: Corpus, num_topics: int, *, column: str = "author", concentration: float = 1.0
) -> Int[Array, " phrase"]:
    """One topic a post, drawn from its author's `interests`, as in the author-topic model."""
    posts = corpus.recut("post")
    author = _category(posts, column)
    with numpyro.plate("author", len(posts.categories[column])):
        interests = numpyro.sample("interests", dist.Dirichlet(np.full(num_topics, concentration)))
    assignment = topics_and_words(posts, num_topics, background=BACKGROUND)
    with once_per_post(posts):
        numpyro.sample("choice", dist.Categorical(jnp.asarray(interests)[author]), obs=assignment)
    return assignment


def background_words(corpus: Corpus, num_topics: int) -> Int[Array, " phrase"]:
    """LDA in which each word is switched either to its post's topics or to the background, topic 0.

    A post's chance of the switch is Beta distributed, with the learned mean `background_share`. The
    background's words are learned too, from a prior that follows their frequency in the corpus.
    """
    if num_topics < 2:
        raise InputError("The background is one of the topics, so give at least 2.")
    is_background = np.arange(num_topics) == 0
    share = numpyro.sample("background_share", dist.Beta(1.0, 1.0))
    # A Dirichlet's first share is Beta(α[0], the other α), and independent of how the rest is divided.
    alpha = ALPHA * jnp.where(is_background, (num_topics - 1) * share / (1 - share), 1)
    beta = BETA + np.outer(is_background, corpus.num_words * corpus.word_frequency)
    return topics_and_words(corpus.recut("word"), num_topics, alpha, beta)


def with_embedding(
    corpus: Corpus, num_topics: int, *, column: str = "embedding", scale: float = 1.0, weight: float = 1.0
) -> Int[Array, " phrase"]:
    """GDTM in which a post's vector lies near its topic's `centre`, with a learned `noise`.

    `scale` is the prior deviation of a centre's entries. Hundreds of entries outvote the words, and a
    `weight` below 1 gives those their say.
    """
    assignment, vectors = gdtm(corpus, num_topics), corpus.covariates[column]
    if vectors.ndim != 2:
        raise InputError(f"Covariate {column!r} must hold a list of numbers for each post.")
    noise = numpyro.sample("noise", dist.HalfNormal(scale))
    with numpyro.plate("topic", num_topics):
        centre = numpyro.sample("centre", dist.Normal(0.0, scale).expand(vectors.shape[1:]).to_event(1))
    with once_per_post(corpus, weight):
        numpyro.sample("embedding", dist.Normal(centre[assignment], noise).to_event(1), obs=vectors)
    return assignment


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


def _category(corpus: Corpus, column: str) -> Int[np.ndarray, " phrase"]:
    codes = corpus.covariates[column]
    if column not in corpus.categories:
        raise InputError(f"Covariate {column!r} holds numbers. Cast it to text to use it as a category.")
    return codes


def _predictors(corpus: Corpus, column: str) -> Float[Array, "phrase predictor"]:
    values = jnp.asarray(corpus.covariates[column])
    if column in corpus.categories:
        values = values[:, None] == np.arange(1, len(corpus.categories[column]))
    return values.reshape(len(values), -1).astype(float)
