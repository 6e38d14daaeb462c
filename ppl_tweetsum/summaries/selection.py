"""The default choice of lines: greedy coverage of what reports say, one new development at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ppl_tweetsum.feedback import counted
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.coverage import Coverage, shared_rates
from ppl_tweetsum.summaries.figures import Figures
from ppl_tweetsum.summaries.steering import excluded_documents, in_focus, pinned_rows
from ppl_tweetsum.summaries.terms import Terms, incidence
from ppl_tweetsum.summaries.voice import MARK_WEIGHT, Voice

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

USUAL_LINES = 10
MOST_AUTO_LINES = 25
AUTO_SHARE = 0.4

# What the posts ask for.
BREADTH = 3.5  # Lines are measured against a random summary this many times as long.
QUIET_POWER = 0.125  # How much more a vote counts in a quiet phase.
LATEST_FIGURE_WORTH = 6.0  # In shared words.

# How well one post answers.
VOICE_POWER = 0.15
TOPIC_POWER = 0.1
LENGTH_POWER = 0.8
SHORTEST = 5  # Fewer words than this cost no less.
CUT_OFF_FACTOR = 0.6
ONSET_FACTOR = 1.3  # For the earliest posts, until one of them is a line.
ONSET_SHARE = 0.05  # Of the votes.
SAME_BURST_FACTOR = 0.5  # For a post of a line's topic, written at the same moment.
BURST_SHARE = 0.125  # Of the documents that there are for each line.
SAME_QUANTITY_FACTOR = 0.85  # For each line in ten that speaks of the quantity already.

# What is left out.
REPEATED_SHARE = 0.55  # Of the later post's words.
CONTAINED_SHARE = 0.75  # Of either post's words.
CHATTER_MARKS = 4  # More than the best post has.

_FLOOR = 0.01  # Added to gains, so that the other factors still rank posts that share no word.


def select_lines(
    corpus: Corpus, settings: Settings, document_topics: np.ndarray
) -> tuple[list[int], list[str]]:
    """Up to `k` documents in the order chosen, and a note if there are fewer.

    With "auto", lines are added until they hold `AUTO_SHARE` of the words that documents share.
    `document_topics` is the number of each document's main topic.
    """
    k, pinned = settings.k, list(pinned_rows(corpus, settings))
    selection = _Selection(corpus, USUAL_LINES if k == "auto" else k, settings, document_topics)
    for document in pinned:
        selection.add(document)
    chosen = selection.chosen
    while len(chosen) < (MOST_AUTO_LINES if k == "auto" else k):
        if k == "auto" and selection.share_said() >= AUTO_SHARE:
            break
        best = selection.best()
        if best is None:
            length = counted(len(chosen), "line") + ("" if k == "auto" else f", not {k}")
            return chosen, [f"The summary has {length}: {selection.why_no_more()}."]
        selection.add(best)
    return chosen, []


def _votes(corpus: Corpus, weight: np.ndarray) -> np.ndarray:
    """Each document's say in what matters, as a share.

    Copies count by their logarithm, so that no flood of them decides. A phase is quiet if the tenth of the
    documents around it spans a long time.
    """
    copies = (corpus.documents["posts"] + corpus.documents["reposts"]).to_numpy()
    seconds = corpus.documents["created_at"].dt.epoch("s").to_numpy()
    places, reach = np.arange(len(seconds)), len(seconds) // 20 + 1
    span = 1 + seconds.take(places + reach, mode="clip") - seconds.take(places - reach, mode="clip")
    votes = weight * (1 + np.log(copies)) * span**QUIET_POWER
    return votes / votes.sum()


class _Quantities:
    """What the lines so far have said of the event's quantities."""

    def __init__(self, figures: Figures, votes: np.ndarray, size: int) -> None:
        self.figures, self.size = figures, size
        # All the attention that a quantity has had goes to its latest figure.
        attention = size * (votes @ (figures.gives_latest + figures.gives_outdated))
        self.worth = LATEST_FIGURE_WORTH * -np.expm1(-attention)
        self.is_said, self.lines = np.zeros(len(attention), bool), np.zeros(len(attention))

    def gains(self) -> np.ndarray:
        return self.figures.gives_latest @ (self.worth * ~self.is_said)

    def variety(self) -> np.ndarray:
        return SAME_QUANTITY_FACTOR ** (self.figures.speaks_of @ self.lines * USUAL_LINES / self.size)

    def misleading(self) -> np.ndarray:
        return self.figures.misleads(self.is_said)

    def add(self, document: int) -> None:
        self.is_said[self.figures.gives_latest[[document]].indices] = True
        self.lines[self.figures.speaks_of[[document]].indices] += 1


