"""What each document claims, which documents contradict it, and which later ones overtook it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from jaxtyping import Bool, Float
from scipy import sparse

from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.figures import LIKELY, Figures
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.text.negation import negated_words
from ppl_tweetsum.text.word_table import count_pairs, word_numbers
from ppl_tweetsum.text.words import stem

SAME_MATTER = 0.35
"""The cosine from which a document that takes the other side is about the same thing."""
MOST_SUBSTITUTED = 2
LEAST_KEPT = 5
"""A text is another's template if it keeps this many of its terms, and replaces `MOST_SUBSTITUTED` at most."""


@dataclass(frozen=True, eq=False)
class Claims:
    """The documents of a corpus as claims.

    Attributes:
        posts: A row for each document, from the classifier.
        news: How likely each document is to state a development.
        undoes: Whether it says that something is over or untrue.
        negates: [document, term] 1 where a negation governs the term.
    """

    terms: Terms
    posts: pl.DataFrame
    figures: Figures
    news: Float[np.ndarray, " document"]
    undoes: Bool[np.ndarray, " document"]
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
            undoes=(posts["ending"] + posts["denial"]).to_numpy() > LIKELY,
            negates=count_pairs(negated["document"], negated["word"], terms.has.shape).sign(),
        )

    def contradict(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents, if they are about the same thing, deny this one or give another figure."""
        return self._take_other_side(document) | self.figures.differ_from(document) | self._reword(document)

    def reversals(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents reverse this one: later reports that first take the other side of it.

        A side that was taken before this document is no news after it, so a late copy of the old headline
        does not reverse a correction.
        """
        cosines, later = self.terms.cosines(document), np.arange(len(self.news)) > document
        is_report = self.news >= min(self.news[document], LIKELY) / 2
        opposes = self._take_other_side(document) & (cosines >= SAME_MATTER) & is_report
        if self.undoes[document] and (opposes & ~later).any():
            opposes[:] = False
        return later & (opposes | (self._reword(document) & is_report))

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
        # "Not dead but alive" and "found alive" are on one side, whatever they negate.
        return (self.undoes != self.undoes[document]) | (flips & ~(self.undoes & self.undoes[document]))

    def _reword(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which later documents put a word that is new to the event into this one's template."""
        has, ours = self.terms.has, self.terms.has[document].toarray()
        kept, lengths = has @ ours, np.diff(has.indptr)
        added, dropped = lengths - kept, lengths[document] - kept
        fits = (kept >= LEAST_KEPT) & (dropped > 0) & (np.maximum(added, dropped) <= MOST_SUBSTITUTED)
        is_new = (self.terms.first_document > document) & ~self.terms.is_number
        return fits & (has @ is_new > 0) & ~self.undoes & ~self.undoes[document]
