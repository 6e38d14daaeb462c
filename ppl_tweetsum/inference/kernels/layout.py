"""The corpus laid out for vectorised sweeps, and its division among devices.

The time-ordered phrases are cut at post boundaries into lanes, which a scan walks side by side: an array
[step, lane] holds one phrase in each slot. Each device has a run of neighbouring lanes. Where posts neither
inherit nor have several phrases, their order is free, and they fill the steps by length.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from jaxtyping import Bool, Float, Int, PyTree, Shaped

from ppl_tweetsum import runtime
from ppl_tweetsum.corpus import Phrases
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.compile.staging import SMALLEST, bucket, native_floats
from ppl_tweetsum.inference.kernels.tiles import PLACES_IN_ROW, Lexicon, Tiles, tile_words
from ppl_tweetsum.models.decay import AnyArray, Step

BY_LANE = P(None, "lane")
COARSE_UP_TO = 2**16
CACHED_NUMBERS = 2**15
"""A processor's step has at most about this many lanes × topics."""
WORDS_PER_DEVICE = 100_000
"""Below this, devices would spend longer waiting for each other than sweeping."""


class Lanes(NamedTuple):
    """The phrases by step and lane. An empty slot copies some phrase, and its step changes nothing."""

    phrases: Phrases
    rows: Int[AnyArray, "step lane"]
    """Each slot's row in the corpus."""
    live: Bool[AnyArray, "step lane"]
    """Whether the slot holds a phrase of its own."""
    steps: Step
    time_to_end: Float[AnyArray, "step lane"]
    """The time from the phrase to the last one of its lane."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Layout:
    lanes: Lanes
    tiles: Tiles
    lexicon: Lexicon
    whole_posts: bool = field(metadata={"static": True})
    """Whether every post is one phrase."""
    widest: int = field(metadata={"static": True})
    """The most words that a phrase can have."""
    count_type: type = field(metadata={"static": True})
    """An integer type that holds any word's count. Narrow ones are quicker to add up and to exchange."""
    later_type: type = field(metadata={"static": True})
    """One that holds the number of a post's phrases."""
    mesh: Mesh | None = field(metadata={"static": True})

    def with_word_prior(self, prior: Float[Array, "topic word"] | None) -> "Layout":
        """Return the layout with the present value of a learned word prior. None keeps the fixed one."""
        if prior is None:
            return self
        rows = (
            jnp.zeros_like(numbers := self.lexicon.numbers)
            .at[numbers]
            .set(jnp.arange(len(numbers), dtype=jnp.int32))
        )
        lexicon = self.lexicon._replace(
            prior=jnp.pad(prior.T, [(0, 1), (0, 0)], constant_values=1),
            prior_row=jnp.minimum(rows, prior.shape[1]),
            prior_total=prior.sum(1),
        )
        return replace(self, lexicon=lexicon)

    def total(self, partial_sum: PyTree) -> PyTree:
        """Add up every device's value."""
        return partial_sum if self.mesh is None else lax.psum(partial_sum, "lane")

    def after(self, earlier: Array, array: Array) -> Array:
        """Return `array` as it is, but not before `earlier` is known.

        XLA's CPU runtime does not wait for a loop's exchanges between devices before it starts a later
        exchange, and the devices can then pair the wrong ones. So of a loop that exchanges and any other
        exchange, one must depend on the other.
        """
        if self.mesh is None:
            return array
        never = lax.optimization_barrier(jnp.array(False)) & (earlier[(0,) * earlier.ndim] > 0)
        return jnp.where(never, jnp.zeros_like(array), array)

    def device_index(self) -> Array | int:
        return 0 if self.mesh is None else lax.axis_index("lane")

    def all_lanes(self, ours: AnyArray) -> Array:
        """Join every device's lanes along the last axis."""
        return (
            jnp.asarray(ours)
            if self.mesh is None
            else lax.all_gather(ours, "lane", axis=ours.ndim - 1, tiled=True)
        )

    def walk(self, visit: Callable[[Any, Array], tuple[Any, PyTree]], carry: PyTree) -> PyTree:
        """Stack what `visit(carry, step)` gives, like `lax.scan`. Steps after the last in use give zeros."""
        visit, in_use = jax.jit(visit, inline=True), jnp.any(self.lanes.live, axis=1)
        shapes = jax.eval_shape(visit, carry, jnp.zeros((), int))[1]

        def store(step: Array, state: PyTree) -> PyTree:
            carry, found = visit(state[0], step)
            return carry, jax.tree.map(
                lambda stack, x: lax.dynamic_update_index_in_dim(stack, x, step, 0), state[1], found
            )

        blank = jax.tree.map(lambda x: jnp.zeros((len(in_use), *x.shape), x.dtype), shapes)
        return lax.fori_loop(jnp.zeros((), int), in_use.sum(), store, (carry, blank))[1]

    def on_each_device(
        self, function: Callable[..., Any], in_spec: PyTree, out_spec: PyTree
    ) -> Callable[..., Any]:
        """Make `function(layout, argument)` a function of the argument, which each device runs."""
        if self.mesh is not None:
            specs = (self._specs(), in_spec)
            function = jax.shard_map(
                function, mesh=self.mesh, in_specs=specs, out_specs=out_spec, check_vma=False
            )
        return lambda argument: function(self, argument)

    def place(self, arrays: PyTree, specs: PyTree) -> PyTree:
        """Move host arrays to the devices. `specs` is a prefix of their tree."""
        arrays = native_floats(arrays)
        if self.mesh is None:
            # A step's results are tied to a device, and it would compile twice if its start were not.
            return jax.device_put(arrays, runtime.devices()[0])
        mesh = self.mesh

        def place_all(spec: P, tree: PyTree) -> PyTree:
            sharding = NamedSharding(mesh, spec)
            return jax.tree.map(
                lambda x: jax.make_array_from_callback(x.shape, sharding, x.__getitem__), tree
            )

        return jax.tree.map(place_all, specs, arrays)

    def placed(self) -> "Layout":
        return self.place(self, self._specs())

    def fetch(self, by_slot: Shaped[Array, "step lane"]) -> Shaped[np.ndarray, "step lane"]:
        """Move an array to the host, from the devices of every process."""
        if by_slot.is_fully_addressable:
            return np.asarray(by_slot)
        return multihost_utils.process_allgather(by_slot, tiled=True)

    def to_slots(self, by_phrase: Shaped[np.ndarray, "phrase ..."]) -> Shaped[np.ndarray, "step lane ..."]:
        return by_phrase[self.lanes.rows]

    def to_phrases(self, by_slot: Shaped[np.ndarray, "step lane ..."]) -> Shaped[np.ndarray, "phrase ..."]:
        return by_slot[self._phrase_slots]

    @cached_property
    def _phrase_slots(self) -> tuple[np.ndarray, np.ndarray]:
        steps, lanes = np.nonzero(self.lanes.live)
        order = np.empty(len(steps), int)
        order[self.lanes.rows[steps, lanes]] = np.arange(len(steps))
        return steps[order], lanes[order]

    def _specs(self) -> PyTree:
        specs: dict[str, Any] = {"lanes": BY_LANE, "tiles": BY_LANE, "lexicon": P()}
        return replace(self, **specs)


