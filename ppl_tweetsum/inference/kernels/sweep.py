"""The vectorised collapsed Gibbs sweep.

A phrase takes topic k in proportion to

    (its words' collapsed probability) × (its other sites' density) × (x[k] + its post's later phrases in k).

The sweep is approximate in two ways. Word counts, and what a lane inherits from earlier lanes, are those at
the sweep's start. And like the paper, it ignores the phrase's effect on later posts. See `exact`.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Shaped

from ppl_tweetsum.inference.compile.program import Latents, Program
from ppl_tweetsum.inference.compile.staging import apart
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.noise import uniform
from ppl_tweetsum.inference.kernels.tiles import row_of
from ppl_tweetsum.inference.kernels.topic_terms import ByLane, Visited, lane_starts, later_in_post, move_on
from ppl_tweetsum.inference.kernels.word_terms import Assignment, Counts, count_words, word_terms
from ppl_tweetsum.models.decay import Memory
from ppl_tweetsum.models.distributions import draw_category


def sweep(
    program: Program,
    layout: Layout,
    latents: Latents,
    rng_key: Array,
    assignment: Assignment,
    counts: Counts,
    total_mass: ByLane | None = None,
) -> tuple[Assignment, Counts]:
    """Resample every phrase's topic, and count the words again. `total_mass` is as in `lane_starts`."""
    uniforms = uniform(rng_key, assignment.shape, layout.device_index())
    assignment, _ = visit_phrases(
        program, layout, latents, assignment, counts, draw_category, uniforms, total_mass
    )
    return assignment, count_words(layout, assignment)


def visit_phrases(
    program: Program,
    layout: Layout,
    latents: Latents,
    assignment: Assignment,
    counts: Counts,
    choose: Callable[[Array, Array], Array],
    noise: Shaped[Array, "step lane"],
    total_mass: ByLane | None = None,
) -> tuple[Assignment, Float[Array, "step topic lane"]]:
    """Give each phrase the topic `choose(conditional, noise)`. Also returns the unnormalised conditionals."""
    lanes, prior = layout.lanes, latents.topic_prior
    count, words = program.num_topics, word_terms(layout, counts, assignment)
    later = (
        None if layout.whole_posts else later_in_post(lanes.steps.opens, assignment, count, layout.later_type)
    )
    site_terms = program.every_topic(latents.values)

    blocks = lanes, later, noise

    def visit(
        carry: tuple[Memory, Visited], number: Array
    ) -> tuple[tuple[Memory, Visited], tuple[Array, Array]]:
        here, later, noise = apart(jax.tree.map(lambda x: row_of(x, number), blocks))
        step = here.steps._replace(opens=np.array(True)) if layout.whole_posts else here.steps
        memory = move_on(prior, *carry, step)
        if later is not None:
            memory = memory._replace(weights=apart(memory.weights))
        weights = memory.weights if later is None else memory.weights + later
        log_likelihood = words(number) + site_terms(here.phrases, here.rows)
        conditional = apart(weights * jnp.exp(log_likelihood - largest(log_likelihood)))
        topics = apart(choose(conditional, noise))
        return (memory, Visited(step.length, topics)), (topics, conditional)

    return layout.walk(
        visit, (lane_starts(layout, prior, assignment, total_mass), Visited.nothing(assignment[0]))
    )


def largest(by_topic: Array) -> Array:
    # XLA hands a plain `max` to a threaded library, whose start-up would be half the sweep's time.
    return lax.reduce(by_topic, -jnp.inf, lambda a, b: jnp.where(a > b, a, b), (0,))
