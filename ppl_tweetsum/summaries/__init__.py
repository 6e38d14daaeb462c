"""Choosing the posts that the reader sees, and the `Summary` that holds them."""

from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.summary import Summary
from ppl_tweetsum.summaries.timeline import Aspect, Line, Post, Section
from ppl_tweetsum.summaries.topics import summarize_topics

__all__ = ["Aspect", "Line", "Post", "Section", "Summary", "build_summary", "summarize_topics"]
