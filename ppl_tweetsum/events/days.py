"""The calendar as a result: days, their entries, and how they print."""

import shlex
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

import polars as pl

from ppl_tweetsum.feedback import counted
from ppl_tweetsum.io import output
from ppl_tweetsum.io.short_links import without_short_links
from ppl_tweetsum.summaries.rendering import wrapped
from ppl_tweetsum.summaries.timeline import Post


@dataclass(frozen=True)
class Entry:
    """A story on a day: one or more entities. Its times are in the calendar's zone.

    Attributes:
        name: The commonest spelling of the entity with the most posts.
        score: G², the strongest tie of one of its entities to the day.
        posts: How many posts name one of them and refer to the day, reposts included.
        query: The query for `summarize` that opens it.
        since: With `until`, the whole days over which those posts were written, for `summarize` too.
        summary: The posts that EventRank chose among them, in time order.
        also: The other entities, those with more posts first.
        sample: A few more of its posts, spread evenly and in time order, for the report.
    """

    name: str
    score: float
    posts: int
    query: str
    since: datetime
    until: datetime
    summary: tuple[Post, ...]
    also: tuple[str, ...] = ()
    sample: tuple[Post, ...] = field(default=(), repr=False)

    @property
    def options(self) -> str:
        """The options of `tweetsum summarize` that open this entry, quoted for a shell."""
        since, until = (
            x.isoformat(timespec="minutes").replace("+00:00", "Z") for x in (self.since, self.until)
        )
        options = ["-q", self.query, "--since", since, "--until", until]
        zone = str(self.since.tzinfo)
        return shlex.join(options if zone == "UTC" else [*options, "--timezone", zone])


@dataclass(frozen=True)
class Day:
    """A day that posts refer to, and its stories, best first."""

    date: date
    entities: tuple[Entry, ...]


@dataclass(frozen=True, repr=False)
class Calendar:
    """The events of a stream. It prints as text.

    Attributes:
        days: In order of date.
        counts: How many `posts` went in, and how many of them are `dated`: refer to some day.
        posts: The posts as they were read.
        zone: That in which times are shown.
    """

    days: tuple[Day, ...]
    counts: dict[str, int]
    posts: pl.DataFrame = field(compare=False)
    zone: ZoneInfo

    def to_dict(self) -> dict[str, Any]:
        """Return what `--format json` prints."""
        days: list[dict[str, Any]] = [asdict(day) | {"date": str(day.date)} for day in self.days]
        for entry in (entry for day in days for entry in day["entities"]):
            del entry["sample"]
        return {"days": days, "counts": self.counts}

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
                rows += ["", wrapped(title + (f" with {', '.join(entry.also)}" if entry.also else ""), "  ")]
                rows += [wrapped(without_short_links(post.text), "    - ") for post in entry.summary]
                rows.append(f"    {output.terminal_text(entry.options)}")
        return "\n".join(rows) + "\n"

    def __repr__(self) -> str:
        return self.render()
