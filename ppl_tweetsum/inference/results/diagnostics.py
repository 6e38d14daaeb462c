"""Whether a fit can be trusted: convergence of its chains, and the quality of its topics."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Float
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

from ppl_tweetsum.errors import in_callers_terms
from ppl_tweetsum.inference.engines.alignment import match_topics
from ppl_tweetsum.inference.results.posterior import Posterior

MOST_R_HAT = 1.1
LEAST_ESS = 20
LEAST_DRAWS = 4
MOST_CLIMB = 0.03
"""Nats per word by which the log joint may rise from the first half of the kept draws to the second."""


class Diagnostics(NamedTuple):
    """`table` has the split R-hat and effective sample size of the log joint and of each site's elements.

    It is empty for a variational fit, whose draws are independent. `problems` says in words what is wrong.
    """

    table: pl.DataFrame
    problems: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([*(self.problems or ["No check found a problem."]), str(self.table)])


def diagnose(posterior: Posterior, sites: Collection[str] | None = None) -> Diagnostics:
    """Check the given `sites`, or all of them and the log joint."""
    table = pl.DataFrame(schema={"site": pl.String, "r_hat": pl.Float64, "ess": pl.Float64})
    if posterior.converged is not None:
        unsettled = "Variational inference stopped before it had converged. Raise max_steps."
        return Diagnostics(table, () if posterior.converged else (unsettled,))
    num_chains, num_draws = posterior.log_joint.shape
    if num_draws < LEAST_DRAWS:
        return Diagnostics(table, (f"Fewer than {LEAST_DRAWS} draws cannot show convergence. {_remedy()}",))
    traces = {"log_joint": posterior.log_joint, **posterior.estimate.chains}
    table = pl.concat(
        [table, *(_mixing(name, x) for name, x in traces.items() if sites is None or name in sites)]
    )
    problems = [climbing] if (climbing := _still_climbing(posterior)) else []
    if len(apart := table.filter(pl.col("r_hat") > MOST_R_HAT).sort("r_hat", descending=True)):
        who = "The chains" if num_chains > 1 else "The halves of the chain"
        problems.append(
            f"{who} disagree on {len(apart)} of {len(table)} quantities, most on {apart['site'][0]} "
            f"(R-hat {apart['r_hat'][0]:.2f}), so intervals are unreliable. {_remedy()} "
            "If that does not help, the posts allow several sets of topics: fit fewer."
        )
    elif len(few := table.filter(pl.col("ess") < LEAST_ESS).sort("ess")):
        problems.append(
            f"The draws of {few['site'][0]} are worth {few['ess'][0]:.0f} independent ones, so intervals are "
            f"rough. {_remedy()}"
        )
    return Diagnostics(table, tuple(problems))


def _remedy() -> str:
    return in_callers_terms(
        python="Raise num_warmup and num_draws of CollapsedGibbs.",
        command="Try another --seed, or --inference variational.",
    )


def _still_climbing(posterior: Posterior) -> str | None:
    """A warning if a chain was far from settled, which spoils the topics and not only their intervals."""
    half = posterior.log_joint.shape[1] // 2
    first, second = posterior.log_joint[:, :half], posterior.log_joint[:, -half:]
    rise = second.mean(1) - first.mean(1)
    # On a few posts the log joint swings by more than the limit, so the rise must also exceed the swings.
    if not np.any(rise > MOST_CLIMB * posterior.corpus.length.sum() + 2 * second.std(1)):
        return None
    return (
        f"The sampler was still finding better topics when it stopped, so treat them with care. {_remedy()}"
    )


def _mixing(name: str, draws: np.ndarray) -> pl.DataFrame:
    labels = np.array([name + (str(list(at)) if at else "") for at in np.ndindex(draws.shape[2:])])
    flat = draws.reshape(*draws.shape[:2], -1).astype(np.float64)
    varies = np.ptp(flat, axis=(0, 1)) > 0
    flat = flat[..., varies]
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat, ess = split_gelman_rubin(flat), effective_sample_size(flat)
    # On a short chain the estimate can be negative or huge; this is Stan's bound.
    most = flat[..., :1].size * np.log10(draws.shape[0] * draws.shape[1])
    return pl.DataFrame(
        {"site": labels[varies], "r_hat": r_hat, "ess": np.where(ess > 0, ess, most).clip(0, most)}
    )


def coherence(posterior: Posterior, count: int = 10) -> Float[np.ndarray, " topic"]:
    """Return mean NPMI of the pairs among each topic's `count` top words, over the corpus's documents.

    NPMI = log(p(a, b) / (p(a) p(b))) / −log p(a, b): 1 if two words always occur together, −1 if never.
    """
    has = posterior.corpus.word_counts.astype(bool).astype(np.float64).tocsc()
    top = np.argsort(-posterior.topic_words, axis=1, kind="stable")[:, :count]
    joint = np.array([(has[:, words].T @ has[:, words]).toarray() for words in top]) / has.shape[0]
    first, second = np.triu_indices(top.shape[1], 1)
    both, apart = joint[:, first, second], joint[:, first, first] * joint[:, second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.select([both == 0, both == 1], [-1, 1], np.log(both / apart) / -np.log(both))
        return npmi.sum(1) / len(first)


def agreement(first: Posterior, second: Posterior) -> Float[np.ndarray, " topic"]:
    """Return the Jaccard index of the words that each topic of `first` and its match in `second` hold."""
    ours = first.estimate.phrase_topics
    theirs = second.estimate.phrase_topics[:, match_topics(first.topic_words, second.topic_words)]
    length = first.corpus.length.astype(np.float64)
    return length @ np.minimum(ours, theirs) / (length @ np.maximum(ours, theirs)).clip(1e-9)
