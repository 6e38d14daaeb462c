"""Which lines of an updated summary its reader has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppl_tweetsum.summaries.summary import Summary


def mark_new(summary: Summary, arrived: np.ndarray, shown: Sequence[str] | None) -> Summary:
    """Set each line's `new`, given the [post] mask `arrived` and the ids that the last summary had `shown`.

    A line is new if neither it nor a near-duplicate had arrived before. So is an older post of which the last
    summary, if it is known, said nothing: none of its lines supports this one.
    """
    corpus = summary.corpus
    is_old = np.bincount(corpus.post_document[~arrived], minlength=corpus.num_documents) > 0
    told = set(range(len(summary.lines)))
    if shown is not None:
        documents = corpus.post_document[corpus.posts["id"].is_in(shown).to_numpy()]
        told = set(summary.document_lines[documents].tolist())
    lines = (
        replace(line, new=not (is_old[line.document] and number in told))
        for number, line in enumerate(summary.lines)
    )
    return replace(summary, lines=tuple(lines))
