"""Which posts are deleted, private or replaced by an edit, whichever input says so.

Whatever withdraws a post becomes a notice, a row of `NOTICES`. Notices hold no text, so a save can keep
them, and a post stays out when an older file is read again.
"""

from collections.abc import Callable, Iterable
from hashlib import blake2b

import polars as pl

from ppl_tweetsum.io.account import KEPT, OUTCOMES
from ppl_tweetsum.io.platforms.base import UTC_TIME

# The columns of posts that notices are matched by, beside the id.
LINK_COLUMNS = {
    "author_id": pl.String(),
    "original_id": pl.String(),
    "original_author_id": pl.String(),
    "revised_at": UTC_TIME,
}
# A notice applies to the posts that agree with it in all of `_SUBJECT` that it gives. `digest` is of their
# text. `successor` is the id of the version that replaces one. The rest is as in `Event`.
NOTICES = pl.Schema(
    dict.fromkeys(("cause", "outcome", "id", "author_id", "digest", "successor"), pl.String())
    | {"minute": UTC_TIME, "at": UTC_TIME, "active": pl.Boolean()}
)
_SUBJECT = ("id", "author_id", "minute", "digest")
_OPENING_LETTERS = 70  # A repost that was cut to 140 characters still has these.

Texts = Callable[[pl.Series], pl.Series]
"""Looks up the texts of rows, given in rising order."""

MINUTE = pl.col("created_at").dt.truncate("1m")
WITHDRAWN = pl.col("_withdrawn")
_ID, _DIGEST = pl.col("id"), pl.col("digest")


def letters(text: pl.Expr) -> pl.Expr:
    """Reduce a text to what other tools and spreadsheets leave alone: its letters and digits, less links."""
    return text.str.replace_all(r"https?://\S*|\W", "")


def digests(texts: pl.Series, length: int | None = None) -> pl.Series:
    """Hash the first `length` letters of each text, in the same way in every release. Null if it has none."""
    reduced = pl.select(letters(pl.lit(texts)).str.slice(0, length)).to_series()
    hashes = {text: blake2b(text.encode(), digest_size=8).hexdigest() for text in reduced.unique() if text}
    return reduced.replace_strict(hashes, default=None, return_dtype=pl.String).alias("digest")


