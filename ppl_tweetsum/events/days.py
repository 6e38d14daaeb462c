"""The calendar as a result: days, their entries, and how they print."""

import shlex
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any, Literal

import polars as pl

from ppl_tweetsum.feedback import counted
from ppl_tweetsum.io import output
from ppl_tweetsum.summaries.rendering import wrapped
from ppl_tweetsum.summaries.timeline import Post


@dataclass(frozen=True)
class Entry:
    """An entity on a day.

    Attributes:
        name: Its commonest spelling.
        score: G², the strength of its tie to the day.
        posts: How many posts name it and refer to the day, reposts included.
        query: The query for `summarize` that opens it.
        since: With `until`, the whole days in UTC over which those posts were written, for `summarize` too.
        summary: The posts that EventRank chose among them, in time order.
    """

    name: str
    score: float
    posts: int
    query: str
    since: datetime
    until: datetime
    summary: tuple[Post, ...]

    @property
    def options(self) -> str:
        """The options of `tweetsum summarize` that open this entry, quoted for a shell."""
        return f"-q {shlex.quote(self.query)} --since {self.since:%FT%RZ} --until {self.until:%FT%RZ}"


@dataclass(frozen=True)
class Day:
    """A day that posts refer to, and its entities, best first."""

    date: date
    entities: tuple[Entry, ...]


@dataclass(frozen=True, repr=False)
class Calendar:
    """The events of a stream. It prints as text.

    Attributes:
        days: In order of date.
        counts: How many `posts` went in, and how many of them are `dated`: refer to some day.
        posts: The posts as they were read.
    """

    days: tuple[Day, ...]
    counts: dict[str, int]
    posts: pl.DataFrame = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--format json` prints."""
        return {"days": [asdict(day) | {"date": str(day.date)} for day in self.days], "counts": self.counts}

    def render(self, format: Literal["text", "json"] = "text") -> str:
        """Return the calendar as the command prints it."""
        if format == "json":
            return output.json_text(self.to_dict())
        rows = [
            f"{counted(len(self.days), 'day')} from {counted(self.counts['posts'], 'post')}"
            f" ({self.counts['dated']:,} with a date).",
            "To open an entry, give the options under it to tweetsum summarize.",
        ]
        for day in self.days:
            rows += ["", f"{day.date:%a %d %b %Y}"]
            for entry in day.entities:
                title = f"{entry.name} ({counted(entry.posts, 'post')}, G² {entry.score:.1f})"
                rows += ["", wrapped(title, "  "), *(wrapped(post.text, "    - ") for post in entry.summary)]
                rows.append(f"    {output.terminal_text(entry.options)}")
        return "\n".join(rows) + "\n"

    def __repr__(self) -> str:
        return self.render()
