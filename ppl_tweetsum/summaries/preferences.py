"""What one reader wants of a summary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import polars as pl

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.summaries.voice import Prefer

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

Length = int | Literal["auto"]


def check_length(k: Length, option: str = "-k") -> Length:
    """`k` as a plain integer from 1, or "auto". Anything else raises `InputError`."""
    if k != "auto" and not (isinstance(k, int | np.integer) and k >= 1):
        raise InputError(f"{option} is {k!r}. Give a whole number of at least 1, or auto.")
    return k if k == "auto" else int(k)


@dataclass(frozen=True)
class Preferences:
    """Choices that steer the default selection.

    Attributes:
        focus: Words, any of which marks a post as being of interest.
        prefer: "facts" for reports, "opinions" for what people think.
        pin: Ids of posts that must be lines.
        exclude: Ids of posts that must not be shown, nor their near-duplicates.
    """

    focus: str | None = None
    prefer: Prefer = "facts"
    pin: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.prefer not in get_args(Prefer):
            raise InputError(f"--prefer is {self.prefer!r}. Give facts or opinions.")
        for name in ("pin", "exclude"):
            given = getattr(self, name)
            ids = [given] if isinstance(given, str | int) else given
            object.__setattr__(self, name, tuple(dict.fromkeys(map(str, ids))))

    def refuse(self, option: str) -> None:
        """Raise `InputError` if any choice was made, because `option` chooses lines by its own rule."""
        if self != Preferences():
            raise InputError(
                f"--focus, --prefer, --pin and --exclude do not work with {option}. Drop them or it."
            )

    def pinned(self, corpus: Corpus) -> dict[int, int]:
        """The row in `corpus.posts` of each pinned post, by its document."""
        rows = _rows(corpus, self.pin, "--pin")
        pinned = {int(corpus.post_document[row]): row for row in rows}
        if len(pinned) < len(rows):
            raise InputError("--pin names near-duplicates of one post. Pin one of them.")
        if pinned.keys() & self.excluded(corpus):
            raise InputError("--pin and --exclude name the same post, or near-duplicates. Drop one of them.")
        return pinned

    def excluded(self, corpus: Corpus) -> list[int]:
        """The documents of the excluded posts."""
        return corpus.post_document[_rows(corpus, self.exclude, "--exclude")].tolist()

    def in_focus(self, corpus: Corpus) -> np.ndarray:
        """Whether each document has a word of the focus, in any of its forms. Without a focus, all do."""
        if self.focus is None:
            return np.ones(len(corpus.documents), bool)
        word, lemma = pl.col("word"), pl.col("lemma").str.to_lowercase()
        wanted = corpus.tagger.tag(pl.Series([self.focus.lower()])).drop_nulls("word").select(word, lemma)
        forms = [*wanted["word"], *wanted["lemma"]]
        documents = corpus.tokens.drop_nulls("word").filter(word.is_in(forms) | lemma.is_in(forms))[
            "document"
        ]
        if documents.is_empty():
            raise InputError(f"No post of the event has a word of --focus {self.focus!r}. Try other words.")
        return np.bincount(documents, minlength=len(corpus.documents)) > 0


def _rows(corpus: Corpus, ids: Sequence[str], option: str) -> list[int]:
    rows = []
    for post_id in ids:
        row = corpus.posts["id"].index_of(post_id)
        if row is None:
            raise InputError(f"{option} {post_id}: the event has no such post. Copy an id from a summary.")
        rows.append(row)
    return rows
