"""Variational inference: collapsed (CVB0) updates of the topics, alternating with SVI for the rest.

The objective plugs expected counts into the collapsed joint. It is a surrogate, not a lower bound.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import optax
from jax import Array, lax
from jaxtyping import Float
from numpyro.infer import SVI, Trace_ELBO
from numpyro.infer.autoguide import AutoNormal
from scipy.special import entr

from ppl_tweetsum import runtime
from ppl_tweetsum.errors import in_callers_terms
from ppl_tweetsum.feedback import note, progress
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.compile.program import Program
from ppl_tweetsum.inference.compile.staging import reproducible_jit
from ppl_tweetsum.inference.engines.estimate import Estimate, check_at_least, words_log_density
from ppl_tweetsum.inference.engines.start import Start, first_assignment
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.continuous import settle
from ppl_tweetsum.inference.kernels.layout import Layout, lay_out
from ppl_tweetsum.inference.kernels.topic_terms import assignment_log_density, later_in_post, topic_weights
from ppl_tweetsum.inference.kernels.word_terms import expected_counts, expected_word_terms

STEPS_PER_CHECK = 20
NUM_DRAWS = 200
# Undamped parallel updates swap between two states for ever.
STEP_SHARE = 0.5
# At first the words count for half, so that posts can leave the clusters in which they began.
ANNEALING_STEPS = 40
_ADAM = optax.adam(0.05)


@dataclass(frozen=True)
class Variational:
    """Deterministic topic probabilities for each phrase, and a Normal guide for the continuous sites.

    Args:
        optimizer: any optax optimizer, by default Adam(0.05). It sees the loss per phrase. Its steps are
            scaled down as the run goes on, so that the guide comes to rest.
        tolerance: stop when, in 20 steps, a phrase's probabilities have moved by less than this on
            average (in total variation), and the guide by less than its own standard deviation.
        max_steps: otherwise stop here, with a note.
        start: "kmeans" or "random".
    """

    optimizer: optax.GradientTransformation = field(default=_ADAM, repr=False)
    tolerance: float = 0.005
    max_steps: int = 2000
    start: Start = "kmeans"

    def __post_init__(self) -> None:
        check_at_least(1, max_steps=self.max_steps)

    def run(self, declared: Declared, seed: int, start: np.ndarray | None = None) -> Estimate:
        program, generator = declared.program, np.random.default_rng(seed)
        layout = lay_out(declared, runtime.devices()[:1])
        placed = layout.placed()
        assignment = first_assignment(declared, self.start, generator) if start is None else start
        first = chain.placed_state(program, layout, assignment, generator)
        state = _initial_state(program, self.optimizer, placed, first)
        objective, converged = [], False
        with progress("Fitting", None) as advance:
            for done in range(0, self.max_steps, STEPS_PER_CHECK):
                steps = min(STEPS_PER_CHECK, self.max_steps - done)
                state, report = _advance(program, self.optimizer, placed, state, steps)
                report = jax.device_get(report)
                counts = report.counts[: declared.corpus.num_words].T.astype(np.float64)
                phrase_topics = layout.to_phrases(np.asarray(state.responsibilities))
                words = words_log_density(declared.word_prior, counts)
                objective.append(words + entr(phrase_topics).sum(dtype=float) + float(report.elbo))
                settled = done >= ANNEALING_STEPS and steps == STEPS_PER_CHECK
                converged = bool(settled and report.topics_moved < self.tolerance and report.guide_moved < 1)
                advance(steps)
                if converged or not np.isfinite(objective[-1]):
                    break
        if not converged:
            note(
                f"Variational inference has not converged after {done + steps:,} steps, so treat the fit "
                "with care. "
                + in_callers_terms(
                    python="Raise max_steps, change the optimizer, or use CollapsedGibbs.",
                    command="Try --inference gibbs.",
                )
            )
        chains = {name: draws[None] for name, draws in report.sites.items()}
        return Estimate(
            phrase_topics, declared.mean_topic_words(counts), chains, np.array([objective]), converged
        )


class _State(NamedTuple):
    responsibilities: Array
    """[step, lane, topic]"""
    svi: Any


class _Report(NamedTuple):
    counts: Float[Array, "word topic"]
    elbo: Float[Array, ""]
    topics_moved: Float[Array, ""]
    guide_moved: Float[Array, ""]
    """The furthest that a latent moved, in standard deviations of the guide."""
    sites: dict[str, Array]


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return reproducible_jit(function, "program", "optimizer")


def _svi(program: Program, optimizer: Any, layout: Layout, rng_key: Array) -> SVI:
    """SVI on the position of the continuous latents. Its argument is the topics' probabilities."""
    lanes = layout.lanes

    def position_site(_chosen: Any = None) -> Array:
        # One spare coordinate, since a guide cannot be empty.
        anywhere = dist.Normal(jnp.zeros(program.num_latents + 1)).mask(False).to_event(1)
        return numpyro.sample("position", anywhere)

    def model(chosen: Array) -> None:
        position = position_site()
        latents = program.latents_at(position[:-1])
        sites = jax.vmap(program.every_topic(latents.values))(lanes.phrases, lanes.rows)
        topics = assignment_log_density(layout, topic_weights(layout, latents.topic_prior, chosen), chosen)
        expected = jnp.where(chosen > 0, chosen * sites, 0).sum() + topics.sum()
        numpyro.factor("joint", latents.log_prior + expected - position[-1] ** 2 / 2)

    guide = AutoNormal(position_site)
    numpyro.handlers.seed(guide, rng_key)(None)
    per_phrase = optax.scale(1 / lanes.live.sum())
    slowing = optax.scale_by_schedule(lambda step: 1 / (1 + step / STEPS_PER_CHECK) ** 2)
    return SVI(model, guide, optax.chain(per_phrase, optimizer, slowing), Trace_ELBO())


