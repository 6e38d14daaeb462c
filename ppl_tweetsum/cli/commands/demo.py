"""`tweetsum demo`: a summary of the bundled, fictional stream."""

from ppl_tweetsum import feedback
from ppl_tweetsum.cli.commands.summarize import Format, Report, deliver
from ppl_tweetsum.cli.options import SpacyModel
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY


def command(format: Format = "text", report: Report = None, spacy_model: SpacyModel = None) -> None:
    """Summarize a bundled stream of model-written posts about a fictional event.

    Example: tweetsum demo --report demo.html
    """
    from ppl_tweetsum.workflow.summarizing import summarize

    feedback.note("The event is fictional and its posts are model-written: this is no evidence of quality.")
    deliver(summarize(DEMO_POSTS, DEMO_QUERY, spacy_model=spacy_model), format, 0, report)
    feedback.note('\nOn your own posts: tweetsum summarize FILE -q "WORDS" --report OUT.html')
