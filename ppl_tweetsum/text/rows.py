"""Row arithmetic for tables in which each distinct value is worked on once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Int
from numpy.typing import ArrayLike

from ppl_tweetsum import feedback

# Texts that are read together share the work on their words; the bound is for memory.
BATCH = 2**16


def batches(texts: pl.Series, description: str) -> Iterator[tuple[int, pl.Series]]:
    """Yield even batches of `texts`, each with its first row, and show the progress. There is always one."""
    count = -(-len(texts) // BATCH) or 1
    with feedback.progress(description, count) as advance:
        for batch in range(count):
            start, stop = (end * len(texts) // count for end in (batch, batch + 1))
            yield start, texts[start:stop]
            advance(1)


def fetch_in_turn(blocks: Iterable[ArrayLike]) -> np.ndarray:
    """Join results that JAX computes as they are drawn, fetching each while the next one runs.

    No more may wait: a full queue on one device deadlocks with another thread's program on all devices.
    """
    results: list[ArrayLike] = []
    for block in blocks:
        results[-1:] = [*map(np.asarray, results[-1:]), block]
    return np.concatenate(results)


def distinct(values: pl.Series) -> tuple[Int[np.ndarray, " distinct"], Int[np.ndarray, " row"]]:
    """Return the row at which each distinct value first appears, and each row's number among them."""
    first = values.arg_unique().to_numpy()
    if values.dtype == pl.String and not values.has_nulls():  # The same, in half the time.
        numbers = values.cast(pl.Enum(values.gather(first))).to_physical()
    else:
        places = np.arange(len(first), dtype=np.int32)
        numbers = values.replace_strict(values.gather(first), places, return_dtype=pl.Int32)
    return first, numbers.cast(pl.Int32).to_numpy()


def look_up(values: pl.Series, known: pl.Series) -> tuple[Int[np.ndarray, " row"], pl.Series]:
    """Return the place of each of `values` in `known` followed by the others, and those others.

    >>> places, others = look_up(pl.Series(["c", "b", "c"]), pl.Series(["a", "b"]))
    >>> places.tolist(), others.to_list()
    ([2, 1, 2], ['c'])
    """
    first, number = distinct(both := pl.concat([known, values.rename(known.name)]))
    is_other = first >= len(known)
    places = np.where(is_other, len(known) - 1 + is_other.cumsum(), first)
    return places[number[len(known) :]], both.gather(first[is_other])


class Lists(NamedTuple):
    """`length` lists of strings. Each item of each, in order, is a place in `values` and has its `owner`.

    >>> lists = Lists.of(pl.Series([["a", "b"], None, ["a", "a"]]))
    >>> lists.values.to_list(), lists.counts(lists.values == "a").tolist()
    (['a', 'b'], [1, 0, 2])
    """

    values: pl.Series
    value: Int[np.ndarray, " item"]
    owner: Int[np.ndarray, " item"]
    length: int

    @classmethod
    def of(cls, lists: pl.Series) -> "Lists":
        items = lists.explode(empty_as_null=False, keep_nulls=False)
        first, value = distinct(items)
        owner = np.repeat(np.arange(len(lists), dtype=np.int32), lists.list.len().fill_null(0))
        return cls(items.gather(first), value, owner, len(lists))

    def keeping(self, kept: pl.Series | Bool[np.ndarray, " value"]) -> "Lists":
        """Drop the items of all but the `kept` values."""
        items = np.flatnonzero(np.asarray(kept)[self.value])
        return self._replace(value=self.value[items], owner=self.owner[items])

    def counts(self, counted: pl.Series | Bool[np.ndarray, " value"]) -> Int[np.ndarray, " list"]:
        """Count each list's items of the `counted` values."""
        return np.bincount(self.keeping(counted).owner, minlength=self.length)

    def to_series(self) -> pl.Series:
        items = pl.DataFrame({"owner": self.owner, "item": self.values.gather(self.value)}).set_sorted(
            "owner"
        )
        filled = items.group_by("owner", maintain_order=True).agg("item")
        every = pl.select(owner=pl.int_range(self.length, dtype=pl.Int32))
        return every.join(filled, "owner", "left", maintain_order="left")["item"].fill_null([])


def expand(
    owners: Int[np.ndarray, " owner"], parts: pl.Series
) -> tuple[Int[np.ndarray, " row"], Int[np.ndarray, " row"]]:
    """Replace each of `owners` by the rows that name it in the sorted column `parts`.

    Returns, for each row of the result, its place in `owners` and its place in `parts`.

    >>> expand(np.array([1, 0, 1]), pl.Series([0, 1, 1]))[1].tolist()
    [1, 2, 0, 1, 2]
    """
    counts = np.bincount(parts.to_numpy(), minlength=owners.max(initial=0) + 1)
    lengths = counts[owners]
    offsets = (counts.cumsum()[owners] - lengths.cumsum()).astype(np.int32)
    owner = np.repeat(np.arange(len(owners), dtype=np.int32), lengths)
    return owner, np.arange(len(owner), dtype=np.int32) + offsets[owner]
