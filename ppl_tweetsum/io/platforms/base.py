"""The form of a mapping from a platform's records to posts.

A mapping is a few polars expressions over paths: `a.b` is a key within an object, `a[].b` that key of
every object in a list. The same paths name flattened columns, so one mapping serves JSON, CSV and frames.
Each path is read as text, and one that a file lacks is null.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import polars as pl

UTC_TIME = pl.Datetime("us", "UTC")
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]
_YES = ["1", "1.0", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"]


class Event(NamedTuple):
    """A kind of record that withdraws another post, or all the posts of an account.

    Attributes:
        cause: Of the events with one cause and subject, the last decides.
        outcome: The field of `Account` under which the posts count.
        about: The column of posts in which `subject` is looked up.
        subject: Null for records of other kinds.
        active: False if the event lifts an earlier one.
    """

    cause: str
    outcome: Literal["deleted", "private"]
    about: Literal["id", "author_id"]
    subject: pl.Expr
    at: pl.Expr | None = None
    active: bool = True


@dataclass(frozen=True, eq=False)
class Platform:
    """One kind of record.

    Attributes:
        signature: Paths, any one of which shows that a file with a text and a time is of this kind.
        event_signature: Sets of paths, written with spaces, that show it even of a file without texts.
        zone: The zone of a time that names none.
        markup: What has to be undone in the text.
        is_post, is_deleted, is_private: About the record itself. One that is no post may still lend its text.
        versions: A text with the ids of all the versions of an edited post, the oldest first.
        text_from: For a text that is cut or missing, the `text_key` of the record that holds all of it.
        text_key: What `text_from` refers to this record by. The default is its id.
        details: Further columns of the result, among them those of `LINK_COLUMNS`.
    """

    signature: tuple[str, ...]
    id: pl.Expr | None
    time: pl.Expr | None
    text: pl.Expr
    event_signature: tuple[str, ...] = ()
    zone: pl.Expr | None = None
    markup: Literal["none", "entities", "html"] = "entities"
    is_repost: pl.Expr | None = None
    is_post: pl.Expr | None = None
    is_deleted: pl.Expr | None = None
    is_private: pl.Expr | None = None
    events: tuple[Event, ...] = ()
    versions: pl.Expr | None = None
    text_from: pl.Expr | None = None
    text_key: pl.Expr | None = None
    details: dict[str, pl.Expr] = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        """Whether this maps a table by the usual names of its columns, and no platform's records."""
        return not (self.signature or self.event_signature)

    def paths(self) -> list[str]:
        """List every path that the mapping reads."""
        parts = [*vars(self).values(), *self.details.values(), *(x for event in self.events for x in event)]
        names = (name for part in parts if isinstance(part, pl.Expr) for name in part.meta.root_names())
        return list(dict.fromkeys(names))


def first(prefixes: tuple[str, ...], *paths: str) -> pl.Expr:
    """Take the first value found, trying each path under each prefix in turn."""
    return pl.coalesce(prefix + path for prefix in prefixes for path in paths)


def given(path: str) -> pl.Expr:
    """Read a path, with null for what R, pandas and spreadsheets write for a missing value."""
    return pl.when(~pl.col(path).cast(pl.String).is_in(MISSING)).then(pl.col(path).cast(pl.String))


def says_yes(*paths: str) -> pl.Expr:
    """Test whether any of the paths holds a value such as true, 1 or yes."""
    return pl.any_horizontal(pl.col(path).cast(pl.String).str.to_lowercase().is_in(_YES) for path in paths)


def instant(value: pl.Expr) -> pl.Expr:
    """Parse a time that a program wrote: ISO 8601, or epoch seconds, milliseconds or microseconds."""
    text = value.cast(pl.String)
    number = text.cast(pl.Float64, strict=False)
    scale = pl.when(number < 1e8).then(None).when(number < 1e11).then(1e6).when(number < 1e14).then(1e3)
    epoch = (number * scale.otherwise(1)).cast(pl.Int64, strict=False).cast(UTC_TIME)
    zoned = pl.when(text.str.contains(r":\d\d(\.\d+)?[Z+-]")).then(text).otherwise(text + "Z")
    return pl.coalesce(epoch, zoned.str.to_datetime("%+", time_unit="us", strict=False, cache=False))


def titled(title: pl.Expr, body: pl.Expr) -> pl.Expr:
    """Put a title on a line above its body, unless the body opens with it."""
    repeats = body.str.starts_with(title.str.strip_chars_end(".… "))
    joined = pl.concat_str(
        pl.when(~repeats.fill_null(False)).then(title), body, separator="\n", ignore_nulls=True
    )
    # Reddit's editor writes this entity for an empty paragraph.
    return joined.str.replace_all(r"(\n*&(amp;)?#x200B;)+", "")
