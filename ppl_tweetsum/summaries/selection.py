"""The default choice of lines: one at a time, the post that best tells what is still untold.

A candidate's score is a weighted sum of the `FEATURES`, with weights that were learned with the
classifier's. Posts that would mislead are barred, whatever their score.
"""

import numpy as np
from jaxtyping import Bool, Float

from ppl_tweetsum.classifier.classify import shipped_weights
from ppl_tweetsum.classifier.labels import KINDS
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.feedback import counted
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.credence import NOT_COUNTS
from ppl_tweetsum.summaries.developments import Developments, Grouping
from ppl_tweetsum.summaries.matrices import row
from ppl_tweetsum.summaries.reversals import DOUBTED, MAY_REVERSE
from ppl_tweetsum.summaries.steering import excluded_documents, pinned_rows
from ppl_tweetsum.summaries.style import style_scores
from ppl_tweetsum.summaries.support import Comparison

FEATURES = ("developments", "words", "figures", "outdated", "kinds", "lateness", "doubt")
"""What a post newly tells of the developments, of the words that reports share and of the main figures,
whether it has a revised figure, how far its kinds of news are told, how late it is, and how unsure."""

MOST_CANDIDATES = 1500
COPY_WEIGHT = 0.3
"""A document's weight grows by this for each factor of e in its copies, so that no flood of them decides."""
LEAST_WANTED = 0.28
"""A post is chatter if it is less likely than this to be wanted, and under half as likely as the best."""
REPEAT = 0.7
"""The cosine with a line from which a post only repeats it."""
MOSTLY, NAMING_TERMS = 0.6, 3
"""So does one that agrees with a line and shares this much of its terms, or of the two's mean number,
and more than name an event."""
SAME_FACT = 0.75
"""So does one that is this likely to state the line's fact."""
LINES_PER_FIGURE = 4
"""One line in this many is kept for the standing value of a main quantity."""
MOST_TELLINGS = 2
"""After this many lines with the standing value of a count, a further one is a repeat."""
FEW, PLENTY = 30, 500
"""A document that may have been overtaken waits for its correction among few, and is passed over among
plenty. In between either costs a good line, so the doubt must be serious."""
MOST_AUTO_LINES, LEAST_AUTO_GAIN = 25, 0.6


Focus = Float[np.ndarray, " document"]
"""How relevant each document is to what the reader asked, up to 1. A document with 0 cannot be a line."""


def select_lines(
    corpus: Corpus, grouping: Grouping, claims: Claims, settings: Settings, focus: Focus | None = None
) -> tuple[list[int], list[str]]:
    """Return up to `settings.k` documents in the order chosen, and a note if there are fewer."""
    selection = Selection(corpus, grouping, claims, settings, focus)
    chosen, k = selection.complete(shipped_weights()["selection/weights"]), settings.k
    if k == "auto" or len(chosen) == k:
        return chosen, []
    return chosen, [f"The summary has {counted(len(chosen), 'line')}, not {k}: {selection.why_no_more()}."]


