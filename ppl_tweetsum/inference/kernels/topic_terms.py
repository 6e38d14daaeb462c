"""The topic prior's part in a phrase's conditional, for all lanes at once.

`topics` is an assignment, or probabilities. An assignment becomes one-hot a step at a time, so that no array
has a number for every phrase and topic. Lanes come last so that arithmetic is vectorised.
"""

from collections.abc import Callable, Sequence
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int, PyTree, Shaped

from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.models.decay import AnyArray, Memory, TopicPrior, arrive, record, walk

ByTopic = Shaped[Array, "step topic lane"]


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


def lane_starts(layout: Layout, prior: TopicPrior, topics: Topics) -> Memory:
    """Return what each lane remembers of all the lanes before it."""
    empty = Memory.empty(as_chosen(topics[0], len(prior.alpha)))
    if prior.decay is None:
        return empty
    lanes, decay = layout.lanes, prior.decay[:, None]

    def add_step(masses: tuple[Array, Array], step: PyTree) -> tuple[tuple[Array, Array], None]:
        length, time_to_end, topics = step
        surviving = length * jnp.exp(-decay * time_to_end)
        return (masses[0] + surviving * as_chosen(topics, len(decay)), masses[1] + surviving), None

    steps = lanes.steps.length, lanes.time_to_end, topics
    at_end = layout.all_lanes(jnp.stack(lax.scan(add_step, empty[:2], steps)[0]))
    duration = layout.all_lanes(layout.after(at_end, jnp.asarray(lanes.steps.gap[0] + lanes.time_to_end[0])))

    def earlier(array: Array, distance: Array | int) -> Array:
        padded = jnp.concatenate([jnp.zeros_like(array), array], axis=-1)
        return lax.dynamic_slice_in_dim(padded, len(duration) - distance, len(duration), axis=-1)

    def reach_further(power: Array, reach: tuple[Array, Array]) -> tuple[Array, Array]:
        masses, span = reach
        return masses + earlier(masses, 1 << power) * jnp.exp(-decay * span), span + earlier(span, 1 << power)

    # A parallel prefix sum: after round r, each lane has the 2^(r+1) lanes that end with it.
    masses, _ = lax.fori_loop(0, (len(duration) - 1).bit_length(), reach_further, (at_end, duration))
    width = topics.shape[-1]
    ours = lax.dynamic_slice_in_dim(earlier(masses, 1), layout.device_index() * width, width, axis=-1)
    return Memory(ours[0], ours[1], empty.weights)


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

    def pushed(function: Callable[..., Memory], name: str, *more: tuple[Memory, Memory]) -> Memory:
        # Topic k's parameter moves x[k] alone, so one forward pass carries every topic's derivative.
        value = getattr(prior, name)
        primals, tangents = zip((value, jnp.ones_like(value)), *more, strict=True)
        return jax.jvp(lambda x, *rest: function(prior._replace(**{name: x}), *rest), primals, tangents)[1]

    def visit(carry: PyTree, block: PyTree) -> tuple[PyTree, Array]:
        (memory, by_name), (step, live, topics) = carry, block
        chosen = as_chosen(topics, len(prior.alpha))

        def arriving(prior: TopicPrior, memory: Memory) -> Memory:
            return arrive(across_lanes(prior), memory, step)

        arrived, moved = arriving(prior, memory), {}
        for name, (tangent, score, squared) in by_name.items():
            # Recording a phrase adds constants, which leaves the derivatives as they are.
            tangent = pushed(arriving, name, (memory, tangent))
            own = tangent.weights / arrived.weights * live
            overall = tangent.weights * (live / arrived.weights.sum(0))
            moved[name] = (
                tangent,
                score + chosen * own - overall,
                squared + chosen * own * (own - 2 * overall) + overall**2,
            )
        return (record(arrived, step, chosen), moved), assignment_log_density(arrived.weights, chosen) * live

    start = lane_starts(layout, prior, topics)
    zero, starting = jnp.zeros_like(start.weights), partial(lane_starts, layout, topics=topics)
    first = start, {name: (pushed(starting, name), zero, zero) for name in learned}
    (_, by_name), terms = lax.scan(visit, first, (layout.lanes.steps, layout.lanes.live, topics))
    return terms, {
        name: layout.total((score.sum(1), squared.sum(1))) for name, (_, score, squared) in by_name.items()
    }
