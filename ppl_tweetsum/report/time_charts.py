"""Pictures with real dates along the bottom."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from matplotlib import dates, ticker
from matplotlib.axes import Axes

from ppl_tweetsum.io.output import zone_name
from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.canvas import FAINT, INK, MUTED, Picture, label, picture, styled
from ppl_tweetsum.report.stacks import Layer, Stack
from ppl_tweetsum.report.timescale import Bins, duration
from ppl_tweetsum.summaries.timeline import Figure

# Inches: a round marker, a strip, a date's label, and the room on the left, on the right and below.
BADGE, STRIP, DATE, COUNTS, MARGIN, FOOT = 0.23, 0.42, 0.6, 0.62, 0.25, 0.42
LETTERS_PER_INCH = 14


@styled()
def draw_stack(stack: Stack, width: float) -> Picture:
    """Stacked counts, under a row or more of round markers."""
    badges, height = stack.badges(badges_per_row(width)), stack.height
    top = BADGE * (2 + max((badge.row for badge in badges), default=-1))
    figure, axes = picture(width, height, left=COUNTS, right=MARGIN, top=top, bottom=FOOT)
    edges = _date_axis(axes, stack.bins, width)
    total = np.zeros(len(edges) - 1)
    for layer in stack.layers:
        axes.stairs(total + layer.counts, edges, baseline=total, fill=True, color=layer.colour, linewidth=0)
        total = total + layer.counts
    axes.set_ylim(0, total.max() * 1.05)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
    axes.yaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    axes.set_ylabel(f"posts per {duration(stack.bins.step)}", size=8)
    for mark, row, place, moved in badges:
        centre = moved, 1 + BADGE * (row + 1.4) / height
        loose: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False, "color": mark.colour}
        stem = [0, 1, 1 + 0.8 * BADGE / height, centre[1]]
        axes.plot([place, place, moved, moved], stem, lw=0.8, zorder=0.5, **loose)
        axes.plot(*centre, "o", markersize=13.5, markerfacecolor="white", mew=1.8, zorder=3, **loose)
        axes.text(*centre, mark.name, transform=axes.transAxes, ha="center", va="center_baseline", size=7.5)
    return figure


def badges_per_row(width: float) -> int:
    return int((width - COUNTS - MARGIN) / BADGE)


def draw_layer(bins: Bins, layer: Layer, width: float) -> Picture:
    """One layer of a stack by itself, scaled to its own height."""
    return _strips(bins, layer.counts[None], [""], [layer.colour], width, MARGIN)


def draw_time_curves(activity: Activity, width: float) -> Picture:
    """The time curve of each aspect, the earliest on top."""
    curves = np.asarray(activity.time_curves)
    order = np.argsort(curves.argmax(axis=1), kind="stable")
    aspects = [activity.aspects[row] for row in order]
    names = [f"[{each.id}] {'chatter: ' * (each.id == activity.chatter)}{each.label}" for each in aspects]
    shades = [activity.colours[each.id] for each in aspects]
    return _strips(activity.bins, curves[order], names, shades, width, COUNTS)


@styled()
def draw_course(figure: Figure, zone: ZoneInfo, width: float) -> Picture:
    """The value that stood at each time, with a dot where it came up. A score has a line for each side."""
    drawn, axes = picture(width, 0.75, left=COUNTS, right=MARGIN, top=0.12, bottom=FOOT)
    reports = pl.Series([each.first_post.created_at for each in figure.history]).sort()
    # The picture goes on a little, so that the value that stands shows as a line.
    end = reports[-1] + max((reports[-1] - reports[0]) / 5, timedelta(minutes=5))
    edges = _date_axis(axes, Bins.around(pl.Series([reports[0], end]).dt.convert_time_zone(zone.key)), width)
    times = dates.date2num([each.first_post.created_at for each in figure.history])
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


def _date_axis(axes: Axes, bins: Bins, width: float) -> np.ndarray:
    edges, zone = dates.date2num(bins.edges.to_numpy()), bins.edges[0].tzinfo
    locator = dates.AutoDateLocator(zone, minticks=2, maxticks=int(1.2 * width) + 1)
    day, clock = "%d %b", "%H:%M"
    formatter = dates.ConciseDateFormatter(
        locator,
        zone,
        formats=["%Y", "%b", day, clock, clock, "%H:%M:%S"],
        zero_formats=["", "%Y", day, day, clock, clock],
        show_offset=False,
    )
    # The ticks start afresh each month, which can put the 1st on top of the 31st.
    ticks = np.array(locator.tick_values(bins.edges[0], bins.edges[-1]))
    axes.set_xticks(ticks[np.diff(ticks, append=np.inf) > np.ptp(edges) * DATE / width])
    axes.xaxis.set_major_formatter(formatter)
    axes.set_xlabel(f"from {bins.edges[0]:%d %b %Y}, {zone_name(zone)}", loc="right", size=7.5, labelpad=2)
    axes.set_xlim(edges[0], edges[-1])
    return edges
