"""Whether a number is the event's own figure for a measure, judged beside the other reports of that measure.

The classifier reads one post, so it cannot tell this event's toll from another's, or from a suspect's death.
"""

import numpy as np
import polars as pl
from jaxtyping import Float
from scipy import sparse
from scipy.special import logit

from ppl_tweetsum.classifier.labels import MEASURES
from ppl_tweetsum.summaries.pairs import LIKELY, Pairs
from ppl_tweetsum.summaries.revisions import CUES
from ppl_tweetsum.summaries.terms import unit_rows
from ppl_tweetsum.text.words import stem

VALUE = ["value", "second"]
NOT_COUNTS = {"score": 0.15, "magnitude": 0.7}
"""These have no small steps. Each value needs this share of the commonest one's reports."""
LEAST_CHANCE = 0.02
SURE = 0.85
POSSIBLE = 0.1
"""A number that is this likely to be a quantity's counts as one if other posts give it as such."""
MOST_RAISED = 0.4
"""Other reports raise the classifier's probability to this power at most, as many can share one mistake."""
LEAST_TELLING = 5
"""A smaller number too often equals a toll by chance."""
DOUBT = 0.75
"""What a figure loses of its weight if it is only feared, estimated or unconfirmed."""
NEIGHBOURS = 12
"""A report is compared with so many before it and after it."""
SIGNS = (
    "develops",
    "is_major",
    "is_tentative",
    "is_opinion",
    "revises",
    "denial",
    "happening",
    "record",
    "suspect",
    "arrest",
    "victim",
)


def with_cues(numbers: pl.DataFrame, pairs: Pairs) -> pl.DataFrame:
    """Give each of the classifier's numbers its `number`, its `document`, and what that is like."""
    cues = pairs.posts[numbers["text"]].select("develops", *CUES[1:])
    # "5 to 15 dead" is an estimate, and counts as its lower end. "Up from 5 to 15" is not.
    start = pl.when(pl.col("revises") < LIKELY, pl.col("measure") != "score").then("range_start")
    numbers = numbers.with_row_index("number").with_columns(*cues, document="text")
    return numbers.with_columns(
        value=pl.coalesce(start, "value"), is_tentative=pl.max_horizontal("is_tentative", start.is_not_null())
    )


def believed(numbers: pl.DataFrame, pairs: Pairs) -> pl.DataFrame:
    """Keep the measures' reports. A doubtful one has no `weight`, and stays if others give its value."""
    chance, its_own, alike = pl.col("chance"), pl.col("is_measure"), ("value", "unit")
    # "350 stranded" is one measure wherever it is written, and the surest reading tells which.
    surest = pl.col("measure").get(its_own.arg_max()).over(alike)
    is_unsure = (its_own < SURE) & (its_own.max().over(alike) >= SURE) & (pl.col("value") >= LEAST_TELLING)
    reports = possible_reports(
        numbers.with_columns(measure=pl.when(is_unsure).then(surest).otherwise("measure"))
    )
    chances = pairs.judge("figure", report_features(reports, pairs)) if len(reports) else np.zeros(0)
    if pairs.is_short:
        chances = np.maximum(chances, (chances + reports["is_measure"].to_numpy() ** 2) / 2)
    reports = reports.with_columns(chance=pl.min_horizontal(pl.Series(chances), its_own**MOST_RAISED))
    is_known = (chance > LIKELY).any().over("measure", *VALUE)
    # A post with two values, such as the scores of two games, is sure of neither.
    rivals = pl.struct(VALUE).n_unique().over("measure", "document")
    weight = chance * pl.col("develops").sqrt() * (1 - DOUBT * pl.col("is_tentative")) / rivals**2
    reports = reports.filter(pl.max_horizontal(chance, its_own) > POSSIBLE, is_known)
    reports = reports.with_columns(weight=weight * (chance > LIKELY))
    return pl.concat([reports, _misread(numbers, reports, pairs.posts)], how="diagonal_relaxed")


