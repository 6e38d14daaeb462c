"""Choosing the posts that the reader sees, and the `Summary` that holds them."""

from ppl_tweetsum.summaries.building import build_summary
from ppl_tweetsum.summaries.summary import Aspect, Line, Post, Summary

__all__ = ["Aspect", "Line", "Post", "Summary", "build_summary"]