class _Aspects:
    """Which topics and moments the lines so far have left room for."""

    def __init__(self, topics: np.ndarray, votes: np.ndarray, size: int) -> None:
        self.topics = topics
        self.coverage = Coverage(incidence(np.arange(len(topics)), topics), votes, size)
        self.room = np.ones(len(topics))
        self.reach = BURST_SHARE * len(topics) / size
        self.onset = np.arange(len(topics)) <= np.searchsorted(votes.cumsum(), ONSET_SHARE)

    def variety(self) -> np.ndarray:
        onset = np.where(self.onset, ONSET_FACTOR, 1)
        return (self.coverage.gains() + _FLOOR) ** TOPIC_POWER * self.room * onset

    def add(self, document: int) -> None:
        self.coverage.add(document)
        alike = np.flatnonzero(self.topics == self.topics[document])
        self.room[alike] *= 1 - (1 - SAME_BURST_FACTOR) * np.exp(-abs(alike - document) / self.reach)
        if self.onset[document]:
            self.onset[:] = False


def _repeating(words: sparse.csr_array, document: int) -> np.ndarray:
    """Whether each document and this one say too much the same to be lines together."""
    shared, lengths = words @ words[document].toarray(), np.diff(words.indptr)
    later = np.where(np.arange(len(lengths)) > document, lengths, lengths[document])
    shorter = np.minimum(lengths, lengths[document])
    return shared > np.minimum(REPEATED_SHARE * later, CONTAINED_SHARE * shorter)


class _Selection:
    """The lines so far, and what each other document would add to them."""

    def __init__(self, corpus: Corpus, size: int, settings: Settings, topics: np.ndarray) -> None:
        terms, voice = Terms.of(corpus), Voice.of(corpus, settings.prefer)
        is_wanted = in_focus(corpus, settings.focus)
        self.chosen: list[int] = []
        self.words, self.wants_facts = terms.words, settings.prefer == "facts"
        self.votes = _votes(corpus, is_wanted * voice.weight)
        # A number says something only beside a word.
        single = terms.words[:, np.setdiff1d(np.arange(terms.words.shape[1]), terms.numbers)]
        self.coverage = Coverage(sparse.hstack([single, terms.pairs], "csr"), self.votes, BREADTH * size)
        self.quantities = _Quantities(Figures.of(corpus, terms), self.votes, size)
        self.aspects = _Aspects(topics, self.votes, size)
        self.merit = voice.weight**VOICE_POWER * np.where(voice.is_cut_off, CUT_OFF_FACTOR, 1)
        self.length = np.maximum(terms.lengths, SHORTEST)

        # Which documents cannot be the next line, under the reason that the reader is given.
        self.bars = {"outside the focus": ~is_wanted}
        self.bars["excluded"] = np.isin(np.arange(len(topics)), excluded_documents(corpus, settings))
        # These two are relative, so that a stream of nothing but questions or chatter still gets lines.
        faulty = voice.faults > voice.faults.min(where=self._is_open(), initial=voice.faults.max())
        self.bars["replies, questions, teasers, spam, wordless or in another language"] = faulty
        least = voice.weight.max(where=self._is_open(), initial=0) * MARK_WEIGHT**CHATTER_MARKS
        self.bars["chatter" if self.wants_facts else "not opinions"] = voice.weight < least
        self.repeats = self.bars["repeats of a line"] = np.zeros(len(topics), bool)
        # Whoever gives a focus may well be asking for the appeals.
        self.is_appeal = voice.is_appeal & (settings.focus is None)

    def _is_open(self) -> np.ndarray:
        return ~np.logical_or.reduce(list(self.bars.values()))

    def best(self) -> int | None:
        """The document that adds most for its length, if any is left."""
        self.bars["outdated figures"] = self.quantities.misleading()
        is_open = self._is_open()
        if not is_open.any():
            return None
        gains = self.coverage.gains() + self.wants_facts * self.quantities.gains() + _FLOOR
        variety = self.aspects.variety() * self.quantities.variety()
        # Length counts less for the first lines, so that the main news is told in full.
        cost = self.length ** (LENGTH_POWER * (1 - 0.5 ** (len(self.chosen) + 1)))
        return int(np.where(is_open, gains * self.merit * variety / cost, -1).argmax())

    def add(self, document: int) -> None:
        self.chosen.append(document)
        for part in self.coverage, self.quantities, self.aspects:
            part.add(document)
        self.repeats |= _repeating(self.words, document)
        self.repeats[document] = True
        if self.is_appeal[document]:
            self.bars["further prayers or appeals"] = self.is_appeal

    def share_said(self) -> float:
        """The share of the words that documents share, counted by votes, that is in the lines."""
        rates = shared_rates(self.words, self.votes)
        rates[rates > 0.5] = 0  # What most documents say is the event's name, not news.
        is_said = self.words[self.chosen].sum(axis=0) > 0
        return float(rates[is_said].sum() / rates.sum()) if rates.any() else 0.0

    def why_no_more(self) -> str:
        """What became of the documents that are not lines, each counted under its first bar."""
        left = ~np.isin(np.arange(len(self.votes)), self.chosen)
        if not left.any():
            return f"the event has only {counted(len(left), 'distinct post')}"
        reasons = []
        for reason, is_barred in self.bars.items():
            if count := int((left & is_barred).sum()):
                reasons.append(f"{reason} ({count:,})")
            left &= ~is_barred
        return f"there is no more news. The other distinct posts are {'; '.join(reasons)}"
