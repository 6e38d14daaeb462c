"""The density of the continuous latents given the assignment, with its gradient and curvature."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ppl_tweetsum.inference.compile.program import Program
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.topic_terms import one_hot, topic_weights
from ppl_tweetsum.models.decay import TopicPrior

_CURVATURE_SAMPLE = 1024


class Point(NamedTuple):
    """The log density at a position, less the words' part, which is the same at every position."""

    log_prior: Array
    by_phrase: Array
    """[step, lane] Kept apart, because float32 cannot subtract two sums of a million terms."""
    gradient: Array
    slopes: dict[str, tuple[Array, Array]]
    """For each learned field of the topic prior, the assignment's [topic] score and Fisher information."""


def evaluate(program: Program, layout: Layout, assignment: Array, position: Array) -> Point:
    lanes = layout.lanes

    def site_terms(position: Array) -> Array:
        term = jax.vmap(jax.vmap(program.phrase_term(program.latents_at(position).values)))
        return jnp.where(lanes.live, term(lanes.phrases, lanes.rows, assignment), 0)

    def shared_terms(position: Array) -> tuple[Array, Array]:
        latents = program.latents_at(position)
        linear = sum(score @ getattr(latents.topic_prior, name) for name, (score, _) in slopes.items())
        return latents.log_prior + linear, latents.log_prior

    topics, slopes = _topic_terms(program, layout, assignment, program.latents_at(position).topic_prior)
    sites, pull_back = jax.vjp(site_terms, position)
    shared_gradient, log_prior = jax.grad(shared_terms, has_aux=True)(position)
    gradient = shared_gradient + layout.total(pull_back(jnp.ones_like(sites))[0])
    return Point(log_prior, sites + topics, gradient, slopes)


def _topic_terms(
    program: Program, layout: Layout, assignment: Array, prior: TopicPrior
) -> tuple[Array, dict[str, tuple[Array, Array]]]:
    chosen, live = one_hot(assignment, program.num_topics), layout.lanes.live
    weights = topic_weights(layout, prior, chosen)
    slopes = {}
    for name in program.learned:
        # Topic k's parameter moves x[k] alone, so one forward pass carries every topic's derivative.
        def weights_at(value: Array, name: str = name) -> Array:
            return topic_weights(layout, prior._replace(**{name: value}), chosen)

        value = getattr(prior, name)
        weights, derivative = jax.jvp(weights_at, (value,), (jnp.ones_like(value),))
        score = derivative * (chosen / weights - 1 / weights.sum(1, keepdims=True)) * live[:, None]
        slopes[name] = layout.total((score.sum((0, 2)), (score**2).sum((0, 2))))
    return jnp.log((weights * chosen).sum(1) / weights.sum(1)) * live, slopes


def sample_curvature(
    program: Program, layout: Layout, rng_key: Array, assignment: Array
) -> Callable[[Array, Point], Array]:
    """Minus the Hessian as a function of the position, from a sample that represents every topic."""
    lanes, topics = layout.lanes, assignment.ravel()
    quota = max(_CURVATURE_SAMPLE // program.num_topics, 32)
    weight = jnp.maximum(jnp.zeros(program.num_topics).at[topics].add(lanes.live.ravel()) / quota, 1)[topics]
    drawn = lanes.live.ravel() & (jax.random.uniform(rng_key, topics.shape) * weight < 1)
    size = min(len(topics), quota * program.num_topics * 5 // 4)
    (slots,) = jnp.nonzero(drawn, size=size)
    weight = jnp.where(jnp.arange(size) < drawn.sum(), weight[slots], 0)
    sample = jax.tree.map(lambda x: lax.collapse(x, 0, 2)[slots], (lanes.phrases, lanes.rows, assignment))

    def curvature(centre: Array, point: Point) -> Array:
        centre_prior = program.latents_at(centre).topic_prior

        def density(position: Array) -> Array:
            latents = program.latents_at(position)
            shared = latents.log_prior
            for name, (score, information) in point.slopes.items():
                change = getattr(latents.topic_prior, name) - getattr(centre_prior, name)
                shared += score @ change - information @ change**2 / 2
            sites = jnp.where(weight > 0, weight * jax.vmap(program.phrase_term(latents.values))(*sample), 0)
            # Every device has the shared terms, and their results are added up below.
            return sites.sum() + shared / layout.total(1)

        column = jax.linearize(jax.grad(density), centre)[1]
        return -layout.total(lax.map(column, jnp.eye(program.num_latents)))

    return curvature
