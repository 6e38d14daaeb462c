"""The posts that a page lists under a line, in rows whose counts add up to the line's own."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.summaries.timeline import Line, Post


@dataclass(frozen=True)
class Row(Post):
    """A listed post, which stands for `count` posts."""

    count: int


class Listing(NamedTuple):
    """The first `rows` of `total` posts."""

    rows: list[Row]
    total: int

    @property
    def listed(self) -> int:
        return sum(row.count for row in self.rows)


class Evidence(NamedTuple):
    """What opens under a line: each supporting post, each wording that was reposted, and what disputes it."""

    posts: Listing
    reposts: Listing
    disputing: Listing


def find_evidence(activity: Activity, numbers: list[int], most_rows: int) -> dict[int, Evidence]:
    """Return the evidence of the lines with these numbers, with `most_rows` in each listing."""
    lines = activity.summary.lines
    supporting = activity.posts.filter(pl.col("line").is_in(numbers)).partition_by("line", as_dict=True)
    against = [post.id for number in numbers for post in lines[number].disputing]
    disputing = activity.posts.filter(pl.col("id").is_in(against))
    # A line counts a disputing document once if only reposts of it were read.
    sizes = activity.summary.corpus.documents["posts"].gather(disputing["document"]).clip(1)
    counts = dict(zip(disputing["id"], sizes, strict=True))
    found = {}
    for number in numbers:
        line = lines[number]
        posts = _closest_first(supporting.get((number,), activity.posts.clear()), line)
        reposts = posts.filter("is_repost").with_columns(count=pl.len().over("text"))
        rows = [Row(**vars(post), count=counts.get(post.id, 1)) for post in line.disputing[:most_rows]]
        found[number] = Evidence(
            _listing(posts.remove("is_repost").with_columns(count=1), most_rows),
            _listing(reposts.unique("text", keep="first", maintain_order=True), most_rows),
            Listing(rows, line.disputed),
        )
    return found


def _closest_first(posts: pl.DataFrame, line: Line) -> pl.DataFrame:
    ids = [post.id for post in (line, *line.related)]
    rank = pl.col("id").replace_strict(ids, np.arange(len(ids)), default=len(ids))
    return posts.sort(rank, maintain_order=True)


def _listing(posts: pl.DataFrame, most_rows: int) -> Listing:
    rows = posts.select("id", "created_at", "text", "count").head(most_rows).rows()
    return Listing([Row(*row) for row in rows], int(posts["count"].sum()))
