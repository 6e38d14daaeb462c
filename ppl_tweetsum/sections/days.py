"""A digest: each local day's news, as it stood at the end of that day, less what earlier days told."""

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.classifier.classify import shipped_weights
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.feedback import counted, tracked
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries import Section, Summary, build_summary
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.novelty import Update
from ppl_tweetsum.summaries.questions import MOST_GUESSES, Answering, focus_of
from ppl_tweetsum.summaries.reversals import REVERSES
from ppl_tweetsum.summaries.selection import LINES_PER_FIGURE, REPEAT, Focus, Selection
from ppl_tweetsum.summaries.steering import pinned_rows
from ppl_tweetsum.summaries.support import Comparison
from ppl_tweetsum.summaries.timeline import DAY
from ppl_tweetsum.text.word_table import count_pairs

TOLD = 0.25
"""A post that is this likely to state the fact of an earlier day's line is no news."""


def summarize_days(
    posterior: Posterior, settings: Settings, update: Update | None, claims: Claims
) -> Summary:
    """Give each day that has posts up to `k` lines. Evidence and figures are those of the whole event."""
    corpus, grouping, any_length = posterior.corpus, Grouping.of(posterior), replace(settings, k="auto")
    days = corpus.posts["created_at"].dt.convert_time_zone(settings.zone.key).dt.date()
    post_days = days.rank("dense").to_numpy().astype(int) - 1
    sections = tuple(
        Section(number, f"{day:{DAY}}", posts, day)
        for number, (day, posts) in enumerate(days.value_counts().sort(days.name).rows())
    )
    document_days, pinned = post_days[corpus.documents["post"]], pinned_rows(corpus, any_length)
    document_days[list(pinned)] = post_days[list(pinned.values())]
    focus, notes = focus_of(corpus, grouping, claims, settings)
    if focus is not None and notes:  # Nothing answers clearly.
        focus = focus * (focus >= np.sort(focus)[-MOST_GUESSES:].min())
    chosen = _digest(corpus, grouping, claims, settings, focus, document_days)

    lengths = np.bincount(document_days[chosen], minlength=len(sections))
    if not notes and settings.k != "auto" and (short := int((lengths < settings.k).sum())):
        rest = "chatter, repeats" + (" or outside the focus" if settings.focus else " or old news")
        notes = [
            f"Days with fewer than {counted(settings.k, 'line')}: {short:,}. Their other posts are {rest}."
        ]
    summary = build_summary(
        corpus,
        chosen,
        posterior.main_topics,
        any_length,
        claims=claims,
        grouping=grouping,
        num_aspects=posterior.num_topics,
        update=update,
        notes=notes,
    )
    lines = tuple(replace(line, section=int(document_days[line.document])) for line in summary.lines)
    summary = replace(summary, lines=lines, sections=sections, post_sections=post_days, zone=settings.zone)
    return summary.in_time_order()


def _digest(
    corpus: Corpus,
    grouping: Grouping,
    claims: Claims,
    settings: Settings,
    focus: Focus | None,
    days: Int[np.ndarray, " document"],
) -> list[int]:
    """Choose the lines of one day after another."""
    # What is chatter beside the whole event's reports does not become news on a quiet day.
    bars = Answering(corpus, grouping, claims, replace(settings, pin=()), focus).bars
    relevance = ~np.logical_or.reduce(list(bars.values())) * (1.0 if focus is None else focus)
    pins = dict(zip(settings.pin, pinned_rows(corpus, replace(settings, k="auto")), strict=True))
    chosen: list[int] = []
    is_told, before = np.zeros(corpus.num_documents, bool), None
    for day in tracked(np.unique(days), "Summarizing days"):
        then = _ClaimsUntil.cut(claims, int(np.flatnonzero(days == day)[-1]))
        standing = then.figures.gives_standing
        brings_figure = standing @ (standing[chosen].sum(axis=0) == 0) > 0
        today = relevance * (days == day) * (brings_figure | ~is_told)
        its_settings = replace(settings, pin=[id for id, document in pins.items() if days[document] == day])
        if not today.any() and not its_settings.pin:
            continue
        selection = _DaySelection(corpus, grouping, then, its_settings, today)
        selection.follow(before, chosen, is_earlier=days < day, owes_figures=focus is None)
        for line in selection.complete(shipped_weights()["selection/weights"]):
            compared = Comparison.of(claims, line, grouping)
            is_alike = (compared.chances() >= TOLD) | (compared.cosines >= REPEAT)
            is_told |= is_alike & ~compared.contradicts & ~claims.reversals(line)
            chosen.append(line)
        before = selection
    return chosen


class _DaySelection(Answering):
    """One day's choice, which carries on from that of the day before."""

    def follow(
        self,
        before: Selection | None,
        lines: list[int],
        is_earlier: Bool[np.ndarray, " document"],
        owes_figures: bool,
    ) -> None:
        """Count as told what the earlier `lines` told, and allow no figure but the day's last."""
        self.is_earlier = is_earlier
        self.told = np.maximum(self.told, before.told if before else 0)
        self.word_worth[self.claims.terms.has[lines].indices] = 0
        self.is_said[self.claims.figures.gives_standing[lines].indices] = True
        self.has_outdated |= self.is_count
        self.is_owed = self.is_main & (
            self.is_main.cumsum() <= owes_figures * (self.length + 2) // LINES_PER_FIGURE
        )

    def best(self, scores: Float[np.ndarray, " candidate"]) -> int | None:
        """Pass over the posts whose news was first reported on an earlier day."""
        while (best := super().best(scores)) is not None:
            compared = Comparison.of(self.claims, best, self.grouping)
            if not self.is_earlier[compared.first_report()]:
                break
            self.repeats[best] = True
        return best


@dataclass(frozen=True, eq=False)
class _ClaimsUntil(Claims):
    """Claims as they stood after the document `last`: nothing later has reversed or revised them yet."""

    last: int

    @classmethod
    def cut(cls, claims: Claims, last: int) -> "_ClaimsUntil":
        figures = claims.figures
        cells = [
            (document, number)
            for number, quantity in enumerate(figures.quantities)
            for value in quantity.values[: np.searchsorted(quantity.first_reports, last, "right")][-1:]
            for document in quantity.documents_giving(value)
        ]
        rows, columns = np.array(cells, int).reshape(-1, 2).T
        standing = count_pairs(rows, columns, figures.counts.shape).sign()
        return cls(**{**vars(claims), "figures": replace(figures, gives_standing=standing)}, last=last)

    def reversals(self, document: int, least: float = REVERSES) -> Bool[np.ndarray, " document"]:
        return super().reversals(document, least) & (np.arange(len(self.news)) <= self.last)
