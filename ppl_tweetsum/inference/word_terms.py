"""The words' part in a phrase's conditional, with the topics' word distributions integrated out.

With n the counts of all other phrases, the j-th word w of a phrase contributes, under topic k,

    (n[w, k] + β[w, k] + copies of w before it in the phrase) / (Σ_w (n[w, k] + β[w, k]) + j).

Counts are [word, topic], so that a word's row is one read.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from ppl_tweetsum.inference.layout import Layout
from ppl_tweetsum.inference.tiles import LONGEST_PHRASE


def count_words(layout: Layout, assignment: Array) -> Array:
    """The counts under a [step, lane] assignment. They are integers: float32 stops counting at 2²⁴."""
    num_words, num_topics = layout.lexicon.prior.shape
    topics = _rows(_tiled(layout, assignment), layout.lexicon.row_tile)[..., None]
    counts = jnp.zeros(num_words * num_topics, jnp.int32)
    counts = counts.at[layout.tiles.words * num_topics + topics].add(1, mode="promise_in_bounds")
    return layout.total(counts.reshape(num_words, num_topics).at[-1].set(0))


def word_terms(layout: Layout, counts: Array, assignment: Array) -> Array:
    """[step, lane, topic] log terms, where `counts` include each phrase under its `assignment`."""
    lexicon, tiles = layout.lexicon, layout.tiles
    num_topics = counts.shape[1]
    own_topic = _tiled(layout, assignment)

    # Logarithms are taken once for each entry of the lexicon, not for each word of the corpus.
    seen = _rows(counts, lexicon.word).astype(jnp.float32)
    unseen = _rows(lexicon.prior, lexicon.word) + lexicon.copies_before[:, None]
    in_other = jnp.log(seen + unseen)
    in_own = jnp.log(jnp.maximum(seen - lexicon.copies[:, None], 0) + unseen).ravel()

    size = counts.sum(0)
    place = jnp.arange(LONGEST_PHRASE)[:, None]
    added = jnp.log(size + place + lexicon.prior_total)
    removed = jnp.log(jnp.maximum(size - place - 1, 0) + lexicon.prior_total)
    over_other, over_own = (jnp.pad(-jnp.cumsum(x, axis=0), [(1, 0), (0, 0)]) for x in (added, removed))

    def add_row(sums: tuple[Array, Array], row: tuple[Array, Array]) -> tuple[tuple[Array, Array], None]:
        (other, own), (tile, entries) = sums, row
        other = _add_at(other, tile, sum(_rows(in_other, column) for column in entries.T))
        own = _add_at(
            own, tile, sum(_rows(in_own, column * num_topics + own_topic[tile]) for column in entries.T)
        )
        return (other, own), None

    start = _rows(over_other, tiles.length), _rows(over_own.ravel(), tiles.length * num_topics + own_topic)
    other, own = lax.scan(add_row, start, (lexicon.row_tile, tiles.entries))[0]
    is_own = assignment[..., None] == jnp.arange(num_topics)
    return jnp.where(is_own, _untiled(layout, own)[..., None], _untiled(layout, other))


def expected_counts(layout: Layout, responsibilities: Array) -> Array:
    """The counts under [step, lane, topic] probabilities."""
    tiled = _tiled(layout, responsibilities)

    def add_row(counts: Array, row: tuple[Array, Array]) -> tuple[Array, None]:
        tile, words = row
        return counts.at[words].add(tiled[tile][:, None], mode="promise_in_bounds"), None

    rows = layout.lexicon.row_tile, layout.tiles.words
    return layout.total(lax.scan(add_row, jnp.zeros_like(layout.lexicon.prior), rows)[0].at[-1].set(0))


def expected_word_terms(layout: Layout, counts: Array, responsibilities: Array) -> Array:
    """`word_terms` at expected counts, which is the zero-order collapsed variational (CVB0) update."""
    lexicon, tiles = layout.lexicon, layout.tiles
    tiled, size = _tiled(layout, responsibilities), counts.sum(0)

    def terms_at(tile: Array, place: Array, words: Array, entries: Array) -> Array:
        copies, before = (_rows(x, entries)[:, None] for x in (lexicon.copies, lexicon.copies_before))
        above = jnp.maximum(_rows(counts, words) - copies * tiled[tile], 0) + _rows(lexicon.prior, words)
        below = jnp.maximum(size - tiles.length[tile][:, None] * tiled[tile], 0) + lexicon.prior_total
        return jnp.where(words[:, None] < len(counts) - 1, jnp.log((above + before) / (below + place)), 0)

    def add_row(sums: Array, row: tuple[Array, ...]) -> tuple[Array, None]:
        tile, first_place, words, entries = row
        columns = enumerate(zip(words.T, entries.T, strict=True))
        return _add_at(
            sums, tile, sum(terms_at(tile, first_place + i, *column) for i, column in columns)
        ), None

    rows = lexicon.row_tile, lexicon.row_place, tiles.words, tiles.entries
    return _untiled(layout, lax.scan(add_row, jnp.zeros_like(tiled), rows)[0])


def _rows(table: Array, indices: Array) -> Array:
    return table.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _add_at(sums: Array, tile: Array, terms: Array) -> Array:
    return lax.dynamic_update_index_in_dim(sums, sums[tile] + terms, tile, 0)


def _tiled(layout: Layout, by_slot: Array) -> Array:
    return _rows(jax.lax.collapse(by_slot, 0, 2), layout.tiles.slot)


def _untiled(layout: Layout, tiled: Array) -> Array:
    return _rows(jax.lax.collapse(tiled, 0, 2), layout.tiles.position)
