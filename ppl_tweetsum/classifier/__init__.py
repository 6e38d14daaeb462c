"""A small learned model of posts: whether one states a development, of what kind, and what it counts."""

from ppl_tweetsum.classifier.classify import Classified, classify

__all__ = ["Classified", "classify"]
