"""Which rows are the same post, which are withdrawn, and which borrow their text from another.

These questions span files. They are put to the index, a narrow frame with a row for every record, and
reach into the bodies (texts and other columns, lazily, in the same order) only if the index
cannot answer.
"""

import numpy as np
import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.io.account import KEPT, leave_out

_ID = pl.col("id")
_ROW = pl.int_range(pl.len())
# Whether a file's long ids went through floating point, as in 1.79756E+18 or 1797555068728250000.
_IS_LONG = _ID.str.len_bytes() > 16
_ROUNDED = _ID.str.contains(r"^\d([.,]\d+)?[eE]\+\d+$").any() | (
    _IS_LONG.any() & (_ID.str.ends_with("00") | ~_IS_LONG).all()
)


def drop_withdrawn(index: pl.DataFrame, bodies: pl.LazyFrame) -> pl.DataFrame:
    if "_deletes" not in bodies.collect_schema():
        return index
    withdrawn = bodies.select(pl.col("_deletes").drop_nulls()).collect().to_series()
    return index.with_columns(leave_out("deleted", _ID.is_in(withdrawn.implode())))


def complete_texts(index: pl.DataFrame, bodies: pl.LazyFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Leave out reposts that have no text, and return the index and the `_whole` text of each `_text_from`.

    A text is lent only if its key belongs to no other, so that nobody gets the ending of a different post.
    """
    if "_text_from" not in bodies.collect_schema():
        return index, pl.DataFrame()
    wanted = bodies.select(pl.col("_text_from").drop_nulls().unique()).collect().to_series()
    lenders = bodies.with_columns(_lends=index["_outcome"] != "deleted").filter(
        "_lends",
        pl.col("_text_key").is_in(wanted.implode()),
        pl.col("_text_from").is_null(),
        pl.col("text") != "",
    )
    texts = (
        lenders.select(_text_from="_text_key", _whole="text")
        .unique()
        .unique("_text_from", keep="none")
        .collect()
    )
    lacks_text = (pl.col("text") == "") & ~pl.col("_text_from").is_in(texts["_text_from"].implode())
    return index.with_columns(leave_out("not_posts", bodies.select(lacks_text).collect().to_series())), texts


def _drop_duplicates(index: pl.DataFrame, bodies: pl.LazyFrame, suspect: pl.Series) -> pl.DataFrame:
    """Keep the fullest of the rows that agree in id, minute and the start of the text.

    An id alone is not enough, since two files may both count from 1. Where ids are missing or rounded,
    the rows of one file are all different posts, and its nth copy of a text is another file's nth.
    """
    text = pl.col("text")
    prints = bodies.select(start=text.str.head(30).hash(), whole=text.hash(), size=text.str.len_bytes())
    rows = index[suspect].hstack(prints.collect(engine="streaming")[suspect]).with_columns(row=suspect)
    rounded = index.group_by("_file").agg(rounded=_ROUNDED).filter("rounded")["_file"]
    vague = _ID.is_null() | pl.col("_file").is_in(rounded.implode())
    rows = rows.with_columns(
        minute=pl.col("created_at").dt.truncate("1m"), start=pl.when(vague).then("whole").otherwise("start")
    )
    same = ["id", "minute", "start"]
    rows = rows.with_columns(copy=pl.when(vague).then(_ROW.over("_file", *same)).otherwise(0))
    fullest_first = rows.sort("size", descending=True, maintain_order=True)
    later = fullest_first.filter(~pl.struct(*same, "copy").is_first_distinct())
    return index.with_columns(leave_out("duplicates", _ROW.is_in(later["row"].implode())))


def _sharing_ids(index: pl.DataFrame, among: pl.Expr) -> pl.Series:
    """The places of those of these rows that have the id of another."""
    # Sorted hashes rule out nearly all rows, in a fraction of the time and memory that the texts would take.
    hashes = np.sort(index.select(_ID.hash().filter(among)).to_series().to_numpy())
    repeated = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]])
    if repeated.is_empty():
        return pl.Series(dtype=pl.get_index_type())
    rows = index.select(pl.arg_where(among & _ID.hash().is_in(repeated.implode()))).to_series()
    return rows.filter(index["id"].gather(rows).is_duplicated())


def deduplicate(index: pl.DataFrame, bodies: pl.LazyFrame) -> pl.DataFrame:
    """Drop duplicates, then give each kept row an id of its own: its number if it has none, else `id#2`."""
    suspect = _sharing_ids(index, KEPT & (_ID.is_not_null() | (pl.col("_file").max() > 0)))
    if len(suspect):
        index = _drop_duplicates(index, bodies, suspect)
    elif not index["id"].has_nulls():
        return index
    numbered = index["id"].is_null()
    index = index.with_columns(_ID.fill_null((_ROW + 1).cast(pl.String)))
    renamed = []
    while len(rows := _sharing_ids(index, KEPT)):
        # An id from the file goes before a number of ours.
        rows = pl.concat([rows.filter(~numbered.gather(rows)), rows.filter(numbered.gather(rows))])
        copies = index[rows].select("id", row=rows, copy=_ROW.over("id") + 1).filter(pl.col("copy") > 1)
        renamed.append(copies.select(pl.format("{}#{}", "id", "copy")).to_series())
        index = index.with_columns(index["id"].scatter(copies["row"], renamed[-1]))
    if renamed:
        feedback.note(
            f"Different posts share an id, perhaps because a spreadsheet rounded it. "
            f"All were kept, {len(renamed[0]):,} with a suffix, as in {renamed[0][0]}."
        )
    return index
