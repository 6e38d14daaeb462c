"""How one document stands to another, as features, and the small networks that judge pairs by them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from jaxtyping import Float, Int
from scipy import sparse
from scipy.special import expit, logit

from ppl_tweetsum.classifier.classify import Stored
from ppl_tweetsum.classifier.labels import KINDS
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.text.negation import negated_words
from ppl_tweetsum.text.word_table import count_pairs, word_numbers
from ppl_tweetsum.text.words import stem

LIKELY = 0.5
REVERSES, MAY_REVERSE = 0.6, 0.15
"""The probabilities from which a document overtakes another, and from which it must be told beside it."""
LEAST_TURN = 0.15
"""Like wording alone reverses nothing: the probability shrinks with a turn that is smaller than this."""
FAINT_DENIAL = 0.4
MOST_ADDED, TEMPLATE_TURN, TEMPLATE_CHANCE = 2, 1.5, 0.35
"""If a document adds so few terms, and is this many times as likely an ending, a smaller chance will do."""
MOST_NEAR = 150
"""A document is compared with so many others."""
MOST_RIVALS = 400
"""A pair's likeness is set against that of so many of the likeliest reports."""
MOST_TERMS = 20
TURNS = ("ending", "denial", "revises", "is_tentative", "is_opinion", "develops")
STATES = ("deaths", "missing", "evacuation", "outage", "closure", "arrest", "cause", "decision", "happening")

