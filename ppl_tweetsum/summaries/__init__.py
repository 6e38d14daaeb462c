"""Choosing the posts that the reader sees, and the `Summary` that holds them."""

from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.preferences import Length, Preferences, check_length
from ppl_tweetsum.summaries.summary import Aspect, Line, Post, Summary
from ppl_tweetsum.summaries.topics import summarize_topics
from ppl_tweetsum.summaries.voice import Prefer

__all__ = [
    "Aspect",
    "Length",
    "Line",
    "Post",
    "Prefer",
    "Preferences",
    "Summary",
    "build_summary",
    "check_length",
    "summarize_topics",
]
