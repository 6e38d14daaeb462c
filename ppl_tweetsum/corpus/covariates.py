"""Columns of the posts as arrays that a model can observe."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ppl_tweetsum.errors import InputError

MISSING = "(missing)"

Categories = Mapping[str, list[str]]


def find_categories(posts: pl.DataFrame, names: Sequence[str]) -> Categories:
    """The sorted values of each named column that is not numeric."""
    columns = (_column(posts, name) for name in names)
    return {
        column.name: column.unique().sort().to_list() for column in columns if not column.dtype.is_numeric()
    }


def encode_covariate(posts: pl.DataFrame, name: str, categories: Categories) -> np.ndarray:
    """A number for each post: the column's own, or its value's place in `categories[name]`."""
    column = _column(posts, name)
    if name in categories:
        codes = column.cast(pl.String).cast(pl.Enum(categories[name]), strict=False)
        if codes.has_nulls():
            unknown = column.filter(codes.is_null())[0]
            raise InputError(f"Covariate {name!r} has the value {unknown!r}, which the corpus has not seen.")
        return codes.to_physical().to_numpy().astype(np.int32)
    values = column.cast(pl.Float64, strict=False).to_numpy()
    if not np.isfinite(values).all():
        post = posts["id"][int(np.argmin(np.isfinite(values)))]
        raise InputError(f"Covariate {name!r} has no number for post {post!r}. Fill or drop such rows.")
    whole = column.dtype.is_integer() and np.abs(values).max() < 2**31
    return values.astype(np.int32 if whole else np.float32)


def _column(posts: pl.DataFrame, name: str) -> pl.Series:
    if name not in posts.columns:
        raise InputError(f"There is no column {name!r} for a covariate. Found: {', '.join(posts.columns)}.")
    column = posts[name]
    if column.dtype == pl.Boolean:
        return column.cast(pl.Int8)
    if column.dtype.is_nested():
        raise InputError(f"Covariate {name!r} holds lists or records. Give it one value for each post.")
    return column if column.dtype.is_numeric() else column.cast(pl.String).fill_null(MISSING)
