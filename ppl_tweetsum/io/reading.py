"""Read any source into one table of posts.

Each piece of a file is mapped once, and split: ids, times and outcomes go to the index, which stays in
memory, and the rest is a body, which a scan keeps on disk. The index then decides which rows are kept.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io import identity, limits, spill, withdrawals
from ppl_tweetsum.io.account import KEPT, Account, InputLog, leave_out, outcome
from ppl_tweetsum.io.columns import no_time_column, null_where
from ppl_tweetsum.io.history import History, identity_of
from ppl_tweetsum.io.mapping import INTERNAL, LINE, Piece, map_piece
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.platforms import bluesky
from ppl_tweetsum.io.sources import Source, list_inputs, name_of, read_pieces
from ppl_tweetsum.io.times import parse_times, times_of_tweet_ids, window
from ppl_tweetsum.io.withdrawals import LINK_COLUMNS, WITHDRAWN

_Store = Callable[[pl.DataFrame], spill.Stored]
_PIECES_AHEAD = 2
_FIRST_COLUMNS = ("id", "created_at", "text", "is_repost")
# The columns that the reader makes, as far as a source has them, in their order.
POST_COLUMNS = (*_FIRST_COLUMNS, "url", "author", "lang", "likes", "shares", *LINK_COLUMNS)
_LINKS = {**LINK_COLUMNS, "_text_key": pl.String(), "_text_from": pl.String(), "_withdrawn": pl.String()}
_TIME = pl.col("created_at")


class Reading(NamedTuple):
    """The posts, and what became of the other rows."""

    posts: pl.DataFrame
    account: Account


class _Body(NamedTuple):
    load: spill.Stored
    length: int


class _Input(NamedTuple):
    heads: pl.DataFrame
    bodies: list[_Body]
    notices: list[pl.DataFrame]


def _mapped(
    pieces: Iterator[Piece], include_private: bool
) -> Iterator[tuple[Piece, pl.DataFrame, list[pl.DataFrame]]]:
    """Map the last pieces on other threads while the next is parsed."""
    with ThreadPoolExecutor(_PIECES_AHEAD) as pool:
        waiting: deque[Future] = deque()
        for piece in filter(lambda piece: len(piece.table), pieces):
            waiting.append(pool.submit(lambda piece: (piece, *map_piece(piece, include_private)), piece))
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


def _look_like_tweets(columns: list[str], bodies: list[_Body], index: pl.DataFrame) -> bool:
    if any(re.search("(?i)tweet|twitter|id_str|full_text", name) for name in columns):
        return True
    return index["is_repost"].any() or bodies[0].load()["text"].str.contains("://t.co/", literal=True).any()


def _with_times(
    index: pl.DataFrame, bodies: list[_Body], columns: list[str], options: ReadOptions, log: InputLog
) -> pl.DataFrame:
    # Only the times of posts have a say in how the file's dates are read.
    raw = null_where(index["_time" if "_time" in index else "id"], index.select(~KEPT).to_series())
    needs_time = KEPT & WITHDRAWN.is_null()
    if "_time" in index:
        times = parse_times(raw, options, index.get_column("_zone", default=None))
    else:
        times = times_of_tweet_ids(raw, _look_like_tweets(columns, bodies, index)).to_frame()
        if times["created_at"].count():
            log.note("there is no column of times, so they were taken from the ids, as those of tweets.")
        elif index.select(needs_time.any()).item():
            raise no_time_column(columns)
    index = index.drop("_time", "_zone", strict=False).hstack(times)
    unreadable = index.select(needs_time & _TIME.is_null()).to_series()
    if unreadable.any():
        row = unreadable.arg_true()[0]
        cause = f"{str(raw[row])[:60]!r} cannot be read as a time" if raw[row] else "it has no time"
        remedy = f"Correct it, give its format with {option('date_format')}"
        if zone := index.row(row, named=True).get("_zone"):
            cause += f" in the zone {zone[:60]!r}"
            remedy = f"Say which zone that is with {option('timezone')}, as in America/Los_Angeles"
        log.report_bad_row(index[LINE][row], cause, remedy)
    return index.with_columns(leave_out("unreadable", unreadable)).drop(LINE, "_zone", strict=False)


def _read_one(item: Path | pl.DataFrame, options: ReadOptions, log: InputLog, store: _Store) -> _Input | None:
    heads, bodies, notices = [], [], []
    with feedback.progress(f"Reading {Path(log.name).name}", None) as advance:
        for piece, rows, found in _mapped(read_pieces(item, options, log), options.include_private):
            rows = _refuse_long_texts(rows, log)
            moved = [name for name in (LINE, "id", "is_repost", *INTERNAL) if name in rows]
            links = (
                pl.col(name).cast(dtype, strict=False) for name, dtype in LINK_COLUMNS.items() if name in rows
            )
            heads.append(rows.select(*moved, *links))
            bodies.append(_Body(store(rows.drop(moved)), len(rows)))
            notices += found
            advance(len(rows))
            columns = [column.name for column in piece.table.drop(LINE) if column.count()]
    if not heads:
        return None
    index = _with_times(pl.concat(heads, how="diagonal_relaxed"), bodies, columns, options, log)
    return _Input(index.hstack(identity.judge_ids(index["id"], len(index))), bodies, notices)


def _read_all(source: Source, options: ReadOptions, account: Account, store: _Store) -> list[_Input]:
    results: list[_Input] = []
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
            results.append(found._replace(heads=found.heads.with_columns(_file=len(results))))
    if not results:
        raise InputError(
            f"There are no posts in {', '.join(map(name_of, inputs)) or 'an empty list'}. Check the export."
        )
    return results


def _saved(posts: pl.DataFrame) -> _Input:
    """Make the posts of earlier reads an input, under the ids that their files gave them."""
    ids = posts["id"].str.replace(r"#\d+$", "")
    index = posts.drop("text").with_columns(ids, _outcome=outcome("kept"), _file=identity.SAVED)
    # Early saves have no `author_id`, but an address on Bluesky holds it.
    index = index.with_columns(pl.col("author_id").fill_null(bluesky.account_of(pl.col("id"))))
    index = index.hstack(identity.judge_ids(ids, 0))
    return _Input(index, [_Body(spill.in_memory(posts), len(posts))], [])


def _settle(inputs: list[_Input], history: History, include_private: bool) -> pl.DataFrame:
    """Decide which rows are posts, and bring `history` up to date. Return the index of the `inputs`."""
    earlier = history.posts
    inputs = [*inputs, _saved(earlier)] if len(earlier) else inputs
    index = pl.concat([part.heads for part in inputs], how="diagonal").with_row_index("_row")
    index = index.with_columns(pl.lit(None, dtype).alias(x) for x, dtype in _LINKS.items() if x not in index)

    def texts(rows: pl.Series) -> pl.Series:
        found, start = [pl.Series(dtype=pl.String)], 0
        for body in (body for part in inputs for body in part.bodies):
            first, stop = rows.search_sorted(start), rows.search_sorted(start + body.length)
            if first < stop:
                found.append(body.load()["text"].gather(rows[first:stop] - start).fill_null(""))
            start += body.length
        return pl.concat(found)

    notices = withdrawals.latest([history.notices, *(table for part in inputs for table in part.notices)])
    index, notices = withdrawals.withdraw(index, texts, notices, include_private)
    index, replaced = identity.deduplicate(index, texts)
    index = identity.complete_texts(index, texts, notices)
    index, saved = index.head(len(index) - len(earlier)), index.tail(len(earlier))
    history.notices = withdrawals.latest([notices, replaced])
    history.posts = _patched(earlier, saved).with_columns(saved.select(stays=KEPT, repeated="_repeated"))
    return identity.make_ids_unique(index, history.posts.filter("stays")["id"].drop_nulls())


def apply_notices(posts: pl.DataFrame, notices: pl.DataFrame, include_private: bool) -> pl.DataFrame:
    """Return the posts that `notices` do not withdraw."""
    if posts.is_empty():
        return posts
    _settle([], history := History(identity_of(posts), notices), include_private)
    return posts.filter(history.posts["stays"])


def _patched(posts: pl.DataFrame, index: pl.DataFrame) -> pl.DataFrame:
    """Put in the texts that `complete_texts` found, with what it learned of their originals."""
    if "_text" not in index or not index["_text"].count():
        return posts
    links = (index[name] for name in ("original_id", "original_author_id", "revised_at"))
    return posts.with_columns(*(x for x in links if x.count()), text=index["_text"].fill_null(posts["text"]))


def _apply_window(index: pl.DataFrame, since: datetime | None, until: datetime | None) -> pl.DataFrame:
    outside = [_TIME.lt(since)] if since else []
    outside += [_TIME.ge(until)] if until else []
    return index.with_columns(leave_out("outside_window", pl.any_horizontal(outside))) if outside else index


def _nothing_left(index: pl.DataFrame, account: Account) -> InputError:
    remedy = "Check the export."
    if account.private:
        remedy = f"If the private ones are yours to show, pass {option('include_private')}."
    if account.outside_window:
        first, last = index.select(first=_TIME.min(), last=_TIME.max()).row(0)
        remedy = (
            f"They run from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC: "
            f"change {option('since')} or {option('until')}."
        )
    return InputError(f"No posts are left. {account} {remedy}")


def _batches(
    source: Source, options: ReadOptions, account: Account, history: History, store: _Store
) -> Iterator[pl.DataFrame]:
    since, until = window(options)
    inputs = _read_all(source, options, account, store)
    index = _apply_window(_settle(inputs, history, options.include_private), since, until)
    for name, number in index["_outcome"].value_counts().iter_rows():
        account.add(name, number)
    if not account.kept:
        if history.posts.is_empty():
            raise _nothing_left(index, account)
        yield history.posts.select(_FIRST_COLUMNS).clear()
        return
    heads = index.select("id", "created_at", "is_repost", "_outcome")
    if "utc_offset" in index and index["utc_offset"].count():
        heads = heads.with_columns(index["utc_offset"])
    start = without_text = 0
    for body in (body for part in inputs for body in part.bodies):
        rows = _patched(body.load().drop(heads.columns, strict=False), index.slice(start, body.length))
        rows = heads.slice(start, body.length).hstack(rows).filter(KEPT)
        start += body.length
        without_text += int((rows["text"].str.len_bytes() == 0).sum())
        if len(rows):
            yield rows.select(
                cs.by_name(POST_COLUMNS, require_all=False), pl.exclude(*POST_COLUMNS, "_outcome")
            )
    if without_text == account.kept and history.posts.is_empty():
        raise InputError(
            f"The text of every post is empty. Name the column that holds it with {option('text_column')}."
        )
    if without_text:
        feedback.note(f"Posts that were kept although their text is empty: {without_text:,}.")


def load_posts(source: Source, options: ReadOptions | None = None, history: History | None = None) -> Reading:
    """Do as `read_posts`, and also return the account of the rows."""
    account = Account()
    batches = list(_batches(source, options or ReadOptions(), account, history or History(), spill.in_memory))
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

    The result is in time order, ties in the order given. Duplicates, deleted and private posts, replaced
    versions and rows outside the window are left out, and a note counts them.
    "Row i" of a fit is row i of this result, so go back to
    your own frame by `id`, which is the row's number, from 1, if you gave none.

    Args:
        source: One input or a list of them.
        options: The fields of `ReadOptions`.

    Returns:
        `id` (text, unique), `created_at` (UTC), `text` (for a repost, the original's), `is_repost`; where
        the source has them `url`, `author`, `lang`, `likes`, `shares`, `utc_offset`, `author_id`,
        `original_id`, `original_author_id`, `revised_at`; and its other columns.

    Raises:
        InputError: A row is unreadable, the dates are ambiguous, or there are no posts.

    >>> frame = pl.DataFrame({"Date": ["2024-06-03 09:05"], "Tweet": ["RT @desk: Tea &amp; cake"]})
    >>> read_posts(frame).select("id", "text", "is_repost").rows()
    [('1', 'Tea & cake', True)]
    """
    return load_posts(source, ReadOptions(**options)).posts


def scan_posts(
    source: Source, options: ReadOptions, account: Account | None = None, history: History | None = None
) -> Iterator[pl.DataFrame]:
    """Yield the posts of `load_posts` in batches, in the files' order, for streams too large for memory.

    The source is read once, before the first batch; the texts wait in a temporary file. Batches differ
    in their other columns if the rows do. An `account`, if given, is filled in and reported.
    """
    with spill.on_disk() as store:
        yield from _batches(source, options, account or Account(), history or History(), store)
    if account is not None:
        feedback.note(str(account))
