"""The options for reading posts."""

import io
from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

import polars as pl

from ppl_tweetsum.errors import InputError, option


@dataclass(frozen=True)
class ReadOptions:
    """How to read posts. Each field is also an option of the command, such as `--text-column`.

    Attributes:
        text_column, time_column, id_column: Columns that have no usual name; `a.b` reaches into JSON.
        date_format: How times are written, as for `strptime`. Needed where day and month could be swapped.
        timezone: The zone in which times are shown, and that of times that name none, `since` and `until`
            among them. UTC if not given.
        encoding: Needed for text that is not UTF-8, UTF-16 or Windows-1252.
        since, until: Keep the posts with since <= time < until.
        skip_bad_rows: Count unreadable rows and go on, instead of raising `InputError`.
        include_private: Also read direct and followers-only posts, protected accounts and private chats.
    """

    text_column: str | None = None
    time_column: str | None = None
    id_column: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    since: str | date | None = None
    until: str | date | None = None
    skip_bad_rows: bool = False
    include_private: bool = False

    @property
    def zone(self) -> ZoneInfo:
        """The `timezone` for Python. Polars takes its `key`."""
        return pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(self.timezone or "UTC").item().tzinfo

    def __post_init__(self) -> None:
        try:
            _ = self.zone
        except pl.exceptions.PolarsError:
            raise InputError(
                f"{option('timezone')} {self.timezone!r} is unknown. Name one like Europe/Paris."
            ) from None
        if "%Z" in (self.date_format or ""):
            raise InputError(
                f"{option('date_format')} cannot take %Z, since names like CST stand for several zones. "
                f"Write the name itself in the format, and pass {option('timezone')}."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"{option('encoding')} {self.encoding!r} is unknown. Name one like cp1251."
            ) from None
