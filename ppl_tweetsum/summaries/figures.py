"""The event's quantities, such as its dead, and the values that posts give for them over time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ppl_tweetsum.classifier import Classified
from ppl_tweetsum.classifier.labels import MEASURES
from ppl_tweetsum.summaries.revisions import LEAST_CLAIM, Reports, Value, history
from ppl_tweetsum.summaries.terms import Terms, unit_rows
from ppl_tweetsum.text.word_table import count_pairs
from ppl_tweetsum.text.words import stem

LIKELY = 0.5
POSSIBLE = 0.1
"""A number that is this likely to be a quantity's counts as one if other posts give it as such."""
SAME_AMOUNT = 0.5
"""The cosine from which two posts that count the same unit are taken to count the same thing."""
MOST_UNITS, MOST_REPORTS_OF_UNIT = 50, 300
ECHO, ECHO_WEIGHT, ECHOES_SOUGHT = 0.7, 0.3, 300
"""A report with this cosine to one of the first few of its value counts for little."""
DOUBT = 0.75
"""What a figure loses of its weight if it is only feared, estimated or unconfirmed."""
USUAL_LIKENESS = 0.85
ENOUGH_REPORTS = 15
NOT_COUNTS = {"score": 0.15, "magnitude": 0.7}
"""These have no small steps. Each value needs this share of the commonest one's reports."""
MAIN_SHARES = {True: 0.01, False: 0.04}
"""The share of the event's reports that a measure needs to be a main quantity, and another amount."""
MOST_MAIN = 5

_VALUE = ["value", "second"]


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
        found = self.reports.filter(
            pl.col("value") == value.number, pl.col("second").eq_missing(value.second)
        )
        return found["document"].to_numpy()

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
    def weight(self) -> float:
        return float(self.reports["weight"].sum())


