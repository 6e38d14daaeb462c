"""The words' part in a phrase's conditional, with the topics' word distributions integrated out.

With n the counts of all other phrases, the j-th word w of a phrase contributes, under topic k,

    (n[w, k] + β[w, k] + copies of w before it in the phrase) / (Σ_w (n[w, k] + β[w, k]) + j).

Counts are [entry, topic], so that a word's row is one read. Entries for repeats hold zeros.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int, Shaped

from ppl_tweetsum.inference.compile.staging import apart
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.tiles import (
    EMPTY_WORDS,
    LONGEST_PHRASE,
    PLACES_IN_ROW,
    Lexicon,
    row_of,
    rows_of,
)
from ppl_tweetsum.models.decay import AnyArray

Assignment = Int[Array, "step lane"]
Counts = Int[Array, "entry topic"]
Responsibilities = Float[Array, "step lane topic"]
"""Each phrase's probability of each topic."""


class _Terms(NamedTuple):
    """The log terms under every topic as if the phrase were in another, and under the one that it is in."""

    other: Float[Array, "*tile lane topic"]
    own: Float[Array, "*tile lane"]


def count_words(layout: Layout, assignment: Assignment) -> Counts:
    """Count each topic's words, in integers: float32 stops counting at 2²⁴."""
    shape = len(layout.lexicon.word), len(layout.lexicon.prior_total)
    topics = apart(rows_of(_tiled(layout, assignment), layout.lexicon.row_tile))
    cells = jnp.zeros(shape, layout.count_type).ravel().at[_entries(layout) * shape[1] + topics[:, None]]
    return _by_word(
        layout, cells.add(1, mode="promise_in_bounds", wrap_negative_indices=False).reshape(shape)
    )


def word_terms(
    layout: Layout, counts: Counts, assignment: Assignment
) -> Callable[[Array], Float[Array, "topic lane"]]:
    """Return a function from a step's number to its log terms, up to a constant for each phrase.

    `counts` include each phrase under its `assignment`.
    """
    lexicon, tiles, num_topics = layout.lexicon, layout.tiles, counts.shape[1]
    above, entries, tiled = _log_numerators(lexicon, counts), _entries(layout), _tiled(layout, assignment)
    widest = layout.widest
    size, place = counts.sum(0, dtype=jnp.int32), jnp.arange(LONGEST_PHRASE)[:, None]
    added = jnp.log(size + place + lexicon.prior_total)
    removed = jnp.log(jnp.maximum(size - place - 1, 0) + lexicon.prior_total)
    over_other, over_own = (jnp.pad(-jnp.cumsum(x, axis=0), [(1, 0), (0, 0)]) for x in (added, removed))

    def of_tile(tile: Array) -> _Terms:
        length, topics = jnp.ones(1, int) if widest == 1 else row_of(tiles.length, tile), row_of(tiled, tile)

        def add_row(row: Array, sums: _Terms) -> _Terms:
            words = apart(row_of(entries, row))
            own = apart(rows_of(above.ravel(), apart(words * num_topics + topics)))
            own = apart(jnp.where(lexicon.is_empty(words), 0, jnp.log(jnp.expm1(own))))
            return _Terms(
                sums.other + sum(rows_of(above, column) for column in words),
                sums.own + sum(own),
            )

        below = _Terms(rows_of(over_other, length), rows_of(over_own.ravel(), length * num_topics + topics))
        if widest <= PLACES_IN_ROW:
            return add_row(tile, below)
        return lax.fori_loop(
            row_of(lexicon.first_row, tile), row_of(lexicon.first_row, tile + 1), add_row, below
        )

    of_all = None if tiles.position is None else lax.map(of_tile, jnp.arange(len(tiled)))

    def of_step(step: Array) -> Float[Array, "topic lane"]:
        if (position := tiles.position) is None:
            other, own = of_tile(step)
        else:
            other, own = jax.tree.map(
                lambda x: rows_of(lax.collapse(x, 0, 2), row_of(position, step)), of_all
            )
        return jnp.where(
            row_of(assignment, step) == jnp.arange(num_topics)[:, None], apart(own), apart(apart(other).T)
        )

    return of_step


