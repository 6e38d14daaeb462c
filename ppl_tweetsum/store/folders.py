"""A folder of tables and arrays that changes in one step.

`fit.json` names the other files, and they are named after their checksums. A save therefore writes beside
the old files, replaces `fit.json`, and only then removes them: whenever it stops, one save is whole.
"""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import safetensors.numpy

from ppl_tweetsum.errors import InputError, in_callers_terms

FORMAT = 1
KIND = "ppl_tweetsum fit"
MANIFEST = "fit.json"

Folder = str | os.PathLike[str]
# As `json` parses it. A value of the wrong kind raises an error that `refusing_damage` reports.
JsonObject = dict[str, Any]

_DATA_FILE = re.compile(r"[a-z]+-[0-9a-f]{16}\.(?:parquet|safetensors)")
_OUR_FILE = re.compile(rf"{_DATA_FILE.pattern}|\.tweetsum-\d+\.part")


class Contents(NamedTuple):
    """What a save holds: a `record` for `fit.json`, and tables and arrays by name."""

    record: JsonObject
    tables: dict[str, pl.DataFrame]
    arrays: dict[str, np.ndarray]


def check_target(folder: Folder) -> None:
    """Raise `InputError` unless a save may go to `folder`: it is absent, empty, or a readable save."""
    _replaceable_files(Path(folder))


def write(folder: Folder, contents: Contents) -> None:
    """Save `contents`, in place of an earlier save if there is one. Other files are left alone."""
    folder = Path(folder)
    old = _replaceable_files(folder)
    files = {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for part, suffix, data in _serialized(contents):
            files[part] = f"{part}-{_checksum(data)}.{suffix}"
            _write_whole(folder / files[part], data)
        manifest = {"kind": KIND, "format": FORMAT, **contents.record, "files": files}
        _write_whole(folder / MANIFEST, json.dumps(manifest, indent=2, allow_nan=False).encode() + b"\n")
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot save to {folder}: {error}. Any earlier save there is intact.") from error
    finally:
        with suppress(OSError):  # A file left over does no harm.
            for name in {*old, *files.values()} - _listed_files(folder):
                (folder / name).unlink(missing_ok=True)


def read(folder: Folder) -> Contents:
    """Return the contents of a save, with each file checked against its checksum."""
    folder = Path(folder)
    manifest = _manifest(folder)
    with refusing_damage(folder):
        data = {part: _checked(folder, name) for part, name in manifest["files"].items()}
        arrays = safetensors.numpy.load(data.pop("arrays"))
        return Contents(manifest, {part: pl.read_parquet(table) for part, table in data.items()}, arrays)


@contextmanager
def refusing_damage(folder: Folder) -> Iterator[None]:
    """Within this context, data that is missing or of the wrong kind is reported as a damaged save."""
    try:
        yield
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"The save in {folder} is damaged: {cause}. Copy it again, or save a new fit to another folder."
        ) from error


def _manifest(folder: Path) -> JsonObject:
    if not os.path.isfile(folder / MANIFEST):  # noqa: PTH113 (Path.is_file may raise)
        raise InputError(
            f"{folder} is not a saved fit: it has no {MANIFEST}. Make one with "
            + in_callers_terms(python="fit.save or save_run.", command="--save.")
        )
    with refusing_damage(folder):
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
        except ValueError:
            raise ValueError(f"{MANIFEST} is cut short or altered") from None
        if not isinstance(manifest, dict) or manifest.get("kind") != KIND:
            raise InputError(f"{folder} is not a saved fit: its {MANIFEST} is another program's.")
        if manifest["format"] > FORMAT:
            raise InputError(
                f"The save in {folder} has format {manifest['format']}, and this release reads up to format "
                f"{FORMAT}. Upgrade ppl_tweetsum."
            )
        if not all(map(_DATA_FILE.fullmatch, manifest["files"].values())):
            raise ValueError(f"{MANIFEST} names a file that is no part of a save")
    return manifest


def _listed_files(folder: Path) -> set[str]:
    return set(_manifest(folder)["files"].values()) if (folder / MANIFEST).exists() else set()


def _replaceable_files(folder: Path) -> set[str]:
    try:
        names = {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        return set()
    except OSError as error:
        raise InputError(f"Cannot save to {folder}: {error.strerror}. Name a new or empty folder.") from error
    if MANIFEST in names:
        return _listed_files(folder)
    # A first save that was killed leaves only files of ours.
    if not all(map(_OUR_FILE.fullmatch, names)):
        raise InputError(f"Cannot save to {folder}: it holds other files. Name a new or empty folder.")
    return names


def _serialized(contents: Contents) -> Iterator[tuple[str, str, bytes]]:
    for part, table in contents.tables.items():
        table.write_parquet(buffer := io.BytesIO())
        yield part, "parquet", buffer.getvalue()
    yield "arrays", "safetensors", safetensors.numpy.save(_in_row_order(contents.arrays))


def _in_row_order(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    # safetensors writes an array's memory as it lies, which would scramble a transposed one.
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def _checksum(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


def _checked(folder: Path, name: str) -> bytes:
    data = (folder / name).read_bytes()
    if _checksum(data) not in name:
        raise ValueError(f"{name} is cut short or altered")
    return data


def _write_whole(path: Path, data: bytes) -> None:
    partial = path.with_name(f".tweetsum-{os.getpid()}.part")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
