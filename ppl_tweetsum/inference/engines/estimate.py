"""What every engine returns, and the contract that makes engines interchangeable."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import gammaln

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.declared import Declared


class Estimate(NamedTuple):
    phrase_topics: np.ndarray
    """[phrase, topic] probabilities."""
    topic_words: np.ndarray
    """[topic, word] posterior means."""
    chains: dict[str, np.ndarray]
    """[chain, draw, ...] for each continuous or deterministic site."""
    log_joint: np.ndarray
    """[chain, draw] for Gibbs; [1, check] of the surrogate objective for variational inference."""
    converged: bool | None
    """None where the engine cannot tell by itself."""


class Inference(Protocol):
    def run(self, declared: Declared, seed: int, start: np.ndarray | None = None) -> Estimate:
        """Fit the model, from the [phrase] assignment `start` if one is given."""
        ...


def words_log_density(word_prior: np.ndarray, counts: np.ndarray) -> float:
    """log P(words | assignment) from [topic, word] counts, with the topics' words integrated out.

    In float64 on the host: float32 loses the differences between log-gammas.
    """
    used = counts > 0
    prior, total = word_prior[used], word_prior.sum(1)
    by_word = gammaln(prior + counts[used]) - gammaln(prior)
    return float(by_word.sum() - (gammaln(total + counts.sum(1)) - gammaln(total)).sum())


def check_at_least(least: int, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < least:
            raise InputError(f"{name} must be a whole number, {least} or more; got {count!r}.")
