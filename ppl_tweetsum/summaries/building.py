"""From chosen documents to a `Summary`. Every method ends here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.summaries.labels import aspect_phrases
from ppl_tweetsum.summaries.rendering import counted
from ppl_tweetsum.summaries.summary import Aspect, Line, Post, Summary
from ppl_tweetsum.summaries.terms import Terms

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

SUPPORTING_COSINE = 0.35
MOST_RELATED = 10
PHRASES_PER_LABEL = 3


def build_summary(
    corpus: Corpus,
    chosen: Sequence[int],
    document_aspects: np.ndarray | None,
    *,
    line_aspects: Sequence[int] | None = None,
    labels: Mapping[int, Sequence[str]] | None = None,
    settings: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    evidence: Any = None,
) -> Summary:
    """Put the chosen documents in time order, count their support and describe the aspects.

    Args:
        corpus: The event's posts.
        chosen: Rows of `corpus.documents`.
        document_aspects: The aspect of each document, from 0, or -1 for none. With None, each line
            is an aspect that holds the documents nearest to it.
        line_aspects: The aspect of each chosen document, where that is not its own.
        labels: Phrases for some aspects, in place of their noun phrases.
        settings: The options that reproduce the run.
        notes: Told to the user, and kept. Without any, a summary shorter than `settings["k"]` gets one.
        evidence: What the method fitted.
    """
    settings = dict(settings or {})
    rows = corpus.documents["post"].to_numpy()
    order = np.argsort(rows[list(chosen)])
    documents = np.asarray(chosen, dtype=int)[order]
    nearest, cosine = _nearest_lines(Terms.of(corpus), documents)
    document_lines = np.where(cosine >= SUPPORTING_COSINE, nearest, -1)
    if document_aspects is None:
        document_aspects = nearest
    aspects = (
        document_aspects[documents] if line_aspects is None else np.asarray(line_aspects, dtype=int)[order]
    )

    lines = tuple(
        _line(corpus, int(document), int(aspect), np.flatnonzero(document_lines == number), cosine)
        for number, (document, aspect) in enumerate(zip(documents, aspects, strict=True))
    )
    k = settings.get("k")
    if not notes and isinstance(k, int) and len(lines) < k:
        distinct = counted(len(corpus.documents), "distinct post")
        notes = [f"The summary has {counted(len(lines), 'line')}, not {k}: no more came of {distinct}."]
    for note in notes:
        feedback.note(note)
    num_aspects = max(document_aspects.max(initial=-1), aspects.max(initial=-1)) + 1
    return Summary(
        lines=lines,
        aspects=_aspects(corpus, document_aspects, num_aspects, labels or {}),
        counts={
            "posts": len(corpus.posts),
            "reposts": int(corpus.documents["reposts"].sum()),
            "distinct": len(corpus.documents),
        },
        settings=settings,
        notes=tuple(notes),
        corpus=corpus,
        document_aspects=document_aspects,
        document_lines=document_lines,
        evidence=evidence,
    )


def _nearest_lines(terms: Terms, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each document's nearest line (-1 if it shares no word with any) and the cosine between them."""
    nearest, best = np.full(terms.num_documents, -1), np.zeros(terms.num_documents)
    for number, document in enumerate(documents):
        cosine = terms.vectors @ terms.vectors[document].toarray()
        cosine[document] = np.inf
        nearest[cosine > best] = number
        best = np.maximum(best, cosine)
    return nearest, best


def _post(corpus: Corpus, document: int) -> Post:
    row = corpus.documents["post"][document]
    return Post(*(corpus.posts[name][row] for name in ("id", "created_at", "text")))


def _line(corpus: Corpus, document: int, aspect: int, supporters: np.ndarray, cosine: np.ndarray) -> Line:
    support = corpus.documents[supporters]
    closest = supporters[np.argsort(-cosine[supporters], kind="stable")]
    return Line(
        **vars(_post(corpus, document)),
        aspect=aspect,
        support=int(support["posts"].sum()),
        reposts=int(support["reposts"].sum()),
        first_reported=support["created_at"][0],
        related=tuple(_post(corpus, int(other)) for other in closest[1 : MOST_RELATED + 1]),
        document=document,
    )


def _aspects(
    corpus: Corpus, document_aspects: np.ndarray, num_aspects: int, labels: Mapping[int, Sequence[str]]
) -> tuple[Aspect, ...]:
    found = {**aspect_phrases(corpus.tokens, document_aspects), **labels}
    post_aspects = document_aspects[corpus.post_document]
    aspects = []
    for number in range(num_aspects):
        phrases = tuple(found.get(number, ()))
        times = corpus.posts["created_at"].filter(post_aspects == number)
        label = ", ".join(phrases[:PHRASES_PER_LABEL]) or f"aspect {number}"
        aspects.append(Aspect(number, label, phrases, _busiest_time(times), len(times)))
    return tuple(aspects)


def _busiest_time(times: pl.Series) -> datetime | None:
    """The middle one of the half of the times that lie closest together."""
    if times.is_empty():
        return None
    times, half = times.sort(), len(times) // 2
    spans = times.dt.epoch().diff(half).drop_nulls().to_numpy()
    return times[int(spans.argmin()) + half // 2]
