"""Collapsed Gibbs sampling: run the chains, align their topics and average."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import jax
import numpy as np

from ppl_tweetsum import runtime
from ppl_tweetsum.feedback import progress
from ppl_tweetsum.inference import chain
from ppl_tweetsum.inference.alignment import match_topics, reorder, topic_kinds
from ppl_tweetsum.inference.declared import Declared
from ppl_tweetsum.inference.estimate import Estimate, check_at_least, words_log_density
from ppl_tweetsum.inference.layout import Layout, lay_out
from ppl_tweetsum.inference.start import Start, first_assignment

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
        layout = self.lay_out(declared)
        placed, average = layout.placed(), _Average(declared)
        steps = self.num_warmup + self.num_draws
        with progress("Sampling", self.num_chains * steps) as advance:
            for generator in np.random.default_rng(seed).spawn(self.num_chains):
                assignment = first_assignment(declared, self.start, generator) if start is None else start
                draws = self.steps(declared, placed, layout.to_slots(assignment), generator)
                for number, (slots, draw) in enumerate(islice(draws, steps)):
                    jax.block_until_ready(draw)
                    if number >= self.num_warmup:
                        average.add(layout.to_phrases(placed.fetch(slots)), jax.device_get(draw))
                    advance(1)
        return average.estimate(self.num_chains)

    def lay_out(self, declared: Declared) -> Layout:
        devices = runtime.devices()
        if self.exact:
            # It visits every slot in turn, so padding would cost as much as posts.
            return lay_out(declared, devices[:1], smallest=1)
        if jax.process_count() > 1:
            return lay_out(declared, jax.devices(devices[0].platform))
        return lay_out(declared, devices[: max(int(declared.corpus.length.sum()) // WORDS_PER_DEVICE, 1)])

    def steps(
        self, declared: Declared, layout: Layout, slots: np.ndarray, generator: np.random.Generator
    ) -> Iterator[tuple[Any, chain.Draw]]:
        """An endless chain from the [step, lane] assignment `slots`: each step's assignment and draw."""
        rng_key = generator.integers(2**32, size=2, dtype=np.uint32)
        state = layout.place(chain.initial_state(declared.program, slots, rng_key), chain.STATE_SPEC)
        while True:
            state, draw = chain.step(
                declared.program,
                layout,
                state,
                self.num_warmup,
                num_sweeps=self.sweeps_per_draw,
                exact=self.exact,
            )
            yield state.assignment, draw


class _Average:
    """Running sums of draws, each with its topics matched to those before it. No assignment is kept."""

    def __init__(self, declared: Declared) -> None:
        self.declared = declared
        self.kinds = topic_kinds(declared.word_prior)
        self.tallies = np.zeros((declared.corpus.num_phrases, declared.program.num_topics), np.float32)
        self.topic_words = np.zeros(declared.word_prior.shape)
        self.sites: list[dict[str, np.ndarray]] = []
        self.log_joint: list[float] = []

    def add(self, assignment: np.ndarray, draw: chain.Draw) -> None:
        counts = np.ascontiguousarray(draw.counts[: self.declared.corpus.num_words].T)
        topic_words = self.declared.mean_topic_words(counts)
        order = match_topics(self.topic_words if self.sites else topic_words, topic_words, self.kinds)
        self.topic_words += topic_words[order]
        self.tallies[np.arange(len(assignment)), np.argsort(order)[assignment]] += 1
        self.sites.append(reorder(draw.sites, self.declared.structure.topic_axes, order))
        self.log_joint.append(float(draw.log_density) + words_log_density(self.declared.word_prior, counts))

    def estimate(self, num_chains: int) -> Estimate:
        def by_chain(*draws: Any) -> np.ndarray:
            return np.reshape(draws, (num_chains, len(draws) // num_chains, *np.shape(draws[0])))

        total = len(self.sites)
        chains = jax.tree.map(by_chain, *self.sites)
        return Estimate(
            self.tallies / total, self.topic_words / total, chains, by_chain(*self.log_joint), None
        )
