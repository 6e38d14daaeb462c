"""Columns of the posts as arrays that a model can observe."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from jaxtyping import Shaped

from ppl_tweetsum.errors import InputError

MISSING = "(missing)"

Categories = Mapping[str, list[str]]


def find_categories(posts: pl.DataFrame, names: Sequence[str]) -> Categories:
    """Return the sorted values of each named column that holds neither numbers nor lists of numbers."""
    columns = (_column(posts, name) for name in names)
    return {column.name: column.unique().sort().to_list() for column in columns if column.dtype == pl.String}


def encode_covariate(
    posts: pl.DataFrame, name: str, categories: Categories
) -> Shaped[np.ndarray, "post ..."]:
    """Return each post's number or vector, or its value's place in `categories[name]`."""
    column = _column(posts, name)
    if name in categories:
        codes = column.cast(pl.String).cast(pl.Enum(categories[name]), strict=False)
        if codes.has_nulls():
            unknown = column.filter(codes.is_null())[0]
            raise InputError(f"Covariate {name!r} has the value {unknown!r}, which the corpus has not seen.")
        return codes.to_physical().to_numpy().astype(np.int32)
    shape: tuple[int, ...] = (len(column),)
    if column.dtype == pl.List:
        widths = column.list.len().fill_null(0)
        if (odd := (widths != widths.max()) | (widths == 0)).any():
            raise InputError(
                f"Covariate {name!r} needs lists of one length, and post {posts['id'].filter(odd)[0]!r} has "
                "a shorter one or none. Fill or drop such rows."
            )
        shape, column = (len(column), widths[0]), column.explode()
    values = column.cast(pl.Float64, strict=False).to_numpy().reshape(shape)
    if not (finite := np.isfinite(values).reshape(len(values), -1).all(1)).all():
        post = posts["id"][int(np.argmin(finite))]
        raise InputError(f"Covariate {name!r} has no number for post {post!r}. Fill or drop such rows.")
    whole = column.dtype.is_integer() and np.abs(values).max() < 2**31
    return values.astype(np.int32 if whole else np.float32)


def decode_covariate(values: Shaped[np.ndarray, "post ..."], name: str, categories: Categories) -> pl.Series:
    """Return the column that `encode_covariate` would turn into these values."""
    return pl.Series(name, categories[name]).gather(values) if name in categories else pl.Series(name, values)


def _column(posts: pl.DataFrame, name: str) -> pl.Series:
    if name not in posts.columns:
        raise InputError(f"There is no column {name!r} for a covariate. Found: {', '.join(posts.columns)}.")
    column = posts[name]
    if column.dtype == pl.Boolean:
        return column.cast(pl.Int8)
    if isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric():
        return column.cast(pl.List(column.dtype.inner))
    if column.dtype.is_nested():
        raise InputError(
            f"Covariate {name!r} holds records, or lists of other things than numbers. Give it one value, or "
            "one list of numbers, for each post."
        )
    return column if column.dtype.is_numeric() else column.cast(pl.String).fill_null(MISSING)
