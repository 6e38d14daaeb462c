"""Topic models as NumPyro functions, and the distributions that they are declared with."""

from ppl_tweetsum.models.decay import half_life_decay
from ppl_tweetsum.models.default import developments, num_developments
from ppl_tweetsum.models.distributions import DecayingTopics, Moment, PhraseWords
from ppl_tweetsum.models.extensions import (
    author_topics,
    background_words,
    heavy_tailed,
    learned_beta,
    learned_decay,
    learned_tau,
    prevalence,
    seeded,
    with_category,
    with_embedding,
    with_shares,
)
from ppl_tweetsum.models.topic_models import (
    dtm,
    gdtm,
    lda,
    np_lda,
    once_per_post,
    topic_times,
    topics_and_words,
)

__all__ = [
    "DecayingTopics",
    "Moment",
    "PhraseWords",
    "author_topics",
    "background_words",
    "developments",
    "dtm",
    "gdtm",
    "half_life_decay",
    "heavy_tailed",
    "lda",
    "learned_beta",
    "learned_decay",
    "learned_tau",
    "np_lda",
    "num_developments",
    "once_per_post",
    "prevalence",
    "seeded",
    "topic_times",
    "topics_and_words",
    "with_category",
    "with_embedding",
    "with_shares",
]
