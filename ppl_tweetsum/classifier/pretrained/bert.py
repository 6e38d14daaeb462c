"""BERT's forward pass (Devlin et al., 2019), on weights with the names that Hugging Face gives them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count, takewhile
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from ppl_tweetsum import feedback
from ppl_tweetsum.classifier.pretrained.files import (
    ENCODER,
    RERANKER,
    TOKENIZER_FILE,
    WEIGHTS_FILE,
    Published,
    folder_of,
)
from ppl_tweetsum.errors import InputError

NUM_HEADS = 12
MOST_TOKENS = 128
# Few shapes are compiled, and a text's result does not depend on the texts beside it.
BLOCK, LENGTH_STEP = 8, 16

Weights = Mapping[str, Any]


def embed(texts: Sequence[str]) -> Float[np.ndarray, "text width"]:
    """Return unit vectors that are near for texts of like meaning, in any of 50 languages."""
    vectors = np.array([states.mean(0) for states in load(ENCODER).read(texts)])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def rerank(question: str, texts: Sequence[str]) -> Float[np.ndarray, " text"]:
    """Return how well each English text answers the question, from about -11 to 11."""
    bert = load(RERANKER)
    first = np.array([states[0] for states in bert.read([(question, text) for text in texts])])
    pooled = np.tanh(first @ bert.weights["pooler.dense.weight"].T + bert.weights["pooler.dense.bias"])
    return pooled @ bert.weights["classifier.weight"][0] + bert.weights["classifier.bias"]


class Bert:
    """A published network with its tokenizer."""

    def __init__(self, model: Published) -> None:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer, Truncation

        folder = folder_of(model)
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
            stored = load_file(folder / WEIGHTS_FILE)
        except Exception as error:  # Neither library documents the class of its errors.
            raise InputError(
                f"The model in {folder} cannot be read ({error}). Remove that folder to fetch it again."
            ) from error
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MOST_TOKENS)
        self.tokenizer = tokenizer.compile()
        self.weights = {name.removeprefix("bert."): values for name, values in stored.items()}
        layers = takewhile(bool, (_under(self.weights, f"encoder.layer.{number}.") for number in count()))
        self.layers = jax.device_put(list(layers))

    def read(self, texts: Sequence[str | tuple[str, str]]) -> list[Float[np.ndarray, "token width"]]:
        """Return the last layer's state at each token of each text, or pair of texts."""
        embedded = list(self._embedded(texts))
        lengths = np.array([len(each) for each in embedded])
        padded_lengths = -(-lengths // LENGTH_STEP) * LENGTH_STEP
        found: dict[int, np.ndarray] = {}
        with feedback.progress("Reading posts", len(texts)) as advance:
            for length in np.unique(padded_lengths):
                alike = np.flatnonzero(padded_lengths == length)
                for rows in np.split(alike, range(BLOCK, len(alike), BLOCK)):
                    block = np.zeros((BLOCK, length, embedded[0].shape[1]), np.float32)
                    for place, row in enumerate(rows):
                        block[place, : lengths[row]] = embedded[row]
                    found |= zip(rows, self._last_states(block), strict=False)
                    advance(len(rows))
        return [found[row][:length] for row, length in enumerate(lengths)]

    def _embedded(self, texts: Sequence[str | tuple[str, str]]) -> Iterator[Float[np.ndarray, "token width"]]:
        words, places, sides = (
            self.weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        # A post that spells "[SEP]" is read as those characters.
        for encoded in self.tokenizer.encode_batch(texts, encode_special_tokens=True):
            yield words[encoded.ids] + places[: len(encoded)] + sides[encoded.type_ids]

    def _last_states(self, embedded: Float[np.ndarray, "text token width"]) -> np.ndarray:
        is_token = embedded.any(-1)
        states = _normalized(_under(self.weights, "embeddings.LayerNorm."), embedded)
        for weights in self.layers:
            states = _layer(weights, states, is_token)
        return np.asarray(states)


load = cache(Bert)


def _under(weights: Weights, prefix: str) -> Weights:
    return {name.removeprefix(prefix): values for name, values in weights.items() if name.startswith(prefix)}


@jax.jit
def _normalized(weights: Weights, states: Array) -> Array:
    return jax.nn.standardize(states, epsilon=1e-12) * weights["weight"] + weights["bias"]


@jax.jit
def _layer(
    weights: Weights, states: Float[Array, "text token width"], is_token: Bool[Array, "text token"]
) -> Float[Array, "text token width"]:
    def dense(name: str, inputs: Array) -> Array:
        return jnp.matmul(inputs, weights[f"{name}.weight"].T, precision="highest") + weights[f"{name}.bias"]

    def added(name: str, inputs: Array) -> Array:
        return _normalized(_under(weights, f"{name}.LayerNorm."), states + dense(f"{name}.dense", inputs))

    query, key, value = (
        dense(f"attention.self.{name}", states).reshape(*is_token.shape, NUM_HEADS, -1)
        for name in ("query", "key", "value")
    )
    attended = jax.nn.dot_product_attention(query, key, value, mask=is_token[:, None, None, :])
    states = added("attention.output", attended.reshape(states.shape))
    return added("output", jax.nn.gelu(dense("intermediate.dense", states), approximate=False))
