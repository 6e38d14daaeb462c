"""The result of every summarizing method, as data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from datetime import date, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from jaxtyping import Int

from ppl_tweetsum.io.output import in_zone, pandas_frame

if TYPE_CHECKING:
    import pandas as pd

    from ppl_tweetsum.corpus import Corpus

DAY = "%a %d %b %Y"


@dataclass(frozen=True)
class Post:
    """A post as it was read."""

    id: str
    created_at: datetime
    text: str

    @staticmethod
    def at(posts: pl.DataFrame, row: int) -> Post:
        return Post(*(posts[name][int(row)] for name in ("id", "created_at", "text")))


@dataclass(frozen=True)
class Line(Post):
    """A chosen post, and the evidence behind it.

    Attributes:
        aspect: The `id` of its aspect.
        support: How many posts state the same fact, itself included. No post counts for
            two lines.
        reposts: How many times those were reposted within the input.
        first_reported: When the reports of its news began.
        related: The closest of the supporting posts that are worded differently, closest first.
        disputed: How many posts about the same thing deny it or give another figure.
        disputing: The closest of those.
        overtaken_by: The later post that reversed it or gives the figure that stands, if there is one.
        document: Its row in `corpus.documents`.
        new: After an update, whether the last summary could not have told this news. Otherwise None.
        section: The `id` of its section, if the timeline has any.
    """

    aspect: int
    support: int
    reposts: int
    first_reported: datetime
    related: tuple[Post, ...]
    disputed: int
    disputing: tuple[Post, ...]
    overtaken_by: Post | None
    document: int = field(repr=False)
    new: bool | None = None
    section: int | None = None


@dataclass(frozen=True)
class Aspect:
    """One side of the event: a topic, or a sub-event.

    Attributes:
        id: Its number from 0; for a topic model, the topic's.
        label: Its first few phrases.
        phrases: The noun phrases that set it apart, best first.
        peak: The median time of the posts in its fullest hour; None without posts.
        posts: How many posts are mainly about it, reposts included.
    """

    id: int
    label: str
    phrases: tuple[str, ...]
    peak: datetime | None
    posts: int


@dataclass(frozen=True)
class Revision:
    """One value of a figure, as text, with the post that brought it up and how many `posts` give it."""

    value: str
    first_post: Post
    posts: int


@dataclass(frozen=True)
class Figure:
    """A main quantity of the event, with the values that stood in turn. The last one stands.

    Where the sections are separate events, `section` is the `id` of the one that it belongs to.
    """

    name: str
    history: tuple[Revision, ...]
    section: int | None = None

    @property
    def standing(self) -> Revision:
        return self.history[-1]


@dataclass(frozen=True)
class Section:
    """A day or a separate event, with its own lines.

    Attributes:
        id: Its number from 0. Days are in order of time, and events in order of size.
        title: The day, or the event's name.
        posts: How many posts it has, reposts included.
        day: The local day, if it is one.
    """

    id: int
    title: str
    posts: int
    day: date | None = None


@dataclass(frozen=True)
class Change:
    """What became of a line of the last summary that an update no longer tells.

    Attributes:
        id: That of its post.
        text: The post's, or None if it was deleted or excluded.
        corrected_by: The post that overtook it. With None, the line was only dropped.
    """

    id: str
    text: str | None
    corrected_by: Post | None


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """The chosen posts, and the aspects of the event.

    Attributes:
        lines: The chosen posts, in the order in which their news was first reported.
        aspects: All the aspects found, with or without a line. They are named when first read.
        figures: The event's main quantities.
        changes: After an update, the lines of the last summary that were corrected or dropped.
        notes: What the reader should know, such as why there are fewer lines than were asked for.
        corpus: The event's posts.
        document_aspects: The aspect of each document of the corpus, or -1.
        document_lines: The line that each document supports, or -1.
        sections: The days or events, with or without a line. Empty unless they were asked for.
        post_sections: The section of each post of the corpus, if there are sections.
        zone: The zone that every format shows. The times that the timeline holds are in UTC.
        title: What heads it, if the user gave one.
        focus: The words or the question that the lines keep to.
    """

    lines: tuple[Line, ...]
    aspects: Sequence[Aspect]
    figures: tuple[Figure, ...]
    changes: tuple[Change, ...]
    notes: tuple[str, ...]
    corpus: Corpus
    document_aspects: Int[np.ndarray, " document"]
    document_lines: Int[np.ndarray, " document"]
    _: KW_ONLY
    sections: tuple[Section, ...] = ()
    post_sections: Int[np.ndarray, " post"] | None = None
    zone: ZoneInfo = field(default_factory=partial(ZoneInfo, "UTC"))
    title: str | None = None
    focus: str | None = None

    @property
    def counts(self) -> dict[str, int]:
        """How many `posts` went in, how many of them are `reposts`, and how many are `distinct`."""
        documents = self.corpus.documents
        return {
            "posts": len(self.corpus.posts),
            "reposts": int(documents["reposts"].sum()),
            "distinct": len(documents),
        }

    @property
    def is_update(self) -> bool:
        return bool(self.changes) or any(line.new is not None for line in self.lines)

    def label(self, line: Line) -> str:
        """The label of a line's aspect."""
        return self.aspects[line.aspect].label

    def time_of(self, line: Line) -> datetime:
        """The local time at which a line is listed: its first report, unless that was before its section."""
        first = line.first_reported.astimezone(self.zone)
        day = None if line.section is None else self.sections[line.section].day
        return line.created_at.astimezone(self.zone) if day and first.date() < day else first

    def in_time_order(self) -> Self:
        """Return this timeline with its lines sorted by `time_of`."""
        order = np.argsort([self.time_of(line).timestamp() for line in self.lines], kind="stable")
        places = np.append(np.argsort(order), -1)
        return replace(
            self, lines=tuple(self.lines[n] for n in order), document_lines=places[self.document_lines]
        )

    def to_dict(self, related: int = 0) -> dict[str, Any]:
        """What `--format json` prints, with up to `related` further posts under each line."""
        plain = partial(asdict, dict_factory=self._plain_fields)
        lines = [plain(line) for line in self.lines]
        for line in lines:
            del line["document"]
            line |= {name: line[name][:related] for name in ("related", "disputing")}
        return {
            "summary": lines,
            **({"sections": list(map(plain, self.sections))} if self.sections else {}),
            "aspects": list(map(plain, self.aspects)),
            "figures": [{"value": each.standing.value} | plain(each) for each in self.figures],
            **({"changes": list(map(plain, self.changes))} if self.is_update else {}),
            "counts": self.counts,
            "notes": self.notes,
        }

    def _plain_fields(self, fields: list[tuple[str, Any]]) -> dict[str, Any]:
        """Give times in the zone, and leave out the fields of updates and sections where they are unused."""
        return {
            name: value.astimezone(self.zone) if isinstance(value, datetime) else value
            for name, value in fields
            if value is not None or name not in ("new", "section", "day")
        }

    def to_polars(self) -> pl.DataFrame:
        """A row per line."""
        time = pl.Datetime("us", "UTC")
        schema: dict[str, Any] = {"id": str, "created_at": time, "text": str, "aspect": int, "label": str}
        schema |= {"support": int, "reposts": int, "first_reported": time, "disputed": int}
        schema |= {"overtaken_by": str, "overtaken_by_text": str}
        if self.is_update:
            schema["new"] = bool
        if self.sections:
            schema |= {"section": int, "section_title": str}
        rows: list[dict[str, Any]] = [vars(line) | {"label": self.label(line)} for line in self.lines]
        for row in rows:
            later = row["overtaken_by"]
            row |= {"overtaken_by": later and later.id, "overtaken_by_text": later and later.text}
            row["section_title"] = self.sections[row["section"]].title if self.sections else None
        return in_zone(pl.DataFrame(rows, schema), self.zone)

    def posts_with_aspects(self) -> pl.DataFrame:
        """Return every post of the event with its main `aspect`, any `section`, and its other columns.

        A column of the input with one of those names gets the prefix `input_`.
        """
        posts, first = self.corpus.posts, ("id", "created_at", "text")
        added = [pl.Series("aspect", self.document_aspects[self.corpus.post_document])]
        if self.sections:
            added.append(pl.Series("section", self.post_sections))
        for column in added:
            name = f"input_{column.name}"
            while name in posts.columns:
                name += "_"
            posts = posts.rename({column.name: name}, strict=False)
        return in_zone(posts.select(*first, *added, pl.exclude(first)), self.zone)

    def to_pandas(self) -> pd.DataFrame:
        """A row per line. Needs pandas."""
        return pandas_frame(self.to_polars())
