"""Turn what the user names (files, folders, standard input, frames) into pieces of tables."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
import polars as pl

from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io.account import InputLog
from ppl_tweetsum.io.columns import choose_platform
from ppl_tweetsum.io.csv_files import read_separated
from ppl_tweetsum.io.headers import unique_names
from ppl_tweetsum.io.json_files import is_json, read_json
from ppl_tweetsum.io.mapping import LINE, Piece, nested_paths
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.streams import damaged, read_blocks, read_whole, unpack
from ppl_tweetsum.io.workbooks import read_workbook

if TYPE_CHECKING:
    import pandas as pd

# A path, a polars or pandas frame, or several of them. Pandas is no dependency, so it passes as an iterable.
Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Iterable[object]

PIECE_ROWS = 100_000
_POSTS_FILE = re.compile(
    r"(\.(csv|tsv|json|jsonl|ndjson|xlsx?|xlsb|ods|parquet)|^(note-tweet|(deleted-)?tweets?)(-part\d+)?\.js)$|\.(gz|bz2|xz|zst)$",
    re.IGNORECASE,
)
# The names of a save's manifest and of its other files.
SAVE_MANIFEST, SAVE_FILE = "fit.json", re.compile(r"[a-z]+-[0-9a-f]{16}\.(?:parquet|safetensors)")
SAVE_LOCK = ".tweetsum.lock"
_ARCHIVE_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")
_HIDDEN = (".", "~$", "__MACOSX")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"


def _expand(path: Path) -> tuple[list[Path], list[Path]]:
    """Return the files to read for a path, and those in a folder that are of other types."""
    if not path.is_dir():
        # The X archive keeps the whole text of long posts in a file of its own.
        notes = path.parent.glob("note-tweet*.js") if _ARCHIVE_TWEETS.fullmatch(path.name) else []
        return [path, *sorted(notes)], []
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(part.startswith(_HIDDEN) for part in file.relative_to(path).parts)
    ]
    saves = {file.parent for file in files if file.suffix == ".safetensors"}
    saves |= {lock.parent for lock in path.rglob(SAVE_LOCK)}
    files = [
        file
        for file in files
        if not (file.parent in saves and (file.name == SAVE_MANIFEST or SAVE_FILE.fullmatch(file.name)))
    ]
    wanted = [file for file in files if _POSTS_FILE.search(file.name)]
    if not wanted:
        raise InputError(
            f"{path}: the folder has no CSV, JSON, Excel or Parquet files. Name the files to read."
        )
    return wanted, [file for file in files if not _POSTS_FILE.search(file.name)]


def _from_pandas_column(column: "pd.Series") -> pl.Series:
    if column.dtype.kind == "M" and column.dt.tz is not None:
        return _from_pandas_column(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
    if column.dtype.kind in "Mm":
        return pl.Series(column.dt.as_unit("us").to_numpy())
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    values = column.astype(object).where(column.notna(), None).tolist()
    with suppress(TypeError, OverflowError, pl.exceptions.PolarsError):
        if (series := pl.Series(values)).count() == column.count():
            return series
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """Convert column by column, because `pl.from_pandas` needs pyarrow and refuses mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.dtype.kind == "M" and "time" not in frame.columns:
        frame = frame.reset_index(names="time")
    columns = (_from_pandas_column(column) for _, column in frame.items())
    return pl.DataFrame(dict(zip(unique_names(list(map(str, frame.columns))), columns, strict=True)))


def list_inputs(source: Source) -> tuple[list[Path | pl.DataFrame], list[Path]]:
    """List each file once and each frame, and apart from them the files in folders of other types."""
    items: Iterable[object] = source if isinstance(source, list | tuple | Iterator) else [source]
    inputs: dict[str | int, Path | pl.DataFrame] = {}
    left_out = []
    for place, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            wanted, others = _expand(Path(item).expanduser())
            inputs |= {os.path.realpath(path): path for path in wanted}
            left_out += others
        elif isinstance(item, pl.DataFrame):
            inputs[place] = item
        elif hasattr(item, "iloc") and hasattr(item, "columns"):
            inputs[place] = _from_pandas(cast("pd.DataFrame", item))
        else:
            raise InputError(
                f"Posts come from paths, or from a polars or pandas DataFrame, not {type(item)}."
            )
    return list(inputs.values()), left_out


def name_of(item: Path | pl.DataFrame) -> str:
    return (
        "the frame" if isinstance(item, pl.DataFrame) else "standard input" if str(item) == "-" else str(item)
    )


def _read_typed(table: pl.LazyFrame, options: ReadOptions, log: InputLog) -> Iterator[Piece]:
    log.unit = "row"
    platform = choose_platform(nested_paths(table.collect_schema()), options)
    start = 1
    while len(piece := table.slice(start - 1, PIECE_ROWS).collect()):
        yield Piece(
            piece.with_columns(pl.int_range(start, start + len(piece)).alias(LINE)), platform, typed=True
        )
        start += len(piece)


def _read_file(path: Path, options: ReadOptions, log: InputLog) -> Iterator[Piece]:
    """Read a file as what its content shows, since names like .csv and .json promise little."""
    is_stdin = str(path) == "-"
    with nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb") as file, unpack(file) as stream:
        start = stream.peek(4)[:4]
        if start in _WORKBOOKS:
            yield from read_workbook(read_whole(stream), options, log)
        elif start == _PARQUET:
            in_place = path.suffix == ".parquet" and path.is_file()
            table = pl.scan_parquet(path if in_place else read_whole(stream), glob=False)
            yield from _read_typed(table, options, log)
        elif start and (first := next(blocks := read_blocks(stream, options.encoding, log), None)):
            read = read_json if is_json(first.data) else read_separated
            yield from read(chain([first], blocks), options, log)


def read_pieces(item: Path | pl.DataFrame, options: ReadOptions, log: InputLog) -> Iterator[Piece]:
    try:
        if isinstance(item, pl.DataFrame):
            yield from _read_typed(item.lazy(), options, log)
        else:
            yield from _read_file(item, options, log)
    except UnicodeError as error:
        raise InputError(
            f"its text cannot be decoded ({error}). Name the encoding with {option('encoding')}."
        ) from None
    except OSError as error:
        raise (
            InputError(f"{error.strerror}. Check the path.") if error.filename else damaged(error)
        ) from None
    except pl.exceptions.PolarsError as error:
        raise damaged(error) from None
