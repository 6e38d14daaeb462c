"""The models' equations in plain float64, with loops and no shared code. The tests' independent answers."""

import itertools
import math
from collections import Counter
from functools import cache

import numpy as np
from scipy import stats
from scipy.special import softmax


@cache
def phrase_times(corpus):
    return corpus.clock.read(corpus.documents["created_at"])[corpus.phrases.document]


def inherited(corpus, assignment, phrase, decay, inheritance):
    """The paper's O(n²) sum over earlier posts, bounded by `inheritance`."""
    times, document = phrase_times(corpus), corpus.phrases.document
    in_topic, in_all = np.zeros(len(decay)), np.zeros(len(decay))
    for earlier in np.flatnonzero(document < document[phrase]):
        surviving = corpus.length[earlier] * np.exp(-decay * (times[phrase] - times[earlier]))
        in_topic[assignment[earlier]] += surviving[assignment[earlier]]
        in_all += surviving
    return in_topic / (1 + in_all / inheritance)


def log_assignment(corpus, assignment, alpha, decay, inheritance):
    total, document = 0.0, corpus.phrases.document
    for phrase, topic in enumerate(assignment):
        siblings = [assignment[i] for i in range(phrase) if document[i] == document[phrase]]
        weights = alpha + inherited(corpus, assignment, phrase, decay, inheritance)
        weights += np.bincount(np.array(siblings, int), minlength=len(decay))
        total += math.log(weights[topic] / weights.sum())
    return total


def log_words(corpus, assignment, beta):
    """Dirichlet-multinomial, for a [topic, word] prior."""
    total = 0.0
    for topic, prior in enumerate(beta):
        words = corpus.words[np.asarray(assignment) == topic]
        counts = Counter(words[words >= 0].tolist())
        total += math.lgamma(prior.sum()) - math.lgamma(prior.sum() + counts.total())
        total += sum(math.lgamma(prior[w] + n) - math.lgamma(prior[w]) for w, n in counts.items())
    return total


def decay_of(spread, tau):
    return math.log(2) / (tau * np.sqrt(2 * np.asarray(spread, float) ** 2 * math.log(2)))


def log_times(corpus, peak, spread, power):
    """[phrase, topic]"""
    return power[:, None] * stats.norm.logpdf(phrase_times(corpus)[:, None], peak, spread)


def conditional(corpus, assignment, phrase, alpha, beta, decay, inheritance, other_terms, counted=None):
    """The paper's sampling equation, with the post's other phrases added to the topic weight."""
    document, topics = corpus.phrases.document, np.arange(len(beta))
    siblings = (document == document[phrase]) & (np.arange(len(document)) != phrase)
    weights = alpha + inherited(corpus, assignment, phrase, decay, inheritance)
    weights += np.bincount(assignment[siblings], minlength=len(beta))
    counted = assignment if counted is None else counted
    words = [
        log_words(corpus, np.where(np.arange(len(document)) == phrase, k, counted), beta) for k in topics
    ]
    return softmax(np.log(weights) + words + other_terms[phrase])


def law_of_the_default_sweep(corpus, lane, alpha, beta, decay, inheritance, other_terms):
    """The stationary probability of each of `every_assignment`, from the sweep's transition matrix.

    A phrase sees the new topics of the earlier phrases of its `lane`, but only old ones in the word counts.
    """
    states, phrases = every_assignment(corpus, len(beta)), np.arange(corpus.num_phrases)
    moves = np.ones((len(states), len(states)))
    for (row, old), (column, new), phrase in itertools.product(enumerate(states), enumerate(states), phrases):
        seen = np.where((lane == lane[phrase]) & (phrases < phrase), new, old)
        chances = conditional(corpus, seen, phrase, alpha, beta, decay, inheritance, other_terms, counted=old)
        moves[row, column] *= chances[new[phrase]]
    return np.linalg.matrix_power(moves, 1000)[0]


def every_assignment(corpus, num_topics):
    return np.array(list(itertools.product(range(num_topics), repeat=corpus.num_phrases)))


def posterior(corpus, alpha, beta, decay, inheritance, other_terms):
    """The probability of each of `every_assignment`."""
    return softmax(
        [
            log_assignment(corpus, z, alpha, decay, inheritance)
            + log_words(corpus, z, beta)
            + other_terms[np.arange(len(z)), z].sum()
            for z in every_assignment(corpus, len(beta))
        ]
    )
