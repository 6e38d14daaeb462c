"""The default model, in which a topic is one development: one goal, one arrest, one closure."""

import numpy as np
import numpyro
from jaxtyping import Array, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.models.distributions import Moment
from ppl_tweetsum.models.topic_models import once_per_post, topic_times, topics_and_words

CHATTER = 0
"""The topic of the posts that belong to no development."""

# Events of about one size get one number of topics, and so share compiled code.
_TOPIC_COUNTS = np.array([2, 3, 4, 6, 8, 12, 16, 24, 32, 40, 48, 64, 80, 100, 128, 160, 200])


def developments(
    corpus: Corpus,
    num_topics: int,
    *,
    beta: float = 0.05,
    common_words: float = 150.0,
    chatter: float = 0.02,
    timeless: float = 0.2,
) -> Int[Array, " phrase"]:
    """Many fine topics, each with its words and its moment, beside one for chatter that has no moment.

    It is GDTM with heavy tails in time in place of the decay. `num_developments` suggests `num_topics`.

    Args:
        beta: the prior count of a word in a topic.
        common_words: a further prior count, shared out by frequency in the corpus, so that a topic need
            not earn the words that every post uses. Chatter has twice as many.
        chatter: the prior weight of topic 0, as a share of that of all the topics.
        timeless: the share of a development's posts that may come at any time. With 1, time says nothing.
    """
    is_chatter = np.arange(num_topics) == CHATTER
    alpha = 1 + is_chatter * chatter * num_topics
    word_prior = beta + (1 + is_chatter[:, None]) * common_words * corpus.word_frequency
    peak, spread = topic_times(corpus, num_topics)
    assignment = topics_and_words(corpus, num_topics, alpha, word_prior)
    anytime = timeless + (1 - timeless) * (assignment == CHATTER)
    with once_per_post(corpus):
        numpyro.sample("time", Moment(peak[assignment], spread[assignment], anytime), obs=corpus.time)
    return assignment


def num_developments(corpus: Corpus) -> int:
    """Return a number of topics that follows the event: near 10 n^0.2 for n distinct posts, or n / 4."""
    count = corpus.num_documents
    return int(_TOPIC_COUNTS[np.abs(np.log(_TOPIC_COUNTS / min(10 * count**0.2, count / 4))).argmin()])
