"""What every engine returns, and the contract that makes engines interchangeable."""

from typing import NamedTuple, Protocol

import numpy as np
from jaxtyping import Float, Int, Shaped
from scipy.special import gammaln

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.models.decay import AnyArray


class Estimate(NamedTuple):
    tallies: Shaped[np.ndarray, "phrase topic"]
    """Each phrase's probability of each topic or, in less room, the number of draws in which it had it."""
    topic_words: Float[np.ndarray, "topic word"]
    """The posterior means of the topics' word probabilities."""
    chains: dict[str, Float[np.ndarray, "chain draw ..."]]
    """The draws of each continuous or deterministic site."""
    log_joint: Float[np.ndarray, "chain draw"]
    """The collapsed log joint. A variational fit has one row, with its objective at each check."""
    converged: bool | None
    """None where the engine cannot tell by itself."""
    partitions: Int[np.ndarray, "draw phrase"] | None = None
    """A few draws of the assignment, each with its own numbers for the topics, if the engine has any."""

    @property
    def phrase_topics(self) -> Float[np.ndarray, "phrase topic"]:
        """Each phrase's probability of each topic."""
        return self.probabilities(slice(None))

    def probabilities(self, phrases: slice) -> Float[np.ndarray, "some_phrase topic"]:
        if self.tallies.dtype.kind == "f":
            return self.tallies[phrases]
        return np.divide(self.tallies[phrases], self.tallies[0].sum(), dtype=np.float32)


class Inference(Protocol):
    def run(self, declared: Declared, seed: int, start: Int[np.ndarray, " phrase"] | None = None) -> Estimate:
        """Fit the model, from the assignment `start` if one is given."""
        ...


def words_log_density(
    counts: Shaped[AnyArray, "topic word"], word_prior: Float[np.ndarray, "topic word"]
) -> float:
    """Return log P(words | assignment), with the topics' words integrated out.

    In float64 on the host: float32 loses the differences between log-gammas.
    """
    counts = np.asarray(counts)
    used = counts > 0
    prior, total = word_prior[used], word_prior.sum(1)
    by_word = gammaln(prior + counts[used]) - gammaln(prior)
    return float(by_word.sum() - (gammaln(total + counts.sum(1)) - gammaln(total)).sum())


def check_at_least(least: int, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < least:
            raise InputError(f"{name} must be a whole number, {least} or more; got {count!r}.")
