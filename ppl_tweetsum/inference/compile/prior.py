"""Positions of the continuous latents that are read off their prior, and so have its scale."""

from contextlib import suppress
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from numpyro.distributions import biject_to

from ppl_tweetsum.inference.compile.staging import Staged
from ppl_tweetsum.inference.compile.structure import Structure
from ppl_tweetsum.inference.compile.tracing import BoundModel, Site, placeholder

_DRAWS = 101


class PriorPositions(NamedTuple):
    draw: Float[np.ndarray, " latent"]
    median: Float[np.ndarray, " latent"]
    start: Float[np.ndarray, " latent"]
    """Zero, which favours no side, where the prior makes zero plausible. Elsewhere the median."""


def prior_positions(model: BoundModel, structure: Structure) -> PriorPositions:
    """Summarize draws of each site's prior, given the medians of the sites before it."""

    def summaries(seed: Array) -> Float[Array, "3 latent"]:
        found = [jnp.zeros((3, 0))]

        def fill(site: Site) -> Array:
            if site["name"] not in structure.latents:
                return placeholder(site)
            transform = biject_to(site["fn"].support)
            free = jnp.zeros((_DRAWS, *structure.unconstrained[site["name"]]))
            with suppress(NotImplementedError):  # An improper prior has no draws.
                # This generator is one operation, and compiles far faster than the default one.
                rng_key = jax.random.key(seed + len(found), impl="unsafe_rbg")
                shape = _DRAWS, *site["kwargs"].get("sample_shape", ())
                free = transform.inv(site["fn"].sample(rng_key, shape))
            free = jnp.where(jnp.isfinite(free), free, 0)
            median = jnp.sort(free, axis=0)[_DRAWS // 2]
            start = jnp.where(jnp.abs(jnp.sign(free).mean(0)) < 0.95, 0, median)
            value = transform(median)
            pieces = free[0], median, start
            if site["name"] in structure.circular:
                pieces = transform(free[0]), value, transform(start)
            found.append(jnp.stack(pieces).reshape(3, -1))
            return value

        model.run(structure.corpus, fill)
        return jnp.concatenate(found, axis=1)

    return PriorPositions(*np.asarray(Staged(summaries, 0)(0)))
