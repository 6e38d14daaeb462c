"""The vectorised collapsed Gibbs sweep.

A phrase takes topic k in proportion to

    (its words' collapsed probability) × (its other sites' density) × (x[k] + its post's later phrases in k).

The sweep is approximate in two ways. Word counts, and what a lane inherits from earlier lanes, are those at
the sweep's start. And like the paper, it ignores the phrase's effect on later posts. See `exact`.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int, Shaped

from ppl_tweetsum.inference.compile.program import Latents, Program
from ppl_tweetsum.inference.kernels.layout import Lanes, Layout
from ppl_tweetsum.inference.kernels.topic_terms import across_lanes, lane_starts, later_in_post, one_hot
from ppl_tweetsum.inference.kernels.word_terms import Assignment, count_words, word_terms
from ppl_tweetsum.models.decay import Memory, arrive, record
from ppl_tweetsum.models.distributions import draw_category


def sweep(
    program: Program,
    layout: Layout,
    latents: Latents,
    rng_key: Array,
    assignment: Assignment,
    counts: Int[Array, "word topic"],
) -> tuple[Assignment, Int[Array, "word topic"]]:
    """Resample every phrase's topic, and count the words again."""
    uniforms = jax.random.uniform(jax.random.fold_in(rng_key, layout.device_index()), assignment.shape)
    assignment, _ = visit_phrases(program, layout, latents, assignment, counts, draw_category, uniforms)
    return assignment, count_words(layout, assignment)


def visit_phrases(
    program: Program,
    layout: Layout,
    latents: Latents,
    assignment: Assignment,
    counts: Int[Array, "word topic"],
    choose: Callable[[Array, Array], Array],
    noise: Shaped[Array, "step lane"],
) -> tuple[Assignment, Float[Array, "step topic lane"]]:
    """Give each phrase the topic `choose(conditional, noise)`. Also returns the unnormalised conditionals."""
    lanes, prior = layout.lanes, across_lanes(latents.topic_prior)
    chosen = one_hot(assignment, program.num_topics)
    later = None if layout.whole_posts else later_in_post(lanes.steps.opens, chosen)
    site_terms = program.every_topic(latents.values)

    def visit(
        memory: Memory, block: tuple[Lanes, Array, Array | None, Array]
    ) -> tuple[Memory, tuple[Array, Array]]:
        here, words, later, noise = block
        memory = arrive(prior, memory, here.steps)
        weights = memory.weights if later is None else memory.weights + later
        log_likelihood = words.T + site_terms(here.phrases, here.rows)
        conditional = weights * jnp.exp(log_likelihood - _largest(log_likelihood))
        topics = choose(conditional, noise)
        return record(memory, here.steps, one_hot(topics, program.num_topics)), (topics, conditional)

    blocks = lanes, word_terms(layout, counts, assignment), later, noise
    return lax.scan(visit, lane_starts(layout, latents.topic_prior, chosen), blocks)[1]


def _largest(by_topic: Array) -> Array:
    # XLA hands a plain `max` to a threaded library, whose start-up would be half the sweep's time.
    return lax.reduce(by_topic, -jnp.inf, lambda a, b: jnp.where(a > b, a, b), (0,))
