"""spaCy's convolutional tagger as a JAX forward pass over the pipeline's own weights.

Each distinct form is embedded once. Then, with LN for layer normalisation and maxout for the largest
of several affine maps, every layer computes

    x_i ← x_i + LN(maxout([x_{i-1}, x_i, x_{i+1}]))

and the tag is the argmax of an affine map of x_i.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float, Int, Shaped

from ppl_tweetsum import feedback, runtime
from ppl_tweetsum.text.rows import fetch_in_turn
from ppl_tweetsum.text.tagging.pipelines import component

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc
    from thinc.api import Model

# Rows per device and call. One shape serves every input, so the compilation cache always hits.
BLOCK = 2048
# GPUs would otherwise multiply in TF32, which changes tags.
_matmul = partial(jnp.matmul, precision="highest")


class Maxout(NamedTuple):
    """A maxout layer and its normalisation. The caller does the matrix product."""

    bias: Float[Array, " piece*width"]
    gain: Float[Array, " width"]
    shift: Float[Array, " width"]

    def __call__(self, product: Float[Array, "row piece*width"]) -> Float[Array, "row width"]:
        pieces = jnp.split(product + self.bias, len(self.bias) // len(self.gain), axis=1)
        best = reduce(jnp.maximum, pieces)
        centred = best - best.mean(axis=1, keepdims=True)
        variance = jnp.square(centred).mean(axis=1, keepdims=True)
        return centred * jax.lax.rsqrt(variance + 1e-8) * self.gain + self.shift


class Embedder(NamedTuple):
    """Mixes a form's hashed features with its word vector."""

    tables: list[Float[Array, "key width"]]
    projection: Float[Array, "vector width"]
    weights: Float[Array, "input piece*width"]
    maxout: Maxout

    def __call__(
        self, keys: Int[Array, "row table 4"], vectors: Float[Array, "row vector"]
    ) -> Float[Array, "row width"]:
        hashed = [sum(table[key] for key in keys[:, i].T) for i, table in enumerate(self.tables)]
        features = jnp.concatenate([*hashed, _matmul(vectors, self.projection)], axis=1)
        return self.maxout(_matmul(features, self.weights))


class Encoder(NamedTuple):
    """The convolutions, each as its `_winograd` matrices and its maxout, and the output layer."""

    layers: list[tuple[list[Float[Array, "width piece*width"]], Maxout]]
    weights: Float[Array, "width tag"]
    bias: Float[Array, " tag"]

    def __call__(self, x: Float[Array, "row width"]) -> Int[Array, " inner"]:
        """Return the tags of all rows but the first and last `len(layers)`, which are context."""
        even, odd = x[0::2], x[1::2]
        for matrices, maxout in self.layers:
            a, b, c, d = even[:-1], odd[:-1], even[1:], odd[1:]
            m0, m1, m2, m3 = map(_matmul, [a - c, b + c, c - b, b - d], matrices)
            even, odd = b + maxout(m0 + m1 + m2), c + maxout(m1 - m2 - m3)
        tags = [jnp.argmax(_matmul(half, self.weights) + self.bias, axis=1) for half in (even, odd)]
        return jnp.stack(tags, axis=1).ravel()


def _winograd(weights: Float[Array, "3*width output"]) -> list[Float[Array, "width output"]]:
    """Return Winograd's F(2, 3) matrices: the windows (a, b, c) and (b, c, d) cost four products, not six."""
    left, centre, right = weights.reshape(3, -1, weights.shape[1])
    return [left, (left + centre + right) / 2, (left - centre + right) / 2, right]


