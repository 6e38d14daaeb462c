"""From posts to the arrays that models observe."""

from ppl_tweetsum.corpus.clock import Clock, ClockKind
from ppl_tweetsum.corpus.corpus import Corpus
from ppl_tweetsum.corpus.phrases import Phrases, Unit

__all__ = ["Clock", "ClockKind", "Corpus", "Phrases", "Unit"]
