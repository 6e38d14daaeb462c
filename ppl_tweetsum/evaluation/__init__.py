"""Scoring summaries, search and aspects on labelled events."""

from ppl_tweetsum.evaluation.experiment import evaluate
from ppl_tweetsum.evaluation.results import Evaluation

__all__ = ["Evaluation", "evaluate"]
