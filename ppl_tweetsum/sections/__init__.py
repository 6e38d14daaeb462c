"""A timeline in sections: one for each day, or for each separate event."""

from ppl_tweetsum.classifier import Classified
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
    posterior: Posterior, settings: Settings, update: Update | None, classified: Classified, claims: Claims
) -> Summary:
    """Summarize a fit as a whole, or in the sections of `settings.by`. One fit serves all of them.

    `classified` and `claims` are those of all its documents.
    """
    corpus = posterior.corpus
    if hidden := excluded_documents(corpus, settings):
        claims = Claims.of(corpus, hidden, classified)
    if settings.by == "event":
        return summarize_fitted_events(posterior, settings, update, claims, classified)
    return (summarize_days if settings.by == "day" else summarize_topics)(posterior, settings, update, claims)
