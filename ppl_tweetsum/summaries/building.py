"""From chosen documents to a `Summary`. Every method ends here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.feedback import counted
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.labels import aspect_phrases
from ppl_tweetsum.summaries.steering import excluded_documents, pinned_rows
from ppl_tweetsum.summaries.summary import Summary
from ppl_tweetsum.summaries.support import Support, first_report
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.summaries.timeline import Aspect, Line, Post

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

MOST_RELATED = 10
PHRASES_PER_LABEL = 3


def build_summary(
    corpus: Corpus,
    chosen: Sequence[int],
    document_aspects: np.ndarray | None,
    settings: Settings,
    *,
    line_aspects: Sequence[int] | None = None,
    num_aspects: int = 0,
    labels: Mapping[int, Sequence[str]] | None = None,
    notes: Sequence[str] = (),
) -> Summary:
    """Put the chosen documents in time order, count their support and describe the aspects.

    Args:
        corpus: The event's posts.
        chosen: Rows of `corpus.documents`.
        document_aspects: The aspect of each document, from 0, or -1 for none. With None, each line
            is an aspect that holds the documents nearest to it.
        settings: A pinned post stands for its document, and an excluded one is not listed.
        line_aspects: The aspect of each chosen document, where that is not its own.
        num_aspects: How many aspects there are, if the last ones may have no document.
        labels: Phrases for some aspects, in place of their noun phrases.
        notes: Told to the user, and kept. Without any, a summary shorter than `settings.k` gets one.
    """
    rows = corpus.documents["post"].to_numpy().copy()
    pinned = pinned_rows(corpus, settings)
    rows[list(pinned)] = list(pinned.values())
    order = corpus.posts["created_at"].gather(rows[list(chosen)]).to_numpy().argsort(kind="stable")
    documents = np.asarray(chosen, dtype=int)[order]
    support = Support.of(Terms.of(corpus), documents)
    document_lines = np.where(support.supports, support.nearest, -1)
    if document_aspects is None:
        document_aspects = support.nearest
    aspects = document_aspects[documents] if line_aspects is None else np.asarray(line_aspects, int)[order]

    lines, excluded = [], excluded_documents(corpus, settings)
    for number, (document, aspect) in enumerate(zip(documents.tolist(), aspects.tolist(), strict=True)):
        behind = np.flatnonzero(document_lines == number)
        closest = behind[np.argsort(-support.cosine[behind], kind="stable")[1:]]
        related = closest[~np.isin(closest, excluded)][:MOST_RELATED]
        restating = behind[support.restates[behind] & (behind <= document)]
        posts, reposts = corpus.documents[behind].select("posts", "reposts").sum().row(0)
        line = Line(
            **vars(_post(corpus, rows[document])),
            aspect=aspect,
            support=posts,
            reposts=reposts,
            first_reported=first_report(corpus.documents["created_at"].gather(restating)),
            related=tuple(_post(corpus, row) for row in rows[related]),
            document=document,
        )
        lines.append(line)

    k = settings.k
    if not notes and isinstance(k, int) and len(lines) < k:
        distinct = counted(len(corpus.documents), "distinct post")
        notes = [
            f"The summary has {counted(len(lines), 'line')}, not {k}: the method finds no more in {distinct}."
        ]
    for note in notes:
        feedback.note(note)
    num_aspects = max(num_aspects, document_aspects.max() + 1, aspects.max(initial=-1) + 1)
    return Summary(
        lines=tuple(lines),
        aspects=_aspects(corpus, document_aspects, num_aspects, labels or {}),
        notes=tuple(notes),
        corpus=corpus,
        document_aspects=document_aspects,
        document_lines=document_lines,
    )


def _post(corpus: Corpus, row: int) -> Post:
    return Post(*(corpus.posts[name][int(row)] for name in ("id", "created_at", "text")))


def _aspects(
    corpus: Corpus, document_aspects: np.ndarray, num_aspects: int, labels: Mapping[int, Sequence[str]]
) -> tuple[Aspect, ...]:
    found = {**aspect_phrases(corpus.tokens, document_aspects), **labels}
    post_aspects = document_aspects[corpus.post_document]
    aspects = []
    for number in range(num_aspects):
        phrases = tuple(found.get(number, ()))
        times = corpus.posts["created_at"].filter(post_aspects == number)
        label = ", ".join(phrases[:PHRASES_PER_LABEL]) or "(no phrases)"
        aspects.append(Aspect(number, label, phrases, _busiest_time(times), len(times)))
    return tuple(aspects)


def _busiest_time(times: pl.Series) -> datetime | None:
    """The middle one of the half of the times that lie closest together."""
    if times.is_empty():
        return None
    times, half = times.sort(), len(times) // 2
    spans = times.dt.epoch().diff(half).drop_nulls().to_numpy()
    return times[int(spans.argmin()) + half // 2]