@_compiled
def _initial_state(program: Program, optimizer: Any, layout: Layout, first: chain.State) -> _State:
    """The guide starts as the Laplace approximation given the first assignment."""
    slots, start, rng_key, _ = first
    mode = settle(program, layout, rng_key, slots, start, chain.FIRST_NEWTON_STEPS)
    params = {
        "position_auto_loc": jnp.append(mode.position, 0.0),
        "position_auto_scale": jnp.append(jnp.linalg.norm(mode.scale, axis=1), 1.0),
    }
    responsibilities = jax.nn.one_hot(slots, program.num_topics) * layout.lanes.live[..., None]
    svi = _svi(program, optimizer, layout, rng_key)
    return _State(responsibilities, svi.init(rng_key, responsibilities.swapaxes(1, 2), init_params=params))


@_compiled
def _advance(
    program: Program, optimizer: Any, layout: Layout, state: _State, steps: int
) -> tuple[_State, _Report]:
    svi = _svi(program, optimizer, layout, state.svi.rng_key)
    svi.init(state.svi.rng_key, state.responsibilities.swapaxes(1, 2))

    def guide(state: _State) -> tuple[Array, Array]:
        params = svi.get_params(state.svi)
        return params["position_auto_loc"][:-1], params["position_auto_scale"][:-1]

    def update(_: Array, carry: tuple[_State, Array]) -> tuple[_State, Array]:
        state, total_loss = carry
        power = jnp.minimum(0.5 + 0.5 * state.svi.optim_state[0] / ANNEALING_STEPS, 1)
        responsibilities = _update_topics(program, layout, guide(state)[0], state.responsibilities, power)
        svi_state, loss = svi.update(state.svi, responsibilities.swapaxes(1, 2))
        return _State(responsibilities, svi_state), total_loss + loss

    new, total_loss = lax.fori_loop(0, steps, update, (state, jnp.zeros(())))
    centre, deviation = guide(new)
    positions = dist.Normal(centre, deviation).sample(new.svi.rng_key, (NUM_DRAWS,))
    return new, _Report(
        counts=expected_counts(layout, new.responsibilities)[layout.lexicon.numbers],
        elbo=-total_loss / steps,
        topics_moved=jnp.abs(new.responsibilities - state.responsibilities).sum()
        / 2
        / layout.lanes.live.sum(),
        guide_moved=jnp.max(jnp.abs(centre - guide(state)[0]) / deviation, initial=0),
        sites=jax.vmap(lambda position: program.latents_at(position).reported)(positions),
    )


def _update_topics(
    program: Program, layout: Layout, position: Array, responsibilities: Array, power: Array
) -> Array:
    """One damped update of the [step, lane, topic] probabilities."""
    lanes, latents = layout.lanes, program.latents_at(position)
    chosen = responsibilities.swapaxes(1, 2)
    weights, pull_back = jax.vjp(partial(topic_weights, layout, latents.topic_prior), chosen)
    # Without its effect on later posts, a phrase has no reason to keep a fading topic alive. The effect on
    # its own post is not linearised, but counted in full below.
    slope = jax.grad(lambda x: assignment_log_density(layout, x, chosen).sum())(weights)
    effect = pull_back(slope)[0]
    if not layout.whole_posts:
        effect -= later_in_post(lanes.steps.opens, slope)
        weights += later_in_post(lanes.steps.opens, chosen)
    sites = jax.vmap(program.every_topic(latents.values))(lanes.phrases, lanes.rows)
    words = expected_word_terms(layout, expected_counts(layout, responsibilities), responsibilities)
    target = jax.nn.softmax(power * words + (jnp.log(weights) + effect + sites).swapaxes(1, 2))
    return responsibilities + STEP_SHARE * (target * lanes.live[..., None] - responsibilities)
