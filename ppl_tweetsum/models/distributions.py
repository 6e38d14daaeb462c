"""The two distributions that make a NumPyro function a topic model."""

import math
from functools import reduce
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike
from jaxtyping import Float, Int
from numpyro.distributions import Distribution, constraints

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.corpus.phrases import NO_WORD
from ppl_tweetsum.models.decay import Memory, Step, TopicPrior, arrive, record, walk

_BLOCK = 16


class DecayingTopics(Distribution):
    """The topic of every phrase of `corpus`, with each post's topic proportions θ integrated out.

    θ ~ Dirichlet(α + what the post inherits), and each of its phrases draws a topic from θ; the module
    `decay` has the equation.

    Args:
        alpha: [topic] the prior weight α of each topic.
        decay: δ, per unit of the corpus's clock, for all topics or for each. None inherits nothing.
        inheritance: the most that a topic's weight can inherit.
    """

    pytree_data_fields = ("prior", "steps")
    pytree_aux_fields = ("corpus",)
    has_enumerate_support = True

    def __init__(
        self, alpha: ArrayLike, decay: ArrayLike | None, corpus: Corpus, inheritance: ArrayLike = math.inf
    ) -> None:
        alpha = jnp.asarray(alpha, float)

        def by_topic(value: ArrayLike) -> Float[Array, " topic"]:
            return jnp.broadcast_to(jnp.asarray(value, float), alpha.shape)

        self.prior = TopicPrior(alpha, None if decay is None else by_topic(decay), by_topic(inheritance))
        self.corpus = corpus
        self.steps = Step(corpus.phrases.gap, corpus.phrases.opens, corpus.length)
        super().__init__(event_shape=(corpus.num_phrases,))

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> constraints.Constraint:
        return constraints.independent(constraints.integer_interval(0, len(self.prior.alpha) - 1), 1)

    def enumerate_support(self, expand: bool = True) -> Int[Array, "topic phrase"]:
        """List each phrase's possible topics, from which NumPyro's `DiscreteHMCGibbs` draws one at a time."""
        topics = jnp.arange(len(self.prior.alpha))[:, None]
        return jnp.broadcast_to(topics, (len(topics), *self.event_shape)) if expand else topics

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        def visit(memory: Memory, phrase: tuple[Step, Array]) -> tuple[Memory, Array]:
            step, uniform = phrase
            memory = arrive(self.prior, memory, step)
            topic = draw_category(memory.weights, uniform)
            return record(memory, step, jax.nn.one_hot(topic, len(memory.weights))), topic

        def sample_one(uniforms: Array) -> Array:
            return lax.scan(visit, Memory.empty(self.prior.alpha), (self.steps, uniforms))[1]

        uniforms = jax.random.uniform(key, sample_shape + self.event_shape)
        return jnp.vectorize(sample_one, signature="(n)->(n)")(uniforms)

    def log_prob(self, value: ArrayLike, intermediates: Any = None) -> Array:
        def log_prob_one(assignment: Array) -> Array:
            chosen = jax.nn.one_hot(assignment, len(self.prior.alpha))
            weights = walk(self.prior, self.steps, chosen).weights
            return jnp.log((weights * chosen).sum(1) / weights.sum(1)).sum()

        return jnp.vectorize(log_prob_one, signature="(n)->()")(value)


