"""The result of a fit, the same whichever engine ran."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.engines.estimate import Estimate
from ppl_tweetsum.inference.results.predictive import Predictor, predictor, sum_by_document, sum_by_owner
from ppl_tweetsum.inference.results.samples import Samples
from ppl_tweetsum.inference.results.simulation import Simulation, simulate

BLOCK_DOCUMENTS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """A fitted topic model. Topics have the same numbers in every array."""

    declared: Declared
    estimate: Estimate

    @property
    def corpus(self) -> Corpus:
        return self.declared.corpus

    @property
    def num_topics(self) -> int:
        return self.declared.model.num_topics

    @property
    def topic_words(self) -> Float[np.ndarray, "topic word"]:
        """Return the probabilities over `corpus.vocabulary`."""
        return self.estimate.topic_words

    @cached_property
    def document_topics(self) -> Float[np.ndarray, "document topic"]:
        """Return the expected share of each document's words in each topic."""
        return self._by_document(self.corpus, self.estimate.phrase_topics)

    @cached_property
    def main_topics(self) -> Int[np.ndarray, " document"]:
        """Return the largest of each document's `document_topics`, without holding them all."""
        corpus, found = self.corpus, np.full(self.corpus.num_documents, self.topic_shares.argmax())
        for phrases in self._blocks():
            documents, rows = np.unique(corpus.phrases.document[phrases], return_inverse=True)
            topics = self.estimate.probabilities(phrases)
            found[documents] = sum_by_owner(rows, len(documents), topics, corpus.length[phrases]).argmax(1)
        return found

    @property
    def post_topics(self) -> Float[np.ndarray, "post topic"]:
        """Return `document_topics` for each row of the posts. One without words has the overall shares."""
        return _by_post(self.corpus, self.document_topics)

    @cached_property
    def topic_shares(self) -> Float[np.ndarray, " topic"]:
        """Return the expected share of all the words."""
        length = self.corpus.length.astype(np.float64)
        words = np.sum([length[some] @ self.estimate.probabilities(some) for some in self._blocks()], axis=0)
        return words / words.sum()

    @property
    def samples(self) -> Samples:
        """Return each site's draws, as NumPyro's `Predictive` and `log_likelihood` take them."""
        return Samples(self.declared, self.estimate)

    @property
    def log_joint(self) -> Float[np.ndarray, "chain draw"]:
        """Return the collapsed log joint density; for a variational fit, its objective over time."""
        return self.estimate.log_joint

    @property
    def converged(self) -> bool | None:
        """Whether a variational fit met its tolerance. None for Gibbs sampling: see the diagnostics."""
        return self.estimate.converged

    def top_words(self, count: int = 10) -> list[list[str]]:
        """The most probable words of each topic."""
        best = np.argsort(-self.topic_words, axis=1, kind="stable")[:, :count]
        return [[self.corpus.vocabulary[word] for word in words] for words in best]

    def transform(self, posts: pl.DataFrame) -> Float[np.ndarray, "post topic"]:
        """Return the topics' shares of each row of other posts. The fit does not change."""
        corpus = self.corpus.encode(posts)
        return _by_post(corpus, self._by_document(corpus, self.fold_in(corpus)))

    def fold_in(self, corpus: Corpus) -> Float[np.ndarray, "phrase topic"]:
        """Return the probabilities for a corpus made by `self.corpus.encode`."""
        applied = self._applied_to(corpus)
        return applied.fold_in(applied.corpus.words)

    def held_out_likelihood(self, corpus: Corpus) -> float:
        """Mean log probability per word by document completion, on a corpus from `split` or `encode`.

        Every second word of a document is predicted from its other words, its time and its covariates.
        """
        table = self.held_out_by_document(corpus)
        if not (count := int(table["words"].sum())):
            raise InputError("No held-out post has two words that the fit knows. Hold out more posts.")
        return float(table["log_likelihood"].sum()) / count

    def held_out_by_document(self, corpus: Corpus) -> pl.DataFrame:
        """Return each document's `id`, how many `words` were hidden, and their `log_likelihood`."""
        log_likelihood, words = self._applied_to(corpus).completion_log_likelihood()
        return pl.DataFrame({"id": corpus.documents["id"], "words": words, "log_likelihood": log_likelihood})

    def perplexity(self, corpus: Corpus | None = None) -> Float[np.ndarray, " document"]:
        """Return the paper's equation 2, by default of the fitted corpus. Without known words, inf."""
        return self._perplexities(corpus or self.corpus)[0]

    def topic_perplexity(self) -> Float[np.ndarray, "document topic"]:
        """Return the perplexity with every phrase of the document in that topic."""
        return self._perplexities(self.corpus)[1]

    def simulate(self, seed: int = 0) -> Simulation:
        """A posterior predictive draw, from the mean `topic_words` and one draw of the continuous sites."""
        model, structure = self.declared.model, self.declared.structure
        # The same seed for every site, so that all come from the same draw.
        given = {name: np.random.default_rng(seed).choice(self.samples[name]) for name in structure.latents}
        given[structure.topic_words] = self.topic_words
        return simulate(model.function, self.corpus, self.num_topics, seed=seed, given=given, **model.options)

    def _blocks(self) -> list[slice]:
        """Cut the phrases into runs of whole documents."""
        starts = np.flatnonzero(self.corpus.phrases.opens)[::BLOCK_DOCUMENTS]
        return [slice(*ends) for ends in pairwise([*starts, self.corpus.num_phrases])]

    def _perplexities(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        applied = self._applied_to(corpus)
        own = corpus is self.corpus
        return applied.perplexities(
            self.estimate.phrase_topics if own else applied.fold_in(applied.corpus.words)
        )

    def _applied_to(self, corpus: Corpus) -> Predictor:
        if corpus.vocabulary != self.corpus.vocabulary:
            raise InputError("That corpus has another vocabulary. Make it with fit.corpus.encode(posts).")
        return predictor(self.declared, self.estimate, corpus.recut(self.corpus.unit))

    def _by_document(self, corpus: Corpus, phrase_topics: np.ndarray) -> np.ndarray:
        words = sum_by_document(corpus, phrase_topics.astype(np.float32, copy=False), corpus.length)
        words[words.sum(1) == 0] = self.topic_shares
        words /= words.sum(1, keepdims=True)
        return words


def _by_post(corpus: Corpus, shares: Float[np.ndarray, "document topic"]) -> Float[np.ndarray, "post topic"]:
    """Give each post its document's shares, which sum to 1 in double precision."""
    return shares[corpus.post_document] / shares.sum(1, dtype=np.float64)[:, None][corpus.post_document]
