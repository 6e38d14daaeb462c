"""What an update changed: which lines are new, and what became of the last summary's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.support import Support
from ppl_tweetsum.summaries.timeline import Change, Post


class Update(NamedTuple):
    """Which posts `arrived` since the last summary, and the ids of the lines that it had `shown`."""

    arrived: Bool[np.ndarray, " post"]
    shown: Sequence[str]


def is_new(corpus: Corpus, claims: Claims, support: Support, update: Update) -> bool:
    """Tell whether no earlier post told a line's news, with every main figure that the line gives."""
    was_known = np.bincount(corpus.post_document[~update.arrived], minlength=corpus.num_documents) > 0
    line, figures = support.agreeing[0], claims.figures
    ours = figures.gives_value[line].toarray() * (figures.counts[line].toarray()[: figures.num_main].any())
    brings_figure = (ours > was_known @ figures.gives_value).any()
    return bool(brings_figure or not was_known[[support.first, line]].any())


def changes(
    corpus: Corpus,
    claims: Claims,
    lines: Sequence[int],
    document_lines: Int[np.ndarray, " document"],
    update: Update,
) -> tuple[Change, ...]:
    """List the shown lines that a post which has just arrived overtook, or that no line tells any more."""
    found = []
    for id in update.shown:
        row = corpus.posts["id"].index_of(id)
        if row is None:
            found.append(Change(id, None, None))
            continue
        document, text = int(corpus.post_document[row]), corpus.posts["text"][row]
        later = claims.overtaker(document, lines)
        if later is not None and update.arrived[corpus.post_document == later].all():
            found.append(Change(id, text, Post.at(corpus.posts, corpus.documents["post"][later])))
        elif document_lines[document] < 0:
            found.append(Change(id, text if claims.news[document] else None, None))
    return tuple(found)
