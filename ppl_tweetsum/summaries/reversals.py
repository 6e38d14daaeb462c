"""Whether one document ends, denies or corrects another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from ppl_tweetsum.summaries.pairs import LIKELY, SHORT, Documents, Pairs, Side
from ppl_tweetsum.text.opposites import STATES

REVERSES, DOUBTED, MAY_REVERSE = 0.55, 0.4, 0.15
"""The probabilities from which a document overtakes another, puts it in doubt, and no longer supports it."""
MOST_NEAR = 150
"""A document is compared with so many others."""
MOST_RIVALS = 400
"""A pair's likeness is set against that of so many of the likeliest reports."""
LEAST_TURN, LEAST_UNDOING = 0.1, 0.3
"""Like wording reverses nothing: a document must be this much likelier an undoing, and this likely."""
CROWDING, MOST_CROWDED, UNCROWDED = 0.6, 4.5, (60, 12)
"""Of many documents one is bound to look like a reversal, so the odds fall by this power of their number,
and by this factor at most. The number counts from 60 if a phrase shows the turn, and else from 12."""
LEAST_UNWORDED = 0.35
"""A smaller chance that no phrase bears out is mostly a misreading by the classifier."""
LEAST_SHARED = 0.05
"""A lesser cosine comes from words that nearly every post has, such as the event's name or a footer."""
OPPOSITE_WORTH = 0.25
"""What naming the opposite state adds to the likeness of two documents."""


