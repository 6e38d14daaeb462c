"""A run: a summary, with the settings that made it and the results of the stages before it."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.retrieval import Search
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries import Summary


@dataclass(frozen=True, eq=False, repr=False)
class Run(Summary):
    """What `summarize` and `update` return.

    Attributes:
        settings: The options that reproduce the run.
        evidence: What the method fitted: a `Fit` for a topic model, an `EventGraph` for EventRank.
        search: The search that found the event's posts. None for the summary of a `Fit` of your own.
        new_posts: How many posts an update added.
    """

    settings: Settings
    evidence: Posterior | EventGraph | None = None
    search: Search | None = None
    new_posts: int | None = None

    @classmethod
    def of(
        cls,
        summary: Summary,
        settings: Settings,
        evidence: Posterior | EventGraph | None = None,
        search: Search | None = None,
        new_posts: int | None = None,
    ) -> "Run":
        """Join a summary to what made it, with the zone, title and focus that the settings give it."""
        shown = replace(summary, zone=settings.zone, title=settings.title, focus=settings.focus)
        return cls(**vars(shown), settings=settings, evidence=evidence, search=search, new_posts=new_posts)

    @property
    def counts(self) -> dict[str, int]:
        """What became of the rows that were read, of the search, and of the event's posts."""
        search = self.search
        read = asdict(search.account) | search.counts if search else {}
        return read | super().counts | ({} if self.new_posts is None else {"new": self.new_posts})

    def to_dict(self, related: int = 0) -> dict[str, Any]:
        return super().to_dict(related) | {"settings": dict(self.settings)}
