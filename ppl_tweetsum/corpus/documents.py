"""Documents: the groups of reposts and near-duplicates that models count once."""

from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Int

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.text import group_texts
from ppl_tweetsum.text.words import CUT_OFF


class Grouping(NamedTuple):
    """Posts, and the documents that they form."""

    posts: pl.DataFrame
    documents: pl.DataFrame
    post_document: Int[np.ndarray, " post"]
    group_duplicates: bool


def group_posts(posts: pl.DataFrame, group_duplicates: bool) -> Grouping:
    """Group posts into documents, which come in order of first report.

    A document is represented by its earliest member that is neither cut off nor a repost, as far as it
    has one: `post` is that member's row. `posts` counts the members that are not reposts.
    """
    rows = _checked(posts).with_row_index("post").sort("created_at", maintain_order=True)
    groups = group_texts(rows["text"]) if group_duplicates else np.arange(rows.height, dtype=np.int32)
    flaws = 2 * pl.col("text").str.contains(CUT_OFF).cast(pl.Int8) + pl.col("is_repost").cast(pl.Int8)
    summary = (
        rows.with_columns(group=groups, flaws=flaws)
        .group_by("group")
        .agg(
            pl.col("post", "id", "text").get(pl.col("flaws").arg_min()),
            pl.col("created_at").first(),
            posts=(~pl.col("is_repost")).sum(),
            reposts=pl.col("is_repost").sum(),
        )
        .sort("group")
    )
    post_document = np.empty(rows.height, np.int32)
    post_document[rows["post"].to_numpy()] = groups
    return Grouping(posts, summary.drop("group"), post_document, group_duplicates)


def _checked(posts: pl.DataFrame) -> pl.DataFrame:
    needed = {"id": pl.String, "created_at": pl.Datetime, "text": pl.String, "is_repost": pl.Boolean}
    remedy = "Make the frame with read_posts(), which takes paths and pandas or polars frames."
    if not isinstance(posts, pl.DataFrame):
        raise InputError(f"Posts must be a polars frame, not {type(posts).__name__}. {remedy}")
    if posts.is_empty():
        raise InputError("There are no posts.")
    for name, dtype in needed.items():
        if posts.schema.get(name) != dtype or posts[name].has_nulls():
            raise InputError(f"Posts need a column {name!r} of type {dtype} with no gaps. {remedy}")
    return posts.select(*needed)
