"""Topic models as NumPyro functions, and the distributions that they are declared with."""

from ppl_tweetsum.models.decay import half_life_decay
from ppl_tweetsum.models.distributions import DecayingTopics, PhraseWords
from ppl_tweetsum.models.topic_models import dtm, gdtm, lda, np_lda, word_prior

__all__ = ["DecayingTopics", "PhraseWords", "dtm", "gdtm", "half_life_decay", "lda", "np_lda", "word_prior"]
