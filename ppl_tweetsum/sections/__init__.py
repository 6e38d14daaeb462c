"""A timeline in sections: one for each day, or for each separate event."""

from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.sections.days import summarize_days
from ppl_tweetsum.sections.events import summarize_events, summarize_fitted_events
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries import Summary, summarize_topics
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.novelty import Update
from ppl_tweetsum.summaries.steering import excluded_documents

__all__ = ["summarize_events", "summarize_posterior"]


def summarize_posterior(
    posterior: Posterior, settings: Settings, update: Update | None = None, claims: Claims | None = None
) -> Summary:
    """Summarize a fit as a whole, or in the sections of `settings.by`. One fit serves all of them."""
    summarize = {None: summarize_topics, "day": summarize_days, "event": summarize_fitted_events}[settings.by]
    claims = claims or Claims.of(posterior.corpus, excluded_documents(posterior.corpus, settings))
    return summarize(posterior, settings, update, claims)
