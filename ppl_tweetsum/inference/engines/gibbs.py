"""Collapsed Gibbs sampling: run the chains, align their topics and average."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from ppl_tweetsum import runtime
from ppl_tweetsum.feedback import progress
from ppl_tweetsum.inference.compile.declared import Declared, mean_topic_words
from ppl_tweetsum.inference.compile.symmetry import reorder
from ppl_tweetsum.inference.engines.alignment import Aligner
from ppl_tweetsum.inference.engines.candidates import Assignment, Trial, best_start
from ppl_tweetsum.inference.engines.estimate import Estimate, check_at_least, words_log_density
from ppl_tweetsum.inference.engines.mixing import MOST_R_HAT, is_stuck, mixing_table
from ppl_tweetsum.inference.engines.start import Start, first_assignment
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.layout import Layout, busy_devices, lay_out

TRIAL_STEPS = 2
"""Each candidate start gets this many steps. The winner's count as warm-up."""
SHORT_DRAWS = 40
"""Enough draws for topics and summaries, though seldom for intervals."""
ROUNDS = (100, 200, 400)
"""The draws of each round of a chain that runs until it has settled."""
PHRASE_DRAWS = 4_000_000
"""No round has more draws × phrases than this, unless it is a short one."""
KEPT_PARTITIONS = 12
ENOUGH_ESS = 40


