"""Pictures with real dates along the bottom."""

import math
import re
from collections.abc import Sequence
from datetime import UTC
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from scipy.optimize import isotonic_regression

from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.canvas import FAINT, INK, MUTED, Picture, label, picture, styled
from ppl_tweetsum.report.timescale import Bins, duration
from ppl_tweetsum.summaries.timeline import Figure

# Inches: a round marker, a strip, a date's label, and the room on the left, on the right and below.
BADGE, STRIP, DATE, COUNTS, MARGIN, FOOT = 0.23, 0.42, 0.6, 0.62, 0.25, 0.42
MOST_BADGE_ROWS = 4
LETTERS_PER_INCH = 14


def line_letter(number: int) -> str:
    """Lines go by letters, because numbers are the aspects'.

    >>> [line_letter(number) for number in (0, 25, 26)]
    ['A', 'Z', 'AA']
    """
    return (line_letter(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


@styled()
def draw_volume(activity: Activity, width: float) -> Picture:
    """Posts over time, dark where they support a line, with a letter where each was first reported."""
    lines = activity.summary.lines
    marks = [
        (dates.date2num(line.first_reported), line_letter(number), activity.colours[line.aspect])
        for number, line in enumerate(lines)
    ]
    figure, axes = _stack(activity.bins, activity.volume, [MUTED, FAINT], marks, width, 1.1)
    for time, _, shade in marks:
        axes.axvline(time, color=shade, linewidth=0.8)
    return figure


@styled()
def draw_intensity(activity: Activity, width: float) -> Picture:
    """The aspects' posts over time, stacked, with each aspect's number over its peak."""
    aspects, colours = activity.aspects, activity.colours
    # Rounding can leave the rest a little below zero.
    rest = np.maximum(activity.volume.sum(axis=0) - activity.intensity.sum(axis=0), 0)
    shades = [colours[aspect.id] for aspect in aspects] + [FAINT]
    marks = [(dates.date2num(each.peak), str(each.id), colours[each.id]) for each in aspects if each.peak]
    return _stack(activity.bins, np.vstack([activity.intensity, rest]), shades, sorted(marks), width, 2.2)[0]


def draw_time_curves(activity: Activity, width: float) -> Picture:
    """The time curve of each aspect, the earliest on top."""
    curves = np.asarray(activity.time_curves)
    order = np.argsort(curves.argmax(axis=1), kind="stable")
    aspects = [activity.aspects[row] for row in order]
    names = [f"[{each.id}] {'chatter: ' * (each.id == activity.chatter)}{each.label}" for each in aspects]
    shades = [activity.colours[each.id] for each in aspects]
    return _strips(activity.bins, curves[order], names, shades, width, COUNTS)


@styled()
def draw_course(bins: Bins, figure: Figure, width: float) -> Picture:
    """The value that stood at each time, with a dot where it came up. A score has a line for each side."""
    drawn, axes = picture(width, 0.75, left=COUNTS, right=MARGIN, top=0.12, bottom=FOOT)
    edges = _date_axis(axes, bins, width)
    times = dates.date2num([each.first_post.created_at for each in figure.history]).clip(*edges[[0, -1]])
    values = [re.split(r"(?<=\d)-", each.value.replace(",", "")) for each in figure.history]
    for side, shade in zip(zip(*values, strict=False), (INK, MUTED), strict=False):
        steps = np.append(times, edges[-1]), np.array([*side, side[-1]], float)
        axes.step(*steps, "o-", where="post", markevery=slice(-1), color=shade, ms=3, lw=1.2, clip_on=False)
    axes.set_ylim(bottom=min(0, axes.dataLim.ymin))
    axes.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    return drawn


def draw_phrases(activity: Activity, phrases: Sequence[str], aspect: int, width: float) -> Picture:
    """The posts with each phrase over time, in the colour of their aspect, if any."""
    courses = activity.courses(phrases)
    names = [f"{label(phrase, 32)} ({row.sum():,.0f})" for phrase, row in zip(phrases, courses, strict=True)]
    shade = activity.colours[aspect] if aspect >= 0 else MUTED
    return _strips(activity.bins, courses, names, [shade] * len(names), width, MARGIN)


@styled()
def _strips(
    bins: Bins, rows: np.ndarray, names: Sequence[str], shades: Sequence[str], width: float, left: float
) -> Picture:
    """A strip for each of `rows` [row, bin], scaled to its own height."""
    figure, axes = picture(width, STRIP * len(rows), left=left, right=MARGIN, top=0, bottom=FOOT)
    edges = _date_axis(axes, bins, width)
    for number, (row, name, shade) in enumerate(zip(rows, names, shades, strict=True)):
        heights = 0.55 * row / (row.max() or 1)
        axes.stairs(heights - number, edges, baseline=-number, fill=True, color=shade, linewidth=0)
        axes.text(edges[0], 0.64 - number, label(name, int(LETTERS_PER_INCH * (width - left))), size=8.5)
    axes.hlines(-np.arange(len(rows)), edges[0], edges[-1], FAINT, linewidth=0.6, zorder=0)
    axes.set(ylim=(1 - len(rows), 1), yticks=[])
    axes.spines["left"].set_visible(False)
    return figure


def _stack(
    bins: Bins,
    layers: np.ndarray,
    shades: Sequence[str],
    marks: Sequence[tuple[float, str, str]],
    width: float,
    height: float,
) -> tuple[Picture, Axes]:
    """Stacked counts, under a badge for each (time, name, colour) of `marks`, which are in time order.

    If the badges do not all fit, every second or third is drawn, and so on.
    """
    per_row = int((width - COUNTS - MARGIN) / BADGE)
    marks = marks[:: math.ceil(len(marks) / per_row / MOST_BADGE_ROWS) or 1]
    rows = math.ceil(len(marks) / per_row)
    top = BADGE * (rows + 1)
    figure, axes = picture(width, height, left=COUNTS, right=MARGIN, top=top, bottom=FOOT)
    edges = _date_axis(axes, bins, width)
    for total, layer, shade in zip(layers.cumsum(axis=0), layers, shades, strict=True):
        axes.stairs(total, edges, baseline=total - layer, fill=True, color=shade, linewidth=0)
    axes.set_ylim(0, layers.sum(axis=0).max() * 1.05)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    axes.set_ylabel(f"posts per {duration(bins.step)}", size=8)

    places = np.interp([time for time, _, _ in marks], edges[[0, -1]], [0, 1])
    for row in range(rows):
        spread = spread_out(places[row::rows], 1 / per_row)
        for (_, name, shade), place, moved in zip(marks[row::rows], places[row::rows], spread, strict=True):
            centre = moved, 1 + BADGE * (row + 1.4) / height
            loose: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False, "color": shade}
            axes.plot([place, moved, moved], [1, 1 + 0.8 * BADGE / height, centre[1]], lw=0.8, **loose)
            axes.plot(*centre, "o", markersize=13.5, markerfacecolor="white", mew=1.8, zorder=3, **loose)
            axes.text(*centre, name, transform=axes.transAxes, ha="center", va="center_baseline", size=7.5)
    return figure, axes


def spread_out(places: np.ndarray, gap: float) -> np.ndarray:
    """The points nearest to rising `places`, by least squares, that are `gap` apart and within [0, 1]."""
    steps = gap * np.arange(len(places))
    return isotonic_regression(places - steps).x.clip(0, 1 - steps[-1]) + steps


def _date_axis(axes: Axes, bins: Bins, width: float) -> np.ndarray:
    edges = dates.date2num(bins.edges.to_numpy())
    locator = dates.AutoDateLocator(UTC, minticks=2, maxticks=int(1.2 * width) + 1)
    day, clock = "%d %b", "%H:%M"
    formatter = dates.ConciseDateFormatter(
        locator,
        UTC,
        formats=["%Y", "%b", day, clock, clock, "%H:%M:%S"],
        zero_formats=["", "%Y", day, day, clock, clock],
        show_offset=False,
    )
    # The ticks start afresh each month, which can put the 1st on top of the 31st.
    ticks = np.array(locator.tick_values(bins.edges[0], bins.edges[-1]))
    axes.set_xticks(ticks[np.diff(ticks, append=np.inf) > np.ptp(edges) * DATE / width])
    axes.xaxis.set_major_formatter(formatter)
    axes.set_xlabel(f"from {bins.edges[0]:%d %b %Y}, UTC", loc="right", size=7.5, labelpad=2)
    axes.set_xlim(edges[0], edges[-1])
    return edges
