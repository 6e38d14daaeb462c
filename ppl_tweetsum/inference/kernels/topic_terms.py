"""The topic prior's part in a phrase's conditional, for all lanes at once.

`topics` is an assignment, or probabilities. An assignment becomes one-hot a step at a time, so that no array
has a number for every phrase and topic. Lanes come last so that arithmetic is vectorised.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int, PyTree, Shaped

from ppl_tweetsum.inference.compile.staging import apart
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.tiles import rows_of
from ppl_tweetsum.models.decay import AnyArray, Memory, Step, TopicPrior, arrive, record, walk

ByTopic = Shaped[Array, "step topic lane"]

ByLane = Float[Array, "topic lane"]
Topics = Int[Array, "step lane"] | ByTopic
Slopes = dict[str, tuple[Float[Array, " topic"], Float[Array, " topic"]]]
"""For each learned field of the topic prior, the assignment's score and Fisher information."""


def as_chosen(
    topics: Int[Array, " lane"] | Float[Array, "topic lane"], num_topics: int
) -> Shaped[Array, "topic lane"]:
    """Return a step's probabilities as they are, and its assignment as one-hot booleans."""
    return topics if topics.ndim == 2 else topics == jnp.arange(num_topics)[:, None]


def across_lanes(prior: TopicPrior) -> TopicPrior:
    return jax.tree.map(lambda by_topic: by_topic[:, None], prior)


class Visited(NamedTuple):
    """The phrases of the step before, which are not in the memory yet."""

    length: Float[AnyArray, " lane"]
    topics: Int[Array, " lane"] | ByLane

    @classmethod
    def nothing(cls, like: Int[Array, " lane"] | ByLane) -> "Visited":
        """Return what comes before a lane's first phrase. That opens a post, so only the length counts."""
        return cls(jnp.zeros(like.shape[-1]), jnp.zeros_like(like))


def move_on(prior: TopicPrior, memory: Memory, last: Visited, step: Step) -> Memory:
    """Record the `last` phrases and arrive at the next. Done together, it takes half the passes."""
    memory = record(memory, step._replace(length=last.length), as_chosen(last.topics, len(prior.alpha)))
    return arrive(across_lanes(prior), memory, step)


def lane_starts(
    layout: Layout, prior: TopicPrior, topics: Topics, total_mass: ByLane | None = None
) -> Memory:
    """Return what each lane remembers of all the lanes before it. `total_mass` is their `earlier_mass`."""
    empty = Memory.empty(as_chosen(topics[0], len(prior.alpha)))
    if (decay := prior.decay) is None:
        return empty
    if topics.ndim == 3:
        topic_mass = earlier_mass(layout, decay, topics)
    else:
        lanes = layout.lanes
        surviving = lanes.steps.length * jnp.exp(-apart(rows_of(decay, topics)) * lanes.time_to_end)
        cells = empty.topic_mass.ravel().at[topics * topics.shape[1] + jnp.arange(topics.shape[1])]
        at_end = cells.add(apart(surviving), mode="promise_in_bounds", wrap_negative_indices=False)
        topic_mass = _carried(layout, decay, at_end.reshape(empty.topic_mass.shape))
    if total_mass is None:
        total_mass = earlier_mass(layout, layout.after(topic_mass, decay))
    return Memory(topic_mass, total_mass, empty.weights)


def earlier_mass(layout: Layout, decay: Float[Array, " topic"], shares: ByTopic | None = None) -> ByLane:
    """Return how many words survive to each lane's start: each topic's `shares` of them, or all."""

    def add_step(mass: Array, step: PyTree) -> tuple[Array, None]:
        length, time_to_end, share = step
        return mass + length * jnp.exp(-decay[:, None] * time_to_end) * (1 if share is None else share), None

    lanes = layout.lanes
    empty = jnp.zeros((len(decay), lanes.live.shape[1]))
    return _carried(
        layout, decay, lax.scan(add_step, empty, (lanes.steps.length, lanes.time_to_end, shares))[0]
    )


