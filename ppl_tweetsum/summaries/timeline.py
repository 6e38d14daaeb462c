"""The result of every summarizing method, as data."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from jaxtyping import Int

from ppl_tweetsum.io.output import pandas_frame

if TYPE_CHECKING:
    import pandas as pd

    from ppl_tweetsum.corpus import Corpus


@dataclass(frozen=True)
class Post:
    """A post as it was read."""

    id: str
    created_at: datetime
    text: str


@dataclass(frozen=True)
class Line(Post):
    """A chosen post, and the evidence behind it.

    Attributes:
        aspect: The `id` of its aspect.
        support: How many posts say much the same, itself included. No post counts for two lines.
        reposts: How many times those were reposted within the input.
        first_reported: When the run of close restatements that leads up to it began.
        related: The closest of them that are worded differently, closest first.
        document: Its row in `corpus.documents`.
        new: After an update, whether the last summary lacked this news. Otherwise None.
    """

    aspect: int
    support: int
    reposts: int
    first_reported: datetime
    related: tuple[Post, ...]
    document: int = field(repr=False)
    new: bool | None = None


@dataclass(frozen=True)
class Aspect:
    """One side of the event: a topic, or a sub-event.

    Attributes:
        id: Its number from 0; for a topic model, the topic's.
        label: Its first few phrases.
        phrases: The noun phrases that set it apart, best first.
        peak: The middle of the shortest span of time that holds half of its posts; None without posts.
        posts: How many posts are mainly about it, reposts included.
    """

    id: int
    label: str
    phrases: tuple[str, ...]
    peak: datetime | None
    posts: int


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """The chosen posts, and the aspects of the event.

    Attributes:
        lines: The chosen posts, in time order.
        aspects: All the aspects found, with or without a line.
        notes: What the reader should know, such as why there are fewer lines than were asked for.
        corpus: The event's posts.
        document_aspects: The aspect of each document of the corpus, or -1.
        document_lines: The line that each document supports, or -1.
    """

    lines: tuple[Line, ...]
    aspects: tuple[Aspect, ...]
    notes: tuple[str, ...]
    corpus: Corpus
    document_aspects: Int[np.ndarray, " document"]
    document_lines: Int[np.ndarray, " document"]

    @property
    def counts(self) -> dict[str, int]:
        """How many `posts` went in, how many of them are `reposts`, and how many are `distinct`."""
        documents = self.corpus.documents
        return {
            "posts": len(self.corpus.posts),
            "reposts": int(documents["reposts"].sum()),
            "distinct": len(documents),
        }

    def label(self, line: Line) -> str:
        """The label of a line's aspect."""
        return self.aspects[line.aspect].label

    def to_dict(self, related: int = 0) -> dict[str, Any]:
        """What `--format json` prints, with up to `related` further posts under each line."""
        lines = [asdict(line) for line in self.lines]
        for line in lines:
            del line["document"]
            if line["new"] is None:
                del line["new"]
            line["related"] = line["related"][:related]
        return {
            "summary": lines,
            "aspects": [asdict(aspect) for aspect in self.aspects],
            "counts": self.counts,
            "notes": self.notes,
        }

    def to_polars(self) -> pl.DataFrame:
        """A row per line."""
        time = pl.Datetime("us", "UTC")
        schema: dict[str, Any] = {"id": str, "created_at": time, "text": str, "aspect": int, "label": str}
        schema |= {"support": int, "reposts": int, "first_reported": time}
        if any(line.new is not None for line in self.lines):
            schema["new"] = bool
        return pl.DataFrame([vars(line) | {"label": self.label(line)} for line in self.lines], schema)

    def to_pandas(self) -> pd.DataFrame:
        """A row per line. Needs pandas."""
        return pandas_frame(self.to_polars())