def _misread(numbers: pl.DataFrame, reports: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Return, as reports without weight, other numbers with a toll's value, and its unit or kind of news."""
    tolls = reports.filter(~pl.col("measure").is_in(list(NOT_COUNTS)), pl.col("value") >= LEAST_TELLING)
    tolls = tolls.select("measure", "value", "unit").unique()
    others = numbers.lazy().filter(~pl.col("number").is_in(reports["number"].implode()))
    found = (
        others.select("number", "document", "value", "unit", "is_amount", "is_aside")
        .join(tolls.drop("unit").unique().lazy(), "value")
        .join(tolls.with_columns(has_unit=True).lazy(), tolls.columns, "left")
        .join(reports.lazy().filter(pl.col("denial") < LIKELY), ["document", "measure"], "anti")
    )

    def label(name: str) -> pl.Expr:
        return pl.lit(posts[name]).gather("document")

    agrees = pl.any_horizontal(
        (pl.col("measure") == name) & (label(MEASURES[name][0]) > LIKELY) for name in MEASURES
    )
    is_free = pl.col("is_amount") + pl.col("is_aside") < LIKELY
    # A number that seems to be another event's is this one's after all, unless the post looks back or denies.
    is_plain = pl.max_horizontal(label("record"), label("denial")) < LIKELY
    is_toll = (agrees & is_free) | (pl.col("has_unit") & ((pl.col("is_aside") < LIKELY) | is_plain))
    misread = others.drop("measure").join(found.filter(is_toll).select("number", "measure"), "number")
    return misread.sort("number", "measure").with_columns(weight=0.0, second=None).collect()


def possible_reports(numbers: pl.DataFrame) -> pl.DataFrame:
    """Keep the classifier's numbers that might be a measure's, those of one measure together."""
    score, second = pl.col("measure") == "score", pl.col("second")
    return (
        numbers.filter(pl.col("is_measure") > LEAST_CHANCE, ~score | second.is_not_null())
        .with_columns(
            # Either team may be named first. Elsewhere a pair is a range, which counts as its lower end.
            value=pl.when(score).then(pl.max_horizontal(VALUE)).otherwise("value"),
            second=pl.when(score).then(pl.min_horizontal(VALUE)),
        )
        .sort("measure", maintain_order=True)
    )


def report_features(reports: pl.DataFrame, pairs: Pairs) -> Float[np.ndarray, "report feature"]:
    """Describe each of the `possible_reports`, of which there must be some."""
    return np.vstack([_features(rows, pairs) for rows in reports.partition_by("measure")]).astype(np.float32)


def _features(reports: pl.DataFrame, pairs: Pairs) -> Float[np.ndarray, "report feature"]:
    chance, posts, measure = pl.col("is_measure"), pairs.posts[reports["text"]], reports["measure"][0]
    others = chance.sum() - chance + 0.5

    def alike(*keys: str | pl.Expr) -> pl.Expr:
        return chance.sum().over(*keys) - chance

    counts = reports.select(
        total=others.log(),
        same_value=alike(*VALUE).log1p(),
        their_chance=(alike(*VALUE) + chance) / pl.len().over(VALUE),
        same_unit=alike(stem(pl.col("unit"))) / others,
        rivals=alike("text"),
        size=pl.col("value").log1p().log1p(),
    )
    chances = np.column_stack(
        [
            reports.select(
                "is_measure", "is_amount", "is_aside", theirs=pl.col("is_aside").mean().over(VALUE)
            ),
            posts.select(*SIGNS, pl.sum_horizontal(MEASURES[measure]).alias("agrees")),
        ]
    )
    kind = np.tile([measure == name for name in ("dead", "score", "magnitude")], (len(reports), 1))
    return np.column_stack(
        [logit(chances.clip(0.01, 0.99)), counts, kind, *_wording(reports, pairs), *_course(reports)]
    )


def _wording(reports: pl.DataFrame, pairs: Pairs) -> list[Float[np.ndarray, " report"]]:
    """Tell how like a report is to those of other values and to all posts, and if its words are new."""
    terms, chance = pairs.terms, reports["is_measure"].to_numpy() ** 2
    vectors = unit_rows(terms.vectors[reports["text"].to_numpy()] * ~terms.is_number)
    value = reports.select(pl.struct(VALUE).rank("dense") - 1).to_series().to_numpy()
    by_value = sparse.csr_array((chance, (value, np.arange(len(value))))) @ vectors
    total = by_value.sum(axis=0)
    own = (vectors @ by_value.T)[np.arange(len(value)), value]
    others = np.sqrt((total @ total - 2 * by_value @ total + (by_value**2).sum(axis=1)).clip(1e-6))
    likeness, commonness = (vectors @ total - own) / others[value], vectors.sign() @ terms.frequency**2
    has = vectors.sign()
    return [
        likeness,
        *(
            np.log((x + 0.02) / (np.average(x, weights=chance) + 0.02))
            for x in (likeness.clip(0), np.sqrt(commonness) / len(pairs.posts))
        ),
        vectors**2 @ (has.sum(axis=0) == 1),
    ]


def _course(reports: pl.DataFrame) -> list[Float[np.ndarray, " report"]]:
    """Tell how a value stands to those reported just before it, and just after."""
    size, chance = (
        np.lib.stride_tricks.sliding_window_view(np.pad(x, NEIGHBOURS), 2 * NEIGHBOURS + 1)
        for x in (np.log1p(reports["value"].to_numpy()), reports["is_measure"].to_numpy() ** 2)
    )
    found, own = [], size[:, NEIGHBOURS, None]
    for side in (slice(NEIGHBOURS), slice(NEIGHBOURS + 1, None)):
        step, weights = own - size[:, side], chance[:, side] / (chance[:, side].sum(1, keepdims=True) + 1)
        found += [(weights * x).sum(1) for x in (step == 0, step.clip(0, 3), -step.clip(-3, 0), 1)]
    return found
