"""From chosen documents to a `Summary`. Every method ends here."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from jaxtyping import Int

from ppl_tweetsum import feedback
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.feedback import counted
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.aspects import Aspects
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.novelty import Update, changes, is_new
from ppl_tweetsum.summaries.steering import excluded_documents, pinned_rows
from ppl_tweetsum.summaries.summary import Summary
from ppl_tweetsum.summaries.support import find_support
from ppl_tweetsum.summaries.timeline import Figure, Line, Post, Revision

MOST_RELATED = 10


def build_summary(
    corpus: Corpus,
    chosen: Sequence[int],
    document_aspects: Int[np.ndarray, " document"] | None,
    settings: Settings,
    *,
    claims: Claims | None = None,
    grouping: Grouping | None = None,
    num_aspects: int = 0,
    line_aspects: Sequence[int] | None = None,
    labels: Mapping[int, Sequence[str]] | None = None,
    notes: Sequence[str] = (),
    update: Update | None = None,
) -> Summary:
    """Find the evidence for the chosen documents, put them in order, and describe the aspects and figures.

    Args:
        corpus: The event's posts.
        chosen: Rows of `corpus.documents`.
        document_aspects: The aspect of each document, from 0, or -1 for none. With None, each line
            is an aspect that holds the documents nearest to it.
        settings: A pinned post stands for its document.
        claims: Those of the corpus, if they have been read already.
        grouping: A topic model's, within which a line's support is sought.
        num_aspects: How many aspects there are, if the last ones may have no document.
        line_aspects: The aspect of each chosen document, where that is not its own.
        labels: Phrases for some aspects, in place of their noun phrases.
        notes: Told to the user, and kept. Without any, a summary shorter than `settings.k` gets one.
        update: What came before, if the corpus is that of an update.
    """
    claims = claims or Claims.of(corpus, excluded_documents(corpus, settings))
    rows = corpus.documents["post"].to_numpy().copy()
    pinned = pinned_rows(corpus, settings)
    rows[list(pinned)] = list(pinned.values())

    def post(document: int) -> Post:
        return Post.at(corpus.posts, rows[document])

    supports, nearest = find_support(claims, chosen, grouping)
    order = sorted(range(len(chosen)), key=lambda number: (supports[number].first, chosen[number]))
    if document_aspects is None:
        document_aspects = np.append(np.argsort(order), -1)[nearest].astype(int)
    aspects = document_aspects[list(chosen)].tolist() if line_aspects is None else line_aspects
    lines, document_lines = [], np.full(corpus.num_documents, -1)
    for place, number in enumerate(order):
        document, (agreeing, disputing, first) = chosen[number], supports[number]
        document_lines[agreeing] = place
        later = claims.overtaker(document, chosen)
        line = Line(
            **vars(post(document)),
            aspect=aspects[number],
            support=int(corpus.documents["posts"].gather(agreeing).sum()),
            reposts=int(corpus.documents["reposts"].gather(agreeing).sum()),
            first_reported=corpus.documents["created_at"][first],
            related=tuple(map(post, agreeing[1 : 1 + MOST_RELATED])),
            disputed=int(corpus.documents["posts"].gather(disputing).clip(1).sum()),
            disputing=tuple(map(post, disputing)),
            overtaken_by=None if later is None else post(later),
            document=document,
            new=is_new(corpus, claims, supports[number], update) if update else None,
        )
        lines.append(line)

    if not notes and settings.k != "auto" and len(lines) < settings.k:
        length, distinct = counted(len(lines), "line"), counted(corpus.num_documents, "distinct post")
        notes = [f"The summary has {length}, not {settings.k}: the method finds no more in {distinct}."]
    for note in notes:
        feedback.note(note)
    num_aspects = max(document_aspects.max(), *aspects, num_aspects - 1) + 1
    return Summary(
        lines=tuple(lines),
        aspects=Aspects(corpus, document_aspects, claims.news, num_aspects, labels or {}),
        figures=_figures(corpus, claims),
        changes=changes(corpus, claims, chosen, document_lines, update) if update else (),
        notes=tuple(notes),
        corpus=corpus,
        document_aspects=document_aspects,
        document_lines=document_lines,
    )


def _figures(corpus: Corpus, claims: Claims) -> tuple[Figure, ...]:
    documents = corpus.documents
    return tuple(
        Figure(
            quantity.name,
            tuple(
                Revision(
                    str(value),
                    Post.at(corpus.posts, documents["post"][first]),
                    int(documents["posts"].gather(quantity.documents_giving(value)).clip(1).sum()),
                )
                for value, first in zip(quantity.values, quantity.first_reports, strict=True)
            ),
        )
        for quantity in compress(claims.figures.quantities, claims.main_quantities())
    )
