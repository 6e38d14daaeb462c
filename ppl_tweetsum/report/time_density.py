"""A topic's density over time, read off the model itself, whichever distribution it declares."""

import math
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.store.stand_ins import AbsentModel


def log_time_density(
    posterior: Posterior, topics: Sequence[int], times: Float[np.ndarray, "*time"]
) -> Float[np.ndarray, "topic *time"] | None:
    """Return the log density of `times` on the corpus's clock, with the sites at their posterior medians.

    There is none if the model observes no times, or is a user's own that was not passed to `load`.
    """
    model, corpus = posterior.declared.model, posterior.corpus
    if isinstance(model.function, AbsentModel):
        return None
    medians = {name: jnp.asarray(np.median(x, axis=(0, 1))) for name, x in posterior.estimate.chains.items()}
    # The site has a distribution for each phrase, so the times are dealt out among the phrases.
    dealt = np.resize(times, (math.ceil(times.size / corpus.num_phrases), corpus.num_phrases))
    rows = []
    for topic in topics:
        sites = model.run_at(corpus, medians, jnp.full(corpus.num_phrases, topic)).values()
        timed = [x for x in sites if x.get("is_observed") and np.array_equal(x["value"], corpus.time)]
        if not timed:
            return None
        rows.append(np.resize(timed[0]["fn"].log_prob(dealt), times.shape))
    return np.array(rows)