def _log_numerators(lexicon: Lexicon, counts: Counts) -> Float[Array, "entry topic"]:
    """Take the logarithms once for each entry of the lexicon, not for each word of the corpus.

    The numerator is divided by the word's copies in its phrase. Taking the phrase out of its own topic then
    always takes 1 away, which turns the term t into log(expm1(t)). So that this keeps its digits however
    small the prior is, a t near 0 is taken from its series.
    """
    # Tied to the counts, the priors stay a small table. Hoisted out of the sweeps, they would be a large one.
    prior, counts = lax.optimization_barrier((lexicon.prior, counts))
    lexicon = lexicon._replace(prior=prior)
    seen, copies = rows_of(counts, lexicon.word).astype(float), lexicon.copies[:, None]
    unseen, share = lexicon.prior_of(lexicon.word) + lexicon.copies_before[:, None], 1 / copies
    rest = (seen - copies + unseen) * share
    series = rest * (1 - rest * (1 / 2 - rest * (1 / 3 - rest / 4)))
    return jnp.where(jnp.abs(rest) < 0.01, series, jnp.log((seen + unseen) * share))


def expected_counts(layout: Layout, responsibilities: Responsibilities) -> Float[Array, "entry topic"]:
    """Count each topic's words, sharing each phrase among the topics by its probabilities."""
    tiled = _tiled(layout, responsibilities)

    def add_row(counts: Array, row: tuple[AnyArray, AnyArray]) -> tuple[Array, None]:
        tile, entries = row
        return counts.at[entries].add(tiled[tile], mode="promise_in_bounds"), None

    start = jnp.zeros((len(layout.lexicon.word), tiled.shape[-1]))
    return _by_word(layout, lax.scan(add_row, start, (layout.lexicon.row_tile, _entries(layout)))[0])


def expected_word_terms(
    layout: Layout, counts: Float[Array, "entry topic"], responsibilities: Responsibilities
) -> Float[Array, "step lane topic"]:
    """Return `word_terms` at expected counts, which is the zero-order collapsed variational (CVB0) update."""
    lexicon, tiled, size = layout.lexicon, _tiled(layout, responsibilities), counts.sum(0)

    def add_row(sums: Array, row: tuple[AnyArray, ...]) -> tuple[Array, None]:
        number, tile, entries = row
        first_place = (number - rows_of(lexicon.first_row, tile)) * len(entries)
        below = jnp.maximum(size - layout.tiles.length[tile][:, None] * tiled[tile], 0) + lexicon.prior_total

        def terms(place: int, column: AnyArray) -> Array:
            words = rows_of(lexicon.word, column)
            copies, before = (rows_of(x, column)[:, None] for x in (lexicon.copies, lexicon.copies_before))
            above = jnp.maximum(rows_of(counts, words) - copies * tiled[tile], 0) + lexicon.prior_of(words)
            ratio = (above + before) / (below + first_place + place)
            return jnp.where(lexicon.is_empty(words)[:, None], 0, jnp.log(ratio / copies))

        return _add_at(sums, tile, sum(terms(*column) for column in enumerate(entries))), None

    rows = jnp.arange(len(lexicon.row_tile)), lexicon.row_tile, _entries(layout)
    return _untiled(layout, lax.scan(add_row, jnp.zeros_like(tiled), rows)[0])


def _entries(layout: Layout) -> Int[AnyArray, "row place lane"]:
    return layout.tiles.entries.reshape(len(layout.lexicon.row_tile), -1, layout.tiles.entries.shape[-1])


def _by_word(layout: Layout, by_entry: Shaped[Array, "entry topic"]) -> Shaped[Array, "entry topic"]:
    """Add up the counts of all devices, and of all the entries of each word."""
    num_words = len(layout.lexicon.numbers)
    # Without the barrier, the table would be copied so that it can be read while it is written.
    by_entry, repeats = lax.optimization_barrier((by_entry, by_entry[num_words:]))
    counts = by_entry.at[layout.lexicon.word[num_words:]].add(repeats, mode="promise_in_bounds")
    blank = jnp.zeros_like(counts[num_words - EMPTY_WORDS :])
    return layout.total(lax.dynamic_update_slice_in_dim(counts, blank, num_words - EMPTY_WORDS, 0))


def _add_at(sums: Array, tile: AnyArray, terms: Array | int) -> Array:
    return lax.dynamic_update_index_in_dim(sums, sums[tile] + terms, tile, 0)


def _tiled(layout: Layout, by_slot: Array) -> Array:
    return by_slot if layout.tiles.slot is None else rows_of(lax.collapse(by_slot, 0, 2), layout.tiles.slot)


def _untiled(layout: Layout, tiled: Array) -> Array:
    position = layout.tiles.position
    return tiled if position is None else rows_of(lax.collapse(tiled, 0, 2), position)
