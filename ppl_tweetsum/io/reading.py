"""Read any source into one table of posts.

Each piece of a file is mapped once, and split: ids, times and outcomes go to the index, which stays in
memory, and the rest is a body, which a scan parks on disk. The index then decides which rows are kept.
"""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io import identity, limits
from ppl_tweetsum.io.account import KEPT, Account, InputLog, leave_out
from ppl_tweetsum.io.columns import no_time_column, null_where
from ppl_tweetsum.io.mapping import LINE, Piece, map_piece
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.sources import Source, list_inputs, name_of, read_pieces
from ppl_tweetsum.io.times import parse_times, times_of_tweet_ids, window

_Store = Callable[[pl.DataFrame], pl.LazyFrame]
_PIECES_AHEAD = 2
_FIRST_COLUMNS = ("id", "created_at", "text", "is_repost")
_LINKS = ("text", "_text_key", "_text_from", "_deletes")
_TIME = pl.col("created_at")


class Reading(NamedTuple):
    """The posts, and what became of the other rows."""

    posts: pl.DataFrame
    account: Account


class _Body(NamedTuple):
    rows: pl.LazyFrame
    length: int


def _mapped(pieces: Iterator[Piece]) -> Iterator[tuple[Piece, pl.DataFrame]]:
    """Map the last pieces on other threads while the next is parsed."""
    with ThreadPoolExecutor(_PIECES_AHEAD) as pool:
        waiting: deque[Future] = deque()
        for piece in filter(lambda piece: len(piece.table), pieces):
            waiting.append(pool.submit(lambda piece: (piece, map_piece(piece)), piece))
            if len(waiting) > _PIECES_AHEAD:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _refuse_long_texts(rows: pl.DataFrame, log: InputLog) -> pl.DataFrame:
    if not (rows["text"].str.len_bytes() > limits.POST_CHARACTERS).any():
        return rows
    too_long = pl.col("text").str.len_chars() > limits.POST_CHARACTERS
    for line in rows.filter(KEPT & too_long)[LINE]:
        log.report_bad_row(line, f"the text is over the limit of {limits.POST_CHARACTERS:,} characters")
    return rows.with_columns(leave_out("unreadable", too_long), text=pl.when(~too_long).then("text"))


def _with_times(index: pl.DataFrame, columns: list[str], options: ReadOptions, log: InputLog) -> pl.DataFrame:
    # Only the times of posts have a say in how the file's dates are read.
    raw = null_where(index["_time" if "_time" in index else "id"], index.select(~KEPT).to_series())
    if "_time" in index:
        times = parse_times(raw, options)
    elif (times := times_of_tweet_ids(raw).to_frame())["created_at"].count():
        log.note("there is no column of times, so they were taken from the ids, as those of tweets.")
    else:
        raise no_time_column(columns)
    index = index.drop("_time", strict=False).hstack(times)
    unreadable = index.select(KEPT & _TIME.is_null()).to_series()
    if unreadable.any():
        row = unreadable.arg_true()[0]
        cause = f"{str(raw[row])[:60]!r} cannot be read as a time" if raw[row] else "it has no time"
        log.report_bad_row(
            index[LINE][row], cause, f"Correct it, give its format with {option('date_format')}"
        )
    return index.with_columns(leave_out("unreadable", unreadable)).drop(LINE)


def _read_one(
    item: Path | pl.DataFrame, options: ReadOptions, log: InputLog, store: _Store
) -> tuple[pl.DataFrame, list[_Body]] | None:
    heads, bodies = [], []
    with feedback.progress(f"Reading {Path(log.name).name}", None) as advance:
        for piece, rows in _mapped(read_pieces(item, options, log)):
            rows = _refuse_long_texts(rows, log)
            heads.append(rows.select(name for name in (LINE, "_outcome", "id", "_time") if name in rows))
            bodies.append(_Body(store(rows.drop(heads[-1].columns)), len(rows)))
            advance(len(rows))
            columns = [column.name for column in piece.table.drop(LINE) if column.count()]
    if not heads:
        return None
    return _with_times(pl.concat(heads, how="diagonal_relaxed"), columns, options, log), bodies


def _read_all(
    source: Source, options: ReadOptions, account: Account, store: _Store
) -> tuple[pl.DataFrame, list[_Body]]:
    indexes: list[pl.DataFrame] = []
    bodies = []
    inputs, left_out = list_inputs(source)
    if left_out:
        feedback.note(f"Files of other types were left out: {len(left_out):,}, such as {left_out[0]}.")
    for item in inputs:
        log = InputLog(name_of(item), options.skip_bad_rows)
        try:
            found = _read_one(item, options, log, store)
        except InputError as error:
            raise InputError(f"{log.name}: {error}") from None
        for note in log.notes:
            feedback.note(note)
        account.add("unreadable", log.unparsed)
        if found is None and len(inputs) > 1:
            feedback.note(f"{log.name}: it has no rows.")
        if found:
            indexes.append(found[0].with_columns(_file=pl.lit(len(indexes), pl.UInt32)))
            bodies += found[1]
    if not indexes:
        raise InputError(
            f"There are no posts in {', '.join(map(name_of, inputs)) or 'an empty list'}. Check the export."
        )
    return pl.concat(indexes, how="diagonal"), bodies


