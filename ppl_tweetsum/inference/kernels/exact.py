"""A sequential sweep that leaves the declared model's posterior exactly invariant, in O(phrases × topics).

A phrase's topic changes the weights x of all later posts, in their numerators x[z] and their
denominators Σx. Two auxiliary variables cut those ties:

1. x[z] is a sum, so each phrase is the heir of one of its terms: a phrase of an earlier post, or no one.
   A phrase with an heir keeps its topic in this sweep; the others appear in no later numerator.
2. 1/Σx = ∫ exp(-u Σx) du. Given u, the later denominators are a factor exp(-length × cost[k]).
"""

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, PyTree

from ppl_tweetsum.corpus.phrases import NO_WORD
from ppl_tweetsum.inference.compile.program import Latents, Program
from ppl_tweetsum.inference.kernels.layout import Lanes, Layout
from ppl_tweetsum.inference.kernels.tiles import Lexicon
from ppl_tweetsum.inference.kernels.topic_terms import later_in_post
from ppl_tweetsum.inference.kernels.word_terms import Assignment, Counts
from ppl_tweetsum.models.decay import Memory, TopicPrior, arrive, inherited_share, record, walk
from ppl_tweetsum.models.distributions import draw_category


def exact_sweep(
    program: Program,
    layout: Layout,
    latents: Latents,
    rng_key: Array,
    assignment: Assignment,
    counts: Counts,
) -> tuple[Assignment, Counts]:
    """Resample the topics one by one. Takes and returns what `sweep` does, on a single device."""
    in_order, topics = jax.tree.map(
        lambda x: lax.collapse(x.swapaxes(0, 1), 0, 2), (layout.lanes, assignment)
    )
    prior, lexicon = latents.topic_prior, layout.lexicon
    chosen = jax.nn.one_hot(topics, program.num_topics)
    future_key, draw_key = jax.random.split(rng_key)
    has_heir, cost = _summarize_future(future_key, prior, in_order, chosen)
    fixed_terms = program.every_topic(latents.values)(in_order.phrases, in_order.rows).T
    fixed_terms -= in_order.steps.length[:, None] * cost

    def visit(carry: tuple[Memory, Array, Array], phrase: PyTree) -> tuple[PyTree, Array]:
        (memory, counts, sizes), (here, old, later, terms, keep, uniform) = carry, phrase
        words, present = lexicon.numbers[here.phrases.words], (here.phrases.words != NO_WORD) & here.live
        length = present.sum()
        counts, sizes = counts.at[words, old].add(-present.astype(counts.dtype)), sizes.at[old].add(-length)
        memory = arrive(prior, memory, here.steps)
        terms += _live_word_terms(lexicon, counts, sizes, words, present)
        drawn = draw_category((memory.weights + later) * jnp.exp(terms - terms.max()), uniform)
        new = jnp.where(keep, old, drawn)
        counts, sizes = counts.at[words, new].add(present.astype(counts.dtype)), sizes.at[new].add(length)
        return (record(memory, here.steps, jax.nn.one_hot(new, program.num_topics)), counts, sizes), new

    later = later_in_post(in_order.steps.opens[:, None], topics[:, None], program.num_topics)[..., 0]
    phrases = in_order, topics, later, fixed_terms, has_heir, jax.random.uniform(draw_key, topics.shape)
    (_, counts, _), topics = lax.scan(
        visit, (Memory.empty(prior.alpha), counts, counts.sum(0, dtype=int)), phrases
    )
    return topics.reshape(assignment.shape[::-1]).T, counts


def _live_word_terms(lexicon: Lexicon, counts: Array, sizes: Array, words: Array, present: Array) -> Array:
    copies_before = jnp.tril(words[:, None] == words, -1).sum(1, keepdims=True)
    above = counts[words] + copies_before + lexicon.prior_of(words)
    below = sizes + jnp.arange(len(words))[:, None] + lexicon.prior_total
    return jnp.log(above / below).sum(0, where=present[:, None])


def _summarize_future(
    rng_key: Array, prior: TopicPrior, phrases: Lanes, chosen: Float[Array, "phrase topic"]
) -> tuple[Bool[Array, " phrase"], Float[Array, "phrase topic"]]:
    """Draw the auxiliary variables: whether each phrase has an heir, and its cost."""
    if (decay := prior.decay) is None:
        return jnp.zeros(len(chosen), bool), jnp.zeros_like(chosen)
    heir_key, u_key, parent_key = jax.random.split(rng_key, 3)
    steps, live = phrases.steps, phrases.live
    memory = walk(prior, steps, chosen)
    # What a post inherits is settled on arrival at its first phrase.
    opening = lax.cummax(jnp.where(steps.opens, jnp.arange(len(chosen)), 0))
    share = inherited_share(prior, memory.total_mass[opening])
    inherited = memory.topic_mass[opening] * share

    def own(by_topic: Array) -> Array:
        return (by_topic * chosen).sum(1)

    is_heir = live & jax.random.bernoulli(heir_key, own(inherited) / own(memory.weights))
    u = live * jax.random.exponential(u_key, live.shape) / memory.weights.sum(1)
    # An heir that has chosen no later phrase chooses this one by its share of the mass up to here.
    chance = jnp.where(live, steps.length / (own(memory.topic_mass) + steps.length), 0)

    def visit(carry: tuple[Array, Array], phrase: PyTree) -> tuple[PyTree, tuple[Array, Array]]:
        # Each is [2, topic]: the heirs still without a parent, and the cost.
        (later_posts, this_post), (step, topic, added, chance, key) = carry, phrase
        waiting, cost = later_posts
        adopted = jax.random.binomial(key, (waiting * topic).sum(), chance)
        this_post += added
        later_posts = jnp.stack([waiting - adopted * topic, cost]) + this_post * step.opens
        later_posts = later_posts.at[1].multiply(jnp.exp(-decay * step.gap))
        return (later_posts, this_post * ~step.opens), (adopted > 0, cost)

    added = jnp.stack([is_heir[:, None] * chosen, u[:, None] * share], axis=1)
    inputs = steps, chosen, added, chance, jax.random.split(parent_key, len(chosen))
    return lax.scan(visit, (jnp.zeros_like(added[0]),) * 2, inputs, reverse=True)[1]
