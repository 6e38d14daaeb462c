"""What is known of each document, how alike two are, and the small networks that judge pairs of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse
from scipy.special import expit, logit

from ppl_tweetsum.classifier.classify import Stored
from ppl_tweetsum.classifier.labels import KINDS
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.stances import Stances
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.text.negation import negated_words
from ppl_tweetsum.text.word_table import count_pairs, word_numbers
from ppl_tweetsum.text.words import stem

LIKELY = 0.5
MOST_TERMS = 20
WORDED = 0.25
SHORT = 120
"""A stream of up to so many documents has few strays, and too few reports to tell them by."""
COPY, FEWEST_COPIED = 0.65, 3
"""The cosine from which a document can be a late copy of another, or the terms that it must repeat."""
TURNS = ("ending", "denial", "revises", "is_tentative", "is_opinion", "develops")
STATES = ("deaths", "missing", "evacuation", "outage", "closure", "arrest", "cause", "decision", "happening")
MATTERS = tuple(kind for kind in KINDS if kind not in TURNS)

Documents = Int[np.ndarray, " pair"]


class Side(NamedTuple):
    """The terms of one document of each pair, beside those of the other.

    Attributes:
        rarity: Of each term, and 0 for the padding.
        is_shared: Whether the other document has it.
        nearness: How near it comes to one of the other's in meaning, up to 1.
    """

    documents: Documents
    terms: Int[np.ndarray, "pair place"]
    rarity: Float[np.ndarray, "pair place"]
    is_shared: Float[np.ndarray, "pair place"]
    nearness: Float[np.ndarray, "pair place"]

    def covered(self, among: Float[np.ndarray, "pair place"] | float = 1) -> Float[np.ndarray, " pair"]:
        """Return how much of some of the terms the other document has, in those or like words."""
        weights = self.rarity * among
        return (self.nearness * weights).sum(1) / (weights.sum(1) + 1e-9)


@dataclass(frozen=True, eq=False)
class Pairs:
    """What is known of each document.

    Attributes:
        posts: A row for each document, from the classifier.
        negates: [document, term] 1 where a negation governs the term.
    """

    terms: Terms
    posts: pl.DataFrame
    negates: sparse.csr_array
    stances: Stances
    weights: Stored

    @classmethod
    def of(cls, corpus: Corpus, posts: pl.DataFrame, weights: Stored) -> "Pairs":
        terms, negated = Terms.of(corpus), negated_words(corpus.documents["text"])
        negated = negated.with_columns(word_numbers(stem(pl.col("word")), terms.names)).drop_nulls()
        negates = count_pairs(negated["document"], negated["word"], terms.has.shape).sign()
        merit = posts.select(pl.col("informs") * (pl.col("develops") + pl.col("ending") + pl.col("denial")))
        stances = Stances.of(corpus.documents["text"], terms, merit.to_series().to_numpy())
        return cls(terms, posts, negates, stances, weights)

    @property
    def is_short(self) -> bool:
        return len(self.posts) <= SHORT

    @cached_property
    def _columns(self) -> dict[str, Float[np.ndarray, " document"]]:
        return {column.name: column.to_numpy() for column in self.posts}

    def labels(self, documents: Documents, names: tuple[str, ...]) -> Float[np.ndarray, "pair label"]:
        """Return some of the classifier's probabilities."""
        return np.array([self._columns[name][documents] for name in names]).T

    @cached_property
    def undoing(self) -> Float[np.ndarray, " document"]:
        """How likely each document is to say that something is over or untrue."""
        return (self.posts["ending"] + self.posts["denial"]).to_numpy()

    @cached_property
    def worded_undoing(self) -> Float[np.ndarray, " document"]:
        """The same, raised where it has a phrase that ends or denies, or the second of two states."""
        return self.undoing + WORDED * (self.stances.turns[:, :2].any(1) | (self.stances.states < 0).any(1))

    def copies(self, later: Documents, earlier: Documents) -> Bool[np.ndarray, "later earlier"]:
        """Tell where a document has all the terms of another, or is nearly the same."""
        has, vectors, lengths = self.terms.has, self.terms.vectors, np.diff(self.terms.has.indptr)[earlier]
        has_all = (has[later] @ has[earlier].T).toarray() >= np.maximum(lengths, FEWEST_COPIED)
        return has_all | ((vectors[later] @ vectors[earlier].T).toarray() >= COPY)

    def sides(self, old: Documents, new: Documents) -> tuple[Side, Side]:
        """Match each term of a pair's documents with the other document's nearest."""
        terms = self.terms
        (ours, our_rarity), (theirs, their_rarity) = (terms.padded(x, MOST_TERMS) for x in (old, new))
        is_there = (our_rarity[:, :, None] > 0) & (their_rarity[:, None] > 0)
        is_same = (ours[:, :, None] == theirs[:, None]) & is_there
        near = terms.term_meanings[ours] @ terms.term_meanings[theirs].swapaxes(1, 2)
        near = np.maximum(np.maximum(near, 0) ** 2 * is_there, is_same)
        return (
            Side(old, ours, our_rarity, is_same.any(2), near.max(2)),
            Side(new, theirs, their_rarity, is_same.any(1), near.max(1)),
        )

    def features(self, old: Side, new: Side) -> Float[np.ndarray, "pair feature"]:
        """Describe how alike the documents of each pair are, and what kinds of news they give."""
        terms, both = self.terms, (old.documents, new.documents)
        rarest, shared = terms.rarity.max(initial=1e-9), old.is_shared * old.rarity
        lengths = np.sqrt((old.rarity**2).sum(1) * (new.rarity**2).sum(1))
        columns = [
            (shared**2).sum(1) / (lengths + 1e-9),
            np.multiply(*np.split(terms.meanings(np.append(*both)), 2)).sum(1),
            *(side.covered() for side in (old, new)),
            (old.nearness * ~old.is_shared).max(1),
            (old.nearness * old.rarity).max(1) / rarest,
            np.log1p(shared.sum(1) / rarest),
            (old.is_shared * terms.is_number[old.terms]).any(1),
            np.multiply(*(self.labels(x, MATTERS) for x in both)).sum(1),
            *(np.log1p(((side.rarity > 0) & ~side.is_shared).sum(1)) for side in (old, new)),
            np.full(len(shared), np.log(np.clip(len(self.posts), 12, 1000))),
            *(logit(self.labels(x, TURNS).clip(0.01, 0.99)) for x in both),
            *(self.labels(x, STATES) for x in both),
        ]
        return np.column_stack(columns).astype(np.float32)

    def judge(self, name: str, features: Float[np.ndarray, "pair feature"]) -> Float[np.ndarray, " pair"]:
        """Return the probability that the network of that name gives each pair."""
        hidden = np.maximum(
            features @ self.weights[f"{name}/hidden"] + self.weights[f"{name}/hidden_bias"], 0
        )
        return expit(hidden @ self.weights[f"{name}/out"] + self.weights[f"{name}/out_bias"])