def _apply_window(index: pl.DataFrame, since: datetime | None, until: datetime | None) -> pl.DataFrame:
    outside = [_TIME.lt(since)] if since else []
    outside += [_TIME.ge(until)] if until else []
    return index.with_columns(leave_out("outside_window", pl.any_horizontal(outside))) if outside else index


def _nothing_left(index: pl.DataFrame, account: Account) -> InputError:
    remedy = "Check the export."
    if account.outside_window:
        first, last = index.select(first=_TIME.min(), last=_TIME.max()).row(0)
        remedy = (
            f"They run from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC: "
            f"change {option('since')} or {option('until')}."
        )
    return InputError(f"No posts are left. {account} {remedy}")


def _batches(source: Source, options: ReadOptions, account: Account, store: _Store) -> Iterator[pl.DataFrame]:
    since, until = window(options)
    index, bodies = _read_all(source, options, account, store)
    links = pl.concat(
        [body.rows.select(cs.by_name(_LINKS, require_all=False)) for body in bodies], how="diagonal"
    )
    index, borrowed = identity.complete_texts(identity.drop_withdrawn(index, links), links)
    index = _apply_window(identity.deduplicate(index, links).drop("_file"), since, until)
    for name, number in index["_outcome"].value_counts().iter_rows():
        account.add(name, number)
    if not account.kept:
        raise _nothing_left(index, account)
    if "utc_offset" in index and not index["utc_offset"].count():
        index = index.drop("utc_offset")
    start = without_text = 0
    for body in bodies:
        head = index.slice(start, body.length)
        start += body.length
        rows = head.hstack(body.rows.drop(head.columns, strict=False).collect()).filter(KEPT)
        if "_text_from" in rows:
            rows = rows.join(borrowed, on="_text_from", how="left", maintain_order="left")
            rows = rows.with_columns(text=pl.coalesce("_whole", "text")).drop("_whole")
        without_text += int((rows["text"].str.len_bytes() == 0).sum())
        if len(rows):
            yield rows.select(*_FIRST_COLUMNS, pl.exclude(*_FIRST_COLUMNS, *_LINKS, "_outcome"))
    if without_text == account.kept:
        raise InputError(
            f"The text of every post is empty. Name the column that holds it with {option('text_column')}."
        )
    if without_text:
        feedback.note(f"Posts that were kept although their text is empty: {without_text:,}.")


def load_posts(source: Source, options: ReadOptions | None = None) -> Reading:
    """Do as `read_posts`, and also return the account of the rows."""
    account = Account()
    batches = list(_batches(source, options or ReadOptions(), account, pl.DataFrame.lazy))
    try:
        posts = pl.concat(batches, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"The inputs give one column different types ({error}). Rename or drop it."
        ) from None
    in_order = posts["created_at"].is_sorted()
    is_frame = hasattr(source, "columns")
    if not is_frame or account.kept < account.read:
        feedback.note(str(account))
    if is_frame and not in_order:
        feedback.note("The frame's rows were put in time order. Match results to it by id, not by position.")
    return Reading(posts if in_order else posts.sort("created_at", maintain_order=True), account)


def read_posts(source: Source, **options: Any) -> pl.DataFrame:
    """Read posts from files, folders, standard input (`"-"`), or a polars or pandas frame.

    The result is in time order, ties in the order given. Duplicates, deleted posts and rows outside the
    window are left out, and a note counts them. "Row i" of a fit is row i of this result, so go back to
    your own frame by `id`, which is the row's number, from 1, if you gave none.

    Args:
        source: One input or a list of them.
        options: The fields of `ReadOptions`.

    Returns:
        `id` (text, unique), `created_at` (UTC), `text` (for a repost, the original's), `is_repost`; where
        the source has them `url`, `author`, `lang`, `likes`, `shares`, `utc_offset`; and its other columns.

    Raises:
        InputError: A row is unreadable, the dates are ambiguous, or there are no posts.

    >>> frame = pl.DataFrame({"Date": ["2024-06-03 09:05"], "Tweet": ["RT @desk: Tea &amp; cake"]})
    >>> read_posts(frame).select("id", "text", "is_repost").rows()
    [('1', 'Tea & cake', True)]
    """
    return load_posts(source, ReadOptions(**options)).posts


def scan_posts(
    source: Source, options: ReadOptions, account: Account | None = None
) -> Iterator[pl.DataFrame]:
    """Yield the posts of `load_posts` in batches, in the files' order, for streams too large for memory.

    The source is read once, before the first batch; the texts wait in a temporary folder. Batches differ
    in their other columns if the rows do. An `account`, if given, is filled in and reported.
    """
    counted = Account() if account is None else account
    with tempfile.TemporaryDirectory(prefix="tweetsum-") as folder:
        paths = (Path(folder, f"{number}.arrow") for number in count())

        def park(rows: pl.DataFrame) -> pl.LazyFrame:
            rows.write_ipc(path := next(paths), compression="lz4")
            return pl.scan_ipc(path, glob=False)

        yield from _batches(source, options, counted, park)
    if account is not None:
        feedback.note(str(account))
