"""Engines that fit any topic model declared with `DecayingTopics` and `PhraseWords`."""

from ppl_tweetsum.inference.engines.choice import ENGINES
from ppl_tweetsum.inference.engines.gibbs import CollapsedGibbs
from ppl_tweetsum.inference.engines.mcmc import GibbsKernel
from ppl_tweetsum.inference.engines.variational import Variational
from ppl_tweetsum.inference.results.comparison import compare
from ppl_tweetsum.inference.results.posterior import Posterior
from ppl_tweetsum.inference.results.simulation import simulate

__all__ = ["ENGINES", "CollapsedGibbs", "GibbsKernel", "Posterior", "Variational", "compare", "simulate"]
