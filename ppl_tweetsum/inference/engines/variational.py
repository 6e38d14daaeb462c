"""Variational inference: collapsed (CVB0) updates of the topics, alternating with a Gaussian for the rest.

The objective approximates the evidence lower bound: it counts the words of one draw of the topics, and plugs
the probabilities into the topic prior.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from jax.sharding import PartitionSpec as P
from jaxtyping import Float, Int, UInt

from ppl_tweetsum.errors import in_callers_terms
from ppl_tweetsum.feedback import note, progress
from ppl_tweetsum.inference.compile.declared import Declared, mean_topic_words
from ppl_tweetsum.inference.compile.program import Program
from ppl_tweetsum.inference.compile.staging import OWN_SUMS, ReproducibleJit
from ppl_tweetsum.inference.compile.tracing import Values
from ppl_tweetsum.inference.engines.candidates import Assignment, Trial, best_start
from ppl_tweetsum.inference.engines.estimate import Estimate, check_at_least, words_log_density
from ppl_tweetsum.inference.engines.start import Start
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.density import Density, Position
from ppl_tweetsum.inference.kernels.gaussian import FIRST_STEPS, Gaussian, Whitened, settle
from ppl_tweetsum.inference.kernels.layout import Layout, busy_devices, lay_out
from ppl_tweetsum.inference.kernels.mean_field import update_topics
from ppl_tweetsum.inference.kernels.noise import uniform
from ppl_tweetsum.inference.kernels.word_terms import Counts, Responsibilities, count_words, expected_counts
from ppl_tweetsum.models.decay import AnyArray
from ppl_tweetsum.models.distributions import draw_category

STEPS_PER_CHECK = 20
STEPS_PER_SCALE = 5
"""The guide's scale is measured again after this many steps."""
NUM_DRAWS = 200
# At first the words count for half, so that posts can leave the clusters in which they began.
ANNEALING_STEPS = 40
FAR = 0.5
"""Latents that are further from their optimum, in standard deviations, take Newton steps."""
NEAR_ENOUGH = 0.25
"""How far a converged guide may be from its optimum, in standard deviations."""
TOLERANCE = 0.005
_ADAM = optax.adam(0.05)


