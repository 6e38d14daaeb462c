"""The result of every summarizing method."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ppl_tweetsum.summaries import rendering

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
class Summary:
    """A timeline of posts. It prints as text, and shows as a list in Jupyter.

    Attributes:
        lines: The chosen posts, in time order.
        aspects: All the aspects found, with or without a line.
        counts: How many posts went in, and what became of them.
        settings: The options that reproduce the run.
        notes: What the reader should know, such as why there are fewer lines than were asked for.
        corpus: The event's posts.
        document_aspects: The aspect of each document of the corpus, or -1.
        document_lines: The line that each document supports, or -1.
        evidence: What the method fitted: for a topic model, its posterior.
        search: The search that found the event's posts, if there was a query.
    """

    lines: tuple[Line, ...]
    aspects: tuple[Aspect, ...]
    counts: dict[str, int]
    settings: dict[str, Any]
    notes: tuple[str, ...]
    corpus: Corpus
    document_aspects: np.ndarray
    document_lines: np.ndarray
    evidence: Any = None
    search: Any = None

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
            "settings": self.settings,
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
        import pandas as pd

        return pd.DataFrame(self.to_polars().to_dict(as_series=False))

    def render(self, format: rendering.Format = "text", related: int = 0) -> str:
        """The summary as the command prints it, with up to `related` further posts under each line."""
        return rendering.RENDERERS[format](self, related)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return rendering.as_html(self)
