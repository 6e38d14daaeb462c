"""Updates of all the continuous latents together, given the assignment.

`settle` climbs to their conditional mode by Newton steps, and measures the curvature there. It serves
warm-up only. `hamiltonian_step` is exact, and with that curvature as its mass it needs no tuning.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from ppl_tweetsum.inference.compile.program import Program
from ppl_tweetsum.inference.kernels.density import evaluate, sample_curvature
from ppl_tweetsum.inference.kernels.layout import Layout

LEAPFROG_SLOTS = 2**16
"""A trajectory visits about this many slots. Small corpora, whose densities are far from Gaussian and
change as topics grow and shrink, thus get many short leaps, and large ones get two long ones."""


class Continuous(NamedTuple):
    position: Float[Array, " latent"]
    scale: Float[Array, "latent latent"]
    """A square root of the inverse curvature."""


def hamiltonian_step(
    program: Program, layout: Layout, rng_key: Array, assignment: Array, state: Continuous
) -> tuple[Continuous, Array]:
    """One step of Hamiltonian Monte Carlo. Also returns the log density where it ends, less the words'."""
    momentum_key, size_key, accept_key = jax.random.split(rng_key, 3)
    momentum = jax.random.normal(momentum_key, state.position.shape)
    leaps = int(np.clip(LEAPFROG_SLOTS // assignment.size, 2, 16)) if program.num_latents else 1
    # Trajectories of up to half a period give uncorrelated draws of a Gaussian, but leaps must shrink with
    # the fourth root of the dimension. The short ones get a chain out of places that have become narrow.
    longest = min(3 / leaps, 2 * max(program.num_latents, 1) ** -0.25)
    size = longest * jax.random.uniform(size_key)

    def leap(carry: tuple[Array, Array], kick: Any) -> tuple[tuple[Array, Array], tuple[Array, ...]]:
        position, momentum = carry
        point = evaluate(program, layout, assignment, position)
        momentum += kick * size * point.gradient @ state.scale
        return (position + size * state.scale @ momentum, momentum), (position, *point[:2])

    kicks = np.pad(np.ones(leaps - 1, np.float32), 1, constant_values=0.5)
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
    curvature_at = sample_curvature(program, layout, rng_key, assignment)

    def attempt(_: Array, best: tuple[Any, ...]) -> tuple[Any, ...]:
        state, density, move = best
        position = state.position + move
        point = evaluate(program, layout, assignment, position)
        new_density = point.log_prior + layout.total(point.by_phrase.sum())
        reach = 1 + jnp.abs(position)
        curvature = curvature_at(position, point)
        # Far from the mode the density may curve upwards or not at all: take sizes, and add a little.
        eigenvalues, axes = jnp.linalg.eigh(curvature * reach * reach[:, None])
        scale = reach[:, None] * axes / jnp.sqrt(jnp.abs(eigenvalues) + 1)
        new_move = jnp.clip(scale @ (point.gradient @ scale), -reach, reach)
        better = (new_density >= density) & jnp.isfinite(new_move).all()
        kept, moved = (state, density, move / 4), (Continuous(position, scale), new_density, new_move)
        return jax.tree.map(lambda new, old: jnp.where(better, new, old), moved, kept)

    return lax.fori_loop(0, steps, attempt, (state, -jnp.inf, jnp.zeros_like(state.position)))[0]