@dataclass(frozen=True)
class Variational:
    """Deterministic topic probabilities for each phrase, and a Gaussian guide for the continuous sites.

    Args:
        optimizer: any optax optimizer of a gradient, by default Adam(0.05). It moves the guide's mean, in
            units of the guide's standard deviations, so one learning rate suits data of any scale.
        tolerance: stop when, in 20 steps, a phrase's probabilities have moved by less than this on
            average (in total variation), and the gradient puts the guide's mean within a quarter of a
            standard deviation of its optimum. A tolerance above the default widens that in proportion.
        max_steps: otherwise stop here, with a note.
        start: "kmeans" for the best of several clusterings, or "random".
    """

    optimizer: optax.GradientTransformation = field(default=_ADAM, repr=False)
    tolerance: float = TOLERANCE
    max_steps: int = 2000
    start: Start = "kmeans"

    def __post_init__(self) -> None:
        check_at_least(1, max_steps=self.max_steps)

    def run(self, declared: Declared, seed: int, start: Assignment | None = None) -> Estimate:
        program, generator = declared.program, np.random.default_rng(seed)
        layout = lay_out(declared, busy_devices(declared))
        placed = layout.placed()

        def advance(state: _State) -> _Check:
            steps = min(STEPS_PER_CHECK, self.max_steps - int(state.step))
            state, report = _compiled_advance(program, self.optimizer, placed, state, steps)
            report = jax.device_get(report)
            counts, drawn = (x[: declared.corpus.num_words].T for x in (report.counts, report.drawn_counts))
            prior = declared.word_prior if report.word_prior is None else np.asarray(report.word_prior, float)
            show(steps)
            return _Check(
                state, report, words_log_density(drawn, prior) + float(report.objective), counts, prior
            )

        def attempt(assignment: Assignment) -> Trial[_Check]:
            first = chain.placed_state(declared, layout, assignment, generator)
            check = advance(_first_state(program, self.optimizer, placed, first))
            return Trial(lambda: check.objective, check.state.gaussian.position, check)

        with progress("Fitting", None) as show:
            check = best_start(declared, self.start if start is None else start, generator, attempt)
            objective = [check.objective]
            while (
                not self._has_converged(declared, check)
                and check.step < self.max_steps
                and np.isfinite(objective[-1])
            ):
                check = advance(check.state)
                objective.append(check.objective)
        if not (converged := self._has_converged(declared, check)):
            note(
                f"Variational inference has not converged after {check.step:,} steps, so treat the fit "
                "with care. "
                + in_callers_terms(
                    python="Raise max_steps, change the optimizer, or use CollapsedGibbs.",
                    command="Try --inference gibbs.",
                )
            )
        sites = jax.device_get(_draws(program, check.state.gaussian, check.state.rng_key))
        return Estimate(
            tallies=layout.to_phrases(np.asarray(check.state.responsibilities).swapaxes(1, 2)),
            topic_words=mean_topic_words(check.counts, check.word_prior),
            chains={name: draws[None] for name, draws in sites.items()},
            log_joint=np.array([objective]),
            converged=converged,
        )

    def _has_converged(self, declared: Declared, check: "_Check") -> bool:
        is_full = check.step > ANNEALING_STEPS and check.step % STEPS_PER_CHECK == 0
        moved = check.report.topics_moved / declared.corpus.num_phrases
        is_near = check.report.guide_error < NEAR_ENOUGH * max(self.tolerance / TOLERANCE, 1)
        return bool(is_full and moved < self.tolerance and is_near)


class _State(NamedTuple):
    responsibilities: Responsibilities
    gaussian: Gaussian
    smoothing: Position
    """What averaging over the guide adds to the gradient at its centre."""
    gradient: Whitened
    trust: Float[Array, " block"]
    """The share of its steps that a block takes. It falls while the block overshoots."""
    optimizer: optax.OptState
    rng_key: UInt[Array, " 2"]
    step: Int[Array, ""]


class _Report(NamedTuple):
    counts: Float[Array, "padded_word topic"]
    drawn_counts: Int[Array, "padded_word topic"]
    """Those of one draw of the assignment."""
    word_prior: Float[Array, "topic word"] | None
    objective: Float[Array, ""]
    """Less the words' part."""
    topics_moved: Float[Array, ""]
    """The total variation since the last check, summed over the phrases."""
    guide_error: Float[Array, ""]
    """The largest mean gradient of a latent since the last check, in the guide's standard deviations."""


class _Check(NamedTuple):
    state: _State
    report: _Report
    objective: float
    counts: Float[AnyArray, "topic word"]
    word_prior: Float[np.ndarray, "topic word"]

    @property
    def step(self) -> int:
        return int(self.state.step)


_STATE_SPEC = _State._make([P(None, None, "lane"), *[P()] * 7])


@partial(jax.jit, static_argnums=(0, 1))
def _first_state(
    program: Program, optimizer: optax.GradientTransformation, layout: Layout, first: chain.State
) -> _State:
    def on_device(layout: Layout, first: chain.State) -> _State:
        still = jnp.zeros(first.gaussian.members.shape)
        return _State(
            jax.nn.one_hot(first.assignment, program.num_topics, axis=1) * layout.lanes.live[:, None],
            first.gaussian,
            jnp.zeros_like(first.gaussian.position),
            still,
            jnp.ones(len(still)),
            optimizer.init(still),
            first.rng_key,
            first.iteration,
        )

    return layout.on_each_device(on_device, chain.STATE_SPEC, _STATE_SPEC)(first)