class PhraseWords(Distribution):
    """The words of each phrase, drawn independently from its topic's row of `topic_words`.

    Phrases have the lengths that they have in `corpus`, and are padded with -1.
    """

    pytree_data_fields = ("topic_words", "assignment", "present")

    def __init__(
        self, topic_words: Float[Array, "topic word"], assignment: Int[Array, " phrase"], corpus: Corpus
    ) -> None:
        self.topic_words, self.assignment = topic_words, assignment
        self.present = corpus.words != NO_WORD
        super().__init__(batch_shape=self.present.shape[:1], event_shape=self.present.shape[1:])

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> constraints.Constraint:
        return constraints.independent(
            constraints.integer_interval(NO_WORD, self.topic_words.shape[1] - 1), 1
        )

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        cumulative = jnp.cumsum(self.topic_words, axis=1)
        uniforms = jax.random.uniform(key, sample_shape + self.present.shape)

        def fill(topic: Array, words: Array) -> Array:
            drawn = jnp.searchsorted(cumulative[topic, :-1], uniforms * cumulative[topic, -1], side="right")
            return jnp.where(self.present & (self.assignment[:, None] == topic), drawn, words)

        return lax.fori_loop(0, len(cumulative), fill, jnp.full(uniforms.shape, NO_WORD))

    def log_prob(self, value: ArrayLike, intermediates: Any = None) -> Array:
        words = jnp.asarray(value)
        chances = jnp.asarray(self.topic_words)[self.assignment[:, None], words]
        return jnp.log(jnp.where(words == NO_WORD, 1.0, chances)).sum(-1)


class Moment(Distribution):
    """A time on a corpus's clock: Cauchy around `peak` or, with probability `anytime`, uniform on ±½.

    The uniform part is taken to reach every time, so that a post beyond ±½ on the real clock is possible.
    """

    pytree_data_fields = ("peak", "spread", "anytime")
    support = constraints.real

    def __init__(self, peak: ArrayLike, spread: ArrayLike, anytime: ArrayLike) -> None:
        self.peak, self.spread, self.anytime = jnp.broadcast_arrays(peak, spread, anytime)
        super().__init__(batch_shape=self.peak.shape)

    def sample(self, key: Any, sample_shape: tuple[int, ...] = ()) -> Array:
        choice, place = jax.random.uniform(key, (2, *sample_shape, *self.batch_shape))
        timely = self.peak + self.spread * jnp.tan(jnp.pi * (place - 0.5))
        return jnp.where(choice < self.anytime, place - 0.5, timely)

    def log_prob(self, value: ArrayLike, intermediates: Any = None) -> Array:
        # A mixture from NumPyro would take three logarithms for each post and topic, and this takes one.
        cauchy = self.spread / (jnp.pi * (self.spread**2 + (value - self.peak) ** 2))
        return jnp.log(self.anytime + (1 - self.anytime) * cauchy)


def draw_category(
    weights: Float[Array, "topic *lane"], uniform: Float[Array, "*lane"]
) -> Int[Array, "*lane"]:
    """Draw an index along the first axis, in proportion to `weights`, by inverting their cumulative sum."""
    # Sums that are written out fuse into vectorised passes. On a CPU, `cumsum` would cost a third of the
    # sweep. Of many weights, a block is drawn first, which keeps both the passes and their code short.
    if len(weights) <= _BLOCK:
        return _invert(weights, uniform)[0]
    size = math.isqrt(len(weights))
    padded = jnp.pad(weights, [(0, -len(weights) % size)] + [(0, 0)] * (weights.ndim - 1))
    blocks = padded.reshape(-1, size, *weights.shape[1:])
    block, uniform = _invert(reduce(jnp.add, (blocks[:, place] for place in range(size))), uniform)
    within = reduce(jnp.add, (jnp.where(block == number, blocks[number], 0) for number in range(len(blocks))))
    return block * size + _invert(within, uniform)[0]


def _invert(weights: Array, uniform: Array) -> tuple[Array, Array]:
    """Return the index in whose share of the total `uniform` falls, and how far into that share."""
    ends = list(accumulate(weights[index] for index in range(len(weights))))
    target, index = uniform * ends[-1], jnp.zeros(ends[-1].shape, jnp.int32)
    start, weight = jnp.zeros_like(target), weights[0]
    for number, end in enumerate(ends[:-1]):
        has_passed = end <= target
        index += has_passed
        start, weight = jnp.where(has_passed, end, start), jnp.where(has_passed, weights[number + 1], weight)
    # Rounding must not reach 1, which would draw an index that has no weight.
    return index, jnp.minimum((target - start) / weight, 1 - jnp.finfo(target.dtype).eps)
