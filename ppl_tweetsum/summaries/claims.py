"""What each document claims, which documents contradict it, and which overtook it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse

from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.classifier.classify import Stored, shipped_weights
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.figures import Figures
from ppl_tweetsum.summaries.pairs import LIKELY, MAY_REVERSE, REVERSES, Pairs
from ppl_tweetsum.summaries.revisions import SHORTEST_WINDOW
from ppl_tweetsum.summaries.style import are_lists
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.text.opposites import sides

FEW_NEAR, CROWDING = 12, 0.6
"""Of many documents one is bound to look like a reversal, so the odds fall by this power of their number."""
SAME_MATTER = 0.35
"""The cosine from which a document is taken to be about the same thing."""
LEAST_WAVE, WAVE_SHARE, WAVE_SPAN = 3, 0.2, 0.04
"""A wave is so many denials of a term, and such a share of its uses, within this share of the documents."""
CLEAR_TURN = 0.25
"""How much likelier than another a post must be to say that a thing is over or untrue, to oppose it."""


@dataclass(frozen=True, eq=False)
class Claims:
    """The documents of a corpus as claims. `news` is how likely each is to state a development."""

    pairs: Pairs
    figures: Figures
    news: Float[np.ndarray, " document"]
    sides: Int[np.ndarray, "document pair"]
    """Which of two opposite states a document speaks of, if one."""
    _reversing: dict[tuple[int, bool], sparse.coo_array] = field(default_factory=dict, kw_only=True)

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        hidden: Sequence[int] = (),
        classified: Classified | None = None,
        weights: Stored | None = None,
    ) -> "Claims":
        """Read the corpus's documents. Those that are `hidden` claim nothing."""
        weights = weights or shipped_weights()
        posts, numbers = classified or classify(corpus.documents["text"], weights)
        posts = posts.with_columns(pl.col("ending", "denial") * pl.Series(~are_lists(corpus)))
        pairs = Pairs.of(corpus, posts.select(pl.all() * ~pl.row_index().is_in(hidden)), weights)
        news = pairs.posts.select("develops", "is_major", "is_fact").to_numpy().mean(1)
        return cls(
            pairs,
            Figures.of(numbers.remove(pl.col("text").is_in(hidden)), pairs),
            news,
            sides(corpus.documents["text"]),
        )

    @property
    def terms(self) -> Terms:
        return self.pairs.terms

    @property
    def posts(self) -> pl.DataFrame:
        """A row for each document, from the classifier."""
        return self.pairs.posts

    def contradict(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents, if they are about the same thing, deny this one or give another figure."""
        denies = self.opposed(document, MAY_REVERSE)
        denies |= self._take_other_side(document) & ~self._give_corrected_figure(document)
        return denies | self.figures.differ_from(document)

    def opposed(self, document: int, least: float = REVERSES) -> Bool[np.ndarray, " document"]:
        """Tell which documents reverse this one, or are reversed by it."""
        return self.reversals(document, least) | (self._chances(document, is_old=False) >= least)

    def reversals(self, document: int, least: float = REVERSES) -> Bool[np.ndarray, " document"]:
        """Tell which documents end, deny or correct this one. They precede it if it is a late copy."""
        return self._chances(document, is_old=True) >= least

    def overtaker(self, document: int, lines: Sequence[int]) -> int | None:
        """Return the document that reversed this one or revised its figure: one of `lines`, if any did."""
        later, merit = self.reversals(document), self.news * self._chances(document, is_old=True)
        for quantity in self.figures.outdated[[document]].nonzero()[1][:1]:
            later, merit = self.figures.gives_standing[:, quantity].toarray() > 0, self.news
        if not later.any():
            return None
        return int(np.where(later, merit + np.isin(np.arange(len(later)), lines), -1).argmax())

    def _chances(self, document: int, is_old: bool) -> Float[np.ndarray, " document"]:
        """Return how likely each document is to reverse this one or, unless it `is_old`, to be reversed."""
        if (document, is_old) not in self._reversing:
            near = self.pairs.near(document, undoing=is_old)
            both = (np.full(len(near), document), near)[:: 1 if is_old else -1]
            chances = self.pairs.reversing(*both)
            against = (1 - chances) * max(len(near) / FEW_NEAR, 1) ** CROWDING
            chances = np.bincount(near, chances / (chances + against) + 1e-9, len(self.news))
            if is_old:
                chances = np.maximum(
                    chances, MAY_REVERSE * self.figures.contested[document].toarray().astype(float)
                )
                chances = np.maximum(
                    chances, REVERSES * (self._deny_together(document) | self._name_opposite(document))
                )
            self._reversing[document, is_old] = sparse.coo_array(
                chances * ~self._give_corrected_figure(document)
            )
        return self._reversing[document, is_old].toarray()

    def _give_corrected_figure(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents share a standing figure with this one, where either is the correction."""
        standing, corrects = self.figures.gives_standing, self.posts["denial"].to_numpy() > LIKELY
        return (standing @ standing[document].toarray() > 0) & (corrects | corrects[document])

    def _name_opposite(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which later, like reports name the opposite state: found dead, found alive."""
        opposes = (self.sides * self.sides[document] < 0).any(1) & (self.news >= LIKELY / 2)
        opposes &= self.terms.cosines(document) >= SAME_MATTER
        # A late copy of the old headline does not reverse the correction.
        is_correction = (self.sides[document] < 0).any() and opposes[:document].any()
        return opposes & (np.arange(len(opposes)) > document) & (not is_correction)

    def _deny_together(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which reports are a wave of denials, soon after, of a term of this one or of those like it.

        A denial is often short and worded afresh, so no single one is near enough to count.
        """
        has, negates, cosines = self.terms.has, self.pairs.negates, self.terms.cosines(document)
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

    def _take_other_side(self, document: int) -> Bool[np.ndarray, " document"]:
        has, negates, undoing = self.terms.has, self.pairs.negates, self.pairs.undoing
        ours = negates[document].toarray()
        plain = has[document].toarray() - ours
        flips = (has @ ours > negates @ ours) | (negates @ plain > 0)
        undoes, turn = undoing > LIKELY, abs(undoing - undoing[document])
        # "Not dead but alive" and "found alive" are on one side, whatever they negate.
        flips &= ~(undoes & undoes[document])
        is_opposite = (self.sides * self.sides[document] < 0).any(1)
        return flips | is_opposite | ((turn >= CLEAR_TURN) & ~(undoes & undoes[document]))
