"""Collapsed Gibbs sampling: run the chains, align their topics and average."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from ppl_tweetsum import runtime
from ppl_tweetsum.feedback import progress
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.engines.alignment import Aligner
from ppl_tweetsum.inference.engines.estimate import Estimate, check_at_least, words_log_density
from ppl_tweetsum.inference.engines.start import Start, first_assignment
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.layout import Layout, lay_out

WORDS_PER_DEVICE = 100_000
"""Below this, devices would spend longer waiting for each other than sweeping."""


@dataclass(frozen=True)
class CollapsedGibbs:
    """Gibbs sampling of each phrase's topic, with Hamiltonian steps for the continuous sites.

    Args:
        num_warmup: steps to discard. A step is `sweeps_per_draw` sweeps and one continuous update.
        num_draws: steps to keep, in each of `num_chains` chains.
        exact: sample the declared posterior exactly, one phrase at a time. The default sweep is
            vectorised, far faster and approximate.
        start: "kmeans" or "random".
    """

    num_warmup: int = 20
    num_draws: int = 40
    sweeps_per_draw: int = 10
    num_chains: int = 1
    exact: bool = False
    start: Start = "kmeans"

    def __post_init__(self) -> None:
        check_at_least(0, num_warmup=self.num_warmup)
        check_at_least(
            1, num_draws=self.num_draws, sweeps_per_draw=self.sweeps_per_draw, num_chains=self.num_chains
        )

    def run(self, declared: Declared, seed: int, start: np.ndarray | None = None) -> Estimate:
        layout = self.lay_out(declared, sharing_devices(declared))
        placed, average = layout.placed(), _Average(declared)
        with progress("Sampling", self.num_chains * (self.num_warmup + self.num_draws)) as advance:
            for generator in np.random.default_rng(seed).spawn(self.num_chains):
                assignment = first_assignment(declared, self.start, generator) if start is None else start
                state = chain.placed_state(declared.program, layout, assignment, generator)
                for number in range(-self.num_warmup, self.num_draws):
                    state, draw = chain.compiled_step(
                        declared.program, placed, state, self.num_warmup, **self.step_options
                    )
                    jax.block_until_ready(state)
                    if number >= 0:
                        average.add(layout.to_phrases(layout.fetch(state.assignment)), jax.device_get(draw))
                    advance(1)
        return average.estimate(self.num_chains)

    def lay_out(self, declared: Declared, devices: Sequence[jax.Device]) -> Layout:
        # The exact sweep visits every slot in turn, so padding would cost as much as posts.
        return lay_out(declared, devices[:1], smallest=1) if self.exact else lay_out(declared, devices)

    @property
    def step_options(self) -> dict[str, Any]:
        return {"num_sweeps": self.sweeps_per_draw, "exact": self.exact}


def sharing_devices(declared: Declared) -> Sequence[jax.Device]:
    """The devices of all processes, or as many of this process's as the corpus keeps busy."""
    devices = runtime.devices()
    if jax.process_count() > 1:
        return jax.devices(devices[0].platform)
    return devices[: max(int(declared.corpus.length.sum()) // WORDS_PER_DEVICE, 1)]


class _Average:
    """Running sums of aligned draws. No assignment is kept."""

    def __init__(self, declared: Declared) -> None:
        self.declared, self.aligner = declared, Aligner(declared)
        self.tallies = np.zeros((declared.corpus.num_phrases, declared.program.num_topics), np.float32)
        self.sites: list[dict[str, np.ndarray]] = []
        self.log_joint: list[float] = []

    def add(self, assignment: np.ndarray, draw: chain.Draw) -> None:
        declared, name = self.declared, self.declared.structure.topic_words
        counts = np.ascontiguousarray(draw.counts[: declared.corpus.num_words].T)
        order, sites = self.aligner.add(
            {**jax.device_get(draw.sites), name: declared.mean_topic_words(counts)}
        )
        del sites[name]
        self.sites.append(sites)
        self.tallies[np.arange(len(assignment)), np.argsort(order)[assignment]] += 1
        self.log_joint.append(float(draw.log_density) + words_log_density(declared.word_prior, counts))

    def estimate(self, num_chains: int) -> Estimate:
        def by_chain(*draws: Any) -> np.ndarray:
            return np.reshape(draws, (num_chains, len(draws) // num_chains, *np.shape(draws[0])))

        return Estimate(
            phrase_topics=self.tallies / len(self.sites),
            topic_words=self.aligner.total_topic_words / len(self.sites),
            chains=jax.tree.map(by_chain, *self.sites),
            log_joint=by_chain(*self.log_joint),
            converged=None,
        )
