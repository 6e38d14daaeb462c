"""`tweetsum demo`: a summary of the bundled, fictional stream."""

from dataclasses import replace

from ppl_tweetsum import feedback
from ppl_tweetsum.cli.delivery import Format, deliver
from ppl_tweetsum.cli.options import Options, Report, takes
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.io import output

FICTION = "The event is fictional and its posts model-written. This is no evidence of quality."


@takes("spacy_model", reading=False)
def command(options: Options, format: Format = "text", report: Report = None) -> None:
    """Summarize a bundled stream of model-written posts about a fictional event.

    Example: tweetsum demo --report demo.html
    """
    from ppl_tweetsum.api.summarizing import summarize

    if report:
        output.refuse_overwrite(report, [DEMO_POSTS])
    feedback.note(FICTION)
    summary = summarize(DEMO_POSTS, DEMO_QUERY, **options)
    deliver(replace(summary, notes=(FICTION, *summary.notes)), format, report)
    feedback.note('\nOn your own posts: tweetsum summarize FILE -q "WORDS" --report OUT.html')
