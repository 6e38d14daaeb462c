"""The classifier's two networks, which read the same embedded tokens. Padding is embedded as zeros."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

Weights = Mapping[str, Array]


def pooled_units(weights: Weights, embedded: Float[Array, "piece place width"]) -> Float[Array, "piece unit"]:
    """Convolve each token with its two neighbours, and keep each unit's greatest value and scaled sum."""
    present = embedded.any(-1, keepdims=True)
    padded = jnp.pad(embedded, [(0, 0), (1, 1), (0, 0)])
    windows = jnp.concatenate([padded[:, :-2], embedded, padded[:, 2:]], axis=-1)
    units = jax.nn.relu(dense(weights, "convolution", windows)) * present
    return jnp.concatenate([units.max(1), units.sum(1) / jnp.sqrt(4.0 * present.sum(1) + 4)], axis=-1)


def number_logits(
    weights: Weights, embedded: Float[Array, "number place width"]
) -> Float[Array, "number label"]:
    """Label the token in the middle, by reading towards it from both ends with gated recurrences."""
    middle = embedded.shape[1] // 2

    def read(side: str, tokens: Float[Array, "number place width"]) -> Float[Array, "number unit"]:
        def step(state: Array, token: Array) -> tuple[Array, None]:
            gate, new = jnp.split(dense(weights, side, jnp.concatenate([state, token], axis=-1)), 2, axis=-1)
            return state + jax.nn.sigmoid(gate) * (jnp.tanh(new) - state), None

        start = jnp.zeros((len(tokens), len(weights[f"{side}_bias"]) // 2))
        return jax.lax.scan(step, start, tokens.swapaxes(0, 1))[0]

    sides = read("left", embedded[:, : middle + 1]), read("right", embedded[:, : middle - 1 : -1])
    return dense(weights, "number", jax.nn.relu(dense(weights, "context", jnp.concatenate(sides, axis=-1))))


def dense(weights: Weights, layer: str, inputs: Array) -> Array:
    return jnp.matmul(inputs, weights[layer], precision="highest") + weights[f"{layer}_bias"]
