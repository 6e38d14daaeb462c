"""Carrying the default model's groupings on to a corpus that has grown.

A new development needs a topic, and a sampler seldom takes one from the posts that hold it. So the old
topics that lose least by it are merged, until the new posts' share of the topics is free for them.
"""

import math

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.inference.results.posterior import Posterior
from ppl_tweetsum.models.default import CHATTER
from ppl_tweetsum.text.word_table import count_pairs

FEWEST_DOCUMENTS = 10_000
"""A smaller corpus is fitted afresh, which takes little longer."""
MOST_CARRIED = 0.4
"""So is one of which more than this share has come since the last fresh fit."""
NEW = -1


def carried_groupings(
    previous: Posterior, corpus: Corpus, rows: Int[np.ndarray, " post"], num_topics: int
) -> Int[np.ndarray, "draw phrase"]:
    """Return a start for each of the previous fit's draws. A post must be one phrase.

    `rows` gives each post's row in the previous corpus, or -1.
    """
    return np.stack(
        [_with_new_topics(x, corpus, num_topics) for x in _former_groupings(previous, corpus, rows)]
    )


def _former_groupings(
    previous: Posterior, corpus: Corpus, rows: Int[np.ndarray, " post"]
) -> Int[np.ndarray, "draw phrase"]:
    """Return each phrase's topic in the previous fit's draws, or `NEW`."""
    old, draws = previous.corpus, np.asarray(previous.estimate.partitions)
    before = np.full((len(draws), old.num_documents), NEW)
    before[:, old.phrases.document] = draws
    now = np.full((len(draws), corpus.num_documents), NEW)
    now[:, corpus.post_document[rows >= 0]] = before[:, old.post_document[rows[rows >= 0]]]
    return now[:, corpus.phrases.document]


def _with_new_topics(
    topics: Int[np.ndarray, " phrase"], corpus: Corpus, num_topics: int
) -> Int[np.ndarray, " phrase"]:
    """Share the `NEW` phrases out among topics of their own, each of which starts as a stretch of time."""
    is_new = topics == NEW
    if not is_new.any():
        return topics
    into = _merged(topics, corpus, num_topics, math.ceil(is_new.mean() * (num_topics - 1)))
    topics = into[topics]
    free = np.setdiff1d(np.arange(num_topics), np.append(topics[~is_new], CHATTER))
    topics[is_new] = free[np.arange(is_new.sum()) * len(free) // is_new.sum()] if len(free) else CHATTER
    return topics


def _merged(
    topics: Int[np.ndarray, " phrase"], corpus: Corpus, num_topics: int, wanted: int
) -> Int[np.ndarray, " topic"]:
    """Return the topic that each joins, so that `wanted` are left empty. None is merged twice."""
    known = np.flatnonzero(topics != NEW)
    members = count_pairs(topics[known], known, (num_topics, len(topics)))
    is_open = (members.sum(axis=1) > 0) & (np.arange(num_topics) != CHATTER)
    losses = _losses(members, corpus)
    into = np.arange(num_topics)
    for _ in range(wanted - (num_topics - 1 - is_open.sum())):
        if is_open.sum() < 2:
            break
        allowed = np.triu(np.outer(is_open, is_open), 1)
        kept, other = np.unravel_index(np.where(allowed, losses, np.inf).argmin(), losses.shape)
        into[other], is_open[[kept, other]] = kept, False
    return into


def _losses(members: sparse.csr_array, corpus: Corpus) -> Float[np.ndarray, "topic topic"]:
    """Estimate the log likelihood that two topics lose by merging, in their words and in their times."""
    counts = (members @ corpus.word_counts[corpus.phrases.document]).astype(float)
    words = counts.sum(axis=1) + 1e-9
    roots = (counts / words[:, None]).sqrt()
    # Ward's criterion on Hellinger's distance, which approximates the rise in entropy.
    by_words = 4 * (1 - (roots @ roots.T).toarray()) / np.add.outer(1 / words, 1 / words)

    time = corpus.time.astype(float)
    sums = members @ np.column_stack([np.ones_like(time), time, time**2])

    def log_spread(sums: np.ndarray) -> np.ndarray:
        size, total, squares = np.moveaxis(sums, -1, 0)
        return size / 2 * np.log((squares - total**2 / size.clip(1) + time.var()) / (size + 1))

    return by_words + log_spread(sums[:, None] + sums) - np.add.outer(log_spread(sums), log_spread(sums))
