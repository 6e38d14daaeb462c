"""The steps of time that pictures show, and when posting rose and peaked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from jaxtyping import Float, Int
from scipy.special import xlogy

MOST_BINS = 100
STRAY_SHARE = 0.02
ONSET_JUMP = 4
SEEN_JUMP, SEEN_HEIGHT = 2, 0.1
"""A rise shows in a picture if a bar is this many times the one before it, and this share of the highest."""
LOWEST_PEAK = 3
STEPS = (
    *(timedelta(minutes=minutes) for minutes in (1, 2, 5, 10, 15, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 3, 6, 12)),
    *(timedelta(days=days) for days in (1, 2, 7, 14, 30, 90, 365, 3650, 36500)),
)


@dataclass(frozen=True, eq=False)
class Bins:
    """Round steps of local time. `edges` has one more entry than there are bins, and gives the zone."""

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
        step = next(step for step in STEPS if shown[-1] - shown[0] < MOST_BINS * step)
        if step <= timedelta(hours=1):
            first, last = shown.gather([0, -1]).dt.truncate(step).dt.convert_time_zone("UTC")
            return cls(pl.datetime_range(first, last + step, step, eager=True).cast(times.dtype), step)
        # Longer steps follow the wall clock, so that a day starts at midnight in summer and in winter.
        first, last = shown.gather([0, -1]).dt.replace_time_zone(None).dt.truncate(step)
        walls = pl.datetime_range(first, last + step, step, eager=True)
        edges = pl.Series([wall.replace(tzinfo=shown[0].tzinfo).astimezone(UTC) for wall in walls])
        return cls(edges.unique().sort().cast(times.dtype), step)

    def numbers(self, times: pl.Series) -> Int[np.ndarray, " time"]:
        """Return the bin of each time: −1 before the first, and the number of bins after the last."""
        return self.edges.dt.epoch().search_sorted(times.dt.epoch(), side="right").to_numpy().astype(int) - 1

    def total(self, times: pl.Series, weights: Iterable[np.ndarray]) -> Float[np.ndarray, "row bin"]:
        """Return the sums of `weights` [row, time]."""
        numbers = self.numbers(times) + 1
        sums = [np.bincount(numbers, row, len(self.edges) + 1)[1:-1] for row in weights]
        return np.reshape(sums, (len(sums), len(self.edges) - 1))

    def counts(self, times: pl.Series) -> Float[np.ndarray, " bin"]:
        """Return how many of the times lie in each bin."""
        return self.total(times, [np.ones(len(times))])[0]

    def middle(self, number: int) -> datetime:
        start, end = (self.edges[place].timestamp() for place in (number, number + 1))
        return datetime.fromtimestamp((start + end) / 2, UTC)

    def name(self, number: int) -> str:
        """Write a bin's time no more exactly than its length allows."""
        start, end = self.edges[number], self.edges[number + 1]
        if self.step < timedelta(days=1):
            return f"{start:%d %b, %H:%M}" + f"–{end:%H:%M}" * (self.step > timedelta(minutes=1))
        return f"{start:%d %b %Y}" + f" to {end - timedelta(days=1):%d %b %Y}" * (self.step.days > 1)


def find_peak(counts: Float[np.ndarray, " bin"]) -> int | None:
    """Return the highest bin, unless it has too few posts to be called a peak or all bins are as high."""
    return int(counts.argmax()) if counts.min() < counts.max() >= LOWEST_PEAK else None


def find_onset(times: pl.Series, bins: Bins, watched_from: datetime | None = None) -> datetime | None:
    """Return the time at which posting picked up, or None if it never did or the posts start in full flow.

    It is the likeliest point, among the first half of the posts, for a Poisson rate to rise at least
    `ONSET_JUMP`-fold: the greatest Σ n ln(n / T) over the n posts in the T seconds before it and after it.
    That must beat a steady rate by the BIC's charge for two parameters, so a few close posts are no rise.
    The picture must rise there too, in the same bin or the next.

    Failing that, the first posts are the rise if they were picked from a stream `watched_from` well before.
    """
    times = times.filter(times.is_between(bins.edges[0], bins.edges[-1], "left"))
    bars = np.pad(bins.counts(times), 1)
    is_seen = np.maximum(bars[1:-1], bars[2:]) >= np.maximum(SEEN_JUMP * bars[:-2], SEEN_HEIGHT * bars.max())

    def rise_in(early: pl.Series) -> datetime | None:
        elapsed = (early - early[0]).dt.total_seconds(fractional=True).to_numpy()
        number = np.arange(len(early))
        posts = np.array([number, number[::-1]])
        rates = posts / (np.array([elapsed, elapsed[-1] - elapsed]) + 1)
        fit = xlogy(posts, rates).sum(axis=0)
        rises = (rates[1] > ONSET_JUMP * rates[0]) & (fit > fit[0] + np.log(len(early)))
        rises &= is_seen[bins.numbers(early).clip(0)]
        return early[int(np.where(rises, fit, -np.inf).argmax())] if rises.any() else None

    early = times.sort().head(len(times) // 2 + 1)
    if (onset := rise_in(early)) or not watched_from or watched_from >= early[0]:
        return onset
    return rise_in(pl.Series([watched_from]).cast(early.dtype).append(early))


def minutes_after(time: datetime, start: datetime) -> timedelta:
    """Return the time that passed since `start`, in whole minutes so that it agrees with printed times."""
    return timedelta(minutes=time.timestamp() // 60 - start.timestamp() // 60)


def duration(length: timedelta) -> str:
    """A length of time in its two largest units.

    >>> [duration(timedelta(minutes=minutes)) for minutes in (0.5, 60, 95, 3000)]
    ['30 s', '1 h', '1 h 35 min', '2 d 2 h']
    """
    minutes, seconds = divmod(int(length.total_seconds()), 60)
    days, hours = divmod(minutes // 60, 24)
    parts = {"d": days, "h": hours} if days else {"h": hours, "min": minutes % 60}
    return " ".join(f"{count:,} {unit}" for unit, count in parts.items() if count) or f"{seconds} s"
