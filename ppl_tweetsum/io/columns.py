"""Choose the mapping for a file from the names of its columns."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import polars as pl

from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io import limits
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.platforms import PLATFORMS, Platform

# The usual names, best first.
_TEXT = "full_text text tweet_text content body tweet message post_text post comment title"
_TIME = (
    "created_at tweet_created_at created_utc timestamp timestamp_ms datetime published_at "
    "posted_at created_time tweet_time date created published time"
)
_ID = "id_str tweet_id status_id post_id id uri"
_REPOST = "is_repost is_retweet"
_DELETED = "is_deleted deleted"
_YES = ["1", "1.0", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"]
_DETAILS = {
    "url": "url link permalink",
    "author": "author username screen_name",
    "lang": "lang language",
    "likes": "likes like_count favorite_count likes_count",
    "shares": "shares retweets retweet_count retweets_count repost_count",
}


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
        columns = (pl.col(self.find(name) or name).cast(pl.String) for name in usual_names.split())
        return pl.any_horizontal(column.str.to_lowercase().is_in(_YES) for column in columns)

    def missing(self, problem: str, remedy: str) -> InputError:
        shown = [name[:40] for name in self.exact if name]
        listed = ", ".join(shown[:60]) + (", ..." if len(shown) > 60 else "")
        return InputError(f"{problem}. The columns found are: {listed or 'none'}. {remedy}.")


def _time(names: Names) -> pl.Expr | None:
    date, time = names.find("date"), names.find("time")
    if not (date and time and date == names.find(*_TIME.split())):
        return names.column(_TIME)
    # Spreadsheets give a day the time 00:00:00, and a time of day a day in 1899.
    day = pl.col(date).cast(pl.String).str.replace(r"[ T]00:00:00[.0]*$", "")
    clock = pl.col(time).cast(pl.String).str.replace(r"^1899-12-3\d ", "")
    joined = pl.when(day.str.contains(":") | clock.is_null()).then(day)
    return joined.when(clock.str.contains(r"^\s*\d\d?:")).then(day + " " + clock).otherwise(clock)


def _plain_table(names: Names) -> Platform:
    details = {name: names.column(usual_names) for name, usual_names in _DETAILS.items()}
    text = names.find(*_TEXT.split()) or "text"
    # Collectors often fill full_text only where text is cut.
    short_text = names.find("text") if text == names.find("full_text") else None
    # Our own table has had its entities undone once already.
    is_ours = {"id", "created_at", "text", "is_repost"} <= names.exact.keys()
    return Platform(
        signature=(),
        id=names.column(_ID),
        time=_time(names),
        text=pl.coalesce(text, short_text) if short_text else pl.col(text),
        markup="none" if is_ours else "entities",
        is_repost=names.flag(_REPOST),
        is_deleted=names.flag(_DELETED),
        details={
            name: found for name, found in details.items() if found is not None and name not in names.exact
        },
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
                raise names.missing(f"there is no column {wanted!r}", f"Correct --{part}-column")
            chosen[part] = pl.col(name)
    known = (replace(platform, **chosen) for platform in PLATFORMS if names.find(*platform.signature))
    fitting = (platform for platform in known if _has(names, platform.text) and _has(names, platform.time))
    platform = next(fitting, None) or replace(_plain_table(names), **chosen)
    if not _has(names, platform.text):
        raise names.missing(
            "no column has a usual name for the text", f"Name it with {option('text_column')}"
        )
    if platform.time is None and platform.id is None:
        raise no_time_column(names.exact)
    return platform


def no_time_column(columns: Iterable[str]) -> InputError:
    return Names(columns).missing(
        "no column has a usual name for the time", f"Name it with {option('time_column')}"
    )
