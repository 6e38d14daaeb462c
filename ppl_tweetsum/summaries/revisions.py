"""Which of the values that posts give for one quantity revise it, and which are late copies or strays.

The values are taken in the order in which they came up, so a late copy of an old headline revises nothing.
A value replaces the one that stands if its reports amount to a share of that one's. The share grows with
the size of the change and is greater for a fall: one post can raise a toll or correct a thinly reported
one, but cannot replace it by the toll of some other event.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

RISE_SHARE = 0.2
"""The share that a rise needs, for each factor of e."""
FALL_SHARE = 0.35
"""What a fall needs instead. A fall by over `ORDINARY_FALL` needs more."""
ORDINARY_FALL = 4
CORRECTION_WEIGHT = 20
"""How many more reports a post counts for if it surely is a correction. A faint chance adds next to none."""
LEAST_CLAIM = 0.3
"""The weight of a report that can be believed."""
INHERITED = 0.6
"""A value adds this part of its forerunner's weight to its own, so a thin one is no opening for strays."""
SINCE_WEIGHT = 0.5
"""A new value must also outweigh this part of what is said for the old one after its own last report."""
THIN = 10
"""A value with fewer reports than this gives way more easily still."""
ROUNDING = 0.8
SHORTEST_WINDOW = 10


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
    """The reports of one quantity in order of time: their weights, and how likely each is a correction."""

    values: Sequence[Value]
    weights: Float[np.ndarray, " report"]
    corrects: Float[np.ndarray, " report"]


def history(reports: Reports, common_share: float | None = None) -> list[tuple[Value, int]]:
    """Return the values that stood in turn, each with the report at which it came up.

    With a `common_share`, a value stands if it has that share of the commonest one's weight instead.
    """
    weights, rows_of = reports.weights, defaultdict(list)
    for row, value in enumerate(reports.values):
        rows_of[value].append(row)
    window = max(SHORTEST_WINDOW, len(weights) // 20)
    onsets = {value: onset(np.array(rows), window, weights[rows]) for value, rows in rows_of.items()}
    heaviest = max(weights[rows].sum() for rows in rows_of.values())
    stood: list[tuple[Value, int]] = []
    standing = total = 0.0
    for value in sorted(onsets, key=onsets.__getitem__):
        rows, start = rows_of[value], onsets[value]
        own = weights[rows].sum()
        if common_share:
            # A value that has only just come up has few reports, but most of those since.
            is_taken = own >= common_share * heaviest or own > max(LEAST_CLAIM, weights[start:].sum() / 2)
        elif stood:
            old = stood[-1][0]
            since = weights[[row for row in rows_of[old] if row > rows[-1]]].sum()
            needed = (
                (standing * _share_needed(old, value) + SINCE_WEIGHT * since) * standing / (standing + THIN)
            )
            claim = weights[rows] @ (1 + CORRECTION_WEIGHT * reports.corrects[rows] ** 2)
            is_taken = claim >= max(LEAST_CLAIM, needed) and not value.rounds(old)
        else:
            is_taken = own >= min(LEAST_CLAIM, heaviest)
        if is_taken:
            stood.append((value, start))
            total += own
            standing = max(own + INHERITED * standing, total / 4)
    return stood


def onset(rows: Int[np.ndarray, " report"], window: int, weights: Float[np.ndarray, " report"]) -> int:
    """Return the first of `rows` from which they come at least a third as thick as they ever do.

    That passes over a lucky guess, or a stray that happens to have the number.
    """
    total = np.append(0, np.cumsum(weights))
    density = total[np.searchsorted(rows, rows + window)] - total[:-1]
    return int(rows[np.argmax(3 * density >= density.max())])


def _share_needed(old: Value, new: Value) -> float:
    ratio = (new.number + 1) / (old.number + 1)
    return RISE_SHARE * np.log(ratio) if ratio > 1 else FALL_SHARE * max(1, 1 / ratio / ORDINARY_FALL)
