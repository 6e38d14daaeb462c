"""Training the classifier's network on examples."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
import optax
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ppl_tweetsum.classifier import network
from ppl_tweetsum.classifier.encoding import FEATURES, Encoded, encode
from ppl_tweetsum.classifier.labels import KINDS, NUMBER_LABELS, POST_LABELS, WORDED
from ppl_tweetsum.classifier.meanings import meaning_table
from ppl_tweetsum.text.numbers import cut_with_numbers

WIDTH, UNITS, CONTEXT_UNITS = 32, 96, 64
STEPS, BATCH, NUMBER_BATCH = 3500, 80, 128
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.008, 0.08, 0.25
KIND_WEIGHT = 0.7
TURNS, TURN_WEIGHT = ("ending", "denial", "revises"), 3
"""These labels are rare, and a miss leaves a withdrawn claim standing."""
LEAST_EVENTS = 3
"""A form, prefix or suffix is learned if so many events use it, which keeps out the names of any one."""


def number_targets(numbers: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    """Keep the numbers of the examples whose numbers are labelled, with the `target` of each."""
    labelled = examples.select("numbers", text=pl.row_index()).drop_nulls()
    given = (
        labelled.select("text", pl.col("numbers").str.split(";"))
        .explode("numbers")
        .select(
            "text",
            value=pl.col("numbers").str.extract("(.+)=").cast(pl.Float64),
            target=pl.col("numbers").str.extract("=(.+)"),
        )
    )
    found = numbers.join(labelled, "text", "semi", maintain_order="left").join(
        given.unique(["text", "value"], keep="first"), ["text", "value"], "left", maintain_order="left"
    )
    return found.with_columns(target=pl.col("target").fill_null("none").cast(pl.Enum(NUMBER_LABELS)))


def train_classifier(examples: pl.DataFrame, seed: int = 1) -> dict[str, np.ndarray]:
    """Return what `classify` takes as `stored`."""
    tokens = cut_with_numbers(examples["text"])
    used = tokens.select("token", event=examples["event"].gather(tokens["text"])).unique()
    known = {name: _shared_values(used, value) for name, value in FEATURES.items()}
    encoded = encode(tokens, known)
    targets = examples.select(POST_LABELS).to_numpy()[encoded.piece_text]
    numbers = number_targets(tokens.drop_nulls("value").with_row_index("number"), examples)
    contexts, labels = encoded.contexts[numbers["number"]], numbers["target"].to_physical().to_numpy()
    meanings = meaning_table()[encoded.meanings]
    importance = np.select(
        [np.isin(POST_LABELS, TURNS), np.isin(POST_LABELS, KINDS)], [TURN_WEIGHT, KIND_WEIGHT], 1
    )

    def loss(weights: network.Weights, rows: jax.Array, number_rows: jax.Array, key: jax.Array) -> jax.Array:
        keys, tables = jax.random.split(key, 3), [weights[f"{name}/table"] for name in FEATURES]

        def embed(types: jax.Array, key: jax.Array) -> jax.Array:
            values = jnp.asarray(encoded.features)[types]
            keys = jax.random.split(key)
            kept = _dropped(keys[0], jnp.ones(values.shape)) * (types > 0)[..., None]
            # A word often has to do with its meaning alone, as one that was never seen will.
            kept = kept.at[..., 1:].multiply(_dropped(keys[1], jnp.ones((*types.shape, 1))))
            spelled = sum(table[values[..., n]] * kept[..., n, None] for n, table in enumerate(tables))
            return spelled + jnp.asarray(meanings)[types] @ weights["meaning/table"]

        pooled = network.pooled_units(weights, embed(jnp.asarray(encoded.pieces)[rows], keys[0]))
        logits, target = network.dense(weights, "post", _dropped(keys[1], pooled)), jnp.asarray(targets)[rows]
        by_post = optax.sigmoid_binary_cross_entropy(logits, jnp.nan_to_num(target)) * ~jnp.isnan(target)
        logits = network.number_logits(weights, embed(jnp.asarray(contexts)[number_rows], keys[2]))
        by_number = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.asarray(labels)[number_rows])
        return by_post.mean(0) @ importance + by_number.mean()

    generator = np.random.default_rng(seed)
    optimizer = optax.adamw(optax.cosine_decay_schedule(LEARNING_RATE, STEPS), weight_decay=WEIGHT_DECAY)

    def step(carry: tuple, batch: tuple) -> tuple[tuple, None]:
        updates, state = optimizer.update(jax.grad(loss)(carry[0], *batch), carry[1], carry[0])
        return (optax.apply_updates(carry[0], updates), state), None

    first = _first_weights(generator, known)
    batches = (
        np.resize(generator.permutation(np.flatnonzero(~np.isnan(targets).all(1))), (STEPS, BATCH)),
        generator.integers(len(labels), size=(STEPS, NUMBER_BATCH)),
        jax.random.split(jax.random.key(seed), STEPS),
    )
    trained = jax.lax.scan(step, (first, optimizer.init(first)), batches)[0][0]
    return _stored(trained, known) | train_phrases(encoded, examples)


def train_phrases(encoded: Encoded, examples: pl.DataFrame) -> dict[str, np.ndarray]:
    """Fit a logistic regression on words and pairs of words for each of the `WORDED` labels."""
    phrases, targets = encoded.phrases(), examples.select(WORDED).to_numpy()[encoded.piece_text]
    is_known = ~np.isnan(targets[:, 0])
    phrases = sparse.csr_matrix(phrases[is_known] * (phrases.sum(axis=0) >= LEAST_EVENTS))
    phrases = sparse.csr_matrix(
        (phrases.data, phrases.indices.astype(np.int32), phrases.indptr.astype(np.int32)), phrases.shape
    )
    fits = [LogisticRegression(C=3, solver="liblinear").fit(phrases, y) for y in targets[is_known].T]
    return {
        "phrases/weights": np.column_stack([fit.coef_[0] for fit in fits]).astype(np.float16),
        "phrases/bias": np.array([fit.intercept_[0] for fit in fits], np.float32),
    }


def _shared_values(used: pl.DataFrame, value: pl.Expr) -> pl.Series:
    events = used.group_by(value=value).agg(pl.col("event").n_unique())
    return events.filter(pl.col("event") >= LEAST_EVENTS)["value"].sort()


def _first_weights(generator: np.random.Generator, known: Mapping[str, pl.Series]) -> dict[str, np.ndarray]:
    layers = {
        "convolution": (3 * WIDTH, UNITS),
        "post": (2 * UNITS, len(POST_LABELS)),
        "left": (CONTEXT_UNITS + WIDTH, 2 * CONTEXT_UNITS),
        "right": (CONTEXT_UNITS + WIDTH, 2 * CONTEXT_UNITS),
        "context": (2 * CONTEXT_UNITS, CONTEXT_UNITS),
        "number": (CONTEXT_UNITS, len(NUMBER_LABELS)),
    }
    weights = {
        f"{name}/table": generator.normal(0, 0.01, (len(values) + 1, WIDTH)) for name, values in known.items()
    }
    for name, shape in layers.items():
        weights |= {name: generator.normal(0, shape[0] ** -0.5, shape), f"{name}_bias": np.zeros(shape[1])}
    weights["meaning/table"] = generator.normal(0, 0.1, (meaning_table().shape[1], WIDTH))
    weights["post_bias"] -= 2
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _dropped(key: jax.Array, values: jax.Array) -> jax.Array:
    return values * jax.random.bernoulli(key, 1 - DROPOUT, values.shape) / (1 - DROPOUT)


def _stored(weights: network.Weights, known: Mapping[str, pl.Series]) -> dict[str, np.ndarray]:
    """Embeddings are kept as bytes, which changes no score and makes the file a third of the size."""
    stored = {name: np.asarray(array, np.float16) for name, array in weights.items() if "/" not in name}
    stored["meaning/table"] = np.asarray(weights["meaning/table"], np.float16)
    for name in FEATURES:
        table = weights[f"{name}/table"]
        scale = np.abs(table).max() / 127
        stored |= {
            f"{name}/values": np.frombuffer("\n".join(known[name]).encode(), np.uint8),
            f"{name}/embedding": np.round(np.asarray(table / scale)).astype(np.int8),
            f"{name}/scale": np.asarray(scale, np.float32),
        }
    return stored
