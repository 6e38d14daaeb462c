"""From a stream of posts to the calendar of its events."""

from typing import Any

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError, in_callers_terms, option
from ppl_tweetsum.events.calendar import LEAST_POSTS, build_calendar
from ppl_tweetsum.events.days import Calendar
from ppl_tweetsum.io import Source, read_posts
from ppl_tweetsum.text import Tagger


def calendar(source: Source, *, top: int = 10, spacy_model: str | None = None, **options: Any) -> Calendar:
    """Find the events in a stream, with no query: for each day that posts refer to, its top stories.

    Args:
        source: Paths, or a polars or pandas frame.
        top: The most stories to list for a day.
        spacy_model: A spaCy pipeline's name or folder, to tag with.
        options: The fields of `ReadOptions`. `timezone` is shown, and "tomorrow" is read in it.

    >>> from ppl_tweetsum.data import DEMO_POSTS
    >>> best = {str(day.date): day.entities[0] for day in calendar(DEMO_POSTS).days}
    >>> best["2025-03-15"].name
    'Salt Lanterns'
    """
    if top < 1:
        raise InputError(f"{option('top')} must be at least 1, not {top}.")
    posts = read_posts(source, **options)
    with feedback.progress("Making the calendar"):
        found = build_calendar(posts, Tagger(spacy_model), top, options.get("timezone"))
    if not found.days:
        feedback.note(
            f"The calendar is empty: no entity goes with a day in {LEAST_POSTS} posts or more, and "
            "more often than in the other posts. For a timeline of one event, use "
            + in_callers_terms(python="summarize().", command="tweetsum summarize.")
        )
    return found
