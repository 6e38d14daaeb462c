"""Pictures of a summary for notebooks, with a fit's traces and an evaluation's curves.

Each function returns a matplotlib figure, which shows as a cell's last value and has `savefig`. Where a
`Fit` stands in for a `Summary`, its default summary is drawn.

>>> import ppl_tweetsum as ts
>>> from ppl_tweetsum.data import DEMO_POSTS
>>> figure = ts.plots.phrases(ts.summarize(DEMO_POSTS, method="sumbasic"), ["diesel", "ferry"])
>>> figure.axes[0].texts[0].get_text().split()[0]
'diesel'
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ppl_tweetsum.api.run import Run
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.report import graph_chart, stacks, time_charts
from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.canvas import MUTED, WIDE, Picture, colour, label, styled

if TYPE_CHECKING:
    from ppl_tweetsum.api.fitting import Fit
    from ppl_tweetsum.evaluation import Evaluation

__all__ = ["event_graph", "intensity", "phrases", "precision_recall", "time_curves", "traces", "volume"]


def volume(result: Run | Fit) -> Picture:
    """Posts over time with a letter for each line. The dark part supports a line."""
    return time_charts.draw_stack(stacks.volume(_activity(result)), WIDE)


def intensity(result: Run | Fit) -> Picture:
    """The expected posts of each aspect over time: Chua and Asur's figures 6 and 8(a)."""
    activity = _activity(result)
    return time_charts.draw_stack(stacks.by_aspect(activity, activity.intensity), WIDE)


def time_curves(result: Run | Fit) -> Picture:
    """Each aspect's density of time, over real dates: Chua and Asur's figure 8(b)."""
    activity = _activity(result)
    if activity.time_curves is None:
        raise InputError(
            "Only a model that observes the posts' times, as the default and GDTM do, has time curves. "
            "A saved model of your own must be passed to `load`."
        )
    return time_charts.draw_time_curves(activity, WIDE)


def phrases(result: Run | Fit, which: int | str | Sequence[str]) -> Picture:
    """The course of phrases over time: Chua and Asur's figures 3 and 4.

    `which` is an aspect's number, for its top phrases, or your own. A post counts if it has all the words.
    """
    activity = _activity(result)
    aspects, aspect = activity.summary.aspects, -1
    if isinstance(which, int | np.integer):
        if not 0 <= which < len(aspects):
            raise InputError(f"There is no aspect {which}: they run from 0 to {len(aspects) - 1}.")
        aspect, which = int(which), aspects[which].phrases
    if not (chosen := [which] if isinstance(which, str) else which):
        raise InputError('There is no phrase to draw. Give some, such as ["price", "38"].')
    return time_charts.draw_phrases(activity, chosen, aspect, WIDE)


def event_graph(summary: Run) -> Picture:
    """EventRank's entities and event phrases, coloured by sub-event, with a letter for each line."""
    if not isinstance(graph := getattr(summary, "evidence", None), EventGraph):
        raise InputError('Only a summary made with method="eventrank" has an event graph.')
    return graph_chart.draw_graph(graph, summary.lines, Activity(summary).colours, WIDE)


@styled()
def traces(result: Run | Fit, sites: Sequence[str] = ("peak", "spread")) -> Picture:
    """The log joint density and those of `sites` that the model has, draw by draw, with a line per chain.

    Up to 20 topics have their aspects' colours. "peak" is drawn as dates, and other sites as the model has
    them. A variational fit shows its objective alone, since its draws are independent.
    """
    fit = result.evidence if isinstance(result, Run) else result
    if not isinstance(fit, Posterior):
        raise InputError("Only a topic model has traces: SumBasic and EventRank fit none.")
    is_sampled = fit.converged is None
    chains = {name: draws for name, draws in fit.estimate.chains.items() if is_sampled and name in sites}
    figure = Picture((WIDE, 0.6 + 1.6 * (1 + len(chains))), layout="constrained")
    panels = figure.subplots(1 + len(chains), sharex=True, squeeze=False)[:, 0]
    panels[0].plot(fit.log_joint.T, color=MUTED, linewidth=1)
    panels[0].set_ylabel("log joint" if is_sampled else "objective")
    panels[-1].set_xlabel("draw" if is_sampled else "check")
    for axes, (name, draws) in zip(panels[1:], chains.items(), strict=True):
        by_topic = draws.shape[2:] == (fit.num_topics,)
        if name == "peak":
            draws = fit.corpus.clock.to_dates(draws).to_numpy().reshape(draws.shape)
        for number, series in enumerate(draws.reshape(*draws.shape[:2], -1).T):
            axes.plot(series, color=colour(number) if by_topic else MUTED, linewidth=0.8)
        axes.set_ylabel(name)
    return figure


@styled()
def precision_recall(evaluation: Evaluation) -> Picture:
    """Each method's mean curve over seeds, by event and reference: Chua and Asur's figure 11."""
    if evaluation.curves.is_empty():
        raise InputError("This evaluation has no curves. They need an event with a query and references.")
    curves = evaluation.curves.group_by("event", "reference", "method", "rank", maintain_order=True).agg(
        pl.mean("precision", "recall")
    )
    methods = curves["method"].unique(maintain_order=True).to_list()
    panels = curves.partition_by("event", "reference", as_dict=True)
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Picture((WIDE, 0.5 + 2.4 * rows), layout="constrained")
    legend = {}
    for number, (names, panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xlabel="recall", ylabel="precision")
        axes.set_title("\n".join(label(name, 90 // columns) for name in names), size=9)
        for (method,), curve in panel.group_by("method", maintain_order=True):
            (legend[method],) = axes.plot(curve["recall"], curve["precision"], f"C{methods.index(method)}")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4)
    return figure


def _activity(result: Run | Fit) -> Activity:
    return Activity(result if isinstance(result, Run) else result.summarize())
