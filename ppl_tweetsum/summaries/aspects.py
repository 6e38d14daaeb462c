"""A summary's aspects. Naming them takes the tagger, so it waits until one is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.labels import aspect_phrases
from ppl_tweetsum.summaries.timeline import Aspect

PHRASES_PER_LABEL = 3


@dataclass(frozen=True, eq=False, repr=False)
class Aspects(Sequence[Aspect]):
    """`length` aspects, which read as a tuple does. `labels` has phrases for some, in place of their own."""

    corpus: Corpus
    document_aspects: Int[np.ndarray, " document"]
    news: Float[np.ndarray, " document"]
    length: int
    labels: Mapping[int, Sequence[str]]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self._described[index]

    def __eq__(self, other: object) -> bool:
        return self._described == other

    def __hash__(self) -> int:
        return hash(self._described)

    def __repr__(self) -> str:
        return repr(self._described)

    @cached_property
    def _described(self) -> tuple[Aspect, ...]:
        phrases = {**aspect_phrases(self.corpus, self.document_aspects, self.news), **self.labels}
        post_aspects = self.document_aspects[self.corpus.post_document]
        times = self.corpus.posts["created_at"]
        return tuple(
            _aspect(n, times.filter(post_aspects == n), phrases.get(n, ())) for n in range(len(self))
        )


def _aspect(number: int, times: pl.Series, phrases: Sequence[str]) -> Aspect:
    label = ", ".join(phrases[:PHRASES_PER_LABEL]) or ("(chatter)" if len(times) else "(no posts)")
    return Aspect(number, label, tuple(phrases), _busiest_time(times), len(times))


def _busiest_time(times: pl.Series) -> datetime | None:
    """Return the middle one of the times in the fullest hour, which may begin at any of them."""
    if times.is_empty():
        return None
    times = times.sort()
    seconds = times.dt.epoch("s").to_numpy()
    counts = np.searchsorted(seconds, seconds + 3600) - np.arange(len(seconds))
    return times[int(counts.argmax() + counts.max() // 2)]
