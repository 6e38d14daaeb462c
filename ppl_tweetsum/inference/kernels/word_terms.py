"""The words' part in a phrase's conditional, with the topics' word distributions integrated out.

With n the counts of all other phrases, the j-th word w of a phrase contributes, under topic k,

    (n[w, k] + β[w, k] + copies of w before it in the phrase) / (Σ_w (n[w, k] + β[w, k]) + j).

Counts are [word, topic], so that a word's row is one read, with words numbered as in the lexicon.
"""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int, Shaped

from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.tiles import EMPTY_WORDS, LONGEST_PHRASE
from ppl_tweetsum.models.decay import AnyArray

Assignment = Int[Array, "step lane"]
Responsibilities = Float[Array, "step lane topic"]
"""Each phrase's probability of each topic."""


def count_words(layout: Layout, assignment: Assignment) -> Int[Array, "word topic"]:
    """Count each topic's words, in integers: float32 stops counting at 2²⁴."""
    shape = len(layout.lexicon.word), len(layout.lexicon.prior_total)
    cells = jnp.zeros(shape, jnp.int32).ravel().at[_own_cells(layout, assignment)]
    return _by_word(
        layout, cells.add(1, mode="promise_in_bounds", wrap_negative_indices=False).reshape(shape)
    )


def word_terms(
    layout: Layout, counts: Int[Array, "word topic"], assignment: Assignment
) -> Float[Array, "step lane topic"]:
    """Return the log terms, where `counts` include each phrase under its `assignment`."""
    lexicon, length, num_topics = layout.lexicon, layout.tiles.length, counts.shape[1]

    # Logarithms are taken once for each entry of the lexicon, not for each word of the corpus.
    seen = _rows(counts, lexicon.word).astype(float)
    unseen = _rows(lexicon.prior, lexicon.word) + lexicon.copies_before[:, None]
    in_other = jnp.log(seen + unseen)
    in_own = jnp.log(jnp.maximum(seen - lexicon.copies[:, None], 0) + unseen)

    size, place = counts.sum(0), jnp.arange(LONGEST_PHRASE)[:, None]
    added = jnp.log(size + place + lexicon.prior_total)
    removed = jnp.log(jnp.maximum(size - place - 1, 0) + lexicon.prior_total)
    over_other, over_own = (jnp.pad(-jnp.cumsum(x, axis=0), [(1, 0), (0, 0)]) for x in (added, removed))

    def total(table: Array, start: Array, indices: AnyArray) -> Array:
        def add_row(sums: Array, row: tuple[AnyArray, AnyArray]) -> tuple[Array, None]:
            return _add_at(sums, row[0], sum(_rows(table, column) for column in row[1])), None

        return lax.scan(add_row, start, (lexicon.row_tile, indices))[0]

    other = total(in_other, _rows(over_other, length), _entries(layout))
    own = _rows(over_own.ravel(), length * num_topics + _tiled(layout, assignment))
    own = total(in_own.ravel(), own, _own_cells(layout, assignment))
    is_own = assignment[..., None] == jnp.arange(num_topics)
    return jnp.where(is_own, _untiled(layout, own)[..., None], _untiled(layout, other))


def expected_counts(layout: Layout, responsibilities: Responsibilities) -> Float[Array, "word topic"]:
    """Count each topic's words, sharing each phrase among the topics by its probabilities."""
    tiled = _tiled(layout, responsibilities)

    def add_row(counts: Array, row: tuple[AnyArray, AnyArray]) -> tuple[Array, None]:
        tile, entries = row
        return counts.at[entries].add(tiled[tile], mode="promise_in_bounds"), None

    start = jnp.zeros((len(layout.lexicon.word), tiled.shape[-1]))
    return _by_word(layout, lax.scan(add_row, start, (layout.lexicon.row_tile, _entries(layout)))[0])


def expected_word_terms(
    layout: Layout, counts: Float[Array, "word topic"], responsibilities: Responsibilities
) -> Float[Array, "step lane topic"]:
    """Return `word_terms` at expected counts, which is the zero-order collapsed variational (CVB0) update."""
    lexicon, tiled, size = layout.lexicon, _tiled(layout, responsibilities), counts.sum(0)

    def add_row(sums: Array, row: tuple[AnyArray, ...]) -> tuple[Array, None]:
        tile, first_place, entries = row
        below = jnp.maximum(size - layout.tiles.length[tile][:, None] * tiled[tile], 0) + lexicon.prior_total

        def terms(place: int, column: AnyArray) -> Array:
            words = _rows(lexicon.word, column)
            copies, before = (_rows(x, column)[:, None] for x in (lexicon.copies, lexicon.copies_before))
            above = jnp.maximum(_rows(counts, words) - copies * tiled[tile], 0) + _rows(lexicon.prior, words)
            ratio = (above + before) / (below + first_place + place)
            return jnp.where(words[:, None] < len(counts) - EMPTY_WORDS, jnp.log(ratio), 0)

        return _add_at(sums, tile, sum(terms(*column) for column in enumerate(entries))), None

    rows = lexicon.row_tile, lexicon.row_place, _entries(layout)
    return _untiled(layout, lax.scan(add_row, jnp.zeros_like(tiled), rows)[0])


def _entries(layout: Layout) -> Int[AnyArray, "row place lane"]:
    return layout.tiles.entries.reshape(len(layout.lexicon.row_tile), -1, layout.tiles.entries.shape[-1])


def _own_cells(layout: Layout, assignment: Assignment) -> Int[AnyArray, "row place lane"]:
    """Find each word's cell, under its phrase's topic, in a flattened [entry, topic] table."""
    topics = _rows(_tiled(layout, assignment), layout.lexicon.row_tile)
    return _entries(layout) * len(layout.lexicon.prior_total) + topics[:, None]


def _by_word(layout: Layout, by_entry: Shaped[Array, "entry topic"]) -> Shaped[Array, "word topic"]:
    """Add up the counts of all devices, and of all the entries of each word."""
    num_words = len(layout.lexicon.prior)
    counts = by_entry[:num_words].at[layout.lexicon.word[num_words:]].add(by_entry[num_words:])
    return layout.total(counts.at[-EMPTY_WORDS:].set(0))


def _rows(table: AnyArray, indices: AnyArray) -> Array:
    return jnp.asarray(table).at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _add_at(sums: Array, tile: AnyArray, terms: Array | int) -> Array:
    return lax.dynamic_update_index_in_dim(sums, sums[tile] + terms, tile, 0)


def _tiled(layout: Layout, by_slot: Array) -> Array:
    return _rows(lax.collapse(by_slot, 0, 2), layout.tiles.slot)


def _untiled(layout: Layout, tiled: Array) -> Array:
    return _rows(lax.collapse(tiled, 0, 2), layout.tiles.position)
