"""The words' part in a phrase's conditional, with the topics' word distributions integrated out.

With n the counts of all other phrases, the j-th word w of a phrase contributes, under topic k,

    (n[w, k] + β[w, k] + copies of w before it in the phrase) / (Σ_w (n[w, k] + β[w, k]) + j).

Counts are [entry, topic], so that a word's row is one read. Entries for repeats hold zeros.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int, PyTree, Shaped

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
Responsibilities = Float[Array, "step topic lane"]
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
    lexicon, tiles, widest, num_topics = layout.lexicon, layout.tiles, layout.widest, counts.shape[1]
    above, tiled = _log_numerators(lexicon, counts), _tiled(layout, assignment)
    size, place = counts.sum(0, dtype=jnp.int32), jnp.arange(LONGEST_PHRASE)[:, None]
    added = jnp.log(size + place + lexicon.prior_total)
    removed = jnp.log(jnp.maximum(size - place - 1, 0) + lexicon.prior_total)
    over_other, over_own = (jnp.pad(-jnp.cumsum(x, axis=0), [(1, 0), (0, 0)]) for x in (added, removed))

    def of_tile(tile: Array) -> _Terms:
        length, topics = jnp.ones(1, int) if widest == 1 else row_of(tiles.length, tile), row_of(tiled, tile)

        def add_row(_place: Array, words: Array, sums: _Terms) -> _Terms:
            own = apart(rows_of(above.ravel(), apart(words * num_topics + topics)))
            own = apart(jnp.where(lexicon.is_empty(words), 0, jnp.log(jnp.expm1(own))))
            return _Terms(
                sums.other + sum(rows_of(above, column) for column in words),
                sums.own + sum(own),
            )

        below = _Terms(rows_of(over_other, length), rows_of(over_own.ravel(), length * num_topics + topics))
        return _over_rows(layout, tile, add_row, below)

    both = _by_step(layout, of_tile)

    def of_step(step: Array) -> Float[Array, "topic lane"]:
        other, own = both(step)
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
    shares = _shares_of_tiles(layout, responsibilities)

    def add_tile(tile: Array, counts: Array) -> Array:
        own = shares(tile)

        def add_row(_place: Array, words: Array, counts: Array) -> Array:
            for column in words:
                counts = counts.at[column].add(own, mode="promise_in_bounds", wrap_negative_indices=False)
            return counts

        return _over_rows(layout, tile, add_row, counts)

    start = jnp.zeros((len(layout.lexicon.word), responsibilities.shape[1]))
    return _by_word(layout, lax.fori_loop(0, len(responsibilities), add_tile, start))


def expected_word_terms(
    layout: Layout, counts: Float[Array, "entry topic"], responsibilities: Responsibilities
) -> Callable[[Array], Float[Array, "topic lane"]]:
    """Return `word_terms` at expected counts, which is the zero-order collapsed variational (CVB0) update."""
    lexicon, shares, size = layout.lexicon, _shares_of_tiles(layout, responsibilities), counts.sum(0)

    def of_tile(tile: Array) -> Float[Array, "lane topic"]:
        own, length = shares(tile), row_of(layout.tiles.length, tile)[:, None]
        below = apart(jnp.maximum(size - length * own, 0) + lexicon.prior_total)

        def add_row(first: Array, entries: Array, sums: Array) -> Array:
            words, copies, before = apart(
                [rows_of(x, entries) for x in (lexicon.word, lexicon.copies, lexicon.copies_before)]
            )
            kinds, is_empty = apart((rows_of(lexicon.prior_row, words), lexicon.is_empty(words)))

            def ratio(place: int) -> Array:
                alike, prior = copies[place, :, None], rows_of(lexicon.prior, kinds[place])
                others = jnp.maximum(rows_of(counts, words[place]) - alike * own, 0)
                found = (others + prior + before[place, :, None]) / ((below + (first + place)) * alike)
                return jnp.where(is_empty[place, :, None], 1, found)

            # Two words share a logarithm. The product of more could underflow.
            places = range(len(words))
            pairs = apart([math.prod(map(ratio, places[n : n + 2])) for n in places[::2]])
            return sums + sum(jnp.log(apart(pair.ravel())) for pair in pairs)

        return _over_rows(layout, tile, add_row, jnp.zeros(own.size)).reshape(own.shape)

    of_step = _by_step(layout, of_tile)
    return lambda step: apart(apart(of_step(step)).T)


def _over_rows(layout: Layout, tile: Array, add_row: Callable[..., PyTree], start: PyTree) -> PyTree:
    """Fold `add_row(first place, words, sums)` over the rows of a tile."""
    entries = _entries(layout)
    if layout.widest <= PLACES_IN_ROW:
        return add_row(0, apart(row_of(entries, tile)), start)
    first, end = (row_of(layout.lexicon.first_row, number) for number in (tile, tile + 1))

    def visit(row: Array, sums: PyTree) -> PyTree:
        return add_row((row - first) * PLACES_IN_ROW, apart(row_of(entries, row)), sums)

    return lax.fori_loop(first, end, visit, start)


def _by_step(layout: Layout, of_tile: Callable[[Array], PyTree]) -> Callable[[Array], PyTree]:
    """Turn a function of a tile, whose arrays start with the lanes, into one of a step."""
    if (position := layout.tiles.position) is None:
        return of_tile
    of_all = lax.map(of_tile, jnp.arange(len(position)))
    return lambda step: jax.tree.map(lambda x: rows_of(lax.collapse(x, 0, 2), row_of(position, step)), of_all)


def _shares_of_tiles(
    layout: Layout, responsibilities: Responsibilities
) -> Callable[[Array], Float[Array, "lane topic"]]:
    if (slot := layout.tiles.slot) is None:
        return lambda tile: apart(apart(row_of(responsibilities, tile)).T)
    by_slot = apart(lax.collapse(responsibilities.swapaxes(1, 2), 0, 2))
    return lambda tile: apart(rows_of(by_slot, row_of(slot, tile)))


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


def _tiled(layout: Layout, by_slot: Array) -> Array:
    return by_slot if layout.tiles.slot is None else rows_of(lax.collapse(by_slot, 0, 2), layout.tiles.slot)
