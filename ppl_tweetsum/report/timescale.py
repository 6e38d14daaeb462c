"""The stretch of time that pictures show, and when the event began."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from scipy.special import xlogy

MOST_BINS = 100
STRAY_SHARE = 0.02
ONSET_JUMP = 4
_STEPS = (
    *(timedelta(minutes=minutes) for minutes in (1, 2, 5, 10, 15, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 3, 6, 12)),
    *(timedelta(days=days) for days in (1, 2, 7, 14, 30, 90, 365, 3650, 36500)),
)


@dataclass(frozen=True, eq=False)
class Bins:
    """Equal steps of time. `edges` has one more entry than there are bins."""

    edges: pl.Series
    step: timedelta

    @classmethod
    def around(cls, times: pl.Series) -> "Bins":
        """Round steps over the bulk of the times, so that a post dated 1970 does not flatten a picture.

        A time is left out if it lies further from the middle 96% than those do from each other.
        """
        times = times.sort()
        strays = math.ceil(STRAY_SHARE * len(times)) if len(times) >= 10 else 0
        low, high = times[strays], times[-1 - strays]
        reach = max(high - low, timedelta(days=1))
        shown = times.filter((low - times <= reach) & (times - high <= reach))
        step = next(step for step in _STEPS if shown[-1] - shown[0] < MOST_BINS * step)
        first, last = shown.gather([0, -1]).dt.truncate(step)
        return cls(pl.datetime_range(first, last + step, step, eager=True), step)

    def total(self, times: pl.Series, weights: Iterable[np.ndarray]) -> np.ndarray:
        """[row, bin] the sums of `weights` [row, time]."""
        number = self.edges.search_sorted(times, side="right").to_numpy()
        sums = [np.bincount(number, row, len(self.edges) + 1)[1:-1] for row in weights]
        return np.reshape(sums, (len(sums), len(self.edges) - 1))


def find_onset(times: pl.Series) -> datetime:
    """The time at which posting picked up; the first post's if the posts start in full flow.

    It is the likeliest point, among the first half of the posts, for a Poisson rate to rise at least
    `ONSET_JUMP`-fold: the greatest Σ n ln(n / T) over the n posts in the T seconds before it and after it.
    That must beat a steady rate by the BIC's charge for two parameters, so a few close posts are no rise.
    """
    early = times.sort().head(len(times) // 2 + 1)
    elapsed = (early - early[0]).dt.total_seconds(fractional=True).to_numpy()
    number = np.arange(len(early))
    posts = np.array([number, number[::-1]])
    rates = posts / (np.array([elapsed, elapsed[-1] - elapsed]) + 1)
    fit = xlogy(posts, rates).sum(axis=0)
    rises = (rates[1] > ONSET_JUMP * rates[0]) & (fit > fit[0] + np.log(len(early)))
    return early[int(np.where(rises, fit, -np.inf).argmax())]


def duration(length: timedelta) -> str:
    """A length of time in its two largest units.

    >>> [duration(timedelta(minutes=minutes)) for minutes in (0.5, 60, 95, 3000)]
    ['30 s', '1 h', '1 h 35 min', '2 d 2 h']
    """
    minutes, seconds = divmod(int(length.total_seconds()), 60)
    days, hours = divmod(minutes // 60, 24)
    parts = {"d": days, "h": hours} if days else {"h": hours, "min": minutes % 60}
    return " ".join(f"{count:,} {unit}" for unit, count in parts.items() if count) or f"{seconds} s"
