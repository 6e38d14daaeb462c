"""Which of the values that posts give for one quantity revise it, and which are late copies or strays.

A small network judges whether a later value replaced an earlier one. The value that does best against all
the others stands, the best of those that came up before it stood before, and so on back to the first.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

LEAST_CLAIM = 0.3
"""The weight of a report that can be believed."""
ROUNDING = 0.8
SHORTEST_WINDOW = 10
LATEST, HEAVIEST = 12, 4
"""So many values, of those that came up last and of those most reported, may be the one that stands."""
CUES = ("chance", "is_major", "revises", "denial", "is_tentative")
TURNS = [CUES.index("revises"), CUES.index("denial")]
RISE_SHARE, FALL_SHARE, TURN_WEIGHT = 0.1, 0.3, 5
"""A value needs this share of each earlier one's weight. A report that says it revises counts for more."""
LEAST_TURN, RETURNS = 0.3, 0.5
"""The probabilities from which a report in a short stream revises, and from which it brings a value back."""
LEAP_SHARE = 0.25
"""What an amount's value needs instead, for each factor of e by which it changes."""
LEAP, ONE_SURE = 1.5, 0.7
"""A toll that grows by this power of e needs this weight."""
MANY, DROWNING = 4, 3
"""A value of this weight ends each earlier one that has had under a third as much since it came up."""

Judge = Callable[[Float[np.ndarray, "duel feature"]], Float[np.ndarray, " duel"]]


class Value(NamedTuple):
    """A number, or the two sides of a score with the larger first."""

    number: float
    second: float | None = None

    def __str__(self) -> str:
        return "-".join(f"{x:,.12g}" for x in self if x is not None)

    def rounds(self, exact: "Value") -> bool:
        """Tell whether this is `exact`, or that rounded down, as in "over 1,100" for 1,127."""
        if self.second is not None or self.number < 100 or self.number >= exact.number:
            return self == exact
        step = 10 ** (len(digits := f"{self.number:.0f}") - len(digits.rstrip("0")))
        return step > 1 and self.number + step > exact.number and self.number >= ROUNDING * exact.number


class Reports(NamedTuple):
    """One quantity's reports in order of time, with their weights and the probabilities of the `CUES`."""

    values: Sequence[Value]
    weights: Float[np.ndarray, " report"]
    cues: Float[np.ndarray, "report cue"]


class Course(NamedTuple):
    """A value, the report at which it came up, and all its reports."""

    value: Value
    start: int
    rows: Int[np.ndarray, " row"]