def _carried(layout: Layout, decay: Float[Array, " topic"], at_end: ByLane) -> ByLane:
    """Turn the mass that each lane's own phrases have at its end into that of all earlier lanes."""
    lanes, width, decay, at_end = layout.lanes, at_end.shape[1], decay[:, None], layout.all_lanes(at_end)
    duration = layout.all_lanes(layout.after(at_end, jnp.asarray(lanes.steps.gap[0] + lanes.time_to_end[0])))

    def earlier(array: Array, distance: Array | int) -> Array:
        padded = jnp.concatenate([jnp.zeros_like(array), array], axis=-1)
        return lax.dynamic_slice_in_dim(padded, len(duration) - distance, len(duration), axis=-1)

    def reach_further(power: Array, reach: tuple[Array, Array]) -> tuple[Array, Array]:
        masses, span = reach
        return masses + earlier(masses, 1 << power) * jnp.exp(-decay * span), span + earlier(span, 1 << power)

    # A parallel prefix sum: after round r, each lane has the 2^(r+1) lanes that end with it.
    masses, _ = lax.fori_loop(0, (len(duration) - 1).bit_length(), reach_further, (at_end, duration))
    return lax.dynamic_slice_in_dim(earlier(masses, 1), layout.device_index() * width, width, axis=-1)


def topic_weights(layout: Layout, prior: TopicPrior, chosen: ByTopic) -> ByTopic:
    """Return each phrase's weights x, given the phrases before it."""
    return walk(across_lanes(prior), layout.lanes.steps, chosen, lane_starts(layout, prior, chosen)).weights


def later_in_post(
    opens: Bool[AnyArray, "step lane"], topics: Topics, num_topics: int, dtype: type = float
) -> ByTopic:
    """Count, for each phrase, the later phrases of its post that have each topic."""

    def visit(later: Array, phrase: PyTree) -> tuple[Array, Array]:
        return jnp.where(phrase[0], 0, later + as_chosen(phrase[1], num_topics)), later

    return lax.scan(visit, jnp.zeros((num_topics, opens.shape[1]), dtype), (opens, topics), reverse=True)[1]


def assignment_log_density(weights: ByTopic, chosen: ByTopic) -> Float[Array, "*step lane"]:
    """Return the expected log probability of each phrase's topic, given the phrases before it."""
    if chosen.dtype == bool:
        return jnp.log((weights * chosen).sum(-2) / weights.sum(-2))
    return (chosen * jnp.log(weights)).sum(-2) - jnp.log(weights.sum(-2))


def assignment_terms(
    layout: Layout, prior: TopicPrior, topics: Topics, learned: Sequence[str] = ()
) -> tuple[Float[Array, "step lane"], Slopes]:
    """Return `assignment_log_density` at the live slots, and its slopes in the `learned` fields."""

    def with_tangents(
        function: Callable[..., Memory], tangents: Mapping[str, Sequence[Memory]], *more: Memory
    ) -> tuple[Memory, dict[str, Memory]]:
        # Topic k's parameter moves x[k] alone, so one forward pass carries every topic's derivative.
        result, moved = function(prior, *more), {}
        for name, others in tangents.items():
            value = getattr(prior, name)
            result, moved[name] = jax.jvp(
                lambda x, *rest, name=name: function(prior._replace(**{name: x}), *rest),
                (value, *more),
                (jnp.ones_like(value), *others),
            )
        return result, moved

    def visit(carry: PyTree, block: PyTree) -> tuple[PyTree, Array]:
        (memory, last, tangents, sums), (step, live, topics) = carry, block
        chosen = as_chosen(topics, len(prior.alpha))

        def arriving(prior: TopicPrior, memory: Memory) -> Memory:
            return move_on(prior, memory, last, step)

        memory, tangents = with_tangents(arriving, {name: [x] for name, x in tangents.items()}, memory)
        for name, (score, squared) in sums.items():
            own = tangents[name].weights / memory.weights * live
            overall = tangents[name].weights * (live / memory.weights.sum(0))
            sums[name] = (
                score + chosen * own - overall,
                squared + chosen * own * (own - 2 * overall) + overall**2,
            )
        terms = assignment_log_density(memory.weights, chosen) * live
        return (memory, Visited(step.length, topics), tangents, sums), terms

    start, tangents = with_tangents(partial(lane_starts, layout, topics=topics), dict.fromkeys(learned, ()))
    zero = jnp.zeros_like(start.weights)
    first = start, Visited.nothing(topics[0]), tangents, dict.fromkeys(learned, (zero, zero))
    (*_, by_name), terms = lax.scan(visit, first, (layout.lanes.steps, layout.lanes.live, topics))
    return terms, {
        name: layout.total((score.sum(1), squared.sum(1))) for name, (score, squared) in by_name.items()
    }
