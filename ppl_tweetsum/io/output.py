"""Users' text stays text on the way out: no formulas, no markup, no control sequences."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import polars.selectors as cs

from ppl_tweetsum.errors import InputError

# Control characters, and the marks that reorder what follows them on the line.
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def terminal_text(text: str) -> str:
    r"""One line that a terminal shows as it is.

    >>> terminal_text("two\nlines \x1b[2J")
    'two lines [2J'
    """
    return " ".join(_CONTROLS.sub("", text.replace("\x85", " ")).split())


def markdown_text(text: str) -> str:
    r"""One line that Markdown renders as it is written.

    >>> print(markdown_text("# *not* <b>bold</b>"))
    \# \*not\* \<b\>bold\</b\>
    """
    return _MARKUP.sub(r"\\\g<0>", terminal_text(text))


def iso_time(time: datetime) -> str:
    """ISO 8601 in UTC, with its offset."""
    return time.astimezone(UTC).isoformat()


def _with_iso_times(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.datetime(time_zone="*").dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z"))


def json_lines(table: pl.DataFrame) -> str:
    """A JSON object per row."""
    return _with_iso_times(table).write_ndjson()


def csv_text(table: pl.DataFrame) -> str:
    """CSV in which a cell that a spreadsheet would run as a formula starts with an apostrophe."""
    return _with_iso_times(table.with_columns(cs.string().str.replace(_FORMULA, "'$1"))).write_csv()


def refuse_overwrite(output: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Raise `InputError` if writing to `output`, a file or a folder, could replace one of the `inputs`."""
    target = Path(output)
    for path in map(Path, inputs):
        if target.exists() and path.exists() and target.samefile(path):
            raise InputError(f"{target} is an input, and would be overwritten. Choose another output path.")
