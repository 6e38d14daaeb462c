"""The topic prior's part in a phrase's conditional, for all lanes at once.

`chosen` is one-hot (as booleans), or probabilities. Lanes come last so that
arithmetic is vectorised.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int, PyTree, Shaped

from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.models.decay import AnyArray, Memory, TopicPrior, walk

ByTopic = Shaped[Array, "step topic lane"]


def one_hot(assignment: Int[Array, "*step lane"], num_topics: int) -> Bool[Array, "*step topic lane"]:
    return assignment[..., None, :] == jnp.arange(num_topics)[:, None]


def across_lanes(prior: TopicPrior) -> TopicPrior:
    return jax.tree.map(lambda by_topic: by_topic[:, None], prior)


def lane_starts(layout: Layout, prior: TopicPrior, chosen: ByTopic) -> Memory:
    """Return what each lane remembers of all the lanes before it."""
    empty = Memory.empty(chosen[0])
    if prior.decay is None:
        return empty
    lanes, decay = layout.lanes, prior.decay[:, None]

    def add_step(masses: tuple[Array, Array], step: PyTree) -> tuple[tuple[Array, Array], None]:
        length, time_to_end, topics = step
        surviving = length * jnp.exp(-decay * time_to_end)
        return (masses[0] + surviving * topics, masses[1] + surviving), None

    steps = lanes.steps.length, lanes.time_to_end, chosen
    at_end = layout.all_lanes(jnp.stack(lax.scan(add_step, empty[:2], steps)[0]))
    duration = layout.all_lanes(lanes.steps.gap[0] + lanes.time_to_end[0])

    def earlier(array: Array, distance: Array | int) -> Array:
        padded = jnp.concatenate([jnp.zeros_like(array), array], axis=-1)
        return lax.dynamic_slice_in_dim(padded, len(duration) - distance, len(duration), axis=-1)

    def reach_further(power: Array, reach: tuple[Array, Array]) -> tuple[Array, Array]:
        masses, span = reach
        return masses + earlier(masses, 1 << power) * jnp.exp(-decay * span), span + earlier(span, 1 << power)

    # A parallel prefix sum: after round r, each lane has the 2^(r+1) lanes that end with it.
    masses, _ = lax.fori_loop(0, (len(duration) - 1).bit_length(), reach_further, (at_end, duration))
    width = chosen.shape[-1]
    ours = lax.dynamic_slice_in_dim(earlier(masses, 1), layout.device_index() * width, width, axis=-1)
    return Memory(ours[0], ours[1], empty.weights)


def topic_weights(layout: Layout, prior: TopicPrior, chosen: ByTopic) -> ByTopic:
    """Return each phrase's weights x, given the phrases before it."""
    return walk(across_lanes(prior), layout.lanes.steps, chosen, lane_starts(layout, prior, chosen)).weights


def later_in_post(opens: Bool[AnyArray, "step *lane"], chosen: ByTopic) -> ByTopic:
    """Count, for each phrase, the later phrases of its post that have each topic."""

    def visit(later: Array, phrase: PyTree) -> tuple[Array, Array]:
        return jnp.where(phrase[0], 0, later + phrase[1]), later

    return lax.scan(visit, jnp.zeros(chosen.shape[1:]), (opens, chosen), reverse=True)[1]


def assignment_log_density(layout: Layout, weights: ByTopic, chosen: ByTopic) -> Float[Array, "step lane"]:
    """Return the expected log probability of each phrase's topic, given the phrases before it."""
    return ((chosen * jnp.log(weights)).sum(1) - jnp.log(weights.sum(1))) * layout.lanes.live
