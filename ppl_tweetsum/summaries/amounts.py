"""Which numbers count the same thing, where the classifier has no measure for it: hectares, jobs, money."""

import numpy as np
import polars as pl
from jaxtyping import Float, Int
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ppl_tweetsum.classifier.meanings import meaning_rows, meaning_table
from ppl_tweetsum.summaries.pairs import LIKELY, Pairs
from ppl_tweetsum.text.word_table import count_pairs
from ppl_tweetsum.text.words import stem

MOST_NUMBERS = 600
MOST_PARTNERS = 6
FEW_VALUES = 3
LEAST_CHANCE = 0.1
"""A number that is less likely than this to count anything is left alone."""
SURE = 0.75
"""The probability from which two numbers of a long stream are linked, where many share a unit by chance."""
LEAST_AMOUNT = 0.3
"""A series whose numbers are less likely than this to be amounts holds the strays of some measure."""

Rows = Int[np.ndarray, " pair"]


def linkable(numbers: pl.DataFrame, pairs: Pairs) -> pl.DataFrame:
    """Keep the classifier's numbers that are likeliest to be figures in reports, with the `row` of each."""
    # If "10 tons" is an amount, so may "10-ton" be.
    usual = pl.col("is_amount").mean().over(_stem("unit")) / 2 * pl.col("unit").is_not_null()
    numbers = numbers.with_columns(is_amount=pl.max_horizontal("is_amount", usual))
    chance = pl.col("is_amount") + pl.col("is_measure")
    worth = chance * pl.lit(pairs.posts["informs"]).gather("text")
    return numbers.with_row_index("row").filter(
        chance > LEAST_CHANCE, worth.rank("ordinal", descending=True) <= MOST_NUMBERS
    )


def partners(numbers: pl.DataFrame, pairs: Pairs) -> tuple[Rows, Rows, Float[np.ndarray, "pair feature"]]:
    """Pair each number with the likest earlier ones of another value. Return both rows, and features."""
    document, value, amount, measure = (
        numbers[x].to_numpy() for x in ("text", "value", "is_amount", "is_measure")
    )
    units = _unit_likeness(numbers)
    likeness = pairs.terms.likeness(document, document) + units.max(0) / 2
    is_open = (document[:, None] > document) & (value[:, None] != value)
    best = np.argsort(np.where(is_open, -likeness, np.inf), kind="stable")[:, :MOST_PARTNERS]
    new, rank = np.nonzero(np.take_along_axis(is_open, best, 1))
    old, kind = best[new, rank], numbers["measure"].to_numpy()
    crowd = np.log(np.bincount(document, minlength=1)[document])
    columns = [
        pairs.features(*pairs.sides(document[old], document[new])),
        likeness[new, old] - likeness.max(1, initial=0, where=is_open)[new],
        units[:, old, new].T,
        abs(np.log1p(value[old]) - np.log1p(value[new])).clip(0, 1.5),
        # A unit that has few values is likely to be that of one thing.
        units[1, old, new]
        / np.sqrt(numbers.select(pl.col("value").n_unique().over(_stem("unit"))).to_numpy()[old, 0]),
        (kind[old] == kind[new]) * np.sqrt(measure[old] * measure[new]),
        *(column[side] for column in (amount, measure, crowd) for side in (old, new)),
    ]
    return old, new, np.column_stack(columns).astype(np.float32)


def in_series(numbers: pl.DataFrame, pairs: Pairs) -> pl.DataFrame:
    """Give one `series` to the numbers that count the same thing, and drop those whose value never changes.

    A number joins the earlier one that it is likeliest to revise, and those with its own value and unit.
    """
    some = linkable(numbers, pairs)
    old, new, features = partners(some, pairs)
    rows = some["row"].to_numpy()
    links = pl.DataFrame({"old": rows[old], "new": rows[new], "chance": pairs.judge("amount", features)})
    links = links.filter(
        pl.col("chance") > (LIKELY if pairs.is_short else SURE),
        pl.col("chance") == pl.col("chance").max().over("new"),
    )
    numbers = numbers.with_columns(same=pl.struct("value", _stem("unit")).rank("dense").cast(pl.Int32))
    same, count = numbers["same"].to_numpy(), len(numbers) + 1
    graph = sparse.coo_array((np.ones(len(links)), (same[links["old"]], same[links["new"]])), (count, count))
    series = pl.lit(pl.Series(connected_components(graph)[1][same]))
    return numbers.with_columns(series=series).filter(
        pl.col("value").n_unique().over("series") > 1,
        pl.col("is_amount").mean().over("series") > LEAST_AMOUNT,
    )


def contested(numbers: pl.DataFrame, pairs: Pairs) -> sparse.csr_array:
    """Return [old, new] 1 where the new document has the latest of the few values in the old one's unit.

    It may revise the old one, though nothing else shows that they count the same thing.
    """
    amounts = linkable(numbers, pairs).filter(pl.col("is_amount") > pl.col("is_measure"))
    # The unit of "7,000 metric tons" is that of "10 tons".
    unit, other = _stem("unit"), _stem("next_word")
    takes_other = other.is_in(unit.drop_nulls().implode()) & (pl.len().over(unit) == 1)
    amounts = amounts.with_columns(unit=pl.when(takes_other).then(other).otherwise(unit)).drop_nulls("unit")
    amounts = amounts.filter(pl.col("value").n_unique().over("unit") <= FEW_VALUES)
    arrival = pl.col("text").min().over("unit", "value")
    amounts = amounts.select("unit", "text", is_last=arrival == arrival.max().over("unit"))
    both = (
        amounts.remove("is_last")
        .join(amounts.filter("is_last"), "unit")
        .filter(pl.col("text") < pl.col("text_right"))
    )
    return count_pairs(both["text"], both["text_right"], (len(pairs.posts),) * 2).sign()


def _unit_likeness(numbers: pl.DataFrame) -> Float[np.ndarray, "kind number number"]:
    """Compare the units, and the two words after each number, by their stems and by their meanings."""
    words = [numbers[name].fill_null("") for name in ("unit", "next_word")]
    stems = (
        numbers.select(_stem(name).fill_null("") for name in ("unit", "next_word")).to_numpy().astype(str).T
    )
    meanings = [meaning_table()[meaning_rows(x)] for x in words]
    same = np.array([(a[:, None] == b) & (b != "") for a in stems for b in stems])
    near = np.maximum(np.array([a @ b.T for a in meanings for b in meanings]), same)
    return np.stack([same[0], same[:3].any(0), near[0], near.max(0)])


def _stem(column: str) -> pl.Expr:
    return stem(pl.col(column).str.strip_suffix("s"))
