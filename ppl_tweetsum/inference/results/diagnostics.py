"""Whether a fit can be trusted: convergence of its chains, and the quality of its topics."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Float

from ppl_tweetsum.errors import in_callers_terms
from ppl_tweetsum.inference.engines.alignment import match_topics
from ppl_tweetsum.inference.engines.mixing import LEAST_DRAWS, MOST_R_HAT, SCHEMA, is_stuck, mixing_table
from ppl_tweetsum.inference.results.posterior import Posterior

LEAST_ESS = 20
MOST_CLIMB = 0.03
"""Nats per word by which the log joint may rise from the first half of the kept draws to the second."""


class Diagnostics(NamedTuple):
    """`table` has the split R-hat and effective sample size of the log joint and of each site's elements.

    It is empty for a variational fit, whose draws are independent. `problems` says in words what is wrong.
    """

    table: pl.DataFrame
    problems: tuple[str, ...]

    @property
    def by_topic(self) -> pl.DataFrame:
        """Return each topic's highest `r_hat` and lowest `ess`, and whether it has `settled` by both."""
        worst = self.table.drop_nulls("topic").group_by("topic").agg(pl.max("r_hat"), pl.min("ess"))
        return worst.with_columns(settled=~_UNSETTLED).sort("topic")

    def __repr__(self) -> str:
        return "\n".join([*(self.problems or ["No check found a problem."]), str(self.table)])


_UNSETTLED = (pl.col("r_hat") > MOST_R_HAT) | (pl.col("ess") < LEAST_ESS)


def diagnose(posterior: Posterior, sites: Collection[str] | None = None) -> Diagnostics:
    """Check the given `sites`, or all of them and the log joint."""
    if posterior.converged is not None:
        remedy = in_callers_terms(python="Raise max_steps.", command="Try --inference gibbs.")
        unsettled = f"Variational inference stopped before it had converged. {remedy}"
        return Diagnostics(SCHEMA.to_frame(), () if posterior.converged else (unsettled,))
    num_chains, num_draws = posterior.log_joint.shape
    if num_draws < LEAST_DRAWS:
        too_few = f"Fewer than {LEAST_DRAWS} draws cannot show convergence. {_remedy()}"
        return Diagnostics(SCHEMA.to_frame(), (too_few,))
    traces = {"log_joint": posterior.log_joint, **posterior.estimate.chains}
    traces = {name: draws for name, draws in traces.items() if sites is None or name in sites}
    table = mixing_table(traces, posterior.declared.topic_axes)
    problems = [climbing] if (climbing := _still_climbing(posterior)) else []
    if len(doubtful := table.filter(_UNSETTLED)):
        problems.append(_describe(doubtful, len(table), num_chains, posterior.num_topics))
    if traces and is_stuck(posterior.declared, posterior.estimate):
        problems.append(
            "The sampler rejected every move of the continuous sites, so they have no intervals. If the data "
            "are very large numbers, rescale them or call numpyro.enable_x64()."
        )
    return Diagnostics(table, tuple(problems))


def _describe(doubtful: pl.DataFrame, total: int, num_chains: int, num_topics: int) -> str:
    """Say which quantities have not settled, and which topics that leaves in doubt."""
    if len(apart := doubtful.filter(pl.col("r_hat") > MOST_R_HAT).sort("r_hat", descending=True)):
        who = "The chains" if num_chains > 1 else "The halves of the chain"
        finding = (
            f"{who} disagree on {len(apart)} of {total} quantities, most on {apart['site'][0]} "
            f"(R-hat {apart['r_hat'][0]:.2f})"
        )
    else:
        site, ess = doubtful.sort("ess").select("site", "ess").row(0)
        finding = f"The draws of {site} are worth {ess:.0f} independent ones"
    topics = doubtful["topic"].drop_nulls().unique().sort()
    whose = list(map(str, topics))
    scope = f" for topic{'s' * (len(whose) > 1)} {', '.join(whose)}" if 0 < len(whose) < num_topics else ""
    return (
        f"{finding}, so intervals are unreliable{scope}. {_remedy()} "
        "If that does not help, the posts allow several sets of topics: fit fewer."
    )


def _remedy() -> str:
    return in_callers_terms(
        python="Raise num_warmup and num_draws of CollapsedGibbs.",
        command="Try another --seed, or --inference variational.",
    )


def _still_climbing(posterior: Posterior) -> str | None:
    """Warn if a chain was far from settled, which spoils the topics and not only their intervals."""
    half = posterior.log_joint.shape[1] // 2
    first, second = posterior.log_joint[:, :half], posterior.log_joint[:, -half:]
    rise = second.mean(1) - first.mean(1)
    # On a few posts the log joint swings by more than the limit, so the rise must also exceed the swings.
    if not np.any(rise > MOST_CLIMB * posterior.corpus.length.sum() + 2 * second.std(1)):
        return None
    return (
        f"The sampler was still finding better topics when it stopped, so treat them with care. {_remedy()}"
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
