"""Charts of posts over time, described once. Matplotlib draws them still, and BokehJS for exploring."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.optimize import isotonic_regression

from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.canvas import FAINT, MUTED
from ppl_tweetsum.report.timescale import Bins, find_peak

MOST_BADGE_ROWS = 4


class Layer(NamedTuple):
    """Posts in one colour. They are those of an `aspect`, if it is given."""

    counts: Float[np.ndarray, " bin"]
    colour: str
    aspect: int | None = None


class Mark(NamedTuple):
    """A named moment: the first report of a line, or the peak of an `aspect`."""

    time: datetime
    name: str
    colour: str
    aspect: int | None = None


class Badge(NamedTuple):
    """Where a mark is drawn. `place` is its time and `moved` its marker, as shares of the chart's width."""

    mark: Mark
    row: int
    place: float
    moved: float


@dataclass(frozen=True, eq=False)
class Stack:
    """Layers of posts, `height` inches high, under marks. They may be those of one `section`."""

    bins: Bins
    layers: list[Layer]
    marks: list[Mark]
    height: float
    section: int | None = None

    def badges(self, per_row: int) -> list[Badge]:
        """Lay the marks out in rows. If they do not all fit, every second or third is kept, and so on."""
        marks = sorted(self.marks, key=lambda mark: mark.time.timestamp())
        marks = marks[:: math.ceil(len(marks) / per_row / MOST_BADGE_ROWS) or 1]
        rows = math.ceil(len(marks) / per_row)
        ends = [self.bins.edges[place].timestamp() for place in (0, -1)]
        places = np.interp([mark.time.timestamp() for mark in marks], ends, [0, 1])
        moved = places.copy()
        for row in range(rows):
            moved[row::rows] = spread_out(places[row::rows], 1 / per_row)
        return [Badge(mark, n % rows, places[n], moved[n]) for n, mark in enumerate(marks)]


def line_letter(number: int) -> str:
    """Lines go by letters, because numbers are the aspects'.

    >>> [line_letter(number) for number in (0, 25, 26)]
    ['A', 'Z', 'AA']
    """
    return (line_letter(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def volume(activity: Activity, section: int | None = None) -> Stack:
    """All posts or a section's, dark where they support a line, with a letter where each line is listed."""
    summary = activity.summary
    posts = activity.posts if section is None else activity.posts.filter(section=section)
    bins, supports = Bins.around(posts["created_at"]), posts["line"].to_numpy() >= 0
    dark, pale = bins.total(posts["created_at"], [supports, ~supports])
    marks = [
        Mark(summary.time_of(line), line_letter(number), activity.colours[line.aspect])
        for number, line in enumerate(summary.lines)
        if section in (None, line.section)
    ]
    return Stack(bins, [Layer(dark, MUTED), Layer(pale, FAINT)], marks, 1.2, section)


def by_aspect(activity: Activity, counts: Float[np.ndarray, "aspect bin"]) -> Stack:
    """The `counts` of the aspects that are drawn, and the rest, with each aspect's number over its peak."""
    bins = activity.bins
    layers = [
        Layer(row, activity.colours[aspect.id], aspect.id)
        for aspect, row in zip(activity.aspects, counts, strict=True)
    ]
    marks = [
        Mark(bins.middle(peak), str(layer.aspect), layer.colour, layer.aspect)
        for layer in layers
        if (peak := find_peak(layer.counts)) is not None
    ]
    # Rounding can leave the rest a little below zero.
    rest = np.maximum(activity.volume - counts.sum(axis=0), 0)
    return Stack(bins, [*layers, Layer(rest, FAINT)], marks, 2.2)


def spread_out(places: Float[np.ndarray, " mark"], gap: float) -> Float[np.ndarray, " mark"]:
    """The points nearest to rising `places`, by least squares, that are `gap` apart and within [0, 1]."""
    steps = gap * np.arange(len(places))
    return isotonic_regression(places - steps).x.clip(0, 1 - steps[-1]) + steps
