"""The random numbers of a step, from XLA's own Threefry generator.

On a CPU each call of `jax.random` is a loop of ten kernels, which together took a quarter of a step's time
to compile. Here a call is two kernels.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, UInt


def split_key(rng_key: Array, count: int) -> UInt[Array, "count 2"]:
    return _bits(rng_key, (count, 2), 0)


def uniform(rng_key: Array, shape: tuple[int, ...], stream: Array | int = 0) -> Float[Array, "..."]:
    """Draw numbers strictly between 0 and 1. The streams of a key are independent."""
    return ((_bits(rng_key, shape, stream) >> 9).astype(float) + 0.5) / 2**23


def _bits(rng_key: Array, shape: tuple[int, ...], stream: Array | int) -> UInt[Array, "..."]:
    # The state is the key and a 64-bit counter, whose upper half no draw reaches.
    state = jnp.append(jax.random.key_data(rng_key), jnp.array([0, stream], jnp.uint32))
    return lax.rng_bit_generator(state, shape, algorithm=lax.RandomAlgorithm.RNG_THREE_FRY)[1]
