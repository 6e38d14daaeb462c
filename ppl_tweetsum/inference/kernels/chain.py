"""The Gibbs chain as a pure step: the continuous latents, then some sweeps of the topics."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import PartitionSpec as P
from jaxtyping import Float, Int, UInt

from ppl_tweetsum.inference.compile.program import Program
from ppl_tweetsum.inference.compile.staging import reproducible_jit
from ppl_tweetsum.inference.compile.tracing import Values
from ppl_tweetsum.inference.kernels.continuous import Continuous, hamiltonian_step, settle
from ppl_tweetsum.inference.kernels.exact import exact_sweep
from ppl_tweetsum.inference.kernels.layout import BY_LANE, Layout
from ppl_tweetsum.inference.kernels.sweep import sweep
from ppl_tweetsum.inference.kernels.word_terms import Assignment, count_words

FIRST_NEWTON_STEPS = 20
LATER_NEWTON_STEPS = 2


class State(NamedTuple):
    """What the next step needs."""

    assignment: Assignment
    continuous: Continuous
    rng_key: UInt[Array, " 2"]
    iteration: Int[Array, ""]


class Draw(NamedTuple):
    """What a step reports."""

    sites: Values
    counts: Int[Array, "padded_word topic"]
    log_density: Float[Array, ""]
    """The log joint, less the words' part."""


STATE_SPEC = State._make([BY_LANE, P(), P(), P()])


def initial_state(program: Program, assignment: Any, rng_key: Any) -> State:
    size = program.num_latents
    continuous = Continuous._make([np.zeros(size, np.float32), np.eye(size, dtype=np.float32)])
    return State._make([assignment, continuous, rng_key, np.zeros((), np.int32)])


def placed_state(
    program: Program, layout: Layout, assignment: np.ndarray, generator: np.random.Generator
) -> State:
    """The initial state on the layout's devices, from a [phrase] assignment."""
    rng_key = generator.integers(2**32, size=2, dtype=np.uint32)
    return layout.place(initial_state(program, layout.to_slots(assignment), rng_key), STATE_SPEC)


def step(
    program: Program, layout: Layout, state: State, num_warmup: int, *, num_sweeps: int, exact: bool
) -> tuple[State, Draw]:
    """Sweep `num_sweeps` times and update the continuous latents, settling them first during warm-up."""

    def device_step(layout: Layout, arguments: tuple[State, Array]) -> tuple[State, Draw]:
        (assignment, continuous, rng_key, iteration), num_warmup = arguments
        rng_key, settle_key, sweep_key, leap_key = jax.random.split(rng_key, 4)
        later_steps = jnp.where(iteration < num_warmup, LATER_NEWTON_STEPS, 0)
        newton_steps = jnp.where(iteration == 0, FIRST_NEWTON_STEPS, later_steps)
        continuous = settle(program, layout, settle_key, assignment, continuous, newton_steps)

        one_sweep = partial(exact_sweep if exact else sweep, program, layout)
        latents = program.latents_at(continuous.position)
        assignment, counts = lax.fori_loop(
            0,
            num_sweeps,
            lambda number, topics: one_sweep(latents, jax.random.fold_in(sweep_key, number), *topics),
            (assignment, count_words(layout, assignment)),
        )
        continuous, log_density = hamiltonian_step(program, layout, leap_key, assignment, continuous)
        draw = Draw(
            program.latents_at(continuous.position).reported, counts[layout.lexicon.numbers], log_density
        )
        return State(assignment, continuous, rng_key, iteration + 1), draw

    return layout.on_each_device(device_step, (STATE_SPEC, P()), (STATE_SPEC, P()))((state, num_warmup))


compiled_step = reproducible_jit(step, "program", "num_sweeps", "exact")
