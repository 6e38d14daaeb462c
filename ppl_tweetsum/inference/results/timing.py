"""When each topic peaks, how long it lasts and how fast it fades, in dates and hours."""

import math

import numpy as np
import polars as pl
from jaxtyping import Float

from ppl_tweetsum.corpus.clock import MICROSECONDS_PER_HOUR, Clock
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.results.posterior import Posterior

TIME_SITES = ("peak", "spread", "decay")


def topic_times(posterior: Posterior, level: float = 0.9) -> pl.DataFrame:
    """Return each topic's median and central interval of `peak`, `spread_hours` and `half_life_hours`.

    A column is there if the model has the site `peak`, `spread` or `decay` for each topic, but the half-life
    only if the fit estimated it. The rank clock has no fixed length of an hour, so lengths go by its mean
    pace within one spread of the topic's peak.
    """
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1; got {level!r}.")
    clock, by_topic = posterior.corpus.clock, (posterior.num_topics,)
    found = {name: posterior.samples[name] for name in TIME_SITES if name in posterior.estimate.chains}
    sites = {name: draws.astype(float) for name, draws in found.items() if draws.shape[1:] == by_topic}
    centre, width = _moments(posterior)
    hours = _hours_per_unit(clock, sites.get("peak", centre), sites.get("spread", width))
    draws = {}
    if "peak" in sites:
        draws["peak"] = sites["peak"]
    if "spread" in sites:
        draws["spread_hours"] = sites["spread"] * hours
    if "decay" in sites and _is_estimated(sites["decay"], sites.get("spread")):
        draws["half_life_hours"] = math.log(2) / sites["decay"].clip(1e-30) * hours
    table = {"topic": pl.Series(range(posterior.num_topics))}
    for name, values in draws.items():
        quantiles = np.quantile(values, [0.5, (1 - level) / 2, (1 + level) / 2], axis=0)
        for suffix, column in zip(("", "_low", "_high"), quantiles, strict=True):
            table[name + suffix] = clock.to_dates(column) if name == "peak" else pl.Series(column)
    return pl.DataFrame(table)


def _is_estimated(
    decay: Float[np.ndarray, "draw topic"], spread: Float[np.ndarray, "draw topic"] | None
) -> bool:
    """Say whether the decay is neither fixed, as in DTM, nor fixed by the spread, as in GDTM."""
    ratios = [decay] if spread is None else [decay, decay * spread]
    return not any(np.allclose(ratio, ratio[0], rtol=1e-4, atol=0) for ratio in ratios)


def _moments(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and deviation of each topic's times, for a model that has no peak or spread."""
    weights = posterior.estimate.phrase_topics.astype(np.float64) + 1e-12
    weights /= weights.sum(0)
    time = posterior.corpus.time.astype(np.float64)
    mean = time @ weights
    return mean, np.sqrt((time**2 @ weights - mean**2).clip(posterior.corpus.clock.resolution**2))


def _hours_per_unit(clock: Clock, centre: np.ndarray, width: np.ndarray) -> np.ndarray:
    ends = clock.readings[0], clock.readings[-1]
    early, late = (np.clip(np.clip(centre, *ends) + side * width, *ends) for side in (-1, 1))
    first, last = (np.interp(x, clock.readings, clock.microseconds) for x in (early, late))
    return (last - first) / MICROSECONDS_PER_HOUR / (late - early).clip(1e-12)
