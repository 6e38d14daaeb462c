"""A mixture in which a document has one component, which gives it its words and its stretch of time.

It is fitted by expectation-maximization, whose state is `Members`, so that components can be merged and
parted between steps. Names count for more than other words.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse
from scipy.special import softmax

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.sections.vocabulary import Vocabulary
from ppl_tweetsum.text.word_table import count_pairs
from ppl_tweetsum.text.words import guess_language

MOST_COMPONENTS, DOCUMENTS_PER_COMPONENT = 40, 8
STRETCHES = 20
PRIOR_COUNT, COMMON_COUNT = 0.05, 10
OTHER_WORDS = 0.4
"""What a word that is no name counts for in fitting."""
FALLBACK = 0.1
"""What other words count for in comparing names, and the reverse. They decide where there are no names."""
NAMES_COMPARED = 500

Members = Float[np.ndarray, "document component"]


@dataclass(frozen=True, eq=False)
class Mixture:
    """What the mixture observes of each document, and the steps that fit it.

    Attributes:
        words: [document, word] 1 where the document has the word.
        stretches: [document, stretch] 1 for its stretch of time. Each holds equally many documents.
        languages: [document, language] 1 for its language, if that is clear.
        is_name: How surely each word is a name.
    """

    words: sparse.csr_array
    stretches: sparse.csr_array
    languages: sparse.csr_array
    is_name: Float[np.ndarray, " word"]

    @classmethod
    def of(cls, corpus: Corpus) -> "Mixture":
        count, vocabulary = corpus.num_documents, Vocabulary.of(corpus)
        known = corpus.documents.select(
            document=pl.row_index(),
            stretch=(pl.col("created_at").rank("min") - 1) * STRETCHES // count,
            language=guess_language(pl.col("text")).rank("dense"),
        )

        def table(name: str) -> sparse.csr_array:
            rows, columns = known.select("document", name).drop_nulls().to_numpy().T
            return count_pairs(rows, columns, (count, columns.max(initial=0) + 1))

        return cls(vocabulary.has, table("stretch"), table("language"), vocabulary.is_name)

    @cached_property
    def weighted_words(self) -> sparse.csr_array:
        """The words as they count in fitting: names most, so that few components span two events."""
        return sparse.csr_array(self.words * (OTHER_WORDS + (1 - OTHER_WORDS) * self.is_name))

    def rows(self, documents: Int[np.ndarray, " some"]) -> "Mixture":
        return Mixture(
            self.words[documents], self.stretches[documents], self.languages[documents], self.is_name
        )

    def start(self, seed: int) -> Members:
        """Fit many components, from k-means++ seeds."""
        # scikit-learn takes half a second to import, which a summary without sections should not pay.
        from sklearn.cluster import kmeans_plusplus
        from sklearn.preprocessing import normalize

        count = min(MOST_COMPONENTS, self.words.shape[0] // DOCUMENTS_PER_COMPONENT + 1)
        vectors = normalize(self.weighted_words)
        centres, _ = kmeans_plusplus(vectors, count, random_state=seed)
        for _ in range(5):
            members = np.eye(count, dtype=np.float32)[(vectors @ centres.T).argmax(axis=1)]
            centres = normalize(members.T @ vectors)
        return _occupied(self.refitted(members, steps=4))

    def refitted(
        self, members: Members, steps: int, allowed: Bool[np.ndarray, "document component"] | bool = True
    ) -> Members:
        """Take steps of expectation-maximization, in which documents join only `allowed` components."""
        for _ in range(steps):
            log_chances = np.log(members.sum(axis=0) + 1e-9)
            for observed in (self.weighted_words, self.stretches):
                counts = observed.T @ members
                overall = counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1)
                counts += PRIOR_COUNT + COMMON_COUNT * overall
                log_chances = log_chances + observed @ np.log(counts / counts.sum(axis=0))
            members = softmax(np.where(allowed, log_chances, -np.inf), axis=1)
        return members

    def merged(self, members: Members, kept: np.integer, other: np.integer) -> Members:
        joined = members.copy()
        joined[:, kept] += members[:, other]
        return _occupied(self.refitted(np.delete(joined, other, axis=1), steps=1))

    def parted(self, members: Members, component: int) -> Members:
        """Start a further component with the documents of this one that lack its main name, and refit."""
        own = members[:, component]
        has_name = self.words[:, int(self.main_names(members)[component])].toarray()
        parted = np.column_stack([members, own * (1 - has_name)])
        parted[:, component] *= has_name
        return self.refitted(parted, steps=3)

    def main_names(self, members: Members) -> Int[np.ndarray, " component"]:
        return (members.T @ self.weighted_words).argmax(axis=1)

    def _name_uptake(self, members: Members) -> Float[np.ndarray, "user owner"]:
        """Return how far each component uses each other's main names, from 0 to 1.

        Unlike a cosine it has a direction: one event's posts may mention another, and not be mentioned back.
        """
        rates = members.T @ self.words / (members.sum(axis=0)[:, None] + 1e-9) * (self.is_name + FALLBACK)
        rates = rates[:, np.argsort(-rates.max(axis=0), kind="stable")[:NAMES_COMPARED]]
        return (np.minimum(rates[:, None], rates) * rates).sum(axis=-1) / ((rates**2).sum(axis=-1) + 1e-12)

    def likeness(self, members: Members) -> Float[np.ndarray, "component component feature"]:
        """Compare each two components in names (both ways), other words, language, time, and size.

        Overlap in time counts only up to a half, since separate events can coincide.
        """
        from sklearn.metrics.pairwise import cosine_similarity

        words, sizes = members.T @ self.words, members.sum(axis=0) + 1e-9
        names = self._name_uptake(members)
        smaller = np.minimum.outer(sizes, sizes)
        features = [
            np.log(np.minimum(names, names.T) + 0.01),
            np.log(np.maximum(names, names.T) + 0.01),
            np.log(cosine_similarity(words * (1 - self.is_name + FALLBACK)) + 0.01),
            cosine_similarity(members.T @ self.languages),
            np.log(np.minimum(cosine_similarity(np.sqrt(members.T @ self.stretches)), 0.5) + 0.01),
            np.log(smaller.clip(1, 1000)),
            smaller / np.maximum.outer(sizes, sizes),
            1,
        ]
        return np.stack(np.broadcast_arrays(*features), axis=-1)


def _occupied(members: Members) -> Members:
    return members[:, members.sum(axis=0) > 0.5]
