"""The four models of Chua and Asur (2013). Each returns the topic of every phrase, for a model to extend.

Sites, with the paper's symbols: `topic_words` φ, `assignment` z, `words` w, `peak` μ, `spread` σ,
`decay` δ. The defaults are the repaired models; `api.methods` has the published values.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.models.decay import half_life_decay
from ppl_tweetsum.models.distributions import DecayingTopics, PhraseWords

ALPHA = 0.1
BETA = 0.05
BACKGROUND = 0.05
INHERITANCE = 1.0
TAU = 0.1
TIME_WEIGHT = 0.5


def lda(
    corpus: Corpus, num_topics: int, *, alpha: ArrayLike = ALPHA, beta: ArrayLike = BETA
) -> Int[Array, " phrase"]:
    """Latent Dirichlet allocation: every word has its own topic, whatever the corpus's unit."""
    return topics_and_words(corpus.recut("word"), num_topics, alpha, beta)


def np_lda(
    corpus: Corpus, num_topics: int, *, alpha: ArrayLike = ALPHA, beta: ArrayLike = BETA
) -> Int[Array, " phrase"]:
    """NP+LDA: LDA in which the words of a noun phrase share one topic."""
    phrased = corpus if corpus.unit == "noun_phrase" else corpus.recut("phrase")
    return topics_and_words(phrased, num_topics, alpha, beta)


def dtm(
    corpus: Corpus,
    num_topics: int,
    *,
    alpha: ArrayLike = ALPHA,
    beta: ArrayLike = BETA,
    background: float = BACKGROUND,
    half_life: ArrayLike = 0.03,
    inheritance: ArrayLike = INHERITANCE,
) -> Int[Array, " phrase"]:
    """The Decay Topic Model: a post inherits the topics of earlier posts, which fade with age.

    Args:
        alpha: the prior weight of a topic in a post, for all topics or for each.
        beta: the prior count of a word in a topic: a number, [word] or [topic, word].
        background: a further prior count for the average word, shared out by frequency in the whole
            corpus, so that a topic need not earn the words that every post uses. 0 in the paper.
        half_life: in units of the corpus's clock, where an hour is `corpus.clock.hour`.
        inheritance: the most that a topic's weight can inherit; infinite in the paper.
    """
    decay = numpyro.deterministic("decay", math.log(2) / half_life * np.ones(num_topics))
    return topics_and_words(corpus, num_topics, alpha, beta, background, decay, inheritance)


def gdtm(
    corpus: Corpus,
    num_topics: int,
    *,
    alpha: ArrayLike = ALPHA,
    beta: ArrayLike = BETA,
    background: float = BACKGROUND,
    tau: ArrayLike = TAU,
    inheritance: ArrayLike = INHERITANCE,
    time_weight: float = TIME_WEIGHT,
    time_per: Literal["post", "word"] = "post",
) -> Int[Array, " phrase"]:
    """The Gaussian Decay Topic Model: DTM in which a topic has its time, and a short-lived one fades fast.

    It both conditions on the posts' times and observes them, so it simulates only given timestamps.

    Args:
        tau: the half-life as a multiple of the time in which a topic's Gaussian halves; 1 in the paper.
        time_weight: the power of the Gaussian term, which counts once `time_per` post or word. The paper
            has 1 per word. See `dtm` for the rest.
    """
    if time_per not in ("post", "word") or not time_weight > 0:
        raise InputError("time_per must be 'post' or 'word', and time_weight positive. For none, use dtm.")
    peak, spread = topic_times(corpus, num_topics)
    decay = numpyro.deterministic("decay", half_life_decay(spread, tau))
    assignment = topics_and_words(corpus, num_topics, alpha, beta, background, decay, inheritance)
    power = time_weight * (corpus.share if time_per == "post" else corpus.length)
    with numpyro.plate("phrase", corpus.num_phrases), numpyro.handlers.scale(scale=power):
        numpyro.sample("time", dist.Normal(peak[assignment], spread[assignment]), obs=corpus.time)
    return assignment


def topic_times(corpus: Corpus, num_topics: int) -> tuple[Float[Array, " topic"], Float[Array, " topic"]]:
    """Declare each topic's `peak` and `spread`. The spread is no less than the timestamps can resolve."""
    with numpyro.plate("topic", num_topics):
        peak = numpyro.sample("peak", dist.Normal(0.0, 0.5))
        spread = numpyro.sample("spread", dist.LogUniform(corpus.clock.resolution, 1.0))
    return peak, spread


@contextmanager
def once_per_post(corpus: Corpus, weight: float = 1.0) -> Iterator[None]:
    """Enter the phrase plate, scaled so that something observed of a post counts once however it is cut."""
    with numpyro.plate("phrase", corpus.num_phrases), numpyro.handlers.scale(scale=weight * corpus.share):
        yield


def topics_and_words(
    corpus: Corpus,
    num_topics: int,
    alpha: ArrayLike = ALPHA,
    beta: ArrayLike = BETA,
    background: float = 0.0,
    decay: ArrayLike | None = None,
    inheritance: ArrayLike = math.inf,
) -> Int[Array, " phrase"]:
    """Declare the three sites that every model has. See `dtm` for the arguments."""
    counts = beta + background * corpus.num_words * corpus.word_frequency
    with numpyro.plate("topic", num_topics):
        topic_words = numpyro.sample("topic_words", dist.Dirichlet(counts))
    topics = DecayingTopics(alpha * np.ones(num_topics), decay, corpus, inheritance)
    assignment = numpyro.sample("assignment", topics)
    with numpyro.plate("phrase", corpus.num_phrases):
        numpyro.sample("words", PhraseWords(topic_words, assignment, corpus), obs=corpus.words)
    return assignment
