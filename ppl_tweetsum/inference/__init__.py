"""Engines that fit any topic model declared with `DecayingTopics` and `PhraseWords`."""

from ppl_tweetsum.inference.gibbs import CollapsedGibbs
from ppl_tweetsum.inference.kernel import GibbsKernel
from ppl_tweetsum.inference.posterior import Posterior
from ppl_tweetsum.inference.simulation import simulate
from ppl_tweetsum.inference.variational import Variational

__all__ = ["CollapsedGibbs", "GibbsKernel", "Posterior", "Variational", "simulate"]