def _advance(
    program: Program, optimizer: optax.GradientTransformation, layout: Layout, start: _State, steps: int
) -> tuple[_State, _Report]:
    def on_device(layout: Layout, arguments: tuple[_State, Array]) -> tuple[_State, _Report]:
        start, steps = arguments

        def update(_: Array, carry: tuple[_State, Array]) -> tuple[_State, Array]:
            state = _step(program, optimizer, layout, carry[0])
            return state, carry[1] + state.gradient

        end, gradients = lax.fori_loop(0, steps, update, (start, jnp.zeros_like(start.gradient)))
        shares, position, drawn = end.responsibilities, end.gaussian.position, _drawn_counts(layout, end)
        density = Density(program, layout, shares, drawn)
        entropy = layout.total(jax.scipy.special.entr(shares).sum()) + end.gaussian.log_volume()
        return end, _Report(
            counts=expected_counts(layout, shares)[layout.lexicon.numbers],
            drawn_counts=drawn[layout.lexicon.numbers],
            word_prior=program.latents_at(position).word_prior,
            objective=density.value(density.at(position)) + entropy,
            topics_moved=layout.total(jnp.abs(shares - start.responsibilities).sum() / 2),
            guide_error=jnp.max(jnp.abs(gradients / steps), initial=0),
        )

    return layout.on_each_device(on_device, (_STATE_SPEC, P()), (_STATE_SPEC, P()))((start, steps))


def _step(program: Program, optimizer: optax.GradientTransformation, layout: Layout, state: _State) -> _State:
    """Move the guide, and then the topics' probabilities."""
    shares, gaussian, smoothing, last, trust, optimizer_state, rng_key, step = state
    density = Density(program, layout, shares, _drawn_counts(layout, state))
    key, most = jax.random.fold_in(rng_key, step + 1), jnp.where(step, chain.LATER_STEPS, FIRST_STEPS)
    gaussian, smoothing = lax.cond(
        step % STEPS_PER_SCALE == 0,
        lambda: settle(density, key, gaussian, most, is_first=step == 0, smooth=True, far=FAR, trust=trust),
        lambda: (gaussian, smoothing),
    )
    gradient = gaussian.whiten(density.at(gaussian.position).gradient + smoothing)
    overshot = (gradient * last).sum(1) < -(NEAR_ENOUGH**2)
    trust = (trust * jnp.where(overshot, 0.6, 1.03)).clip(0.01, 1)
    # Newton steps cover long distances. An optimizer that had seen them would be slow for long after.
    move, optimizer_state = optimizer.update(-gradient.clip(-1, 1), optimizer_state, 0 * gradient)
    gaussian = gaussian._replace(position=gaussian.position + gaussian.offset(trust[:, None] * move))

    latents, power = program.latents_at(gaussian.position), jnp.minimum(0.5 + step / 2 / ANNEALING_STEPS, 1)
    shares = update_topics(program, layout, latents, layout.after(gaussian.scale.sum(), shares), power)
    return _State(shares, gaussian, smoothing, gradient, trust, optimizer_state, rng_key, step + 1)


def _drawn_counts(layout: Layout, state: _State) -> Counts:
    # The same noise at every step, so that the drawn assignment changes only as the probabilities do.
    uniforms = uniform(state.rng_key, layout.lanes.live.shape, layout.device_index())
    return count_words(layout, lax.map(lambda x: draw_category(*x), (state.responsibilities, uniforms)))


_compiled_advance = ReproducibleJit(_advance, "program", "optimizer", **OWN_SUMS)


@partial(jax.jit, static_argnums=0)
def _draws(program: Program, gaussian: Gaussian, rng_key: Array) -> Values:
    # In mirrored pairs, so that the draws have the guide's own mean.
    noise = jax.random.normal(jax.random.fold_in(rng_key, 0), (NUM_DRAWS // 2, *gaussian.members.shape))
    offsets = jax.vmap(gaussian.offset)(jnp.concatenate([noise, -noise]))
    return jax.vmap(lambda offset: program.latents_at(gaussian.position + offset).reported)(offsets)
