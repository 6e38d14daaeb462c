"""Choose the mapping for a file from the names of its columns."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import polars as pl

from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io import limits
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.platforms import PLATFORMS, Platform
from ppl_tweetsum.io.platforms.base import given, instant, says_yes, titled
from ppl_tweetsum.io.zones import BRACKETS, in_header

# The usual names, best first.
_TEXT = (
    "full_text text tweet_text content body selftext tweet message post_text post comment "
    "video_description title"
)
_TIME = (
    "created_at tweet_created_at created_utc unix_timestamp date_unixtime timestamp timestamp_ms datetime "
    "published_at posted_at created_time create_time creation_time tweet_time date created published time"
)
_ZONE = "timezone timezone_name tz tz_name utc_offset gmt_offset tz_offset timezone_offset"
_CLEARLY_A_ZONE = r"^([A-Z][a-z]+/[A-Z]\S+|(?:UTC|GMT).*|[+-]\d\d:?\d\d|[A-Z]{1,2}[SD]T)$"
# In a table of comments, `post_id` is the post that they are under.
_ID = "id_str tweet_id status_id id comment_id message_id post_id uri"
_REPOST = "is_repost is_retweet"
_DELETED = "is_deleted deleted"
_PRIVATE = "is_private protected"
_DETAILS = {
    "url": "url link permalink",
    "lang": "lang language",
    "likes": "likes like_count favorite_count likes_count",
    "shares": "shares retweets retweet_count retweets_count repost_count",
}
_HANDLES = ("username", "screen_name", "handle", "acct", "name")


@lru_cache(4096)
def _plain_name(name: str) -> str:
    """Reduce a name, so that `Created At`, `createdAt` and `created_at` are equal."""
    return re.sub(r"[\s_\-\ufeff]|\[\]", "", name).lower()


def null_where(column: pl.Series, mask: pl.Series) -> pl.Series:
    """Set the masked values to null, without copying the column if there are none."""
    return column.set(mask.fill_null(False), None) if mask.any() else column


class Names:
    """Finds a file's columns by name, ignoring case, spaces, hyphens and underscores."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = dict.fromkeys(names)
        self.plain = {_plain_name(name): name for name in reversed(self.exact)}

    def find(self, *wanted: str) -> str | None:
        found = (name if name in self.exact else self.plain.get(_plain_name(name)) for name in wanted)
        return next(filter(None, found), None)

    def column(self, usual_names: str) -> pl.Expr | None:
        name = self.find(*usual_names.split())
        return None if name is None else pl.col(name)

    def flag(self, usual_names: str) -> pl.Expr:
        """Test whether any of these columns says yes. Absent ones count, as late JSON may have them."""
        return says_yes(*(self.find(name) or name for name in usual_names.split()))

    def missing(self, problem: str, remedy: str) -> InputError:
        shown = [name[:40] for name in self.exact if name]
        listed = ", ".join(shown[:60]) + (", ..." if len(shown) > 60 else "")
        return InputError(f"{problem}. The columns found are: {listed or 'none'}. {remedy}.")


def is_our_table(columns: Collection[str]) -> bool:
    """Tell whether these are the columns of a table that this package wrote."""
    return {"id", "created_at", "text"} <= set(columns) and not {"is_repost", "matched", "aspect"}.isdisjoint(
        columns
    )


def _time(names: Names) -> pl.Expr | None:
    # A header may go on to name a zone or a format, as in "Date (UTC)".
    headers = {re.sub(BRACKETS, "", name): name for name in reversed(names.exact)}
    date, time, best = (
        names.find(*usual) or headers.get(Names(headers).find(*usual) or "")
        for usual in (["date"], ["time"], _TIME.split())
    )
    if not (date and time and date == best):
        return pl.col(best) if best else None
    # Spreadsheets give a day the time 00:00:00, and a time of day a day in 1899.
    day = pl.col(date).cast(pl.String).str.replace(r"[ T]00:00:00[.0]*$", "")
    clock = pl.col(time).cast(pl.String).str.replace(r"^1899-12-3\d ", "")
    joined = pl.when(day.str.contains(":") | clock.is_null()).then(day)
    return joined.when(clock.str.contains(r"^\s*\d\d?:")).then(day + " " + clock).otherwise(clock)


def _with_zone(platform: Platform, names: Names) -> Platform:
    """Take the zone of times from their header, or else from a column of zones."""
    headers = platform.time.meta.root_names() if platform.time is not None else []
    stated = next(filter(None, (in_header(names.find(name) or "") for name in headers)), None)
    if stated:
        return replace(platform, zone=pl.lit(stated))
    if name := names.find(*_ZONE.split()):
        return replace(platform, zone=given(name))
    # These names have other uses, so only what is clearly a zone counts.
    name = names.find("zone", "offset")
    return replace(platform, zone=given(name).str.extract(_CLEARLY_A_ZONE) if name else None)