Documents = Int[np.ndarray, " pair"]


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
    weights: Stored

    @classmethod
    def of(cls, corpus: Corpus, posts: pl.DataFrame, weights: Stored) -> "Pairs":
        terms, negated = Terms.of(corpus), negated_words(corpus.documents["text"])
        negated = negated.with_columns(word_numbers(stem(pl.col("word")), terms.names)).drop_nulls()
        return cls(
            terms, posts, count_pairs(negated["document"], negated["word"], terms.has.shape).sign(), weights
        )

    @cached_property
    def undoing(self) -> Float[np.ndarray, " document"]:
        """How likely each document is to say that something is over or untrue."""
        return (self.posts["ending"] + self.posts["denial"]).to_numpy()

    def near(self, document: int, undoing: bool) -> Int[np.ndarray, " near"]:
        """Return the reports most like a document, or those likeliest to be `undoing` it."""
        terms = self.terms
        merit = (terms.cosines(document) + terms.meanings @ terms.meanings[document] / 2 + 0.5) * np.sqrt(
            self.posts["informs"].to_numpy()
        )
        merit *= np.sqrt(self.undoing + 0.05) if undoing else 1
        merit[document] = 0
        best = np.argpartition(-merit, min(MOST_NEAR, len(merit) - 1))[:MOST_NEAR]
        return np.sort(best[merit[best] > 0])

    def reversing(self, old: Documents, new: Documents) -> Float[np.ndarray, " pair"]:
        """Return how likely each new document is to end, deny or correct the old."""
        before, after, has = self.undoing[old], self.undoing[new], self.terms.has
        ending, denial, turns = (
            self.posts["ending"].to_numpy(),
            self.posts["denial"].to_numpy()[new],
            self.turns(old, new),
        )
        # Two reports of one ending agree. A faint denial is mostly a confirmation, which is worded alike.
        turns *= ~((before > LIKELY) & (after < 2 * before))
        turns *= ~((ending[new] < denial) & (np.maximum(denial, turns) < FAINT_DENIAL))
        chances = self.judge("reversal", self.features(old, new)) * (turns / LEAST_TURN).clip(0, 1)
        kept = (has[old] * has[new]).sum(1)
        added = has[new].sum(1) - kept
        rewords = (new > old) & (kept >= MOST_ADDED) & (added <= MOST_ADDED)
        rewords &= ending[new] >= TEMPLATE_TURN * np.maximum(ending[old], LEAST_TURN / np.where(added, 1, 2))
        return np.maximum(chances, rewords * np.where(chances >= TEMPLATE_CHANCE, REVERSES, MAY_REVERSE))

    def turns(self, old: Documents, new: Documents) -> Float[np.ndarray, " pair"]:
        """Return how far each new document goes beyond the old in ending, denying or negating it."""
        flips = ((self.negates[new] - self.negates[old]) * self.terms.has[old] * self.terms.has[new] > 0).sum(
            1
        ) > 0
        ending, denial = (self.posts[name].to_numpy() for name in ("ending", "denial"))
        return np.maximum.reduce([ending[new] - ending[old], denial[new] - denial[old], flips / 2])

    def features(self, old: Documents, new: Documents) -> Float[np.ndarray, "pair feature"]:
        """Describe each pair of a claim and a document that might outdate it, whichever came first."""
        terms, count = self.terms, len(self.posts)
        has_old, has_new = terms.has[old], terms.has[new]
        shared, (denies_old, denies_new) = has_old * has_new, (self.negates[x] for x in (old, new))
        kinds = [self.posts[x].select(KINDS).drop("ending", "denial").to_numpy() for x in (old, new)]
        words, meanings = (
            (terms.vectors[old] * terms.vectors[new]).sum(1),
            terms.meanings[old] * terms.meanings[new],
        )
        likeness = (words + meanings.sum(1)) / 2
        columns = [
            words,
            meanings.sum(1),
            *self._coverage(old, new),
            likeness - self._best_likeness(new, new),
            likeness - self._best_likeness(old, np.full(len(old), count)),
            # A late copy of an old headline is like what was said before its correction.
            self._best_likeness(old, new) * (old > new),
            old > new,
            self.turns(old, new),
            shared @ terms.is_number > 0,
            ((denies_new - denies_old) * shared > 0).sum(1) > 0,
            ((denies_old - denies_new) * shared > 0).sum(1) > 0,
            denies_new.sum(1) > 0,
            (kinds[0] * kinds[1]).sum(1),
            np.log(np.diff(has_old.indptr) + 1),
            np.log(np.diff(has_new.indptr) + 1),
            np.full(len(old), np.log(np.clip(count, 12, 1000))),
            *(logit(self.posts[x].select(TURNS).to_numpy().clip(0.01, 0.99)) for x in (old, new)),
            *(self.posts[x].select(STATES).to_numpy() for x in (old, new)),
        ]
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _rivals(self) -> Int[np.ndarray, " rival"]:
        return np.argsort(-self.posts["informs"].to_numpy(), kind="stable")[:MOST_RIVALS]

    def _best_likeness(self, documents: Documents, ends: Documents) -> Float[np.ndarray, " pair"]:
        """Return each document's greatest likeness to another report that comes before its end."""
        distinct, place = np.unique(documents, return_inverse=True)
        likeness = self.terms.likeness(distinct, self._rivals) * (distinct[:, None] != self._rivals)
        return (likeness[place] * (self._rivals < ends[:, None])).max(1, initial=0)

    def _coverage(self, old: Documents, new: Documents) -> list[Float[np.ndarray, " pair"]]:
        """Match each term with the other document's nearest. Return each side's mean, and the best match."""
        terms = self.terms
        (ours, our_weights), (theirs, their_weights) = (terms.padded(x, MOST_TERMS) for x in (old, new))
        near = terms.term_meanings[ours] @ terms.term_meanings[theirs].swapaxes(1, 2)
        is_same = ours[:, :, None] == theirs[:, None]
        near = np.where(is_same, 1, near.clip(0) ** 2) * (
            our_weights[:, :, None] * their_weights[:, None] > 0
        )
        return [
            *(
                (near.max(axis) * weights).sum(1) / (weights.sum(1) + 1e-9)
                for axis, weights in ((2, our_weights), (1, their_weights))
            ),
            (near * ~is_same).max((1, 2)),
            (near.max(2) * our_weights).max(1) / terms.rarity.max(initial=1e-9),
        ]

    def judge(self, name: str, features: Float[np.ndarray, "pair feature"]) -> Float[np.ndarray, " pair"]:
        """Return the probability that the network of that name gives each pair."""
        hidden = np.maximum(
            features @ self.weights[f"{name}/hidden"] + self.weights[f"{name}/hidden_bias"], 0
        )
        return expit(hidden @ self.weights[f"{name}/out"] + self.weights[f"{name}/out_bias"])