def latest(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Join tables of notices into one, with the last notice of each cause and subject."""
    parts = [NOTICES.to_frame(), *(table for table in tables if len(table))]
    notices = pl.concat(parts, how="diagonal_relaxed").with_columns(pl.col("active").fill_null(True))
    notices = notices.sort("at", "successor", maintain_order=True).select(NOTICES.names())
    return notices.unique(["cause", *_SUBJECT], keep="last", maintain_order=True)


def notices_of_versions(versions: pl.Series) -> pl.DataFrame:
    """Make a notice for each id but the last in lists of a post's versions."""
    ids = versions.filter(versions.str.contains(r"\d\D+\d")).str.extract_all(r"\d+").to_frame("id")
    replaced = ids.with_columns(successor=_ID.list.last()).explode("id").filter(pl.col("successor") != _ID)
    return replaced.with_columns(cause=pl.lit("edit"), outcome=pl.lit("edited"))


def successors(notices: pl.DataFrame) -> dict[str, str]:
    """Return the id of the last version for each id that an edit has replaced."""
    return dict(notices.select("id", "successor").drop_nulls().iter_rows())


def withdraw(
    index: pl.DataFrame, texts: Texts, notices: pl.DataFrame, include_private: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Apply `notices`, and those of the rows marked `_withdrawn`. Return the index and all the notices."""
    notices = latest([notices, _notices_of_rows(index.filter(WITHDRAWN.is_not_null()), texts)])
    if notices.is_empty():
        return index, notices
    binding = _binding(notices, index, include_private)
    index = _mark(index, _posts_named(index, texts, binding))
    index = _mark(index, _reposts_named(index, binding))
    originals = index.filter(WITHDRAWN.is_not_null(), ~pl.col("is_repost"))
    openings = originals.select(
        digests(texts(originals["_row"]), _OPENING_LETTERS), cause=pl.lit("original"), outcome=WITHDRAWN
    ).drop_nulls()
    index = _mark(index, _unlinked_reposts(index, texts, latest([binding, openings])))
    outcome = pl.when(KEPT & WITHDRAWN.is_not_null()).then(WITHDRAWN.cast(OUTCOMES)).otherwise("_outcome")
    return index.with_columns(_outcome=outcome), latest([notices, openings])


def _notices_of_rows(rows: pl.DataFrame, texts: Texts) -> pl.DataFrame:
    """Let each marked row withdraw its other copies: by id and minute or, if ids prove little, by text."""
    rows = rows.with_columns(digests(texts(rows["_row"])))
    by_text = (pl.col("_vague") | pl.col("_numbered")) & _DIGEST.is_not_null() & ~pl.col("is_repost")
    return rows.select(
        cause=WITHDRAWN,
        outcome=WITHDRAWN,
        id=pl.when(~by_text, ~pl.col("_vague")).then(_ID),
        digest=pl.when(by_text).then(_DIGEST),
        minute=MINUTE,
    ).filter(pl.coalesce(_ID, _DIGEST).is_not_null())


def _binding(notices: pl.DataFrame, index: pl.DataFrame, include_private: bool) -> pl.DataFrame:
    """Select the notices that hold, and pass a deletion of any version on to the last."""
    notices = notices.filter("active", (pl.col("outcome") != "private") | (not include_private))
    # Bluesky's clients edit by deleting a post and writing it again at the same address.
    revised = index.select("id", "revised_at").drop_nulls().join(notices, "id", "semi").group_by("id").max()
    notices = notices.join(revised, "id", "left", maintain_order="left")
    notices = notices.filter((pl.col("at") >= pl.col("revised_at")).fill_null(True)).drop("revised_at")
    last = _ID.replace_strict(successors(notices), default=None, return_dtype=pl.String)
    passed_on = notices.filter(pl.col("outcome") != "edited").with_columns(id=last, minute=None)
    return pl.concat([notices, passed_on.drop_nulls("id")], how="vertical_relaxed")


def _mark(index: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Set `_withdrawn` to `outcome` in those of the rows `_row` that have no such mark yet."""
    found = found.select("_row", _found="outcome").sort("_found").unique("_row", keep="first")
    marked = index.join(found, "_row", "left", maintain_order="left")
    return marked.with_columns(pl.coalesce(WITHDRAWN, "_found")).drop("_found")


def _posts_named(index: pl.DataFrame, texts: Texts, notices: pl.DataFrame) -> pl.DataFrame:
    posts = index.select("_row", "id", "author_id", "is_repost", own_minute=MINUTE)
    notices = notices.select("outcome", *_SUBJECT)
    by_text = notices.filter(_ID.is_null(), _DIGEST.is_not_null())
    found = pl.concat(
        [
            posts.join(notices, "id").filter((pl.col("minute") == pl.col("own_minute")).fill_null(True)),
            posts.join(notices, "author_id"),
            posts.filter(~pl.col("is_repost")).join(
                by_text.select("minute").unique(), left_on="own_minute", right_on="minute", how="semi"
            ),
        ],
        how="diagonal",
    ).sort("_row")
    to_compare = found.filter(_DIGEST.is_not_null() | pl.col("outcome").is_null())
    to_compare = to_compare.with_columns(own_digest=digests(texts(to_compare["_row"])))
    parts = [
        found.filter(_DIGEST.is_null()).drop_nulls("outcome"),
        to_compare.filter(pl.col("own_digest") == _DIGEST),
        to_compare.select("_row", minute="own_minute", digest="own_digest").join(
            by_text, ["minute", "digest"]
        ),
    ]
    return pl.concat(part.select("_row", "outcome") for part in parts)


def _reposts_named(index: pl.DataFrame, notices: pl.DataFrame) -> pl.DataFrame:
    """Find the reposts of withdrawn posts and accounts. Those of an edited post get its last text instead."""
    named = [notices, index.filter(~pl.col("is_repost")).select("id", outcome=WITHDRAWN)]
    gone = pl.concat(named, how="diagonal").filter(pl.col("outcome") != "edited")
    reposts = index.filter("is_repost").select("_row", id="original_id", author_id="original_author_id")
    reposts = reposts.with_columns(_ID.replace(successors(notices)))
    return pl.concat(reposts.join(gone, key).select("_row", "outcome") for key in ("id", "author_id"))


def _unlinked_reposts(index: pl.DataFrame, texts: Texts, notices: pl.DataFrame) -> pl.DataFrame:
    """Find the reposts that name no original, and open as only withdrawn posts do."""
    gone = notices.filter(cause="original").select("digest", "outcome")

    def matching(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select("_row", digests(texts(rows["_row"]), _OPENING_LETTERS)).join(gone, "digest")

    index = index.filter(WITHDRAWN.is_null(), pl.lit(len(gone) > 0))
    found = matching(index.filter("is_repost", pl.col("original_id").is_null()))
    staying = matching(index.filter(KEPT, ~pl.col("is_repost"), pl.lit(len(found) > 0)))
    return found.join(staying, "digest", "anti")
