"""The map between dates and the times that models see."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

ClockKind = Literal["rank", "real"]

MICROSECONDS_PER_HOUR = 3.6e9
_FAR = 2.0**56  # Microseconds: over two thousand years.
_FINEST = {"rank": 2.0**-7, "real": 2.0**-12}


@dataclass(frozen=True, eq=False)
class Clock:
    """A rising, piecewise linear map from dates to model times, which lie within ±1 of the median post.

    The "rank" clock reads the share of posts written so far, less a half, with ties averaged, so that
    a stray date or a long silence distorts nothing. The "real" clock is proportional to the date.
    `resolution` is the shortest time that the posts can tell apart, and `hour` the mean length of an hour.
    """

    kind: ClockKind
    microseconds: NDArray[np.float64]
    readings: NDArray[np.float64]
    resolution: float
    hour: float

    @classmethod
    def from_dates(cls, dates: pl.Series, kind: ClockKind) -> "Clock":
        instants = _microseconds(dates)
        distinct, ties = np.unique(instants, return_counts=True)
        span = _power_of_two(max(np.ptp(distinct) / MICROSECONDS_PER_HOUR, 1.0)) * 2
        if kind == "rank":
            knots, readings = distinct, (np.cumsum(ties) - ties / 2) / ties.sum() - 0.5
            steps = np.repeat(ties / ties.sum(), ties)
        else:
            knots = np.median(instants) + np.array([-_FAR, _FAR])
            readings = np.array([-_FAR, _FAR]) / (span * MICROSECONDS_PER_HOUR)
            steps = np.diff(distinct) / (span * MICROSECONDS_PER_HOUR) if len(distinct) > 1 else np.ones(1)
        resolution = _power_of_two(max(float(np.median(steps)) / 2, _FINEST[kind]))
        return cls(kind, knots, readings, resolution, 1 / span)

    def read(self, dates: pl.Series) -> NDArray[np.float64]:
        """The model time of each date. The rank clock stands still outside the dates it was made from."""
        return np.interp(_microseconds(dates), self.microseconds, self.readings)

    def to_dates(self, times: ArrayLike) -> pl.Series:
        """The date of each model time, in UTC."""
        instants = np.interp(np.ravel(np.asarray(times, np.float64)), self.readings, self.microseconds)
        return pl.Series("date", instants.round().astype(np.int64)).cast(pl.Datetime("us", "UTC"))


def _microseconds(dates: pl.Series) -> NDArray[np.float64]:
    return dates.dt.epoch("us").to_numpy().astype(np.float64)


def _power_of_two(value: float) -> float:
    # These constants end up in compiled models; rounding lets similar corpora share the compiled code.
    return float(2.0 ** np.floor(np.log2(value)))