def courses(reports: Reports) -> list[Course]:
    """Return the values in the order in which they came up."""
    rows_of: dict[Value, list[int]] = {}
    for row, value in enumerate(reports.values):
        rows_of.setdefault(value, []).append(row)
    window = max(SHORTEST_WINDOW, len(reports.values) // 20)
    found = (
        Course(value, onset(np.array(rows), window, reports.weights[rows]), np.array(rows))
        for value, rows in rows_of.items()
    )
    return sorted(found, key=lambda course: course.start)


class Duels(NamedTuple):
    """The `contenders` for a standing value, and each pair of an `earlier` one and a `later` one."""

    contenders: list[Course]
    earlier: Int[np.ndarray, " duel"]
    later: Int[np.ndarray, " duel"]
    features: Float[np.ndarray, "duel feature"]

    @classmethod
    def of(cls, reports: Reports, found: Sequence[Course]) -> "Duels":
        weights, found = reports.weights, _contenders(reports, found)
        old, new = np.triu_indices(len(found), 1)
        size = np.log1p([course.value.number for course in found])
        first, start, end = np.array([(each.rows[0], each.start, each.rows[-1] + 1) for each in found]).T
        by_row = np.array([np.bincount(each.rows, weights[each.rows], len(weights) + 1) for each in found])
        since = by_row[:, ::-1].cumsum(1)[:, ::-1]
        said, step = np.log(since + 0.2), size[new] - size[old]
        oddness = abs(size - np.average(size, weights=since[:, 0])).clip(0, 3)
        cues = np.array([[*reports.cues[x.rows].max(0), reports.cues[x.rows, 0].mean()] for x in found])
        cases = np.column_stack([said[old, 0], said[new, start[new]], cues[new, CUES.index("denial")]])
        columns = [
            cases[:, :2],
            cases * (step < 0)[:, None],
            # What is said for each once the other has come up, or is no longer heard of.
            *(said[old, start[new]], said[old, end[new]], said[new, end[old]]),
            np.log(since.sum(0) + 0.2)[start[new]],
            *(step > 0, step.clip(0, 3), -step.clip(-3, 0)),
            [found[b].value.rounds(found[a].value) for a, b in zip(old, new, strict=True)],
            first[new] < start[old],
            *(x[side] for x in (oddness, cues) for side in (old, new)),
        ]
        return cls(found, old, new, np.column_stack(columns))

    def winner(self, judge: Judge) -> Course:
        replaces = judge(self.features).clip(1e-4, 1 - 1e-4)
        sides, chances = np.append(self.later, self.earlier), np.append(replaces, 1 - replaces)
        return self.contenders[int(np.bincount(sides, np.log(chances), minlength=1).argmax())]


def _contenders(reports: Reports, found: Sequence[Course]) -> list[Course]:
    """Keep the latest and the heaviest of the values that are reported enough beside an earlier one."""
    claims = reports.weights * (1 + TURN_WEIGHT * reports.cues[:, TURNS].max(1) ** 2)
    rows, number = np.concatenate([x.rows for x in found]), np.array([x.value.number for x in found])
    owner, weights = np.repeat(np.arange(len(found)), [len(x.rows) for x in found]), reports.weights[rows]
    own, claim = np.bincount(owner, weights), np.bincount(owner, claims[rows])
    needed = np.tril(np.where(number[:, None] < number, FALL_SHARE, RISE_SHARE) * own, -1).max(1)
    size = np.log1p(number)
    highest = np.append([0], np.maximum.accumulate(size * (own >= LEAST_CLAIM))[:-1])
    # A leap far beyond all that was said needs more than one doubtful post.
    is_heard = claim >= np.maximum(needed, (needed > 0) * (size - highest > LEAP) * ONE_SURE)
    for place in np.flatnonzero(is_heard & (own >= MANY)).tolist():
        since = np.bincount(owner, weights * (rows >= found[place].start))
        is_heard[:place] &= since[:place] * DROWNING > since[place]
    # So do several later values together, if nobody repeats the earlier one meanwhile.
    for place in np.flatnonzero(is_heard).tolist():
        is_since = is_heard[owner] & (owner > place) & (rows > found[place].rows[-1])
        is_heard[place] = weights[is_since].sum() < MANY
    places = np.union1d(np.flatnonzero(is_heard)[-LATEST:], np.argsort(-own, kind="stable")[:HEAVIEST])
    return [found[place] for place in places if is_heard[place]]


def toll_history(reports: Reports, judge: Judge) -> list[Course]:
    """Return the values that stood in turn."""
    stood, found = [], courses(reports)
    while found:
        stood.append(Duels.of(reports, found).winner(judge))
        end = stood[-1].start
        earlier = (each._replace(rows=each.rows[each.rows < end]) for each in found if each.start < end)
        found = [each for each in earlier if reports.weights[each.rows].sum() >= LEAST_CLAIM]
    return stood[::-1]


def plain_history(reports: Reports, may_fall: bool) -> list[Course]:
    """Return the values of a measure in a short stream, where one post can revise and order is to be trusted.

    A new value stands if it says that it revises. Otherwise it needs its share of the old one's reports, and
    fails if that is still reported afresh far more.
    """
    stood: list[Course] = []
    weights, turns = reports.weights, reports.cues[:, TURNS].max(1)
    for course in sorted(courses(reports), key=lambda each: each.rows[0]):
        own, first = weights[course.rows].sum(), int(course.rows[0])
        if stood:
            old, says_so = stood[-1], turns[course.rows].max() >= LEAST_TURN
            needed = min(LEAST_CLAIM, weights[old.rows].sum())
            if not says_so:
                needed = max(needed, weights[old.rows[old.rows > first]].sum() / DROWNING)
                falls = course.value.number < old.value.number and not may_fall
                needed = max(needed, (FALL_SHARE if falls else RISE_SHARE) * weights[old.rows].sum())
            if own < needed or course.value.rounds(old.value):
                continue
        stood.append(course._replace(start=first))
    return stood


def with_return(reports: Reports, history: Callable[[Reports], list[Course]]) -> list[Course]:
    """Add an earlier score if a correction went back to it, as when a goal is disallowed."""
    stood = history(reports)
    corrects = (reports.cues[:, CUES.index("denial")] >= RETURNS) & (reports.weights >= LEAST_CLAIM)
    back = [
        course._replace(start=row)
        for course in stood[:-1]
        for row in course.rows[corrects[course.rows] & (course.rows > stood[-1].rows[0])].tolist()
    ]
    return stood + sorted(back, key=lambda course: course.start)[-1:]


def common_history(reports: Reports, share: float) -> list[Course]:
    """Return the values with that `share` of the commonest's reports, or most of those since they came up."""
    found, weights = courses(reports), reports.weights
    least = share * max(weights[course.rows].sum() for course in found)
    return [
        course
        for course in found
        if weights[course.rows].sum() >= min(least, max(LEAST_CLAIM, weights[course.start :].sum() / 2))
    ]


def amount_history(reports: Reports) -> list[Course]:
    """Return the values of an amount. Each revises the last, unless that one outweighs it."""
    stood: list[Course] = []
    weights, denials = reports.weights, reports.cues[:, CUES.index("denial")]
    for course in courses(reports):
        if stood:
            old = stood[-1]
            since = weights[old.rows[old.rows > course.rows[-1]]].sum()
            leap = abs(np.log1p(course.value.number) - np.log1p(old.value.number))
            needed = max(LEAST_CLAIM, since / 2, LEAP_SHARE * leap * weights[old.rows].sum())
            if (
                course.value.rounds(old.value)
                or weights[course.rows] @ (1 + TURN_WEIGHT * denials[course.rows] ** 2) < needed
            ):
                continue
        stood.append(course)
    return stood


def onset(rows: Int[np.ndarray, " report"], window: int, weights: Float[np.ndarray, " report"]) -> int:
    """Return the first of `rows` from which they come at least a third as thick as they ever do.

    That passes over a lucky guess, or a stray that happens to have the number.
    """
    total = np.append([0], np.cumsum(weights))
    density = total[np.searchsorted(rows, rows + window)] - total[:-1]
    return int(rows[np.argmax(3 * density >= density.max())])
