"""What a summary's page says, beyond the summary itself."""

from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ppl_tweetsum.api.run import Run
from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.report import graph_chart, stacks, time_charts
from ppl_tweetsum.report.activity import FEWEST_FOR_A_COURSE, MOST_NAMED, Activity
from ppl_tweetsum.report.canvas import NARROW, WIDE, Picture
from ppl_tweetsum.report.evidence import find_evidence
from ppl_tweetsum.report.provenance import command_line, search_account
from ppl_tweetsum.report.timescale import Bins, find_onset, find_peak
from ppl_tweetsum.summaries import Aspect
from ppl_tweetsum.summaries.timeline import Figure, Section
from ppl_tweetsum.summaries.titles import event_name

MOST_ROWS = 25
MOST_EVENTS_DRAWN = 12
FEWEST_FOR_A_CARD = 3


class Card(NamedTuple):
    """An aspect, with a picture and a `peak` if it has posts enough."""

    aspect: Aspect
    picture: Picture | None
    peak: str | None


class Part(NamedTuple):
    """A section, or the whole timeline, with the numbers of its lines and its figures' pictures."""

    section: Section | None
    lines: list[int]
    figures: list[tuple[Figure, Picture | None]]
    onset: datetime | None


class SummaryPage:
    """What the templates of a summary show. Whatever takes time is worked out once."""

    def __init__(self, summary: Run) -> None:
        self.summary, self.activity = summary, Activity(summary)
        self.events = [section for section in summary.sections if not section.day and section.posts]
        self.is_drawn = len(self.activity.posts) >= FEWEST_FOR_A_COURSE

    def content(self, room: int) -> dict[str, Any]:
        """Return the variables of `summary.html`, for a page that quotes about `room` posts.

        The lists under the lines are shortened first. Then the lines with the least support are left out.
        """
        summary, activity, lines = self.summary, self.activity, self.summary.lines
        numbers = sorted(sorted(range(len(lines)), key=lambda number: -lines[number].support)[:room])
        evidence = find_evidence(activity, numbers, min(MOST_ROWS, room // (len(lines) or 1)))
        quoted = [post for number in numbers for post in (lines[number], lines[number].overtaken_by) if post]
        quoted += [row for found in evidence.values() for listing in found for row in listing.rows]
        quoted += [revision.first_post for figure in summary.figures for revision in figure.history]
        times, peak = activity.posts["created_at"], find_peak(activity.volume)
        drawn = times.filter(times.is_between(activity.bins.edges[0], activity.bins.edges[-1], "left"))
        return {
            "page": self,
            "summary": summary,
            "activity": activity,
            "zone": summary.zone,
            "colours": activity.colours,
            "posts": activity.posts,
            "shown": [post.id for post in quoted] + [post["id"] for post in self.search.get("examples", ())],
            "span": (drawn[0], drawn[-1]),
            "peak": activity.bins.name(peak) if self.is_drawn and peak is not None else None,
            "parts": self._parts(numbers, room),
            "evidence": evidence,
            "line_numbers": {lines[number].id: number for number in numbers},
            "room": room,
            # One command makes neither a summary of your own fit, nor one that was updated.
            "command": command_line(summary.settings) if summary.search and not summary.is_update else None,
        }

    @cached_property
    def title(self) -> str:
        summary = self.summary
        if summary.title:
            return summary.title
        if len(self.events) > 1:
            return ", ".join(event.title for event in self.events[:2]) + " and more" * (len(self.events) > 2)
        name = event_name(summary.corpus, np.unique(self.activity.posts["document"]))
        return name or "What happened"

    @cached_property
    def onset(self) -> datetime | None:
        """When posting picked up. Separate events have no common onset."""
        has_one = self.is_drawn and len(self.events) <= 1
        return self._onset(self.activity.posts, self.activity.bins) if has_one else None

    @cached_property
    def charts(self) -> dict[str, stacks.Stack]:
        """The charts that can be explored, by name."""
        activity = self.activity
        if not self.is_drawn:
            return {}
        charts = {"volume": stacks.volume(activity)}
        if len(self.cards) > 1:
            charts["aspects"] = stacks.by_aspect(activity, activity.members)
        if len(self.events) > 1:
            charts["volume"].marks.clear()
            events = [
                event for event in self.events[:MOST_EVENTS_DRAWN] if event.posts >= FEWEST_FOR_A_COURSE
            ]
            charts |= {f"section-{event.id}": stacks.volume(activity, event.id) for event in events}
        return charts

    @cached_property
    def pictures(self) -> dict[str, list[Picture]]:
        """Each picture for a desk, and again for a phone, where a shrunken one would be too small to read."""
        activity, graph, widths = self.activity, self.summary.evidence, (WIDE, NARROW)
        drawn = {
            name: [time_charts.draw_stack(x, width) for width in widths] for name, x in self.charts.items()
        }
        if "aspects" in drawn and activity.time_curves is not None:
            drawn["time_curves"] = [time_charts.draw_time_curves(activity, width) for width in widths]
        if isinstance(graph, EventGraph) and len(graph.scores):
            drawn["graph"] = [
                graph_chart.draw_graph(graph, self.summary.lines, activity.colours, width) for width in widths
            ]
        return drawn

    @cached_property
    def cards(self) -> dict[int, Card]:
        """The aspects that are drawn and have posts enough, by number, those of the timeline first."""
        activity, cards = self.activity, {}
        layers = {layer.aspect: layer for layer in stacks.by_aspect(activity, activity.members).layers}
        for aspect in activity.ranked:
            if aspect.id in layers and activity.sizes[aspect.id] >= FEWEST_FOR_A_CARD and self.is_drawn:
                layer = layers[aspect.id]
                peak, has_course = find_peak(layer.counts), layer.counts.sum() >= FEWEST_FOR_A_COURSE
                picture = time_charts.draw_layer(activity.bins, layer, NARROW) if has_course else None
                cards[aspect.id] = Card(aspect, picture, None if peak is None else activity.bins.name(peak))
        return cards

    @cached_property
    def other_aspects(self) -> list[Aspect]:
        return [aspect for aspect in self.activity.ranked[:MOST_NAMED] if aspect.id not in self.cards]

    @cached_property
    def search(self) -> dict[str, Any]:
        fit = self.summary.evidence
        return search_account(self.summary.search, fit if isinstance(fit, Posterior) else None)

    @cached_property
    def _courses(self) -> list[tuple[Figure, Picture | None]]:
        """Each figure, with the picture of its course if it ever changed."""
        zone = self.summary.zone
        return [
            (figure, time_charts.draw_course(figure, zone, NARROW) if len(figure.history) > 1 else None)
            for figure in self.summary.figures
        ]

    def _onset(self, posts: pl.DataFrame, bins: Bins) -> datetime | None:
        stream = self.summary.search.stream.posts if self.summary.search else self.activity.posts
        return find_onset(posts["created_at"], bins, stream["created_at"][0])

    def _parts(self, numbers: list[int], room: int) -> list[Part]:
        """Split the lines by section. A section without lines is shown as far as there is `room`."""
        summary, parts = self.summary, []
        by_section: dict[int | None, list[int]] = {}
        for number in numbers:
            by_section.setdefault(summary.lines[number].section, []).append(number)
        for section in summary.sections:
            if section.id in by_section or section.id < room:
                onset = self.onset
                if chart := self.charts.get(f"section-{section.id}"):
                    onset = self._onset(self.activity.posts.filter(section=section.id), chart.bins)
                figures = [each for each in self._courses if each[0].section == section.id]
                parts.append(Part(section, by_section.get(section.id, []), figures, onset))
        figures = [each for each in self._courses if each[0].section is None]
        return [*parts, Part(None, by_section.get(None, []), figures, self.onset)]
