"""From what the user names (files, folders, standard input, frames) to pieces of tables."""

import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, cast

import polars as pl
from xopen import xopen

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import limits
from ppl_tweetsum.io.account import Origin
from ppl_tweetsum.io.columns import choose_platform
from ppl_tweetsum.io.csv_files import read_separated
from ppl_tweetsum.io.json_files import is_json, read_json
from ppl_tweetsum.io.mapping import LINE, Piece, nested_paths
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.streams import HEAD_BYTES, check_document_size, read_blocks
from ppl_tweetsum.io.workbooks import read_workbook

# A path, a polars or pandas frame, or several of them. Pandas is no dependency, so its type is not named.
Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Iterable[Any]

PIECE_ROWS = 100_000
_POSTS_FILE = re.compile(
    r"(\.(csv|tsv|json|jsonl|ndjson|xlsx?|xlsb|ods|parquet)|^(note-tweet|tweets?)(-part\d+)?\.js)$|\.(gz|bz2|xz|zst)$",
    re.IGNORECASE,
)
_ARCHIVE_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")
_HIDDEN = (".", "~$", "__MACOSX")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"


def _expand(path: Path) -> tuple[list[Path], list[Path]]:
    """The files to read for a path, and those in a folder that are of other types."""
    if not path.is_dir():
        # The X archive keeps the whole text of long posts in a file of its own.
        notes = path.parent.glob("note-tweet*.js") if _ARCHIVE_TWEETS.fullmatch(path.name) else []
        return [path, *sorted(notes)], []
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(part.startswith(_HIDDEN) for part in file.relative_to(path).parts)
    ]
    wanted = [file for file in files if _POSTS_FILE.search(file.name)]
    if not wanted:
        raise InputError(
            f"{path}: the folder has no CSV, JSON, Excel or Parquet files. Name the files to read."
        )
    return wanted, [file for file in files if not _POSTS_FILE.search(file.name)]


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, because `pl.from_pandas` needs pyarrow and refuses columns of mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    elif frame.index.dtype.kind == "M":
        frame = frame.reset_index(names="created_at" if "created_at" not in frame else "index")
    columns = {}
    for name, column in frame.items():
        if column.dtype.kind == "M" and column.dt.tz is not None:
            values = pl.Series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        elif (array := column.to_numpy()).dtype != object and array.dtype == column.dtype:
            values = pl.Series(array, nan_to_null=True)
        else:
            values = pl.Series(column.astype(object).where(column.notna(), None).tolist(), strict=False)
        columns[str(name)] = values
    return pl.DataFrame(columns)


def list_inputs(source: Source) -> tuple[list[Path | pl.DataFrame], list[Path]]:
    """Each file once and each frame; and the files in folders that are left out for their type."""
    is_one = isinstance(source, str | os.PathLike | pl.DataFrame) or hasattr(source, "iloc")
    items: Iterable[Any] = [source] if is_one or not isinstance(source, Iterable) else source
    inputs: dict[Any, Path | pl.DataFrame] = {}
    left_out = []
    for place, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            wanted, others = _expand(Path(item).expanduser())
            inputs |= {os.path.realpath(path): path for path in wanted}
            left_out += others
        elif isinstance(item, pl.DataFrame):
            inputs[place] = item
        elif hasattr(item, "iloc") and hasattr(item, "columns"):
            inputs[place] = _from_pandas(item)
        else:
            raise InputError(
                f"Cannot read a {type(item).__name__}. Pass paths, or a polars or pandas DataFrame."
            )
    return list(inputs.values()), left_out


def name_of(item: Path | pl.DataFrame) -> str:
    return (
        "the frame" if isinstance(item, pl.DataFrame) else "standard input" if str(item) == "-" else str(item)
    )


def _read_typed(table: pl.LazyFrame, options: ReadOptions, origin: Origin) -> Iterator[Piece]:
    origin.unit = "row"
    platform = choose_platform(nested_paths(table.collect_schema()), options)
    start = 1
    while len(piece := table.slice(start - 1, PIECE_ROWS).collect()):
        yield Piece(
            piece.with_columns(pl.int_range(start, start + len(piece)).alias(LINE)), platform, typed=True
        )
        start += len(piece)


def _read_whole(stream: io.BufferedReader) -> bytes:
    data = stream.read(limits.DOCUMENT_BYTES + 1)
    check_document_size(len(data))
    return data


def _read_file(path: Path, options: ReadOptions, origin: Origin) -> Iterator[Piece]:
    """The kind of a file is told by its content, since names like .csv and .json promise little."""
    is_stdin = str(path) == "-"
    with (
        nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb") as file,
        xopen(file, "rb", threads=0) as unpacked,
    ):
        stream: io.BufferedReader = io.BufferedReader(cast(Any, unpacked), HEAD_BYTES)
        start = stream.peek(4)[:4]
        if start in _WORKBOOKS:
            yield from read_workbook(_read_whole(stream), options, origin)
        elif start == _PARQUET:
            in_place = unpacked is file and not is_stdin and path.is_file()
            yield from _read_typed(
                pl.scan_parquet(path if in_place else _read_whole(stream), glob=False), options, origin
            )
        elif (
            first := next(blocks := read_blocks(stream, options.encoding, origin), None)
        ) and first.data.strip():
            read = read_json if is_json(first.data) else read_separated
            yield from read(chain([first], blocks), options, origin)
        else:
            origin.note("it is empty.")


def read_pieces(item: Path | pl.DataFrame, options: ReadOptions, origin: Origin) -> Iterator[Piece]:
    try:
        if isinstance(item, pl.DataFrame):
            yield from _read_typed(item.lazy(), options, origin)
        else:
            yield from _read_file(item, options, origin)
    except UnicodeError as error:
        raise InputError(
            f"its text cannot be decoded ({error}). Name the encoding with --encoding."
        ) from None
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"it is damaged or cut off ({cause}). Download or export it again.") from None