def _text(names: Names) -> pl.Expr:
    text = names.find(*_TEXT.split()) or "text"
    if text == names.find("full_text"):  # Collectors often fill it only where `text` is cut.
        return pl.coalesce(text, names.find("text") or text)
    title = names.find("title", "subject")
    # Beside a comment, a title is its thread's.
    if title in (None, text) or names.find("comment", "comment_id", "parent_id") or is_our_table(names.exact):
        return pl.col(text)
    return titled(pl.col(title), pl.col(text))


def _author(names: Names) -> pl.Expr | None:
    """Find the author's handle: in a column, within a profile, or in the JSON text of one."""
    nested = names.find(*(f"{profile}.{key}" for profile in ("author", "user") for key in _HANDLES))
    if (flat := names.find("author", "username", "screen_name")) is None or nested:
        return pl.col(nested) if nested else None
    handles = (pl.col(flat).str.extract(rf"""["']{key}["']: ?["']([^"']+)""") for key in _HANDLES)
    return pl.when(pl.col(flat).str.starts_with("{")).then(pl.coalesce(handles)).otherwise(flat)


def _plain_table(names: Names) -> Platform:
    details = {name: names.column(usual) for name, usual in _DETAILS.items() if name not in names.exact}
    if original := names.find("retweet_id", "retweeted_id", "retweeted_status_id"):
        details["original_id"] = given(original)
    revised = names.column("revised_at edited_at edit_date")
    details |= {"author": _author(names), "revised_at": None if revised is None else instant(revised)}
    accounts = filter(
        None, map(names.find, ("author.protected", "user.protected", "user_protected", "author_protected"))
    )
    signs = {names.find("deleted_at"): "[1-9]", names.find("withheld_in_countries"): r"\b[A-Z]{2}\b"}
    withdrawn = (given(name).str.contains(pattern) for name, pattern in signs.items() if name)
    visibility = pl.col(names.find("visibility") or "visibility").str.to_lowercase()
    return Platform(
        signature=(),
        id=names.column(_ID),
        time=_time(names),
        text=_text(names),
        # Our own table has had its entities undone once already.
        markup="none" if is_our_table(names.exact) else "entities",
        is_repost=names.flag(_REPOST),
        is_deleted=pl.any_horizontal(names.flag(_DELETED), *withdrawn),
        is_private=says_yes(*accounts, *(names.find(name) or name for name in _PRIVATE.split()))
        | visibility.is_in(["private", "direct", "followers", "limited"]),
        details={name: found for name, found in details.items() if found is not None},
    )


def _has(names: Names, part: pl.Expr | None) -> bool:
    return part is not None and names.find(*part.meta.root_names()) is not None


def choose_platform(columns: Iterable[str], options: ReadOptions) -> Platform:
    """Return the mapping for a file with these columns or paths, with any that the user named."""
    columns = list(islice(columns, limits.COLUMNS + 1))
    if len(columns) > limits.COLUMNS:
        raise InputError(
            f"it is over the limit of {limits.COLUMNS:,} columns or keys. Remove those you do not need."
        )
    names = Names(columns)
    chosen: dict = {}
    for part in ("text", "time", "id"):
        if (wanted := getattr(options, f"{part}_column")) is not None:
            if (name := names.find(wanted)) is None:
                raise names.missing(f"there is no column {wanted!r}", f"Correct {option(f'{part}_column')}")
            chosen[part] = pl.col(name)
    plain = replace(_plain_table(names), **chosen)

    def fits(platform: Platform) -> bool:
        if any(all(map(names.find, paths.split())) for paths in platform.event_signature):
            return _has(names, platform.text) or not _has(names, plain.text)
        # Without any time, a platform's ids may hold one.
        has_time = _has(names, platform.time) or plain.time is None
        return bool(names.find(*platform.signature)) and _has(names, platform.text) and has_time

    platform = next(filter(fits, (replace(platform, **chosen) for platform in PLATFORMS)), plain)
    if platform.zone is None:
        platform = _with_zone(platform, names)
    if platform.is_plain and not _has(names, platform.text):
        raise names.missing(
            "no column has a usual name for the text", f"Name it with {option('text_column')}"
        )
    if platform.is_plain and platform.time is None and platform.id is None:
        raise no_time_column(names.exact)
    return platform


def no_time_column(columns: Iterable[str]) -> InputError:
    return Names(columns).missing(
        "no column has a usual name for the time", f"Name it with {option('time_column')}"
    )
