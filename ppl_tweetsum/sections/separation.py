"""Telling apart the separate events in one corpus.

A mixture starts with many more components than there are events. The two that are likeliest to be one event
are merged and the mixture is refitted, until no two are likely to be. Two floods share their common words,
and two sides of one flood share its names, so a merge must pass two learned tests: of names, and of the rest.
"""

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.sections.mixture import MOST_COMPONENTS, Members, Mixture

SAME_EVENT = np.array(
    [[0.89, 2.62, 0.0, -4.39, 4.86, -0.73, -4.51, 22.13], [0.0, 0.0, 3.07, -4.51, 1.11, 0.16, -0.71, 10.04]]
)
"""Two logistic regressions on `Mixture.likeness`, fitted by `benchmarks/sections.py --train`."""
LIKELY_ENOUGH = 0.3
"""Components are merged from this chance, since to split one event is the worse mistake."""
UNLIKELY = 0.02
"""A component is split if its parts have less than this chance of being one event."""
OTHER = -1
"""The event of the documents that belong to none."""

MOST_DOCUMENTS = 10_000
"""The events are found in a sample of this size, and then every document is given to one."""
FAIR_SHARE, FEWEST_DOCUMENTS, REPORTS_NEEDED = 0.25, 5, (10, 25)
"""An event has a fair share of the largest one's documents or, within these bounds, of its reports."""
MAIN_WORD_SHARE = 0.2
"""It also has a word that this share of its documents use, which unrelated chatter lacks."""


def find_events(
    corpus: Corpus, news: Float[np.ndarray, " document"], seed: int
) -> Int[np.ndarray, " document"]:
    """Return each document's event, numbered from 0 in order of size. `news` is as in `Claims`.

    Among several events, what belongs to none is `OTHER`. A single event has every document.
    """
    everything, one_event = Mixture.of(corpus), np.zeros(corpus.num_documents, int)
    sample = np.random.default_rng(seed).permutation(corpus.num_documents)[:MOST_DOCUMENTS]
    mixture = everything.rows(sample)
    if not mixture.words.nnz:
        return one_event
    members = _split(mixture, _merge(mixture, mixture.start(seed)))
    sizes, reports = members.sum(axis=0), news[sample] @ members
    is_large = sizes >= max(FAIR_SHARE * sizes.max(), FEWEST_DOCUMENTS)
    is_event = is_large | (reports >= np.clip(FAIR_SHARE * reports.max(), *REPORTS_NEEDED))
    is_event &= (members.T @ mixture.words).max(axis=1) >= MAIN_WORD_SHARE * sizes
    if is_event.sum() < 2:
        return one_event
    placed = np.zeros((corpus.num_documents, len(sizes)), np.float32)
    placed[sample] = members
    # Whatever has an event's main name is given to an event.
    is_named = everything.words[:, mixture.main_names(members)[is_event]].sum(axis=1) > 0
    components = everything.refitted(placed, steps=12, allowed=is_event | ~is_named[:, None]).argmax(axis=1)
    posts = np.bincount(components[corpus.post_document], minlength=len(sizes)) * is_event
    return np.where(posts > 0, np.argsort(np.argsort(-posts, kind="stable")), OTHER)[components]


def _merge(mixture: Mixture, members: Members) -> Members:
    while (chances := np.triu(same_event(mixture.likeness(members)), 1)).max() >= LIKELY_ENOUGH:
        members = mixture.merged(members, *np.unravel_index(chances.argmax(), chances.shape))
    return members


def _split(mixture: Mixture, members: Members) -> Members:
    """Part the events that were merged by way of a component that had some of each."""
    component = 0
    while component < members.shape[1] < MOST_COMPONENTS:
        parted = mixture.parted(members, component)
        are_filled = parted[:, [component, -1]].sum(axis=0).min() >= FEWEST_DOCUMENTS
        if are_filled and same_event(mixture.likeness(parted))[component, -1] < UNLIKELY:
            members = parted
        else:
            component += 1
    return members


def same_event(
    likeness: Float[np.ndarray, "*pair feature"], weights: Float[np.ndarray, "test feature"] = SAME_EVENT
) -> Float[np.ndarray, "*pair"]:
    """Return the chance that two components are one event: that they pass both tests."""
    return expit(likeness @ weights.T).prod(axis=-1)
