"""A result as one web page, and its pictures for notebooks."""

from ppl_tweetsum.report.page import write_report

__all__ = ["write_report"]
