"""All the event's quantities, and what each document says of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from jaxtyping import Bool
from scipy import sparse

from ppl_tweetsum.summaries.amounts import contested, in_series
from ppl_tweetsum.summaries.credence import VALUE, believed, with_cues
from ppl_tweetsum.summaries.matrices import row
from ppl_tweetsum.summaries.pairs import Pairs
from ppl_tweetsum.summaries.quantities import Quantity, of_amount, of_measure
from ppl_tweetsum.text.word_table import count_pairs

MOST_MAIN = 5


@dataclass(frozen=True, eq=False)
class Figures:
    """The quantities, most reported first, and what each document says of them.

    Attributes:
        num_main: How many of the first quantities are the event's main ones.
        counts: [document, quantity] 1 where the document gives any value.
        gives_standing: [document, quantity] 1 where it gives the value that stands.
        gives_value: [document, value] 1 where it gives that value of that quantity.
        is_stray: Whether it gives a value of a main quantity that did not stand when it was written.
        contested: [document, document] 1 where the second may revise an amount of the first.
    """

    quantities: tuple[Quantity, ...]
    num_main: int
    counts: sparse.csr_array
    gives_standing: sparse.csr_array
    gives_value: sparse.csr_array
    is_stray: Bool[np.ndarray, " document"]
    contested: sparse.csr_array

    @classmethod
    def of(cls, numbers: pl.DataFrame, pairs: Pairs) -> "Figures":
        """Gather the classifier's `numbers` into quantities."""
        posts, numbers = pairs.posts, with_cues(numbers, pairs)
        measured = believed(numbers, pairs)
        # A measure with one value may be a misread report of an amount, and is left to that one's series.
        is_settled = (pl.col("weight").max().over("measure", "value") > 0) & (
            pl.col("value").n_unique().over("measure") > 1
        )
        series = in_series(
            numbers.join(measured.filter(is_settled), "number", "anti", maintain_order="left"), pairs
        )
        measured = measured.join(series, "number", "anti", maintain_order="left").filter(
            pl.col("weight").max().over("measure") > 0
        )
        amounts = map(of_amount, series.partition_by("series"))
        found = [of_measure(rows, pairs) for rows in measured.partition_by("measure")]
        found += [each for each in amounts if not each.wavers]
        found.sort(key=lambda each: -each.weight)
        reports = posts["develops"].to_numpy().sum()
        main = [each for each in found if each.is_main(reports)][:MOST_MAIN]
        quantities = (*main, *(each for each in found if not any(each is x for x in main)))
        counts, gives_standing, gives_value = _matrices(quantities, len(posts))
        strays = [document for each in main for document in each.strays()]
        is_stray = np.isin(np.arange(len(posts)), strays)
        return cls(
            quantities, len(main), counts, gives_standing, gives_value, is_stray, contested(numbers, pairs)
        )

    @cached_property
    def gives_other(self) -> sparse.csr_array:
        """[document, quantity] 1 where the document gives a value, but not the one that stands."""
        return self.counts - self.gives_standing

    @cached_property
    def outdated(self) -> sparse.csr_array:
        """The same without scores, each of which was news of its own and was never wrong."""
        return sparse.csr_array(
            self.gives_other * np.array([each.name != "score" for each in self.quantities])
        )

    def differ_from(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents give another value than this one for some quantity."""
        shared, agreed = (table @ row(table, document) for table in (self.counts, self.gives_value))
        return shared > agreed


def _matrices(quantities: tuple[Quantity, ...], num_documents: int) -> list[sparse.csr_array]:
    if not quantities:
        return [sparse.csr_array((num_documents, 0))] * 3
    reports = pl.concat(
        each.reports.with_columns(
            quantity=number, stands=pl.col("document").is_in(each.documents_giving(each.values[-1]))
        )
        for number, each in enumerate(quantities)
    ).with_columns(pair=pl.struct("quantity", *VALUE).rank("dense") - 1)
    tables = [
        (reports, "quantity", len(quantities)),
        (reports.filter("stands"), "quantity", len(quantities)),
        (reports, "pair", len(reports)),
    ]
    return [
        count_pairs(rows["document"], rows[column], (num_documents, width)).sign()
        for rows, column, width in tables
    ]
