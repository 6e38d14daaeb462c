"""Topic models as NumPyro functions, and the distributions that they are declared with."""

from ppl_tweetsum.models.decay import half_life_decay
from ppl_tweetsum.models.distributions import DecayingTopics, PhraseWords
from ppl_tweetsum.models.extensions import heavy_tailed, learned_decay, seeded, with_category, with_shares
from ppl_tweetsum.models.topic_models import dtm, gdtm, lda, np_lda, once_per_post, topic_times

__all__ = [
    "DecayingTopics",
    "PhraseWords",
    "dtm",
    "gdtm",
    "half_life_decay",
    "heavy_tailed",
    "lda",
    "learned_decay",
    "np_lda",
    "once_per_post",
    "seeded",
    "topic_times",
    "with_category",
    "with_shares",
]
