"""Which topics a model cannot tell apart, and which axes of its sites run over topics.

Both are found by experiment. Topics are interchangeable if the model's density is the same when they swap
in the assignment and along those axes. An axis that merely has as many entries as there are topics fails
that test, as do topics with different priors.
"""

from collections.abc import Callable, Mapping
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from jaxtyping import Int, Shaped

from ppl_tweetsum.inference.compile.structure import Structure

Axes = Mapping[str, int | None]
Order = Int[np.ndarray, " topic"]

_MOST_GUESSES = 32


class Symmetry(NamedTuple):
    topic_axes: Axes
    """For each site that a fit reports, the axis that runs over topics, or None."""
    kinds: Int[np.ndarray, " topic"]
    """A number for each topic. Only topics with the same number may swap."""


def reorder(
    sites: Mapping[str, Shaped[np.ndarray, "..."]], axes: Axes, order: Order, draw_axes: int = 0
) -> dict[str, np.ndarray]:
    """Put the sites' topics in the given order. Their first `draw_axes` axes run over draws."""
    return {
        name: value if (axis := axes[name]) is None else np.take(value, order, axis + draw_axes)
        for name, value in sites.items()
    }


def find_symmetry(structure: Structure, num_topics: int, is_same: Callable[[Axes, Order], bool]) -> Symmetry:
    """Choose the axes under which most topics are interchangeable, as `is_same` judges a reordering."""
    generator = np.random.default_rng(0)

    def borders(axes: Axes, first: int, last: int) -> list[int]:
        """List the topics, after `first` and up to `last`, that cannot swap with the one before."""
        order, cycle = np.arange(num_topics), generator.permutation(np.arange(first, last + 1))
        order[cycle] = np.roll(cycle, 1)
        if first == last or is_same(axes, order):
            return []
        middle = (first + last) // 2
        return [last] if first == middle else borders(axes, first, middle) + borders(axes, middle, last)

    likeliest = {name: axes[0] for name, axes in structure.possible_axes.items()}
    guesses = product(*(structure.possible_axes[name] for name in structure.latents))
    found = []
    for guess in islice(guesses, _MOST_GUESSES):
        axes = likeliest | dict(zip(structure.latents, guess, strict=True))
        found.append(Symmetry(axes, np.isin(range(num_topics), borders(axes, 0, num_topics - 1)).cumsum()))
        if not found[-1].kinds.any():
            break
    return min(found, key=lambda symmetry: symmetry.kinds[-1])