@dataclass(frozen=True, eq=False)
class Reversals:
    """Judges pairs of a claim and a document that might outdate it, whichever came first."""

    pairs: Pairs

    def near(
        self, document: int, cosines: Float[np.ndarray, " document"], undoing: bool
    ) -> Int[np.ndarray, " near"]:
        """Return the reports most like a document, or those likeliest to be `undoing` it."""
        terms = self.pairs.terms
        merit = cosines + terms.meaning_cosines(document) / 2 + 0.5
        merit *= self._merits[undoing]
        merit[document] = 0
        best = np.argpartition(-merit, min(MOST_NEAR, len(merit) - 1))[:MOST_NEAR]
        return np.sort(best[merit[best] > 0])

    def chances(self, old: Documents, new: Documents) -> Float[np.ndarray, " pair"]:
        """Return how likely each new document is to end, deny or correct the old."""
        chances, turns = np.zeros(len(old)), self.is_turn(old, new) & self._share_a_matter(old, new)
        if turns.any():
            old, new, has, negates = old[turns], new[turns], self.pairs.terms.has, self.pairs.negates
            found = self.pairs.judge("reversal", self.features(old, new))
            is_worded = self._is_worded(old, new) | ((has[old] * negates[new]).sum(1) > 0)
            crowd = len(self.pairs.posts) / np.where(is_worded, *UNCROWDED)
            found /= found + (1 - found) * np.clip(crowd**CROWDING, 1, MOST_CROWDED)
            chances[turns] = found * (is_worded | (found >= LEAST_UNWORDED))
        return chances

    def are_opposite(self, document: int) -> Bool[np.ndarray, " document"]:
        """Tell which documents name the opposite of one of this one's states."""
        states = self.pairs.stances.states
        named = np.flatnonzero(states[document])
        return (states[:, named] == -states[document, named]).any(1)

    def is_turn(self, old: Documents, new: Documents) -> Bool[np.ndarray, " pair"]:
        """Tell where there is any sign that the new document says otherwise than the old."""
        pairs, negates = self.pairs, np.diff(self.pairs.negates.indptr) > 0
        gain = np.subtract(*(pairs.labels(x, ("ending", "denial")) for x in (new, old))).max(1)
        # Two reports of one ending agree.
        gain *= (pairs.undoing[old] < LIKELY) | (pairs.undoing[new] > 2 * pairs.undoing[old])
        gain *= pairs.worded_undoing[new] >= LEAST_UNDOING
        return (gain >= LEAST_TURN) | self._is_worded(old, new) | (negates[new] != negates[old])

    def _share_a_matter(self, old: Documents, new: Documents) -> Bool[np.ndarray, " pair"]:
        """A short stream has one matter. In a long one, a pair needs common terms or opposite states."""
        if len(self.pairs.posts) <= SHORT:
            return np.ones(len(old), bool)
        vectors, states = self.pairs.terms.vectors, self.pairs.stances.states
        # A state that most posts are in, as by a footer's "news alert", is nobody's matter.
        turned = (states[old] > 0) & (states[new] < 0) & self._is_uncommon_state
        return ((vectors[old] * vectors[new]).sum(1) >= LEAST_SHARED) | (turned.any(1) & (old < new))

    def _is_worded(self, old: Documents, new: Documents) -> Bool[np.ndarray, " pair"]:
        """Tell where the two name opposite states, or only the new has a phrase that ends or denies."""
        turns, states = self.pairs.stances.turns[:, :2], self.pairs.stances.states
        return (states[old] * states[new] < 0).any(1) | (turns[new] > turns[old]).any(1)

    def features(self, old: Documents, new: Documents) -> Float[np.ndarray, "pair feature"]:
        pairs, stances = self.pairs, self.pairs.stances
        before, after = sides = pairs.sides(old, new)
        (was_negated, was_undone), (is_negated, is_undone) = map(self._marks, sides)
        was, now = stances.states[old], stances.states[new]
        turned, returned = (was > 0) & (now < 0), (was < 0) & (now > 0)
        # Of the shared terms, which are in one order on both sides.
        flips = np.zeros_like(was_negated, np.int8)
        flips[before.is_shared] = is_negated[after.is_shared].astype(np.int8) - was_negated[before.is_shared]
        own_names = [(stances.is_name[x.terms] * x.rarity * ~x.is_shared).sum(1) for x in sides]
        rarest = pairs.terms.rarity.max(initial=1e-9)
        is_worded = (
            (was * now < 0).any(1) | (flips != 0).any(1) | (stances.turns[new] > stances.turns[old])[:, 0]
        ) & (old < new)
        columns = [
            (alike := pairs.features(before, after)),
            *self._against_rivals(old, new, alike[:, :2].mean(1)),
            old > new,
            *((flips > 0).any(1), (flips < 0).any(1), was_negated.any(1), is_negated.any(1)),
            *(stances.turns[old], stances.turns[new], turned, turned.any(1), returned.any(1)),
            returned[:, STATES.index("life")],
            alike[:, :4] * is_worded[:, None],
            *(((was == side) & (now == side)).any(1) for side in (1, -1)),
            *((states == side).any(1) for states in (was, now) for side in (1, -1)),
            # What is undone or negated should be the old document's matter, and none of its own.
            *(after.covered(is_undone), after.covered(is_negated), before.covered(was_undone)),
            (after.nearness * after.rarity * (is_undone | is_negated)).max(1) / rarest,
            *(side.covered(~stances.is_name[side.terms]) for side in sides),
            np.log1p((stances.is_name[before.terms] * before.rarity * before.is_shared).sum(1) / rarest),
            *(np.log1p(x / rarest) for x in (*own_names, np.minimum(*own_names))),
        ]
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _is_uncommon_state(self) -> Bool[np.ndarray, " state"]:
        return (self.pairs.stances.states > 0).mean(0) < 0.5

    @cached_property
    def _merits(self) -> dict[bool, Float[np.ndarray, " document"]]:
        informs = np.sqrt(self.pairs.posts["informs"].to_numpy())
        return {False: informs, True: informs * np.sqrt(self.pairs.worded_undoing + 0.05)}

    @cached_property
    def _marked(self) -> list[Bool[np.ndarray, " entry"]]:
        """For each entry of `terms.has`, whether it is negated, and whether it is undone."""
        has = self.pairs.terms.has
        return [_entries(has, table) for table in (self.pairs.negates, self.pairs.stances.undoes)]

    def _marks(self, side: Side) -> list[Bool[np.ndarray, "pair place"]]:
        places = self.pairs.terms.has.indptr[side.documents, None] + np.arange(side.terms.shape[1])
        return [marked.take(places, mode="clip") & (side.rarity > 0) for marked in self._marked]

    @cached_property
    def _rivals(self) -> Int[np.ndarray, " rival"]:
        return np.argsort(-self.pairs.posts["informs"].to_numpy(), kind="stable")[:MOST_RIVALS]

    def _against_rivals(
        self, old: Documents, new: Documents, own: Float[np.ndarray, " pair"]
    ) -> list[Float[np.ndarray, " pair"]]:
        """Tell whether the new document is rather about another report, and how like that one the old is."""
        distinct, place = np.unique(np.append(old, new), return_inverse=True)
        (olds, news), rivals, states = np.split(place, 2), self._rivals, self.pairs.stances.states
        likeness = self.pairs.terms.likeness(distinct, rivals)
        opposes = (states[distinct] < 0).astype(np.float32) @ (states[rivals] > 0).T > 0
        aims = (likeness + OPPOSITE_WORTH * opposes) * (rivals < distinct[:, None])
        aim = own + OPPOSITE_WORTH * ((states[old] > 0) & (states[new] < 0)).any(1)
        others = likeness * (rivals != distinct[:, None])
        return [
            aim - aims.max(1)[news],
            own - others.max(1)[olds],
            likeness[olds, aims.argmax(1)[news]].clip(0, 0.7),
            # A late copy of an old headline is like what was said before its correction.
            (others[olds] * (rivals < new[:, None])).max(1) * (old > new),
            (others[news] * (rivals < old[:, None])).max(1) * (old < new),
        ]


def _entries(has: sparse.csr_array, table: sparse.csr_array) -> Bool[np.ndarray, " entry"]:
    return (has + has * table).data > 1