def predict_tags(
    nlp: "Language", forms: "Doc", form: Int[np.ndarray, " token"], text: Int[np.ndarray, " token"]
) -> Int[np.ndarray, " token"]:
    """Return the number of each token's tag, for tokens given as places in `forms` and grouped by `text`."""
    embedded = _embed(nlp, forms)
    (output,) = _layers(component(nlp, "tagger").model, "softmax")
    convolutions = _maxouts(component(nlp, "tok2vec").model.get_ref("encode"))
    layers = [(_winograd(weights), maxout) for weights, maxout in convolutions]
    encoder = Encoder(layers, output.get_param("W").T, output.get_param("b"))
    # spaCy sets texts apart by as many zero rows as there are layers, so that none sees another.
    depth = len(layers)
    place = np.arange(len(form)) + depth * np.cumsum(np.diff(text, prepend=text[0]) != 0)
    padded = np.full(place[-1] + 1 + 2 * depth, len(embedded), np.int32)
    padded[place + depth] = form
    embedded = np.pad(embedded, [(0, 1), (0, 0)])
    return _run(encoder, lambda rows: (embedded[padded[rows]],), len(padded), 2 * depth, "Tagging")[place]


def _embed(nlp: "Language", forms: "Doc") -> Float[np.ndarray, "form width"]:
    model = component(nlp, "tok2vec").model.get_ref("embed")
    (extractor,) = _layers(model, "extract_features")
    features = forms.to_array(extractor.attrs["columns"]).reshape(len(forms), -1)
    hashers = _layers(model, "hashembed")
    hashed = [h.ops.hash(features[:, h.attrs["column"]].copy(), h.attrs["seed"]) for h in hashers]
    keys = np.stack([each % h.get_dim("nV") for each, h in zip(hashed, hashers, strict=True)], axis=1)
    (static,) = _layers(model, "static_vectors")
    vectors = nlp.vocab.vectors
    found = vectors.find(keys=forms.to_array(vectors.attr).tolist())
    embedder = Embedder([h.get_param("E") for h in hashers], static.get_param("W").T, *_maxouts(model)[0])

    def block(rows: Int[np.ndarray, " row"]) -> tuple[Shaped[np.ndarray, "row ..."], ...]:
        return keys[rows], vectors.data[found[rows]] * (found[rows, None] >= 0)

    return _run(embedder, block, len(forms), 0, "Embedding words")[: len(forms)]


def _layers(model: "Model", name: str) -> list[Any]:  # Thinc's types for weights fit neither NumPy nor JAX.
    return [layer for layer in model.walk(order="dfs_pre") if layer.name == name]


def _maxouts(model: "Model") -> list[tuple[Float[Array, "input piece*width"], Maxout]]:
    """Return the matrix of each maxout layer, and the rest of that layer."""
    return [
        (
            maxout.get_param("W").T.reshape(maxout.get_dim("nI"), -1),
            Maxout(maxout.get_param("b").T.ravel(), norm.get_param("G"), norm.get_param("b")),
        )
        for maxout, norm in zip(_layers(model, "maxout"), _layers(model, "layernorm"), strict=True)
    ]


# A model may ask for noun phrases while JAX traces it.
@jax.core.eval_context()
def _run(
    network: Embedder | Encoder,
    inputs: Callable[[Int[np.ndarray, " row"]], tuple[Shaped[np.ndarray, "row ..."], ...]],
    length: int,
    overlap: int,
    description: str,
) -> Shaped[np.ndarray, "row ..."]:
    """Apply the network to `inputs(rows)` for rows up to `length`, a block on each device at a time."""
    mesh = Mesh(runtime.devices(), "block")
    network = jax.device_put(network, NamedSharding(mesh, PartitionSpec()))
    rows = (np.arange(mesh.size)[:, None] * BLOCK + np.arange(BLOCK + overlap)).ravel()
    starts = range(0, length, mesh.size * BLOCK)
    with feedback.progress(description, len(starts)) as advance:

        def block(start: int) -> Array:
            advance(1)
            return _apply(mesh, network, inputs(np.minimum(start + rows, length - 1)))

        return fetch_in_turn(map(block, starts))


@partial(jax.jit, static_argnums=0)
def _apply(mesh: Mesh, network: Embedder | Encoder, inputs: tuple[Array, ...]) -> Array:
    split = PartitionSpec("block")
    specs = (PartitionSpec(), split)
    return jax.shard_map(lambda net, x: net(*x), mesh=mesh, in_specs=specs, out_specs=split)(network, inputs)
