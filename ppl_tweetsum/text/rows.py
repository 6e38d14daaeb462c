"""Row arithmetic for tables in which each distinct value is worked on once."""

import numpy as np
import polars as pl
from jaxtyping import Int


def distinct(values: pl.Series) -> tuple[Int[np.ndarray, " distinct"], Int[np.ndarray, " row"]]:
    """Return the row at which each distinct value first appears, and each row's number among them."""
    first = values.arg_unique().to_numpy()
    numbers = np.arange(len(first), dtype=np.int32)
    return first, values.replace_strict(values.gather(first), numbers, return_dtype=pl.Int32).to_numpy()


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
