"""The Gibbs chain as a pure step: some sweeps of the topics, then the continuous latents."""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import PartitionSpec as P
from jaxtyping import Float, Int, UInt

from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.compile.program import Program
from ppl_tweetsum.inference.compile.staging import ReproducibleJit
from ppl_tweetsum.inference.compile.tracing import Values
from ppl_tweetsum.inference.kernels.density import Density
from ppl_tweetsum.inference.kernels.exact import exact_sweep
from ppl_tweetsum.inference.kernels.gaussian import FIRST_STEPS, Gaussian, initial_gaussian, settle
from ppl_tweetsum.inference.kernels.hamiltonian import Tuning, hamiltonian_step
from ppl_tweetsum.inference.kernels.layout import BY_LANE, Layout
from ppl_tweetsum.inference.kernels.noise import split_key
from ppl_tweetsum.inference.kernels.sweep import sweep
from ppl_tweetsum.inference.kernels.topic_terms import earlier_mass
from ppl_tweetsum.inference.kernels.word_terms import Assignment, count_words

FAR = 4.0
"""Latents that are further than a draw would be, in standard deviations, take Newton steps in warm-up."""
LATER_STEPS = 3
"""The most steps of `settle` in each later step of the warm-up."""


class State(NamedTuple):
    """What the next step needs."""

    assignment: Assignment
    gaussian: Gaussian
    """Its position is the chain's."""
    tuning: Tuning
    rng_key: UInt[Array, " 2"]
    iteration: Int[Array, ""]


class Draw(NamedTuple):
    """What a step reports."""

    sites: Values
    counts: Int[Array, "padded_word topic"]
    word_prior: Float[Array, "topic word"] | None
    """None unless it is learned."""
    log_density: Float[Array, ""]
    """The log joint, less the words' part."""


STATE_SPEC = State._make([BY_LANE, P(), P(), P(), P()])


def placed_state(
    declared: Declared, layout: Layout, assignment: Int[np.ndarray, " phrase"], generator: np.random.Generator
) -> State:
    """Return the initial state, on the layout's devices."""
    gaussian = initial_gaussian(declared.program, layout, declared.prior.start)
    rng_key = generator.integers(2**32, size=2, dtype=np.uint32)
    slots = layout.to_slots(assignment).astype(np.int32)
    state = State._make([slots, gaussian, Tuning.initial(), rng_key, np.zeros((), np.int32)])
    return layout.place(state, STATE_SPEC)


def step(
    program: Program, layout: Layout, state: State, num_warmup: int, *, num_sweeps: int, exact: bool
) -> tuple[State, Draw]:
    """Sweep `num_sweeps` times and update the continuous latents, settling them first during warm-up."""

    def device_step(layout: Layout, arguments: tuple[State, Array]) -> tuple[State, Draw]:
        (assignment, gaussian, tuning, rng_key, iteration), num_warmup = arguments
        keys = split_key(rng_key, 3 + num_sweeps)
        rng_key, settle_key, leap_key = keys[:3]
        is_first, is_warmup, counts = iteration == 0, iteration < num_warmup, count_words(layout, assignment)
        steps = layout.after(counts, jnp.where(is_first, FIRST_STEPS, jnp.where(is_warmup, LATER_STEPS, 0)))
        density = Density(program, layout, assignment, counts)
        gaussian, _ = settle(
            density, settle_key, gaussian, steps, is_first=is_first, smooth=is_first, far=FAR
        )

        latents = program.latents_at(gaussian.position)
        assignment = layout.after(gaussian.scale.sum(), assignment)
        with_prior = layout.with_word_prior(latents.word_prior)
        one_sweep = partial(exact_sweep if exact else sweep, program, with_prior, latents)
        if (decay := latents.topic_prior.decay) is not None and not exact:
            one_sweep = partial(one_sweep, total_mass=earlier_mass(layout, layout.after(assignment, decay)))
        assignment, counts = lax.scan(
            lambda topics, key: (one_sweep(key, *topics), None), (assignment, counts), keys[3:]
        )[0]
        density = Density(program, layout, assignment, counts)
        position, tuning, log_density = hamiltonian_step(density, leap_key, gaussian, tuning, is_warmup)
        latents = program.latents_at(position)
        draw = Draw(latents.reported, counts[layout.lexicon.numbers], latents.word_prior, log_density)
        return State(assignment, gaussian._replace(position=position), tuning, rng_key, iteration + 1), draw

    return layout.on_each_device(device_step, (STATE_SPEC, P()), (STATE_SPEC, P()))((state, num_warmup))


compiled_step = ReproducibleJit(step, "program", "num_sweeps", "exact")
