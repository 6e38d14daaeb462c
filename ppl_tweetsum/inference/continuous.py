"""Updates of all the continuous latents together, given the assignment.

`settle` climbs to their conditional mode by Newton steps, and measures the curvature there. It serves
warm-up only. `hamiltonian_step` is exact, and with that curvature as its mass it needs no tuning.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ppl_tweetsum.inference.layout import Layout
from ppl_tweetsum.inference.program import Program
from ppl_tweetsum.inference.topic_terms import one_hot, topic_weights
from ppl_tweetsum.models.decay import TopicPrior

LEAPFROG_STEPS = 2
_CURVATURE_SAMPLE = 2048


class Continuous(NamedTuple):
    position: Array
    scale: Array
    """[latent, latent] a square root of the inverse curvature."""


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


def hamiltonian_step(
    program: Program, layout: Layout, rng_key: Array, assignment: Array, state: Continuous
) -> tuple[Continuous, Array]:
    """One step of Hamiltonian Monte Carlo. Also returns the log density where it ends, less the words'."""
    momentum_key, size_key, accept_key = jax.random.split(rng_key, 3)
    momentum = jax.random.normal(momentum_key, state.position.shape)
    # The error in energy grows as the fourth root of the dimension. Shorter steps now and then let a chain
    # leave places that are more curved than the one where the mass was measured.
    size = min(1.0, 2 * max(program.num_latents, 1) ** -0.25) * jax.random.uniform(size_key, minval=0.2)

    def leap(carry: tuple[Array, Array], kick: Array) -> tuple[tuple[Array, Array], tuple[Array, ...]]:
        position, momentum = carry
        point = evaluate(program, layout, assignment, position)
        momentum += kick * size * point.gradient @ state.scale
        return (position + size * state.scale @ momentum, momentum), (position, *point[:2])

    kicks = np.pad(np.ones(LEAPFROG_STEPS - 1, np.float32), 1, constant_values=0.5)
    (_, last_momentum), (positions, log_priors, by_phrase) = lax.scan(leap, (state.position, momentum), kicks)
    first, gain = layout.total((by_phrase[0].sum(), (by_phrase[-1] - by_phrase[0]).sum()))
    gain += log_priors[-1] - log_priors[0]
    slowed = ((momentum - last_momentum) * (momentum + last_momentum)).sum() / 2
    accepted = jnp.log(jax.random.uniform(accept_key)) < gain + slowed
    position = jnp.where(accepted, positions[-1], state.position)
    return state._replace(position=position), first + log_priors[0] + jnp.where(accepted, gain, 0)


def settle(
    program: Program, layout: Layout, rng_key: Array, assignment: Array, state: Continuous, steps: Array | int
) -> Continuous:
    """Take Newton steps, backing off from any that loses density."""
    if not program.num_latents:
        return state

    def attempt(_: Array, best: tuple[Any, ...]) -> tuple[Any, ...]:
        state, density, move = best
        position = state.position + move
        point = evaluate(program, layout, assignment, position)
        new_density = point.log_prior + layout.total(point.by_phrase.sum())
        reach = 1 + jnp.abs(position)
        curvature = _curvature(program, layout, rng_key, assignment, position, point)
        # Far from the mode the density may curve upwards or not at all: take sizes, and add a little.
        eigenvalues, axes = jnp.linalg.eigh(curvature * reach * reach[:, None])
        scale = reach[:, None] * axes / jnp.sqrt(jnp.abs(eigenvalues) + 1)
        new_move = jnp.clip(scale @ (point.gradient @ scale), -reach, reach)
        better = (new_density >= density) & jnp.isfinite(new_move).all()
        kept, moved = (state, density, move / 4), (Continuous(position, scale), new_density, new_move)
        return jax.tree.map(lambda new, old: jnp.where(better, new, old), moved, kept)

    return lax.fori_loop(0, steps, attempt, (state, -jnp.inf, jnp.zeros_like(state.position)))[0]


def _curvature(
    program: Program, layout: Layout, rng_key: Array, assignment: Array, centre: Array, point: Point
) -> Array:
    """Minus the Hessian, estimated from a sample in which every topic is represented."""
    lanes, topics = layout.lanes, assignment.ravel()
    quota = max(_CURVATURE_SAMPLE // program.num_topics, 32)
    weight = jnp.maximum(jnp.zeros(program.num_topics).at[topics].add(lanes.live.ravel()) / quota, 1)[topics]
    drawn = lanes.live.ravel() & (jax.random.uniform(rng_key, topics.shape) * weight < 1)
    size = min(len(topics), quota * program.num_topics * 5 // 4)
    (slots,) = jnp.nonzero(drawn, size=size)
    weight = jnp.where(jnp.arange(size) < drawn.sum(), weight[slots], 0)
    sample = jax.tree.map(lambda x: lax.collapse(x, 0, 2)[slots], (lanes.phrases, lanes.rows, assignment))
    centre_prior = program.latents_at(centre).topic_prior

    def density(position: Array) -> Array:
        latents = program.latents_at(position)
        shared = latents.log_prior
        for name, (score, information) in point.slopes.items():
            change = getattr(latents.topic_prior, name) - getattr(centre_prior, name)
            shared += score @ change - information @ change**2 / 2
        sites = jnp.where(weight > 0, weight * jax.vmap(program.phrase_term(latents.values))(*sample), 0)
        return sites.sum() + shared / layout.total(1)

    def column(direction: Array) -> Array:
        return jax.jvp(jax.grad(density), (centre,), (direction,))[1]

    return -layout.total(lax.map(column, jnp.eye(program.num_latents)))
