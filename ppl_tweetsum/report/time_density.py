"""A topic's density over time, read off the model itself, whichever distribution it declares."""

import math
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from ppl_tweetsum.corpus import Phrases
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.compile.staging import SMALLEST, Staged, bucket
from ppl_tweetsum.inference.compile.tracing import Values
from ppl_tweetsum.store.stand_ins import AbsentModel


def log_time_density(
    posterior: Posterior, topics: Sequence[int], times: Float[np.ndarray, "*time"]
) -> Float[np.ndarray, "topic *time"] | None:
    """Return the log density of `times` on the corpus's clock, with the sites at their posterior medians.

    There is none if the model observes no times, or is a user's own that was not passed to `load`.
    """
    declared, corpus = posterior.declared, posterior.corpus
    if isinstance(declared.model.function, AbsentModel):
        return None
    is_whole = declared.program.by_table

    def densities(values: Values, phrases: Phrases, dealt: Array, topic: Array) -> list[tuple[Array, Array]]:
        """For each site that might observe the times, tell whether it does, and give its density."""
        part = corpus if is_whole else corpus.with_phrases(phrases)
        return [
            (jnp.array_equal(site["value"], part.time), site["fn"].log_prob(dealt))
            for site in declared.model.run_at(part, values, jnp.full(part.num_phrases, topic)).values()
            if site.get("is_observed")
            and jnp.shape(site["value"]) == site["fn"].batch_shape == part.time.shape
            and not site["fn"].support.is_discrete
        ]

    # The site has a distribution for each phrase, so the times are dealt out among the phrases.
    # Rounded sizes let one compiled program serve every corpus.
    count = corpus.num_phrases if is_whole else SMALLEST
    phrases = corpus.phrases.take(np.arange(count) % corpus.num_phrases)
    dealt = np.resize(times, (bucket(math.ceil(times.size / count), 8), count))
    medians = {name: np.median(x, axis=(0, 1)) for name, x in posterior.estimate.chains.items()}
    staged, rows = Staged(densities, medians, phrases, dealt, 0), []
    for topic in topics:
        timed = [density for is_time, density in staged(medians, phrases, dealt, topic) if is_time]
        if not timed:
            return None
        rows.append(np.resize(timed[0], times.shape))
    return np.array(rows)
