"""From files or frames to one table of posts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from ppl_tweetsum.errors import InputError

Source = Any


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    time_column: str | None = None
    id_column: str | None = None
    date_format: str | None = None
    timezone: str = "UTC"
    encoding: str | None = None
    since: str | datetime | None = None
    until: str | datetime | None = None
    skip_bad_rows: bool = False


@dataclass
class Account:
    read: int = 0
    not_posts: int = 0
    deleted: int = 0
    duplicates: int = 0
    outside_window: int = 0
    unreadable: int = 0
    kept: int = 0


class Reading(NamedTuple):
    posts: pl.DataFrame
    account: Account


def load_posts(source: Source, options: ReadOptions | None = None) -> Reading:
    if isinstance(source, pl.DataFrame):
        table = source
    elif hasattr(source, "iloc"):
        table = pl.from_pandas(source)
    else:
        paths = [source] if isinstance(source, str | os.PathLike) else source
        try:
            tables = [pl.read_csv(p) if ".csv" in str(p) else pl.read_ndjson(p) for p in paths]
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(str(error)) from error
        table = pl.concat(tables, how="diagonal_relaxed")
    if table.is_empty() or not {"created_at", "text"} <= set(table.columns):
        raise InputError(f"No posts with created_at and text. Columns: {table.columns}")
    time, prefix = pl.col("created_at"), r"^RT @\w+: ?"
    if table.schema["created_at"] == pl.String:
        time = time.str.to_datetime(time_zone="UTC")
    posts = table.with_columns(
        id=(pl.col("id") if "id" in table else pl.int_range(1, pl.len() + 1)).cast(pl.String),
        created_at=time.cast(pl.Datetime("us", "UTC")),
        text=pl.col("text").str.replace(prefix, ""),
        is_repost=pl.col("text").str.contains(prefix)
        | (pl.col("is_repost") if "is_repost" in table else False),
    ).sort("created_at", maintain_order=True)
    return Reading(posts, Account(read=len(posts), kept=len(posts)))


def read_posts(source: Source, **options: Any) -> pl.DataFrame:
    return load_posts(source, ReadOptions(**options)).posts


def scan_posts(source: Source, options: ReadOptions, account: Account) -> Iterator[pl.DataFrame]:
    posts, counted = load_posts(source, options)
    vars(account).update(vars(counted))
    yield from posts.iter_slices(200_000)
