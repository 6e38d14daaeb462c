"""How a post inherits the topics of earlier posts.

The weight of topic k for a phrase of post n is

    x[k] = α[k] + S[k] / (1 + M[k] / inheritance[k]) + (earlier phrases of post n in topic k)

where S[k] = Σ_{i<n} p[i, k] exp(-δ[k] (t[n] - t[i])) is Chua and Asur's sum over the words p[i, k] that
earlier posts gave to topic k, and M[k] is the same sum over all their words. Infinite `inheritance` gives
the paper's model. A finite one bounds what a post inherits, and since M does not depend on the
assignments, x stays linear in them.

Arrays have the topic axis first; a further axis holds stretches of the corpus that are walked side by side.
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike
from jaxtyping import Bool, Float, Shaped

AnyArray = Array | np.ndarray
"""An array that is built on the host with NumPy and read by compiled code."""


class TopicPrior(NamedTuple):
    """The prior holds α, δ and the bound on inherited mass. Without `decay`, nothing is inherited."""

    alpha: Float[Array, " topic"]
    decay: Float[Array, " topic"] | None
    inheritance: Float[Array, " topic"]


class Step(NamedTuple):
    """A step holds the fields of `Phrases` that the walk through the corpus reads."""

    gap: Float[AnyArray, "*phrase"]
    opens: Bool[AnyArray, "*phrase"]
    length: Shaped[AnyArray, "*phrase"]


class Memory(NamedTuple):
    """The memory holds S and M up to and including the last phrase, and x for its post's next phrase."""

    topic_mass: Float[Array, "topic *lane"]
    total_mass: Float[Array, "topic *lane"]
    weights: Float[Array, "topic *lane"]

    @classmethod
    def empty(cls, like: Array) -> "Memory":
        return cls(*[jnp.zeros(like.shape)] * 3)


def half_life_decay(spread: ArrayLike, tau: ArrayLike) -> Array:
    """Return the decay rate of the paper's equation 1: δ = log 2 / (τ √(2 σ² log 2)).

    The half-life is τ times the time in which the topic's Gaussian falls to half its height.
    """
    return math.log(2) / (jnp.asarray(spread) * tau * math.sqrt(2 * math.log(2)))


def arrive(prior: TopicPrior, memory: Memory, step: Step) -> Memory:
    """Move on to a phrase: let the past fade, and start afresh from it if a new post opens."""
    if prior.decay is None:
        return memory._replace(weights=jnp.where(step.opens, prior.alpha, memory.weights))
    # Fading gap by gap keeps every exponent negative, so nothing can overflow.
    survival = jnp.exp(-prior.decay * step.gap)
    topic_mass, total_mass = memory.topic_mass * survival, memory.total_mass * survival
    opening = prior.alpha + topic_mass * inherited_share(prior, total_mass)
    return Memory(topic_mass, total_mass, jnp.where(step.opens, opening, memory.weights))


def inherited_share(prior: TopicPrior, total_mass: Array) -> Array:
    """Return what one surviving word of an earlier post adds to x."""
    return 1 / (1 + total_mass / prior.inheritance)


def record(memory: Memory, step: Step, chosen: Array) -> Memory:
    """Count a phrase under its topic. `chosen` is one-hot, or probabilities."""
    return Memory(
        memory.topic_mass + step.length * chosen, memory.total_mass + step.length, memory.weights + chosen
    )


def walk(
    prior: TopicPrior, steps: Step, chosen: Float[Array, "phrase topic *lane"], start: Memory | None = None
) -> Memory:
    """Return the memory on arrival at each phrase, given the topics `chosen`."""

    def visit(memory: Memory, phrase: tuple[Step, Array]) -> tuple[Memory, Memory]:
        memory = arrive(prior, memory, phrase[0])
        return record(memory, *phrase), memory

    return lax.scan(visit, Memory.empty(chosen[0]) if start is None else start, (steps, chosen))[1]
