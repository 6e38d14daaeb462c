"""What each document claims, which documents contradict it, and which later ones overtook it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse

from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.figures import LIKELY, Figures
from ppl_tweetsum.summaries.revisions import SHORTEST_WINDOW
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.text.negation import negated_words
from ppl_tweetsum.text.opposites import sides
from ppl_tweetsum.text.word_table import count_pairs, word_numbers
from ppl_tweetsum.text.words import stem

SAME_MATTER = 0.35
"""The cosine from which a document that takes the other side is about the same thing."""
CLEAR_TURN, TEMPLATE_TURN = 0.3, 0.12
"""How much likelier than another a post must be to say that a thing is over or untrue, to oppose it.
Within one template less will do, as only the words that were replaced can make the difference."""
LEAST_WAVE, WAVE_SHARE, WAVE_SPAN = 3, 0.2, 0.04
"""A wave is so many denials of a term, and such a share of its uses, within this share of the documents."""
MOST_SUBSTITUTED = 2
LEAST_KEPT = 5
"""A text is another's template if it keeps this many terms, and replaces `MOST_SUBSTITUTED` at most."""


@dataclass(frozen=True, eq=False)
class Claims:
    """The documents of a corpus as claims.

    Attributes:
        posts: A row for each document, from the classifier.
        news: How likely each document is to state a development.
        undoing: How likely it is to say that something is over or untrue.
        sides: Which of two opposite states it speaks of, if one.
        negates: [document, term] 1 where a negation governs the term.
    """

    terms: Terms
    posts: pl.DataFrame
    figures: Figures
    news: Float[np.ndarray, " document"]
    undoing: Float[np.ndarray, " document"]
    sides: Int[np.ndarray, "document pair"]
    negates: sparse.csr_array

    @classmethod
    def of(cls, corpus: Corpus, hidden: Sequence[int] = (), classified: Classified | None = None) -> "Claims":
        """Read the corpus's documents. Those that are `hidden` claim nothing."""
        terms, (posts, numbers) = Terms.of(corpus), classified or classify(corpus.documents["text"])
        posts = posts.select(pl.all() * ~pl.row_index().is_in(hidden))
        negated = negated_words(corpus.documents["text"], corpus.tokens)
        negated = negated.with_columns(word_numbers(stem(pl.col("word")), terms.names)).drop_nulls()
        return cls(
            terms,
            posts,
            Figures.of(Classified(posts, numbers.remove(pl.col("text").is_in(hidden))), terms),
            news=posts.select("develops", "is_major", "is_fact").to_numpy().mean(1),
            undoing=(posts["ending"] + posts["denial"]).to_numpy(),
            sides=sides(corpus.documents["text"]),
            negates=count_pairs(negated["document"], negated["word"], terms.has.shape).sign(),
        )

    @property
    def undoes(self) -> Bool[np.ndarray, " document"]:
        return self.undoing > LIKELY

    def contradict(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents, if they are about the same thing, deny this one or give another figure."""
        denies = self._deny_together(document, self.terms.cosines(document)) | self._take_other_side(document)
        denies |= self._reword(document) | self._end_in_small_words(document)
        return denies | self.figures.differ_from(document)

    def reversals(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents reverse this one: later reports that first take the other side of it.

        A side that was taken before this document is no news after it, so a late copy of the old headline
        does not reverse a correction.
        """
        cosines, later = self.terms.cosines(document), np.arange(len(self.news)) > document
        is_report = self.news >= min(self.news[document], LIKELY) / 2
        opposes = self._take_other_side(document) & (cosines >= SAME_MATTER) & is_report
        is_turn = self.undoes[document] or (self.sides[document] < 0).any()
        if is_turn and (opposes & ~later).any():
            opposes[:] = False
        return later & (
            opposes | (self._reword(document) & is_report) | self._deny_together(document, cosines)
        )

    def overtaker(self, document: int, lines: Sequence[int]) -> int | None:
        """Return the document that reversed this one or revised its figure: one of `lines`, if any did."""
        later = self.reversals(document)
        for quantity in self.figures.gives_other[[document]].nonzero()[1][:1]:
            later = self.figures.gives_standing[:, quantity].toarray() > 0
        if not later.any():
            return None
        merit = self.news + np.isin(np.arange(len(later)), lines)
        return int(np.where(later, merit, -1).argmax())

    def _take_other_side(self, document: int) -> Bool[np.ndarray, " document"]:
        has, negates = self.terms.has, self.negates
        ours = negates[document].toarray()
        plain = has[document].toarray() - ours
        flips = (has @ ours > negates @ ours) | (negates @ plain > 0)
        undoes, turn = self.undoes, abs(self.undoing - self.undoing[document])
        # "Not dead but alive" and "found alive" are on one side, whatever they negate.
        flips &= ~(undoes & undoes[document])
        turns = (undoes != undoes[document]) & (turn >= CLEAR_TURN)
        return flips | turns | (self.sides * self.sides[document] < 0).any(1)

    def _deny_together(
        self, document: int, cosines: Float[np.ndarray, " document"]
    ) -> Bool[np.ndarray, " document"]:
        """Tell which reports are a wave of denials, soon after, of a term of this one or of those like it.

        A denial is often short and worded afresh, so no single one is near enough to count.
        """
        has, negates = self.terms.has, self.negates
        since = np.arange(len(cosines)) - document
        is_close = abs(since) <= max(SHORTEST_WINDOW, WAVE_SPAN * len(cosines))
        alike, reports = is_close & (cosines >= SAME_MATTER), is_close & (self.news >= LIKELY / 2)
        is_stated = (alike @ has - alike @ negates >= WAVE_SHARE * max(alike.sum(), 1)) | (
            has[document].toarray() > 0
        )
        before, after = reports & (since <= 0), reports & (since > 0)
        least = np.maximum(np.maximum(WAVE_SHARE * (after @ has), 2 * (before @ negates)), LEAST_WAVE)
        is_denied = is_stated & (negates[document].toarray() == 0) & (after @ negates >= least)
        return after & (negates @ is_denied > 0)

    def _end_in_small_words(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell where the later of the two adds no term, yet sounds more like an end: "the fire is out"."""
        has = self.terms.has
        kept, lengths = has @ has[document].toarray(), np.diff(has.indptr)
        is_later = np.arange(len(kept)) > document
        turn = (self.undoing - self.undoing[document]) * np.where(is_later, 1, -1)
        return (kept == np.where(is_later, lengths, lengths[document])) & (turn >= TEMPLATE_TURN)

    def _reword(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents share this one's template, where the later undoes it with a new word."""
        has, ours = self.terms.has, self.terms.has[document].toarray()
        kept, lengths = has @ ours, np.diff(has.indptr)
        added, dropped = lengths - kept, lengths[document] - kept
        fits = (kept >= LEAST_KEPT) & (dropped > 0) & (np.maximum(added, dropped) <= MOST_SUBSTITUTED)
        first = np.where(self.terms.is_number, -1, self.terms.first_document)
        is_newer, is_older = has @ (first > document) > 0, np.arange(len(kept)) < (first * ours).max()
        turn = self.undoing - self.undoing[document]
        return fits & ((is_newer & (turn >= TEMPLATE_TURN)) | (is_older & (turn <= -TEMPLATE_TURN)))