class Selection:
    """The lines so far, and what each candidate would add to them."""

    def __init__(
        self,
        corpus: Corpus,
        grouping: Grouping,
        claims: Claims,
        settings: Settings,
        focus: Focus | None = None,
    ) -> None:
        terms, figures = claims.terms, claims.figures
        self.claims, self.grouping, self.is_auto = claims, grouping, settings.k == "auto"
        self.length = MOST_AUTO_LINES if settings.k == "auto" else settings.k
        wants_facts = settings.prefer == "facts"
        wanted = claims.news if wants_facts else claims.posts["is_opinion"].to_numpy()

        # Which documents cannot be the next line, under the reason that the reader is given.
        relevance = np.ones(len(wanted)) if focus is None else focus
        self.has_plenty = focus is None and len(wanted) > PLENTY
        self.least_doubt = DOUBTED if FEW < len(wanted) <= PLENTY else MAY_REVERSE
        self.bars = {"outside the focus": relevance == 0}
        self.bars["excluded"] = np.isin(np.arange(len(wanted)), excluded_documents(corpus, settings))
        self.bars["lists of words"] = claims.is_list
        wanted = wanted * self._is_open()
        self.unwanted = self.bars["chatter" if wants_facts else "not opinions"] = wanted < min(
            LEAST_WANTED, wanted.max() / 2
        )
        self.repeats = self.bars["repeats of a line"] = np.zeros(len(wanted), bool)
        self.reversed = self.bars["overtaken by later reports"] = np.zeros(len(wanted), bool)

        copies = (corpus.documents["posts"] + corpus.documents["reposts"]).to_numpy()
        weights = relevance * wanted**1.5 * (1 + COPY_WEIGHT * np.log(copies))
        pinned = list(pinned_rows(corpus, settings))
        best = np.argsort(-weights * self._is_open(), kind="stable")[:MOST_CANDIDATES]
        self.candidates = np.union1d(best, pinned).astype(int)
        self.developments = Developments.of(grouping, terms, weights, self.candidates)
        self.has, self.kinds = terms.has[self.candidates], claims.pairs.labels(self.candidates, KINDS)
        # A word that one post alone uses is worth nothing, and the event's own name little.
        worth = (weights @ terms.has * (1 - 1 / np.maximum(terms.frequency, 1))) ** 0.5 * terms.rarity
        self.word_worth = worth / max(np.sort(worth)[-100:].mean(), 1e-9)
        is_main = claims.main_quantities() & wants_facts
        self.is_main = is_main
        self.is_count = np.array([each.name != "score" for each in figures.quantities], bool)
        self.is_toll = is_main & np.array([each.name not in NOT_COUNTS for each in figures.quantities], bool)
        self.figure_worth = np.log1p([each.weight for each in figures.quantities]) * is_main
        self.is_owed = is_main & (is_main.cumsum() <= (focus is None) * (self.length + 2) // LINES_PER_FIGURE)
        self.style = style_scores(
            corpus.documents["text"].gather(self.candidates),
            *(x[self.candidates] for x in (wanted, copies, figures.outdated.sum(axis=1) > 0)),
        )

        self.chosen: list[int] = []
        self.told = np.zeros_like(self.developments.importance, np.float32)
        self.is_said, self.has_outdated = np.zeros((2, len(is_main)), bool)
        for document in pinned:
            self.add(document)

    def complete(self, weights: Float[np.ndarray, " feature"]) -> list[int]:
        """Add lines until there are enough, or no candidate is left."""
        while len(self.chosen) < self.length:
            best = self.best(self.features() @ weights + self.style)
            if best is None:
                break
            self.add(best)
        return self.chosen

    def features(self) -> Float[np.ndarray, "candidate feature"]:
        figures, pairs = self.claims.figures, self.claims.pairs
        new_figures = figures.gives_standing[self.candidates] @ (self.figure_worth * ~self.is_said)
        return np.column_stack(
            [
                np.log(self._newly_told() + 0.05),
                np.log(self.has @ self.word_worth + 0.2),
                np.log1p(new_figures),
                figures.outdated[self.candidates].sum(axis=1) > 0,
                self.kinds @ pairs.labels(np.array(self.chosen, int), KINDS).max(0, initial=0),
                self.candidates / len(pairs.posts),
                pairs.labels(self.candidates, ("is_tentative",)),
            ]
        )

    def best(self, scores: Float[np.ndarray, " candidate"]) -> int | None:
        """Return the document with the highest score among those that may be the next line."""
        figures = self.claims.figures
        # An old figure may be told only beside the one that stands, and only if it stood in its time.
        self.bars["outdated figures"] = (
            figures.gives_other @ (self.is_main & (~self.is_said | self.has_outdated)) > 0
        ) | figures.is_stray
        is_open = self._is_open()[self.candidates]
        owed = self.is_owed & ~self.is_said
        settles = is_open & (figures.gives_standing[self.candidates] @ owed > 0)
        if self.is_auto and self.chosen:
            is_open &= self._newly_told() >= LEAST_AUTO_GAIN
        if owed.sum() >= self.length - len(self.chosen) or not is_open.any():
            is_open, scores = is_open | settles, scores + settles * (np.ptp(scores) + 1)
        order = np.argsort(-scores, kind="stable")
        for document in self.candidates[order[is_open[order]]].tolist():
            if (line := self._or_what_overtook(document, scores)) is not None:
                return line
        return None

    def add(self, document: int) -> None:
        claims, place = self.claims, np.searchsorted(self.candidates, document)
        has, standing = claims.terms.has, claims.figures.gives_standing
        self.chosen.append(document)
        self.told = np.maximum(self.told, self.developments.telling[place])
        self.word_worth[row(has, document) > 0] = 0
        self.is_said |= row(standing, document) > 0
        # One outdated value of a quantity shows its course. The table of figures has the rest.
        self.has_outdated |= row(claims.figures.outdated, document) > 0
        compared = Comparison.of(claims, document, self.grouping)
        lengths = np.diff(has.indptr)
        lengths = np.minimum(lengths, (lengths + lengths[document]) / 2)
        is_within = claims.terms.count(row(has, document)) > np.maximum(MOSTLY * lengths, NAMING_TERMS)
        is_worn = (standing[self.chosen].sum(axis=0) >= MOST_TELLINGS) & self.is_toll
        is_alike = (
            (compared.cosines >= REPEAT) | (is_within & ~compared.contradicts) | (standing @ is_worn > 0)
        )
        is_alike |= compared.chances() >= SAME_FACT
        brings_figure = standing @ ~self.is_said > 0
        self.repeats |= is_alike & ~brings_figure & ~claims.reversals(document, MAY_REVERSE)
        self.repeats[document] = True

    def why_no_more(self) -> str:
        """Say what became of the documents that are not lines, each counted under its first bar."""
        left = ~np.isin(np.arange(len(self.repeats)), self.chosen)
        if not left.any():
            return f"the event has only {counted(len(left), 'distinct post')}"
        reasons = []
        for reason, is_barred in (self.bars | {"less like news than the rest": left}).items():
            if count := int((left & is_barred).sum()):
                reasons.append(f"{reason} ({count:,})")
            left = left & ~is_barred
        return f"there is no more news. The other distinct posts are {'; '.join(reasons)}"

    def _or_what_overtook(self, document: int, scores: Float[np.ndarray, " candidate"]) -> int | None:
        """Return the document, unless something overtook it that no line tells: then that is the news.

        One that only may have been overtaken waits until that is told. One that surely was is barred, as
        is a doubtful one among plenty.
        """
        claims, figures = self.claims, self.claims.figures
        untold = (row(figures.outdated, document) > 0) & ~self.is_said
        later = claims.reversals(document) if not untold.any() else figures.gives_standing @ untold > 0
        maybe = claims.reversals(document, self.least_doubt) & (np.arange(len(later)) > document)
        if is_sure := later.any() and not later[self.chosen].any():
            self.reversed[document] = True
            self.unwanted &= ~later
        elif later.any() or (later := maybe)[self.chosen].any():
            return document
        elif later.any() and self.has_plenty:
            self.reversed[document] = True
            return None
        places = np.flatnonzero((later & self._is_open())[self.candidates])
        for other in self.candidates[places[np.argsort(-scores[places], kind="stable")]].tolist():
            if (
                is_sure
                and self._is_open()[other]
                and (line := self._or_what_overtook(other, scores)) is not None
            ):
                return line
            if not is_sure and claims.overtaker(other, ()) is None:
                return other
        return None if is_sure else document

    def _is_open(self) -> Bool[np.ndarray, " document"]:
        return ~np.logical_or.reduce(list(self.bars.values()))

    def _newly_told(self) -> Float[np.ndarray, " candidate"]:
        return np.maximum(self.developments.telling - self.told, 0) @ self.developments.importance
