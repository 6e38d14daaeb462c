"""One thing that posts count, such as the dead, from its reports to the values that stood in turn."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from ppl_tweetsum.summaries.credence import NOT_COUNTS, VALUE
from ppl_tweetsum.summaries.pairs import Pairs
from ppl_tweetsum.summaries.revisions import (
    CUES,
    LEAST_CLAIM,
    SHORTEST_WINDOW,
    Course,
    Reports,
    Value,
    amount_history,
    common_history,
    plain_history,
    toll_history,
    with_return,
)

MAIN_SHARES = {True: 0.01, False: 0.04}
"""The share of the event's reports that a measure needs to be a main quantity, and another amount."""
SAME_QUAKE = 0.75
"""A magnitude that is further than this from the commonest is another shock's."""
EVENT_WORD = 3
"""A term of so many documents ties a report to the event."""
PASSING = ("missing", "without supply")
"""These fall in the ordinary course of things."""


class Quantity(NamedTuple):
    """One thing that posts count.

    Attributes:
        name: A measure such as "dead", or the unit of another amount.
        values: Those that stood in turn. The last one stands.
        first_reports: For each of them, the document that brought it up.
        reports: The `value` and `second` that each `document` gives, with the `weight` of its word.
        is_measure: Whether it is one of the classifier's `MEASURES`.
    """

    name: str
    values: tuple[Value, ...]
    first_reports: tuple[int, ...]
    reports: pl.DataFrame
    is_measure: bool

    def documents_giving(self, value: Value) -> np.ndarray:
        return self.reports.filter(_gives(value))["document"].to_numpy()

    def strays(self) -> np.ndarray:
        """Return the documents whose value is not the last, and was not the one that stood in their time."""
        timely = [self.documents_giving(value) for value in self.values]
        # Reports of two values mingle for a while, so a value lasts until the next but one comes up.
        ends = [*self.first_reports[2:], np.inf, np.inf]
        return np.setdiff1d(
            self.reports["document"],
            np.concatenate([x[x < end] for x, end in zip(timely, ends, strict=False)]),
        )

    def is_main(self, event_reports: float) -> bool:
        """Tell whether it is reported often enough, and believably enough, to stand beside the timeline."""
        standing = self.reports.filter(pl.col("document").is_in(self.documents_giving(self.values[-1])))
        is_common = self.weight >= MAIN_SHARES[self.is_measure] * event_reports
        return (
            is_common
            and standing["weight"].to_numpy().max() >= LEAST_CLAIM
            and (self.is_measure or len(self.values) > 1)
        )

    @property
    def wavers(self) -> bool:
        """Whether its values rise and fall again and again, as do readings of several things in one unit."""
        directions = np.sign(np.diff([value.number for value in self.values]))
        return int(np.count_nonzero(np.diff(directions))) > 1

    @property
    def weight(self) -> float:
        return float(self.reports["weight"].sum())


def sure_reports(reports: pl.DataFrame) -> tuple[pl.DataFrame, Reports]:
    """Return the reports that have a weight, one for each document and value, in both forms."""
    sure = _distinct(reports).filter(pl.col("weight") > 0)
    values = [Value(*pair) for pair in sure.select(VALUE).rows()]
    return sure, Reports(values, sure["weight"].to_numpy(), sure.select(CUES).to_numpy())


def _gives(value: Value) -> pl.Expr:
    return (pl.col("value") == value.number) & pl.col("second").eq_missing(value.second)


def _distinct(reports: pl.DataFrame) -> pl.DataFrame:
    reports = reports.cast({"weight": pl.Float64}).sort("document", "weight", descending=[False, True])
    return reports.unique(["document", *VALUE], keep="first", maintain_order=True)


def of_measure(reports: pl.DataFrame, pairs: Pairs) -> Quantity:
    """Follow the believed reports of one measure."""
    name, judge = reports["measure"][0], partial(pairs.judge, "standing")
    reports = reports.sort("document", maintain_order=True)
    reports = reports.remove(_is_other_incident(reports, pairs))
    if name == "magnitude":
        commonest = pl.col("value").get(pl.col("weight").sum().over("value").arg_max())
        reports = reports.filter((pl.col("value") - commonest).abs() <= SAME_QUAKE)
    history: Callable[[Reports], list[Course]] = partial(toll_history, judge=judge)
    if name in NOT_COUNTS:
        history = partial(common_history, share=NOT_COUNTS[name])
    elif pairs.is_short:
        history = partial(plain_history, may_fall=name in PASSING)
    if pairs.is_short:
        reports = reports.with_columns(pl.col("weight") * ~_is_copy(reports, pairs))
    # The correction of a toll often quotes the old one, which it does not bring back.
    if pairs.is_short and name == "score":
        history = partial(with_return, history=history)
    return _quantity(name, reports, history)


def _is_copy(reports: pl.DataFrame, pairs: Pairs) -> pl.Series:
    """Tell which reports repeat the value and the words of an earlier one, once another value has come up."""
    value = reports.select(pl.struct(VALUE).rank("dense")).to_series().to_numpy()
    documents, run = reports["document"].to_numpy(), np.cumsum(np.diff(value, prepend=0) != 0)
    repeats = pairs.copies(documents, documents) & (value[:, None] == value) & (run[:, None] > run)
    return pl.Series(repeats @ reports["weight"].to_numpy() > 0)


def _is_other_incident(reports: pl.DataFrame, pairs: Pairs) -> pl.Series:
    """Tell which reports announce a happening in words and a value of their own, and so revise nothing."""
    terms, has = pairs.terms, pairs.terms.has[reports["document"].to_numpy()]
    is_common = ((has.sum(axis=0) > 1) | (terms.frequency >= EVENT_WORD)) & ~terms.is_number
    is_alone = pl.Series(has @ is_common == 0)
    announces = pairs.posts["happening"].gather(reports["document"]) > reports["revises"]
    return is_alone & announces & reports["value"].is_unique() & ((reports["weight"] > 0).cum_sum() > 1)


def of_amount(reports: pl.DataFrame) -> Quantity:
    """Follow the numbers of one series."""
    name, chance = str(reports["unit"].drop_nulls().mode().min() or "amount"), pl.col("is_amount").mean()
    reports = reports.with_columns(
        chance=chance, weight=(pl.col("develops") * chance).sqrt(), second=pl.lit(None, pl.Float64)
    )
    return _quantity(name, reports, amount_history)._replace(is_measure=False)


def _quantity(name: str, reports: pl.DataFrame, history: Callable[[Reports], list[Course]]) -> Quantity:
    reports, (sure, told) = _distinct(reports), sure_reports(reports)
    values, rows, _ = zip(*history(told), strict=True)
    rounded = [
        value for value, second in reports.select(VALUE).rows() if Value(value, second).rounds(values[-1])
    ]
    # "Over 1,100" after 1,127 is neither a report of it nor a rival.
    is_rounded = pl.col("value").is_in(rounded) & (pl.col("value") != values[-1].number)
    kept = reports.remove(is_rounded & (pl.col("document") > sure["document"][rows[-1]]))
    # A doubtful report may have come just before the first sure one.
    first_reports = tuple(
        reports.filter(pl.col("document") >= max(first - SHORTEST_WINDOW, before), _gives(value))["document"][
            0
        ]
        for value, (before, first) in zip(
            values, pairwise([0, *sure["document"].gather(list(rows))]), strict=True
        )
    )
    return Quantity(name, values, first_reports, kept.select("document", *VALUE, "weight"), True)
