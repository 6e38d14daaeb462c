"""The evidence behind each line: the documents that agree with it, and those that do not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import expit

from ppl_tweetsum.classifier.labels import KINDS
from ppl_tweetsum.summaries.claims import SAME_MATTER, Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.matrices import row
from ppl_tweetsum.summaries.reversals import MAY_REVERSE
from ppl_tweetsum.summaries.revisions import SHORTEST_WINDOW, onset

LEAST_COSINE = 0.15
SURE = 0.75
"""A document supports a line if it is this likely to state the same fact."""
FEW, LIKELY_ENOUGH = 3, 0.25
"""So do the few likeliest, if they are this likely."""
RUN_SHARE = 0.02
"""The share of the event's documents over which a run of reports is measured."""


class Support(NamedTuple):
    """What the documents say of one line.

    Attributes:
        agreeing: Those that state the same, likeliest first. The line's own leads.
        disputing: Those about the same thing that deny it or give another figure, closest first.
        first: The one with which the reports of its news began.
    """

    agreeing: Int[np.ndarray, " document"]
    disputing: Int[np.ndarray, " document"]
    first: int


class Comparison(NamedTuple):
    """How every document stands to a line.

    Attributes:
        cosines: Of their terms.
        together: How likely it is to be in the line's development. Without topics, the cosine stands in.
        figures: How many of the line's figures it gives.
        contradicts: Whether, if it is about the same thing, it says otherwise.
    """

    claims: Claims
    line: int
    cosines: Float[np.ndarray, " document"]
    together: Float[np.ndarray, " document"]
    figures: Float[np.ndarray, " document"]
    contradicts: Bool[np.ndarray, " document"]

    @classmethod
    def of(cls, claims: Claims, line: int, grouping: Grouping | None) -> "Comparison":
        cosines, values = claims.terms.cosines(line) * (claims.news > 0), claims.figures.gives_value
        together = grouping.shared_with(line) if grouping else cosines
        return cls(claims, line, cosines, together, values @ row(values, line), claims.contradict(line))

    @property
    def near(self) -> Int[np.ndarray, " near"]:
        """The other documents that might support the line."""
        found = np.flatnonzero((self.cosines >= LEAST_COSINE) & ~self.contradicts)
        return found[found != self.line]

    def features(self) -> Float[np.ndarray, "near feature"]:
        """Return what a logistic regression needs to tell whether each of `near` states the line's fact."""
        claims, line, near, terms = self.claims, self.line, self.near, self.claims.terms
        # The line's key terms are those that its development's reports use, and other posts do not.
        own = np.flatnonzero(row(terms.has, line) * (terms.frequency > 1))
        holders = terms.holders(own)
        key = (holders @ (self.together * claims.news)) ** 2 / terms.frequency[own]
        kinds = claims.pairs.labels(np.append(line, near), KINDS) + 1e-9
        kinds = kinds / np.linalg.norm(kinds, axis=1, keepdims=True)
        columns = [
            1,
            self.cosines[near],
            np.sqrt(self.together[near]),
            (key @ holders)[near] / (key.sum() + 1e-9),
            self.figures[near] > 0,
            kinds[1:] @ kinds[0],
            np.log(claims.news[near] + 0.02),
            np.log(claims.news[line] + 0.02),
            np.log(abs(near - line) / len(self.cosines) + 0.02),
            np.log(np.diff(terms.has.indptr)[near] + 1),
        ]
        return np.column_stack([np.broadcast_to(column, len(near)) for column in columns])

    def chances(self) -> Float[np.ndarray, " document"]:
        """Return how likely each other document is to state the line's fact."""
        chances = np.zeros(len(self.cosines))
        chances[self.near] = expit(self.features() @ self.claims.pairs.weights["support/weights"])
        return chances

    def first_report(self) -> int:
        """Return where the densest run of reports like the line begins. They give its figures, if any."""
        closeness = self.cosines * (1 + np.sqrt(self.together)) / 2 * ~self.contradicts
        is_report = (closeness >= LEAST_COSINE) & (self.figures >= min(self.figures[self.line], 1))
        reports = np.union1d(np.flatnonzero(is_report), self.line)
        window = max(int(RUN_SHARE * len(closeness)), SHORTEST_WINDOW)
        return min(self.line, onset(reports, window, closeness[reports] * self.claims.news[reports]))


def find_support(
    claims: Claims, lines: Sequence[int], grouping: Grouping | None
) -> tuple[list[Support], Int[np.ndarray, " document"]]:
    """Return each line's support, and the line nearest to each document, or -1. None supports two lines."""
    count, found = len(claims.news), []
    best, supported, closest, nearest = (
        np.zeros(count),
        np.full(count, -1),
        np.zeros(count),
        np.full(count, -1),
    )
    for number, line in enumerate(lines):
        compared = Comparison.of(claims, line, grouping)
        chance = compared.chances()
        chance[line] = compared.cosines[line] = np.inf
        supported[chance > best], nearest[compared.cosines > closest] = number, number
        best, closest = np.maximum(best, chance), np.maximum(closest, compared.cosines)
        compared.cosines[line] = 1
        # Wording alone keeps a post from supporting the line, but is too often misread to be shown.
        disputes = claims.opposed(line) | (
            claims.opposed(line, MAY_REVERSE) & (compared.cosines >= SAME_MATTER)
        )
        disputes |= claims.figures.differ_from(line) & (compared.cosines >= LEAST_COSINE)
        disputing = _best_first(disputes, compared.cosines)
        found.append((disputing, compared.first_report()))
    supports = []
    for number, (disputing, first) in enumerate(found):
        ranked = _best_first((supported == number) & (best >= LIKELY_ENOUGH), best)
        supports.append(Support(ranked[: max(1 + FEW, int((best[ranked] >= SURE).sum()))], disputing, first))
    return supports, nearest


def _best_first(mask: Bool[np.ndarray, " document"], merit: Float[np.ndarray, " document"]) -> np.ndarray:
    found = np.flatnonzero(mask)
    return found[np.argsort(-merit[found], kind="stable")]
