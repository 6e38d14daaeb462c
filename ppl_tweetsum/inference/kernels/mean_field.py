"""The variational counterpart of a sweep: every phrase's probabilities of the topics are updated at once."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from ppl_tweetsum.inference.compile.program import Latents, Program
from ppl_tweetsum.inference.compile.staging import apart
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.sweep import largest
from ppl_tweetsum.inference.kernels.tiles import row_of
from ppl_tweetsum.inference.kernels.topic_terms import assignment_log_density, later_in_post, topic_weights
from ppl_tweetsum.inference.kernels.word_terms import Responsibilities, expected_counts, expected_word_terms
from ppl_tweetsum.models.decay import TopicPrior

# Undamped parallel updates swap between two states for ever.
STEP_SHARE = 0.5


def update_topics(
    program: Program, layout: Layout, latents: Latents, responsibilities: Responsibilities, power: Array
) -> Responsibilities:
    """Move the probabilities part of the way to their optimum, with the words' terms raised to `power`."""
    layout, site_terms = layout.with_word_prior(latents.word_prior), program.every_topic(latents.values)
    words = expected_word_terms(layout, expected_counts(layout, responsibilities), responsibilities)
    blocks = layout.lanes, responsibilities, _prior_terms(layout, latents.topic_prior, responsibilities)

    def visit(_: None, step: Array) -> tuple[None, Array]:
        here, old, prior = apart(jax.tree.map(lambda x: row_of(x, step), blocks))
        terms = apart(power * words(step) + prior + site_terms(here.phrases, here.rows))
        target = apart(jnp.exp(terms - largest(terms)))
        total = apart(target.sum(0))
        return None, old + STEP_SHARE * (target * (here.live / total) - old)

    return layout.walk(visit, None)


def _prior_terms(
    layout: Layout, prior: TopicPrior, chosen: Responsibilities
) -> Float[Array, "step topic #lane"]:
    """Return the logarithm of each phrase's weights, plus its effect on the phrases after it."""
    lanes, (num_steps, num_topics, _) = layout.lanes, chosen.shape
    if layout.whole_posts and prior.decay is None:
        return jnp.broadcast_to(jnp.log(prior.alpha)[:, None], (num_steps, num_topics, 1))
    weights, pull_back = jax.vjp(partial(topic_weights, layout, prior), chosen)
    # Without its effect on later posts, a phrase has no reason to keep a fading topic alive. The effect on
    # its own post is not linearised, but counted in full below.
    slope = jax.grad(lambda x: (assignment_log_density(x, chosen) * lanes.live).sum())(weights)
    effect = pull_back(slope)[0]
    if not layout.whole_posts:
        effect -= later_in_post(lanes.steps.opens, slope, num_topics)
        weights += later_in_post(lanes.steps.opens, chosen, num_topics)
    return jnp.log(weights) + effect
