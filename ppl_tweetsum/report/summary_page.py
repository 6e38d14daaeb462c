"""What a summary's page says, beyond the summary itself."""

import re
import shlex
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ppl_tweetsum.api.run import Run
from ppl_tweetsum.errors import flag
from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.report import graph_chart, time_charts
from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.canvas import NARROW, WIDE, Picture
from ppl_tweetsum.report.timescale import find_onset
from ppl_tweetsum.retrieval import Search

PHRASES_DRAWN = 4
EVIDENCE_WORDS = 20
ADDED_EXAMPLES = 8


def summary_content(summary: Run) -> dict[str, Any]:
    """The variables of `summary.html`."""
    activity, posts, evidence = Activity(summary), summary.corpus.posts, summary.evidence
    pictures: dict[str, Callable[[float], Picture]] = {
        "volume": partial(time_charts.draw_volume, activity),
        "intensity": partial(time_charts.draw_intensity, activity),
    }
    if activity.time_curves is not None:
        pictures["time_curves"] = partial(time_charts.draw_time_curves, activity)
    if isinstance(evidence, EventGraph) and len(evidence.scores):
        pictures["graph"] = partial(graph_chart.draw_graph, evidence, activity.colours)
    search = _search(summary.search, evidence if isinstance(evidence, Posterior) else None)
    quoted = [post for x in summary.lines for post in (x, x.overtaken_by, *x.related, *x.disputing) if post]
    quoted += [figure.standing.first_post for figure in summary.figures]
    edges = activity.bins.edges
    times = posts["created_at"].filter(posts["created_at"].is_between(edges[0], edges[-1], "left"))
    return {
        "summary": summary,
        "headline": _headline(search["queries"][0]) if search else "What happened",
        "activity": activity,
        "posts": posts,
        "colours": activity.colours,
        "shown": [post.id for post in quoted] + [post["id"] for post in search.get("examples", ())],
        "span": (times.min(), times.max()),
        "onset": find_onset(times),
        # A picture that merely shrank would be too small to read on a phone.
        "pictures": {name: (draw(WIDE), draw(NARROW)) for name, draw in pictures.items()},
        "courses": {
            aspect.id: time_charts.draw_phrases(activity, aspect.phrases[:PHRASES_DRAWN], aspect.id, NARROW)
            for aspect in activity.aspects
            if aspect.phrases
        },
        "figures": [(each, time_charts.draw_course(activity.bins, each, NARROW)) for each in summary.figures],
        "phrases_drawn": PHRASES_DRAWN,
        "search": search,
        # One command makes neither a summary of your own fit, nor one that was updated.
        "command": command_line(summary.settings) if summary.search and not summary.is_update else None,
    }


def _headline(query: str) -> str:
    """A query without its alternatives.

    >>> _headline("facebook | fb ipo")
    'facebook ipo'
    """
    return re.sub(r"\s*\|\s*\S*", "", query) or query


def _search(search: Search | None, posterior: Posterior | None) -> dict[str, Any]:
    """Why posts were added: their commonest evidence, and examples from the surest to the least sure."""
    if not search or not search.queries:
        return {}
    added = search.posts.filter("selected", ~pl.col("matched"))
    added = added.sort("score", descending=True, maintain_order=True)
    words = added["evidence"].explode().drop_nulls().value_counts()
    distinct = added.unique("text", keep="first", maintain_order=True)
    ranks = np.linspace(0, len(distinct) - 1, min(len(distinct), ADDED_EXAMPLES)).astype(int)
    return {
        "queries": search.queries,
        "words": words.sort("count", "evidence", descending=[True, False]).head(EVIDENCE_WORDS).rows(),
        "examples": distinct[ranks].select("id", "created_at", "text", "evidence").to_dicts(),
        # Suggestions come from topics, which the other methods would have to fit just for this.
        "suggestions": search.suggest(posterior) if posterior else (),
        **search.counts,
    }


def command_line(settings: Mapping[str, Any]) -> str:
    """The command with these settings.

    >>> command_line({"query": ("fb ipo",), "k": 8, "paper": True, "focus": None, "time_column": "when"})
    "tweetsum summarize FILE -q 'fb ipo' -k 8 --paper --time-column when"
    """
    words = ["tweetsum", "summarize", "FILE"]
    for name, values in settings.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if value is True:
                words.append(flag(name))
            elif value is not None and value is not False:
                words += [flag(name), str(value)]
    return shlex.join(words)