@dataclass(frozen=True, eq=False)
class Figures:
    """The quantities, most reported first, and what each document says of them.

    Attributes:
        num_main: How many of the first quantities are the event's main ones.
        counts: [document, quantity] 1 where the document gives any value.
        gives_standing: [document, quantity] 1 where it gives the value that stands.
        gives_value: [document, value] 1 where it gives that value of that quantity.
        is_stray: Whether it gives a value of a main quantity that did not stand when it was written.
    """

    quantities: tuple[Quantity, ...]
    num_main: int
    counts: sparse.csr_array
    gives_standing: sparse.csr_array
    gives_value: sparse.csr_array
    is_stray: Bool[np.ndarray, " document"]

    @classmethod
    def of(cls, classified: Classified, terms: Terms) -> "Figures":
        posts, numbers = classified
        score, second = pl.col("measure") == "score", pl.col("second")
        numbers = (
            numbers.rename({"text": "document"})
            .with_columns(
                # Either team may be named first. Elsewhere a pair is a range, which counts as its lower end.
                value=pl.when(score).then(pl.max_horizontal(_VALUE)).otherwise("value"),
                second=pl.when(score & second.is_not_null()).then(pl.min_horizontal(_VALUE)),
                news=posts["develops"].gather(numbers["text"]),
                agrees=np.sqrt(_kind_agrees(posts, numbers) * posts["is_major"].to_numpy()[numbers["text"]])
                * (1 - DOUBT * posts["is_tentative"].to_numpy()[numbers["text"]]),
                corrects=posts["denial"].gather(numbers["text"]),
                announces=posts["happening"].gather(numbers["text"]) > LIKELY,
            )
            .remove(score & second.is_null())
        )
        reports = posts["develops"].to_numpy().sum()
        found = sorted([*_measures(numbers, terms), *_amounts(numbers, terms)], key=lambda each: -each.weight)
        main = [each for each in found if each.is_main(reports)][:MOST_MAIN]
        quantities = (*main, *(each for each in found if not any(each is x for x in main)))
        counts, gives_standing, gives_value = _matrices(quantities, len(posts))
        strays = [document for each in main for document in each.strays()]
        return cls(
            quantities, len(main), counts, gives_standing, gives_value, np.isin(np.arange(len(posts)), strays)
        )

    @property
    def gives_other(self) -> sparse.csr_array:
        """[document, quantity] 1 where the document gives a value, but not the one that stands."""
        return self.counts - self.gives_standing

    def differ_from(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents give another value than this one for some quantity."""
        shared, agreed = (table @ table[document].toarray() for table in (self.counts, self.gives_value))
        return shared > agreed


def _kind_agrees(posts: pl.DataFrame, numbers: pl.DataFrame) -> np.ndarray:
    """Return how likely each number's post is to state the kind of news that its measure belongs to."""
    kinds = posts.select(
        **{measure: pl.sum_horizontal(kinds).clip(0, 1) for measure, kinds in MEASURES.items()}
    )
    column = numbers["measure"].cast(pl.Enum(list(MEASURES))).to_physical()
    return kinds.to_numpy()[numbers["text"], column]


def _measures(numbers: pl.DataFrame, terms: Terms) -> list[Quantity]:
    chance = pl.col("is_measure")
    is_known = (chance > LIKELY).any().over("measure", *_VALUE)
    # A post with two values, such as the scores of two games, is sure of neither.
    rivals = pl.struct(_VALUE).n_unique().over("measure", "document")
    reports = numbers.filter(chance > POSSIBLE, is_known).with_columns(
        weight=pl.when(chance > LIKELY).then(chance**2 * pl.col("agrees") / rivals**2).otherwise(0)
    )
    quantities = []
    for (name,), found in reports.group_by("measure", maintain_order=True):
        rows = found.remove(_is_other_incident(found, terms))
        quantities.append(_quantity(name, rows.with_columns(pl.col("weight") * _credit(rows, terms)), True))
    return quantities


def _is_other_incident(reports: pl.DataFrame, terms: Terms) -> pl.Series:
    """Tell which reports announce a happening in words that no other has, and so revise nothing."""
    has = terms.has[reports["document"].to_numpy()][:, ~terms.is_number]
    is_alone = pl.Series(has @ (has.sum(axis=0) > 1) == 0)
    is_sure = reports["weight"] > 0
    return is_alone & reports["announces"] & (is_sure.cum_sum() > 1)


def _credit(reports: pl.DataFrame, terms: Terms) -> Float[np.ndarray, " report"]:
    """Discount the reports that echo an earlier one, and those worded unlike the reports of other values.

    The second kind is mostly about something else: another event's toll, or a suspect who died.
    """
    vectors = unit_rows(terms.vectors[reports["document"].to_numpy()] * ~terms.is_number)
    weight, total = reports["weight"].to_numpy(), reports["weight"].to_numpy() @ vectors
    likeness, is_echo = np.zeros(len(weight)), np.zeros(len(weight), bool)
    for rows in reports.with_row_index().group_by(_VALUE).agg("index")["index"].to_numpy():
        others = total - weight[rows] @ vectors[rows]
        likeness[rows] = vectors[rows] @ others / max(np.linalg.norm(others), 1e-9)
        is_echo[rows] = np.tril((vectors[rows] @ vectors[rows[:ECHOES_SOUGHT]].T).toarray() > ECHO, -1).any(1)
    belongs = (
        np.minimum(likeness / (np.average(likeness, weights=weight + 1e-9) + 1e-9) / USUAL_LIKENESS, 1) ** 2
    )
    # A few reports cannot show how the event's are worded.
    trust = len(weight) ** 2 / (len(weight) ** 2 + ENOUGH_REPORTS**2)
    return (1 - trust * (1 - belongs)) * np.where(is_echo, ECHO_WEIGHT, 1)


def _amounts(numbers: pl.DataFrame, terms: Terms) -> list[Quantity]:
    """Amounts are one quantity if they have one unit, and like posts, the same value or a correction."""
    reports = numbers.filter(pl.col("is_amount") > pl.col("is_measure"), pl.col("is_amount") > LIKELY)
    reports = reports.drop_nulls("unit").with_columns(weight=pl.col("is_amount") * pl.col("news"))
    by_unit = reports.with_columns(term=stem(pl.col("unit"))).filter(pl.len().over("term") > 1)
    largest = by_unit.group_by("term").len().sort("len", "term", descending=True).head(MOST_UNITS)
    quantities = []
    for rows in by_unit.join(largest, "term", "semi", maintain_order="left").partition_by("term"):
        rows = rows.filter(pl.col("weight").rank("ordinal", descending=True) <= MOST_REPORTS_OF_UNIT)
        vectors, value = terms.vectors[rows["document"].to_numpy()], rows["value"].to_numpy()
        cosines = (vectors @ vectors.T).toarray()
        # A correction is about the nearest of the earlier reports with another value.
        rivals = np.triu(cosines * (value[:, None] != value))
        is_corrected = (rows["corrects"].to_numpy() > POSSIBLE) & (rivals == rivals.max(0)) & (rivals > 0)
        _, part = connected_components((cosines > SAME_AMOUNT) | (value[:, None] == value) | is_corrected)
        parts = rows.with_columns(part=part).filter(pl.col("document").n_unique().over("part") > 1)
        quantities += [_quantity(str(x["unit"].mode().min()), x, False) for x in parts.partition_by("part")]
    return quantities


def _quantity(name: str, reports: pl.DataFrame, is_measure: bool) -> Quantity:
    reports = reports.cast({"weight": pl.Float64}).sort("document", "weight", descending=[False, True])
    reports = reports.unique(["document", *_VALUE], keep="first", maintain_order=True)
    sure = reports.filter(pl.col("weight") > 0)
    told = Reports(
        [Value(*pair) for pair in sure.select(_VALUE).rows()], *sure.select("weight", "corrects").to_numpy().T
    )
    values, rows = zip(*history(told, NOT_COUNTS.get(name) if is_measure else None), strict=True)
    rounded = [
        value for value, second in reports.select(_VALUE).rows() if Value(value, second).rounds(values[-1])
    ]
    # "Over 1,100" after 1,127 is neither a report of it nor a rival.
    is_rounded = pl.col("value").is_in(rounded) & (pl.col("value") != values[-1].number)
    kept = reports.remove(is_rounded & (pl.col("document") > sure["document"][rows[-1]]))
    first_reports = tuple(sure["document"].gather(list(rows)))
    return Quantity(name, values, first_reports, kept.select("document", *_VALUE, "weight"), is_measure)


def _matrices(quantities: tuple[Quantity, ...], num_documents: int) -> list[sparse.csr_array]:
    if not quantities:
        return [sparse.csr_array((num_documents, 0))] * 3
    reports = pl.concat(
        each.reports.with_columns(
            quantity=number, stands=pl.col("document").is_in(each.documents_giving(each.values[-1]))
        )
        for number, each in enumerate(quantities)
    ).with_columns(pair=pl.struct("quantity", *_VALUE).rank("dense") - 1)
    tables = [
        (reports, "quantity", len(quantities)),
        (reports.filter("stands"), "quantity", len(quantities)),
        (reports, "pair", len(reports)),
    ]
    return [
        count_pairs(rows["document"], rows[column], (num_documents, width)).sign()
        for rows, column, width in tables
    ]
