"""The scores of an evaluation, and paired comparisons between its methods."""

from dataclasses import dataclass

import polars as pl
from scipy import stats

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.output import aligned_rows

BASELINE = "random"
CONFIDENCE = 0.95


def check_baseline(baseline: str, methods: list[str]) -> None:
    """Raise `InputError` unless the baseline is one of the methods."""
    if baseline not in methods:
        raise InputError(f"The baseline {baseline!r} is not evaluated. Choose from {', '.join(methods)}.")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` measured. It prints as a table.

    Attributes:
        scores: A `value` for each `event`, `method`, `seed` and `metric`.
        curves: For each `event`, `method`, `seed` and `reference`, the n-gram `precision` and `recall` of
            the top `rank` posts that the query missed, at ranks of two significant figures.
    """

    scores: pl.DataFrame
    curves: pl.DataFrame

    def compare(self, baseline: str = BASELINE) -> pl.DataFrame:
        """Return the `mean` over `events` by `metric` and `method`, and its `difference` from `baseline`.

        `low` and `high` bound a 95% t interval of the difference, paired by event and seed. Runs on one event
        are not independent, so seeds are averaged within each event first. With one event the interval is
        over its seeds, and says nothing of other events.
        """
        check_baseline(baseline, self.scores["method"].unique(maintain_order=True).to_list())
        theirs = self.scores.filter(method=baseline).select("event", "seed", "metric", theirs="value")
        paired = self.scores.join(theirs, on=["event", "seed", "metric"], maintain_order="left")
        paired = paired.with_columns(difference=pl.col("value") - pl.col("theirs"))
        rows = []
        for (metric, method), runs in paired.group_by("metric", "method", maintain_order=True):
            events = runs["event"].n_unique()
            units = runs.group_by("event" if events > 1 else "seed", maintain_order=True)
            _, values, differences = map(pl.Series.to_numpy, units.agg(pl.mean("value", "difference")))
            low = high = None
            if len(differences) > 1:
                reach = stats.t.ppf((1 + CONFIDENCE) / 2, len(differences) - 1) * stats.sem(differences)
                low, high = differences.mean() - reach, differences.mean() + reach
            rows.append((metric, method, events, values.mean(), differences.mean(), low, high))
        figures = dict.fromkeys(["mean", "difference", "low", "high"], pl.Float64)
        schema = {"metric": pl.String, "method": pl.String, "events": pl.Int64, **figures}
        return pl.DataFrame(rows, schema, orient="row").sort("metric", maintain_order=True)

    def render(self, baseline: str = BASELINE) -> str:
        """Return `compare` as a table of text."""
        cells = [("metric", "method", "events", "mean", f"against {baseline} [95% interval]")]
        for metric, method, events, mean, difference, low, high in self.compare(baseline).iter_rows():
            interval = "" if low is None else f" [{low:+.3f}, {high:+.3f}]"
            against = "" if method == baseline else f"{difference:+.3f}{interval}"
            cells.append((metric, method, str(events), f"{mean:.3f}", against))
        return "".join(row + "\n" for row in aligned_rows(cells))

    def __repr__(self) -> str:
        return self.render()
