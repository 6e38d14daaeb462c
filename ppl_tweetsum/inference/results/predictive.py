"""A fitted model applied to posts, new or its own, with every parameter held at its posterior mean."""

from functools import partial
from typing import NamedTuple

import jax
import numpy as np
import polars as pl
from jax import Array
from jaxtyping import Float, Int
from scipy import sparse
from scipy.special import logsumexp, softmax

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.corpus.phrases import NO_WORD, counted_words
from ppl_tweetsum.errors import ModelError
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.compile.program import term_table
from ppl_tweetsum.inference.compile.staging import Staged, bucket
from ppl_tweetsum.inference.compile.tracing import Values
from ppl_tweetsum.inference.engines.estimate import Estimate
from ppl_tweetsum.models.decay import Memory, Step, TopicPrior, arrive, record, walk

_FOLD_IN_ROUNDS = 20


class Predictor(NamedTuple):
    """A predictor holds what a fit says of the phrases of `corpus` before it sees their words."""

    corpus: Corpus
    topic_words: np.ndarray
    prior_weights: Float[np.ndarray, "document topic"]
    """α and what the document inherits from earlier posts of the fitted corpus."""
    site_terms: Float[np.ndarray, "phrase topic"]
    """Log densities of the time and any other observed site."""

    def log_likelihood(self, words: np.ndarray) -> Float[np.ndarray, "phrase topic"]:
        """Return the log likelihood of the given words and of the other sites."""
        present = words != NO_WORD
        starts = np.append([0], np.cumsum(present.sum(1)))
        shape = len(words), self.corpus.num_words
        counts = sparse.csr_array((np.ones(starts[-1]), words[present], starts), shape=shape)
        return counts @ np.log(self.topic_words.T) + self.site_terms

    def fold_in(self, words: np.ndarray) -> Float[np.ndarray, "phrase topic"]:
        """Return the probabilities. A phrase with no words left informs no other."""
        document = self.corpus.phrases.document
        log_likelihood, prior = self.log_likelihood(words), self.prior_weights[document]
        topics = softmax(log_likelihood + np.log(prior), axis=1)
        informs = (words != NO_WORD).any(1, keepdims=True)
        for _ in range(0 if self.corpus.phrases.opens.all() else _FOLD_IN_ROUNDS):
            others = sum_by_document(self.corpus, topics * informs)[document] - topics * informs
            topics = (topics + softmax(log_likelihood + np.log(prior + others.clip(0)), axis=1)) / 2
        return topics

    def completion_log_likelihood(
        self,
    ) -> tuple[Float[np.ndarray, " document"], Int[np.ndarray, " document"]]:
        """Hide every second word. Return each document's log probability of those words, and their number."""
        words = self.corpus.words
        phrase, place = np.nonzero(words != NO_WORD)
        document = self.corpus.phrases.document[phrase]
        hidden = (np.arange(len(document)) - np.searchsorted(document, document)) % 2 == 1
        shown = words.copy()
        shown[phrase[hidden], place[hidden]] = NO_WORD
        chances = self.topic_words.T[words[phrase[hidden], place[hidden]]]
        by_word, size = (
            np.log((self.fold_in(shown)[phrase[hidden]] * chances).sum(1)),
            self.corpus.num_documents,
        )
        return np.bincount(document[hidden], by_word, size), np.bincount(document[hidden], minlength=size)

    def perplexities(self, phrase_topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the paper's equation 2 for each document, and the same for each single topic."""
        corpus = self.corpus
        weights = self.prior_weights + sum_by_document(corpus, phrase_topics)
        log_theta = np.log(weights / weights.sum(1, keepdims=True))
        joint = log_theta[corpus.phrases.document] + self.log_likelihood(corpus.words)
        # A word outside the vocabulary is as likely as the topic's rarest word.
        known = sum_by_document(corpus, corpus.length[:, None])
        documents = counted_words(corpus.known_tokens, corpus.unit)["document"].cast(pl.Int64).to_numpy()
        total = np.bincount(documents, minlength=corpus.num_documents)[:, None]
        rarest = np.log(self.topic_words.min(1))
        mixed = sum_by_document(corpus, logsumexp(joint, axis=1, keepdims=True))
        mixed += (total - known) * logsumexp(log_theta + rarest, axis=1, keepdims=True)
        single = sum_by_document(corpus, joint) + (total - known) * rarest
        with np.errstate(over="ignore"):
            overall, by_topic = (
                np.where(known > 0, np.exp(-x / total.clip(1)), np.inf) for x in (mixed, single)
            )
        return overall[:, 0], by_topic


def sum_by_document(corpus: Corpus, by_phrase: np.ndarray, weights: np.ndarray | int = 1) -> np.ndarray:
    return sum_by_owner(corpus.phrases.document, corpus.num_documents, by_phrase, weights)


def sum_by_owner(
    owners: Int[np.ndarray, " row"], count: int, rows: np.ndarray, weights: np.ndarray | int
) -> np.ndarray:
    """Add up the weighted `rows` of each of `count` owners."""
    cells = np.full(len(owners), weights, np.float32), owners, np.arange(len(owners) + 1)
    return sparse.csc_array(cells, shape=(count, len(owners))) @ rows


def predictor(declared: Declared, estimate: Estimate, corpus: Corpus) -> Predictor:
    """Apply a fit to `corpus`, which is the fitted one or was made by its `encode`."""
    fitted, program = declared.corpus, declared.program
    if program.by_table and corpus is not fitted:
        raise ModelError(
            "This model reads its corpus as a whole, so it cannot be applied to other posts. Compute each "
            "phrase's sites from that phrase's own entries of the corpus's arrays, with jax.numpy."
        )
    values = declared.mean_values(estimate.chains)

    def topic_prior(values: Values) -> TopicPrior:
        return declared.model.run_at(fitted, values)[declared.structure.assignment]["fn"].prior

    # Row 0 is an empty phrase, for documents that come before every fitted one.
    times = fitted.clock.read(fitted.documents["created_at"])[fitted.phrases.document]
    new_times = fitted.clock.read(corpus.documents["created_at"])
    last = np.searchsorted(times, new_times)
    age = (new_times - np.append(times[0], times)[last]).clip(0)
    steps = Step(fitted.phrases.gap, fitted.phrases.opens, fitted.length)
    history = jax.tree.map(partial(_padded, before=1), (steps, estimate.phrase_topics))
    weights = _prior_weights(Staged(topic_prior, values)(values), *history, _padded(last), _padded(age))
    prior_weights = np.asarray(weights, np.float64)[: corpus.num_documents]
    return Predictor(corpus, estimate.topic_words, prior_weights, term_table(program, values, corpus))


def _padded(array: np.ndarray, before: int = 0) -> np.ndarray:
    after = bucket(len(array) + before) - len(array) - before
    return np.pad(array, [(before, after)] + [(0, 0)] * (array.ndim - 1))


@jax.jit
def _prior_weights(prior: TopicPrior, steps: Step, chosen: Array, last: Array, age: Array) -> Array:
    after = jax.vmap(record)(walk(prior, steps, chosen), steps, chosen)
    remembered = Memory(*(part[last] for part in after))
    return arrive(prior, remembered, Step(age[:, None], np.array(True), np.array(0))).weights
