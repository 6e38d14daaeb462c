"""Users' text stays text on the way out: no formulas, no markup, no control sequences."""

import errno
import json
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from datetime import date, timezone
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import polars as pl
import polars.selectors as cs

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.csv_files import FORMULA
from ppl_tweetsum.io.sources import Source, list_inputs

if TYPE_CHECKING:
    import pandas as pd

# Control characters, and the marks that reorder what follows them on the line.
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def terminal_text(text: str) -> str:
    r"""Return the text as one line, without anything that a terminal would act on.

    >>> terminal_text("two\nlines \x1b[2J")
    'two lines [2J'
    """
    return " ".join(_CONTROLS.sub("", text.replace("\x85", " ")).split())


def markdown_text(text: str) -> str:
    r"""Return the text as one line that Markdown renders as it is written.

    >>> print(markdown_text("# *not* <b>bold</b>"))
    \# \*not\* \<b\>bold\</b\>
    """
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", terminal_text(text)))


def aligned_rows(cells: Sequence[Sequence[str]]) -> list[str]:
    """Set a table's cells in columns, for a terminal."""
    rows = [list(map(terminal_text, row)) for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def iso_time(time: date) -> str:
    """Write a day or a time as ISO 8601. A time keeps its own offset."""
    return time.isoformat()


def zone_name(zone: ZoneInfo) -> str:
    """Name a zone for a reader. The database's names for fixed offsets have the opposite sign.

    >>> zone_name(ZoneInfo("Asia/Manila")), zone_name(ZoneInfo("Etc/GMT-2"))
    ('Asia/Manila', 'UTC+02:00')
    """
    offset = zone.utcoffset(None)
    return str(timezone(offset)) if offset is not None and zone.key.startswith("Etc/") else zone.key


def in_zone(table: pl.DataFrame, zone: ZoneInfo) -> pl.DataFrame:
    """Give a table's times in `zone`. They stay the same instants."""
    return table.with_columns(cs.datetime(time_zone="*").dt.convert_time_zone(zone.key))


def _with_iso_times(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.datetime(time_zone="*").dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z"))


def _escape_controls(text: str) -> str:
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def json_text(value: object) -> str:
    """Write indented JSON, with ISO times, letters as they are, and control characters as escapes."""
    return _escape_controls(json.dumps(value, default=iso_time, ensure_ascii=False, indent=2)) + "\n"


def json_lines(table: pl.DataFrame) -> str:
    """Write a JSON object for each row."""
    return _escape_controls(_with_iso_times(table).write_ndjson())


def csv_text(table: pl.DataFrame) -> str:
    """Write CSV without control characters. A cell that a spreadsheet would run gets an apostrophe."""
    cells = cs.string().str.replace_all(_CONTROLS.pattern, "").str.replace(f"^({FORMULA})", "'$1")
    return _with_iso_times(table.with_columns(cells)).write_csv()


def pandas_frame(table: pl.DataFrame) -> "pd.DataFrame":
    """Convert to pandas, without the pyarrow that `table.to_pandas()` would need."""
    import pandas as pd

    return pd.DataFrame(table.to_dict(as_series=False))


def check_writable(folder: Path) -> None:
    """Raise `OSError` unless a file can be made in `folder`, or in as much of its path as exists."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    tempfile.TemporaryFile(dir=existing).close()


def table_writer(path: Path) -> Callable[[pl.DataFrame], None]:
    """Return what writes a table to `path`, in the format that its suffix names."""
    encode = {
        ".jsonl": lambda table: json_lines(table).encode(),
        ".csv": lambda table: csv_text(_flattened(table)).encode(),
        ".parquet": _parquet_bytes,
    }.get(path.suffix.lower())
    if encode is None:
        raise InputError(f"Cannot tell the format of {path}. Name it .jsonl, .csv or .parquet.")
    return lambda table: write_whole(path, encode(table))


def _flattened(table: pl.DataFrame) -> pl.DataFrame:
    """Write lists and records as JSON, since a cell of CSV holds only text."""
    nested = (
        pl.struct(x=name).struct.json_encode().str.slice(5).str.head(-1).alias(name)
        for name in table.select(cs.nested()).columns
    )
    return table.with_columns(nested)


def _parquet_bytes(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := BytesIO())
    return buffer.getvalue()


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file. One that is there is replaced whole, or not at all."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write to {path}, which is not a file. Give a file's name.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as folder:
            (draft := Path(folder, "draft")).write_bytes(data)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Choose another path.") from error


def check_output(output: str | os.PathLike[str], inputs: Source) -> None:
    """Raise `InputError`, before any work is done, if the file `output` cannot be written or is an input."""
    refuse_overwrite(output, inputs)
    try:
        if Path(output).is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        check_writable(Path(output).parent)
    except OSError as error:
        raise InputError(f"Cannot write to {output}: {error.strerror}. Choose another path.") from error


def refuse_overwrite(output: str | os.PathLike[str], inputs: Source) -> None:
    """Raise `InputError` if `output` is one of the files that are read, or a folder that holds one."""
    target = Path(output)
    if not target.exists():
        return
    for path in list_inputs(inputs)[0]:
        if (
            isinstance(path, Path)
            and path.exists()
            and any(map(target.samefile, [path, path.resolve().parent]))
        ):
            raise InputError(
                f"Writing to {target} could overwrite the input {path}. Choose another output path."
            )
