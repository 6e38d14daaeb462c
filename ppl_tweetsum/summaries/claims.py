"""What each document claims, which documents contradict it, and which overtook it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.classifier.classify import Stored, shipped_weights
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.figures import Figures
from ppl_tweetsum.summaries.matrices import row
from ppl_tweetsum.summaries.pairs import LIKELY, Pairs
from ppl_tweetsum.summaries.reversals import DOUBTED, MAY_REVERSE, REVERSES, Reversals
from ppl_tweetsum.summaries.revisions import SHORTEST_WINDOW
from ppl_tweetsum.summaries.style import are_lists
from ppl_tweetsum.summaries.terms import Terms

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
    judge: Reversals
    is_list: Bool[np.ndarray, " document"]
    _reversing: dict[tuple[int, bool], tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict, kw_only=True
    )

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
        is_list = are_lists(corpus)
        posts = posts.with_columns(pl.col("ending", "denial") * pl.Series(~is_list))
        if len(hidden):
            posts = posts.select(pl.all() * ~pl.row_index().is_in(hidden))
        pairs = Pairs.of(corpus, posts, weights)
        news = pairs.posts.select("develops", "is_major", "is_fact").to_numpy().mean(1)
        figures = Figures.of(numbers.remove(pl.col("text").is_in(hidden)), pairs)
        return cls(pairs, figures, news, Reversals(pairs), is_list)

    @property
    def terms(self) -> Terms:
        return self.pairs.terms

    @property
    def posts(self) -> pl.DataFrame:
        """A row for each document, from the classifier."""
        return self.pairs.posts

    def main_quantities(self) -> Bool[np.ndarray, " quantity"]:
        """Tell which are the event's main ones. The missing are none once they are found."""
        return np.array(
            [
                number < self.figures.num_main
                and not (each.name == "missing" and self.reversals(each.first_reports[-1]).any())
                for number, each in enumerate(self.figures.quantities)
            ],
            bool,
        )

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
        for quantity in np.flatnonzero(row(self.figures.outdated, document))[:1]:
            later, merit = self.figures.gives_standing[:, quantity].toarray() > 0, self.news
        if not later.any():
            return None
        return int(np.where(later, merit + np.isin(np.arange(len(later)), lines), -1).argmax())

    def _chances(self, document: int, is_old: bool) -> Float[np.ndarray, " document"]:
        """Return how likely each document is to reverse this one or, unless it `is_old`, to be reversed."""
        if (document, is_old) not in self._reversing:
            cosines = self.terms.cosines(document)
            near = self.judge.near(document, cosines, undoing=is_old)
            both = (np.full(len(near), document), near)[:: 1 if is_old else -1]
            chances = np.bincount(near, self.judge.chances(*both) + 1e-9, len(self.news))
            if is_old:
                chances = np.maximum(chances, DOUBTED * row(self.figures.contested, document).astype(float))
                wave = self._deny_together(document, cosines)
                chances[wave] = np.maximum(chances[wave], REVERSES)
                for original in self._copied(document, cosines):
                    chances[:document] = np.maximum(chances, self._chances(original, True))[:document]
            chances *= ~self._give_corrected_figure(document)
            found = np.flatnonzero(chances)
            self._reversing[document, is_old] = found, chances[found]
        return np.bincount(*self._reversing[document, is_old], minlength=len(self.news))

    def _copied(self, document: int, cosines: Float[np.ndarray, " document"]) -> list[int]:
        """Return the recent document, if any, that this one only repeats. What undid that undoes this."""
        start = max(document - SHORTEST_WINDOW, 0)
        alike = start + np.flatnonzero(cosines[start:document] >= SAME_MATTER)
        if not len(alike):
            return []
        alike = alike[self.pairs.copies(np.array([document]), alike)[0]]
        same = np.full(len(alike), document)
        return alike[~self.judge.is_turn(alike, same) & ~self.judge.is_turn(same, alike)][:1].tolist()

    def _give_corrected_figure(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents share a standing figure with this one, where either is the correction."""
        standing, corrects = self.figures.gives_standing, self.posts["denial"].to_numpy() > LIKELY
        return (standing @ row(standing, document) > 0) & (corrects | corrects[document])

    def _deny_together(
        self, document: int, cosines: Float[np.ndarray, " document"]
    ) -> Int[np.ndarray, " denial"]:
        """Return the reports that are a wave of denials, soon after, of a term of this one or of its like.

        A denial is often short and worded afresh, so no single one is near enough to count.
        """
        reach = int(max(SHORTEST_WINDOW, WAVE_SPAN * len(cosines)))
        close = slice(start := max(document - reach, 0), document + reach + 1)
        has, negates, own = self.terms.has[close], self.pairs.negates[close], document - start
        alike, reports = cosines[close] >= SAME_MATTER, self.news[close] >= LIKELY / 2
        after = reports & (np.arange(len(reports)) > own)
        stating, using = np.array([alike, after]) @ has
        doubting, denying, denied_before = np.array([alike, after, reports & ~after]) @ negates
        is_stated = (stating - doubting >= WAVE_SHARE * max(alike.sum(), 1)) | (row(has, own) > 0)
        least = np.maximum(np.maximum(WAVE_SHARE * using, 2 * denied_before), LEAST_WAVE)
        is_denied = is_stated & (row(negates, own) == 0) & (denying >= least)
        return start + np.flatnonzero(after & (negates @ is_denied > 0))

    def _take_other_side(self, document: int) -> Bool[np.ndarray, " document"]:
        has, negates, undoing = self.terms.has, self.pairs.negates, self.pairs.worded_undoing
        ours = row(negates, document)
        plain = row(has, document) - ours
        flips = (self.terms.count(ours) > negates @ ours) | (negates @ plain > 0)
        undoes, turn = undoing > LIKELY, abs(undoing - undoing[document])
        # "Not dead but alive" and "found alive" are on one side, whatever they negate.
        flips &= ~(undoes & undoes[document])
        is_opposite = self.judge.are_opposite(document)
        return flips | is_opposite | ((turn >= CLEAR_TURN) & (undoes != undoes[document]))