def busy_devices(declared: Declared) -> Sequence[jax.Device]:
    """Return as many of this process's devices as the corpus keeps busy."""
    return runtime.devices()[: max(int(declared.corpus.length.sum()) // WORDS_PER_DEVICE, 1)]


def lay_out(
    declared: Declared, devices: Sequence[jax.Device], smallest: int = SMALLEST, *, with_words: bool = False
) -> Layout:
    """Lay the corpus out in host arrays of at least `smallest` slots. The devices will share it evenly.

    The tiles hold the words. The lanes, where they take much room, have them only `with_words`, or for a
    model that reads them in further sites.
    """
    phrases = declared.corpus.phrases
    count = len(phrases.time)
    size = bucket(count, smallest)
    # A processor wants a step's arrays in its cache; an accelerator wants few, wide steps.
    narrow = min(math.sqrt(size), max(CACHED_NUMBERS / declared.program.num_topics, 64))
    width = narrow if devices[0].platform == "cpu" else size / 16 / len(devices)
    num_lanes = 2 ** max(int(math.log2(width)), 0) * len(devices)

    openings = np.append(np.flatnonzero(phrases.opens), count)
    whole_posts = len(openings) > count
    is_free = whole_posts and not declared.structure.decays
    rows, live = (
        _by_length(phrases, num_lanes, smallest) if is_free else _in_time(openings, num_lanes, smallest)
    )
    keeps_words = with_words or declared.program.reads_words
    slots = (phrases if keeps_words else phrases._replace(words=phrases.words[:, :0])).take(rows)
    steps = Step(slots.gap * live, slots.opens | ~live, (slots.length * live).astype(np.float32))
    elapsed = np.cumsum(steps.gap, axis=0, dtype=np.float64)
    lanes = Lanes(slots, rows, live, steps, (elapsed[-1] - elapsed).astype(np.float32))
    sort = not is_free and phrases.words.shape[1] > PLACES_IN_ROW
    tiles, lexicon = tile_words(
        phrases.words, rows, slots.length * live, declared.word_prior, len(devices), smallest, sort=sort
    )
    commonest = declared.corpus.word_counts.sum(axis=0).max()
    types = _holding(commonest, np.uint16), _holding(np.diff(openings).max(), np.uint8)
    mesh = Mesh(np.array(devices), ("lane",)) if len(devices) > 1 else None
    return Layout(lanes, tiles, lexicon, whole_posts, declared.program.width, *types, mesh)


def _in_time(
    openings: Int[np.ndarray, " post_and_end"], num_lanes: int, smallest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give each lane a stretch of the corpus. Return the slots' `rows`, and which are `live`."""
    count = openings[-1]
    bounds = openings[np.searchsorted(openings, np.arange(num_lanes + 1) * count // num_lanes)]
    num_steps = bucket(max(int(np.diff(bounds).max()), smallest // num_lanes), 1)
    rows = bounds[:-1] + np.arange(num_steps)[:, None]
    return np.minimum(rows, count - 1).astype(np.int32), rows < bounds[1:]


def _by_length(phrases: Phrases, num_lanes: int, smallest: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(phrases.length.astype(np.uint8), kind="stable").astype(np.int32)
    # A sweep stops at the last step in use. So sizes can be coarse, and an event that grows seldom compiles.
    size = bucket(max(len(order), smallest, num_lanes), smallest, 1 if len(order) <= COARSE_UP_TO else 4)
    places = np.arange(-(-size // num_lanes) * num_lanes).reshape(-1, num_lanes)
    return order.take(places, mode="clip"), places < len(order)


def _holding(most: int, narrow: type[np.unsignedinteger]) -> type:
    return narrow if most <= np.iinfo(narrow).max else np.int32
