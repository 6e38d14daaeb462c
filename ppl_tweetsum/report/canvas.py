"""What all pictures share: their look, the aspects' colours, and how they become SVG."""

import io
import re
import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from ppl_tweetsum.io.output import terminal_text

WIDE, NARROW = 7.8, 3.7
"""Inches: the page's column on a desk and on a phone."""
LONGEST_POST = 2000
"""The most characters of a post that a page holds."""
INK, MUTED, FAINT = "#1d2329", "#59636e", "#c9ced4"

# Grey is kept for what belongs to no aspect.
_COLOURS = [
    to_hex(colour)
    for colour in (
        *colormaps["tab10"](range(10)),
        *colormaps["tab20b"]([0, 6, 8, 14, 16, 3, 4, 10, 12, 18, 1]),
    )
    if len(set(colour[:3])) > 1
]
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "date.converter": "concise",
    "legend.frameon": False,
    # The viewer draws the text, so any script that it has a font for shows.
    "svg.fonttype": "none",
    "svg.hashsalt": "ppl_tweetsum",
}


def colour(place: int) -> str:
    """The colour at a place in the palette, which starts again after 20."""
    return _COLOURS[place % len(_COLOURS)]


def label(text: str, longest: int) -> str:
    """Users' text as one short line that XML can hold.

    >>> label("main\\nwater supply", 12)
    'main water…'
    """
    text = re.sub("[\ufffe\uffff]", "", terminal_text(text))
    return text if len(text) <= longest else text[: longest - 1].rstrip(", ") + "…"


@contextmanager
def styled() -> Iterator[None]:
    """Draw in our style, whatever the user's matplotlibrc says, and leave their settings as they were."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Picture(Figure):
    """A matplotlib figure that shows in Jupyter without pyplot."""

    @styled()
    def _repr_svg_(self) -> str:
        """The same picture always gives the same text."""
        svg = io.StringIO()
        self.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        return svg.getvalue()

    @cached_property
    def data_uri(self) -> str:
        """The finished picture, as the source of an image in a page."""
        return "data:image/svg+xml;base64," + b64encode(self._repr_svg_().encode()).decode()


def picture(
    width: float, height: float, *, left: float, right: float, top: float, bottom: float
) -> tuple[Picture, Axes]:
    """A picture with one axes of that `height` and these margins, all in inches."""
    # A layout engine would draw everything twice.
    figure, whole = Picture((width, top + height + bottom)), top + height + bottom
    return figure, figure.add_axes((left / width, bottom / whole, 1 - (left + right) / width, height / whole))
