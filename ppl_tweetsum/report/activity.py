"""The numbers behind a summary's pictures, each computed once for the page and the plots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, reduce

import numpy as np
import polars as pl
import polars.selectors as cs

from ppl_tweetsum.api.exclusion import with_repeats_excluded
from ppl_tweetsum.api.run import Run
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.results.timing import topic_times
from ppl_tweetsum.io.output import in_zone
from ppl_tweetsum.models.default import CHATTER, developments
from ppl_tweetsum.report.canvas import FAINT, colour
from ppl_tweetsum.report.time_density import log_time_density
from ppl_tweetsum.report.timescale import Bins
from ppl_tweetsum.summaries import Aspect
from ppl_tweetsum.text.words import all_words

MOST_ASPECTS, MOST_NAMED = 20, 300
"""How many aspects are drawn, and how many a page names."""
TIMES_PER_BIN = 500
FEWEST_FOR_A_COURSE = 10
"""Fewer posts than this have no course over time that is worth a picture or a half-life."""
WIDEST_HALF_LIFE = 10
"""A half-life is given if the ends of its 90% interval are within this factor."""
LONGEST_HOURS = 1e9  # A timedelta holds little more.


@dataclass(frozen=True, eq=False)
class Activity:
    """What was posted when. Every count is of posts, reposts included, each at its own time.

    An axis called [aspect] runs over `aspects`.
    """

    summary: Run

    @cached_property
    def posts(self) -> pl.DataFrame:
        """The posts that may be shown, in order of local time, with their document, aspect, line and section.

        The summary of a fit still holds the posts that it excludes, so they are taken out here.
        """
        summary, corpus = self.summary, self.summary.corpus
        documents = corpus.post_document
        is_excluded = corpus.posts["id"].is_in(with_repeats_excluded(corpus.posts, summary.settings).exclude)
        posts = corpus.posts.select(
            "id",
            "created_at",
            "text",
            "is_repost",
            cs.by_name("author", "url", require_all=False),
            document=documents,
            aspect=summary.document_aspects[documents],
            line=summary.document_lines[documents],
            section=-1 if summary.post_sections is None else summary.post_sections,
        ).filter(~np.isin(documents, documents[is_excluded.to_numpy()]))
        return in_zone(posts, summary.zone).sort("created_at", maintain_order=True)

    @cached_property
    def bins(self) -> Bins:
        return Bins.around(self.posts["created_at"])

    @cached_property
    def volume(self) -> np.ndarray:
        """[bin] posts."""
        return self.bins.counts(self.posts["created_at"])

    @property
    def num_strays(self) -> int:
        """How many posts lie outside the bins."""
        return len(self.posts) - int(self.volume.sum())

    @cached_property
    def sizes(self) -> list[int]:
        """How many posts each aspect of the summary has."""
        return np.bincount(self.posts["aspect"] + 1, minlength=len(self.summary.aspects) + 1)[1:].tolist()

    @cached_property
    def ranked(self) -> list[Aspect]:
        """The aspects that have posts: those with a line, in the timeline's order, and then the largest."""
        aspects = self.summary.aspects
        told = [aspects[line.aspect] for line in self.summary.lines]
        largest = sorted(aspects, key=lambda aspect: -self.sizes[aspect.id])
        return [aspect for aspect in dict.fromkeys(told + largest) if self.sizes[aspect.id]]

    @cached_property
    def aspects(self) -> list[Aspect]:
        """The aspects that are drawn, which are the first of `ranked`, in order of number."""
        return sorted(self.ranked[:MOST_ASPECTS], key=lambda aspect: aspect.id)

    @cached_property
    def colours(self) -> list[str]:
        """The colour of every aspect of the summary: its own if it is shown, and otherwise grey."""
        shown = {aspect.id: colour(place) for place, aspect in enumerate(self.aspects)}
        return [shown.get(aspect.id, FAINT) for aspect in self.summary.aspects]

    @property
    def chatter(self) -> int | None:
        """The aspect that the model keeps for the posts of no development, if it has one."""
        fit = self.summary.evidence
        return CHATTER if isinstance(fit, Posterior) and fit.declared.model.function is developments else None

    @cached_property
    def members(self) -> np.ndarray:
        """[aspect, bin] the posts that are mainly about each aspect."""
        return self._over_time([self.summary.document_aspects == aspect.id for aspect in self.aspects])

    @cached_property
    def intensity(self) -> np.ndarray:
        """[aspect, bin] the expected number of posts, Σ θ[post, topic]. Without a topic model, `members`."""
        if not isinstance(fit := self.summary.evidence, Posterior):
            return self.members
        return self._over_time([fit.document_topics[:, aspect.id] for aspect in self.aspects])

    @cached_property
    def time_curves(self) -> np.ndarray | None:
        """[aspect, bin] the top in each bin of the model's density of time, scaled to a height of one.

        That is the model's own time, and the rank clock stands still while few people post.
        """
        posterior = self.summary.evidence
        if not isinstance(posterior, Posterior):
            return None
        edges = posterior.corpus.clock.read(self.bins.edges)
        times = np.linspace(edges[:-1], edges[1:], TIMES_PER_BIN)
        density = log_time_density(posterior, [aspect.id for aspect in self.aspects], times)
        if density is None:
            return None
        tops = density.max(axis=1)
        return np.exp(tops - tops.max(axis=1, keepdims=True))

    @cached_property
    def half_lives(self) -> dict[int, timedelta]:
        """The half-life of each aspect, if the fit estimated one and the aspect's posts pin it down."""
        posterior = self.summary.evidence
        if not isinstance(posterior, Posterior) or "decay" not in posterior.estimate.chains:
            return {}
        times = topic_times(posterior).filter(np.array(self.sizes) >= FEWEST_FOR_A_COURSE)
        if "half_life_hours" not in times:
            return {}
        known = times.filter(
            pl.col("half_life_hours_high") <= WIDEST_HALF_LIFE * pl.col("half_life_hours_low")
        )
        hours = known["half_life_hours"].clip(0, LONGEST_HOURS)
        return {number: timedelta(hours=length) for number, length in zip(known["topic"], hours, strict=True)}

    def courses(self, phrases: Sequence[str]) -> np.ndarray:
        """[phrase, bin] the posts that have all of a phrase's words, as they stand or inflected."""
        wanted = pl.DataFrame({"text": phrases}).select(all_words(pl.col("text"))).to_series()
        has = np.zeros((len(phrases), self.summary.corpus.num_documents), bool)
        for row, words in zip(has, wanted.to_list(), strict=True):
            row[reduce(np.intersect1d, map(self._documents_with, words)) if words else []] = True
        return self._over_time(has)

    def _documents_with(self, word: str) -> np.ndarray:
        forms = self._forms
        return forms["document"].filter((forms["word"] == word) | (forms["lemma"] == word)).to_numpy()

    @cached_property
    def _forms(self) -> pl.DataFrame:
        """Each token as a word, stop words too, and as a lemma, by which EventRank names events."""
        word = pl.coalesce("word", pl.col("token").str.to_lowercase())
        return self.summary.corpus.tokens.select("document", word, "lemma")

    def _over_time(self, weights: Iterable[np.ndarray]) -> np.ndarray:
        """Sum `weights` [row, document] over the posts of each bin."""
        documents = self.posts["document"].to_numpy()
        return self.bins.total(self.posts["created_at"], (row[documents] for row in weights))