@dataclass(frozen=True)
class CollapsedGibbs:
    """Gibbs sampling of each phrase's topic, with Hamiltonian steps for the continuous sites.

    Args:
        num_warmup: steps to discard. A step is `sweeps_per_draw` sweeps and one continuous update.
        num_draws: steps to keep, in each of `num_chains` chains. By default the chains run in rounds of
            100, 200 and 400 draws, each after a warm-up, until a round's continuous sites have settled.
            That round is kept. Above 10,000 phrases the rounds are fewer and shorter.
        exact: sample the declared posterior exactly, one phrase at a time. The default sweep is
            vectorised, far faster and approximate.
        start: "kmeans" for the best of several clusterings, or "random".
    """

    num_warmup: int = 20
    num_draws: int | None = None
    sweeps_per_draw: int = 10
    num_chains: int = 1
    exact: bool = False
    start: Start = "kmeans"

    def __post_init__(self) -> None:
        check_at_least(0, num_warmup=self.num_warmup)
        check_at_least(1, sweeps_per_draw=self.sweeps_per_draw, num_chains=self.num_chains)
        if self.num_draws is not None:
            check_at_least(1, num_draws=self.num_draws)

    def run(self, declared: Declared, seed: int, start: Assignment | None = None) -> Estimate:
        """Run the chains. A `start` is one assignment for them all, or a row for each."""
        layout = self.lay_out(declared, sharing_devices(declared))
        placed, rounds = layout.placed(), self._rounds(declared)
        total = self.num_chains * (self.num_warmup + rounds[0]) if len(rounds) == 1 else None
        with progress("Sampling", total) as advance:
            generators = np.random.default_rng(seed).spawn(self.num_chains)
            if start is None:
                states = self._first_states(declared, layout, generators, placed)
            else:
                starts = np.broadcast_to(start, (self.num_chains, declared.corpus.num_phrases))
                states = list(map(partial(chain.placed_state, declared, layout), starts, generators))
            done = 0
            for num_draws in rounds:
                average, warm = _Average(declared, self.num_chains * num_draws), done + self.num_warmup
                done = warm + num_draws
                for number, state in enumerate(states):
                    for iteration in range(int(state.iteration), done):
                        state, draw = self._step(declared, placed, state, warm)
                        if iteration >= warm:
                            average.add(layout.to_phrases(layout.fetch(state.assignment)), draw)
                        advance(1)
                    states[number] = state
                estimate = average.estimate(self.num_chains)
                if num_draws == rounds[-1] or _has_settled(declared, estimate):
                    break
        return estimate

    def first_state(
        self,
        declared: Declared,
        layout: Layout,
        generator: np.random.Generator,
        placed: Layout | None = None,
        first: Assignment | None = None,
    ) -> chain.State:
        """Return the state of the best start after its trial, which is no longer than the warm-up."""
        placed = placed or layout.placed()

        def attempt(assignment: Assignment) -> Trial[chain.State]:
            untried = state = chain.placed_state(declared, layout, assignment, generator)
            for _ in range(TRIAL_STEPS if self.num_warmup >= TRIAL_STEPS else 1):
                state, draw = self._step(declared, placed, state, TRIAL_STEPS)
            return Trial(
                cache(partial(_log_joint, declared, draw)),
                state.gaussian.position,
                state if self.num_warmup else untried,
            )

        return best_start(declared, self.start, generator, attempt, first)

    def lay_out(self, declared: Declared, devices: Sequence[jax.Device]) -> Layout:
        # The exact sweep visits every slot in turn, so padding would cost as much as posts.
        return (
            lay_out(declared, devices[:1], smallest=1, with_words=True)
            if self.exact
            else lay_out(declared, devices)
        )

    @property
    def step_options(self) -> dict[str, Any]:
        return {"num_sweeps": self.sweeps_per_draw, "exact": self.exact}

    def _first_states(
        self, declared: Declared, layout: Layout, generators: Sequence[np.random.Generator], placed: Layout
    ) -> list[chain.State]:
        """Cluster the words for each chain on a second thread, while the chain before it has its trial."""
        states, clustering = [], partial(first_assignment, declared, self.start)
        first = clustering(generators[0])
        for generator, following in pairwise(generators):
            ahead = runtime.in_background(partial(clustering, following))
            states.append(self.first_state(declared, layout, generator, placed, first))
            first = ahead.result()
        states.append(self.first_state(declared, layout, generators[-1], placed, first))
        return states

    def _step(
        self, declared: Declared, placed: Layout, state: chain.State, num_warmup: int
    ) -> tuple[chain.State, chain.Draw]:
        step = chain.compiled_step(declared.program, placed, state, num_warmup, **self.step_options)
        return jax.block_until_ready(step)

    def _rounds(self, declared: Declared) -> list[int]:
        if self.num_draws is not None:
            return [self.num_draws]
        most = max(PHRASE_DRAWS // declared.corpus.num_phrases, SHORT_DRAWS)
        return [draws for draws in ROUNDS if draws <= most] or [most]


def sharing_devices(declared: Declared) -> Sequence[jax.Device]:
    """Return the devices of all processes, or as many of this process's as the corpus keeps busy."""
    return jax.devices(runtime.devices()[0].platform) if jax.process_count() > 1 else busy_devices(declared)


def _has_settled(declared: Declared, estimate: Estimate) -> bool:
    table = mixing_table(estimate.chains, {})
    is_mixed = ((table["r_hat"] <= MOST_R_HAT) & (table["ess"] >= ENOUGH_ESS)).all()
    is_broken = not np.isfinite(estimate.log_joint).all()
    return is_broken or (is_mixed and not is_stuck(declared, estimate))


def _words(declared: Declared, draw: chain.Draw) -> tuple[np.ndarray, Float[np.ndarray, "topic word"]]:
    """Return a draw's counts, and their prior."""
    counts = np.ascontiguousarray(np.asarray(draw.counts)[: declared.corpus.num_words].T)
    return counts, declared.word_prior if draw.word_prior is None else np.asarray(draw.word_prior, float)


def _log_joint(declared: Declared, draw: chain.Draw) -> float:
    return float(draw.log_density) + words_log_density(*_words(declared, draw))


class _Average:
    """Running sums of aligned draws, and a few of their assignments."""

    def __init__(self, declared: Declared, num_draws: int) -> None:
        self.partitions: list[np.ndarray] = []
        self.spacing = -(-num_draws // KEPT_PARTITIONS)
        self.declared, self.aligner = (
            declared,
            Aligner(declared.corpus.num_phrases, declared.kinds, num_draws),
        )
        self.topic_words = np.zeros(declared.word_prior.shape)
        self.sites: list[dict[str, np.ndarray]] = []
        self.log_joint: list[float] = []
        self.has_swapped = False

    def add(self, assignment: Int[np.ndarray, " phrase"], draw: chain.Draw) -> None:
        order, (counts, prior) = self.aligner.add(assignment), _words(self.declared, draw)
        if len(self.sites) % self.spacing == 0:
            self.partitions.append(assignment.astype(np.int16))
        self.has_swapped |= bool((np.diff(order) != 1).any())
        self.topic_words += mean_topic_words(counts, prior)[order]
        self.sites.append(reorder(jax.device_get(draw.sites), self.declared.topic_axes, order))
        self.log_joint.append(float(draw.log_density) + words_log_density(counts, prior))

    def estimate(self, num_chains: int) -> Estimate:
        count, sites = len(self.sites), jax.tree.map(lambda *draws: np.stack(draws), *self.sites)
        sites = self.declared.derive(sites) if self.has_swapped else sites
        return Estimate(
            tallies=self.aligner.tallies,
            topic_words=self.topic_words / count,
            chains={
                name: x.reshape(num_chains, count // num_chains, *x.shape[1:]) for name, x in sites.items()
            },
            log_joint=np.reshape(self.log_joint, (num_chains, -1)),
            converged=None,
            partitions=np.stack(self.partitions),
        )
