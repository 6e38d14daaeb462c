"""The numbers behind a summary's pictures, each computed once for the page and the plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, reduce

import numpy as np
import polars as pl

from ppl_tweetsum.api.run import Run
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.results.timing import topic_times
from ppl_tweetsum.models.default import CHATTER, developments
from ppl_tweetsum.report.canvas import FAINT, colour
from ppl_tweetsum.report.time_density import log_time_density
from ppl_tweetsum.report.timescale import Bins
from ppl_tweetsum.summaries import Aspect
from ppl_tweetsum.text.words import all_words

MOST_ASPECTS = 20
TIMES_PER_BIN = 500
LONGEST_HOURS = 1e9  # A timedelta holds little more.


@dataclass(frozen=True, eq=False)
class Activity:
    """What was posted when. Every count is of posts, reposts included, each at its own time.

    An axis called [aspect] runs over `aspects`.
    """

    summary: Run

    @cached_property
    def bins(self) -> Bins:
        return Bins.around(self.summary.corpus.posts["created_at"])

    @cached_property
    def volume(self) -> np.ndarray:
        """[2, bin] the posts that support a line, and the others."""
        supports = self.summary.document_lines >= 0
        return self._over_time(np.array([supports, ~supports]))

    @property
    def num_strays(self) -> int:
        """How many posts lie outside the bins."""
        return len(self.summary.corpus.posts) - int(self.volume.sum())

    @cached_property
    def foremost(self) -> list[Aspect]:
        """The aspects that are shown: those with a line, in the timeline's order, and then the largest."""
        aspects = self.summary.aspects
        told = [aspects[line.aspect] for line in self.summary.lines]
        return list(dict.fromkeys(told + sorted(aspects, key=lambda aspect: -aspect.posts)))[:MOST_ASPECTS]

    @cached_property
    def aspects(self) -> list[Aspect]:
        """The `foremost` aspects in order of number."""
        return sorted(self.foremost, key=lambda aspect: aspect.id)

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
    def intensity(self) -> np.ndarray:
        """[aspect, bin] posts. For a topic model it is the expected number, Σ θ[post, topic]."""
        summary, numbers = self.summary, np.array([aspect.id for aspect in self.aspects], int)
        if isinstance(summary.evidence, Posterior):
            return self._over_time(summary.evidence.document_topics.T[numbers])
        return self._over_time(summary.document_aspects == numbers[:, None])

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
        """The half-life of each aspect, if the fit estimated one."""
        posterior = self.summary.evidence
        if not isinstance(posterior, Posterior) or "decay" not in posterior.estimate.chains:
            return {}
        hours = topic_times(posterior).get_column("half_life_hours", default=pl.Series(dtype=pl.Float64))
        hours = hours.clip(0, LONGEST_HOURS)
        return {number: timedelta(hours=length) for number, length in enumerate(hours)}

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

    def _over_time(self, weights: np.ndarray) -> np.ndarray:
        corpus = self.summary.corpus
        return self.bins.total(corpus.posts["created_at"], (row[corpus.post_document] for row in weights))
