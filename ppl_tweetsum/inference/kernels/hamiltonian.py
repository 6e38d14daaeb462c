"""One step of Hamiltonian Monte Carlo for all the continuous latents, given the assignment.

The mass is the precision of a fitted `Gaussian`, and NumPyro's dual averaging shortens the leaps where
that Gaussian describes the density badly. Both are fixed after warm-up, and the step is then exact.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int
from numpyro.infer.hmc_util import dual_averaging

from ppl_tweetsum.inference.kernels.density import Density, Point, Position
from ppl_tweetsum.inference.kernels.gaussian import Gaussian, Whitened
from ppl_tweetsum.inference.kernels.noise import uniform

LEAPFROG_SLOTS = 2**16
"""A trajectory visits about this many slots. Small corpora, whose densities are far from Gaussian and
change as topics grow and shrink, thus get many short leaps, and large ones get two long ones."""
TARGET_ACCEPTANCE = 0.6
# Stan's γ of 0.05 is meant for hundreds of warm-up steps, and swings too widely for twenty.
_, _average = dual_averaging(gamma=0.2)


class Tuning(NamedTuple):
    """The state of dual averaging, for the logarithm of the factor that shortens the leaps."""

    latest: Float[Array, ""]
    mean: Float[Array, ""]
    shortfall: Float[Array, ""]
    steps: Int[Array, ""]
    centre: Float[Array, ""]

    @classmethod
    def initial(cls) -> "Tuning":
        return cls._make([np.zeros(())] * 3 + [np.zeros((), np.int32), np.zeros(())])


def hamiltonian_step(
    density: Density, rng_key: Array, gaussian: Gaussian, tuning: Tuning, is_warmup: Bool[Array, ""] | bool
) -> tuple[Position, Tuning, Float[Array, ""]]:
    """Return the next position, the tuning, and the log density there without the words' part."""
    noise = uniform(rng_key, (2 + gaussian.members.size,))
    momentum = jnp.sqrt(2) * lax.erf_inv(2 * noise[2:] - 1).reshape(gaussian.members.shape)
    num_latents = density.program.num_latents
    leaps = int(np.clip(LEAPFROG_SLOTS // density.topics.size, 2, 16)) if num_latents else 1
    # Trajectories of up to half a period give uncorrelated draws of a Gaussian, but leaps must shrink with
    # the fourth root of the dimension. The short ones get a chain out of places that have become narrow.
    longest = min(3 / leaps, 2 * max(num_latents, 1) ** -0.25)
    # Rounding errors in a density can hold acceptance down at any length, so the factor has a floor.
    factor = jnp.exp(jnp.where(is_warmup, tuning.latest, tuning.mean).clip(-3, 0))
    size = longest * factor * noise[0]

    def leap(carry: tuple[Position, Whitened], kick: Array) -> tuple[tuple[Position, Whitened], Point]:
        point = density.at(carry[0])
        momentum = carry[1] + kick * size * gaussian.whiten(point.gradient)
        return (point.position + size * gaussian.offset(momentum), momentum), point

    kicks = jnp.pad(jnp.ones(leaps - 1), 1, constant_values=0.5)
    (_, last_momentum), points = lax.scan(leap, (gaussian.position, momentum), kicks)
    start, end = jax.tree.map(lambda x: x[0], points), jax.tree.map(lambda x: x[-1], points)
    slowed = ((momentum - last_momentum) * (momentum + last_momentum)).sum() / 2
    chance = jnp.nan_to_num(jnp.exp(jnp.minimum(density.gain(start, end) + slowed, 0)))
    accepted = noise[1] < chance
    tuned = Tuning(*_average(TARGET_ACCEPTANCE - chance, tuning))
    kept = jax.tree.map(lambda new, old: jnp.where(accepted, new, old), end, start)
    return (
        kept.position,
        jax.tree.map(lambda new, old: jnp.where(is_warmup, new, old), tuned, tuning),
        density.value(kept),
    )
