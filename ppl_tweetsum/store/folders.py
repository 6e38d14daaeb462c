"""A folder of tables and arrays that changes in one step.

`fit.json` names the other files, and they are named after their checksums. A save therefore writes beside
the old files, replaces `fit.json`, and only then removes them: whenever it stops, one save is whole.
Writers take turns by a lock on a file in the folder, which the system releases if a process dies.
"""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import polars as pl
import safetensors.numpy

from ppl_tweetsum.errors import InputError, in_callers_terms
from ppl_tweetsum.feedback import note
from ppl_tweetsum.io.output import check_writable
from ppl_tweetsum.io.sources import SAVE_FILE, SAVE_LOCK, SAVE_MANIFEST

FORMAT = 2
KIND = "ppl_tweetsum fit"

Folder = str | os.PathLike[str]
# As `json` parses it. A value of the wrong kind raises an error that `refusing_damage` reports.
JsonObject = dict[str, Any]

_OUR_FILE = re.compile(rf"{SAVE_FILE.pattern}|\.tweetsum-\d+\.part")


class Contents(NamedTuple):
    """What a save holds: a `record` for `fit.json`, and tables and arrays by name."""

    record: JsonObject
    tables: dict[str, pl.DataFrame]
    arrays: dict[str, np.ndarray]


def check_target(folder: Folder) -> None:
    """Raise `InputError` unless a save may go to `folder`: it is absent, empty or a save, and writable."""
    folder = Path(folder)
    try:
        names = {path.name for path in folder.iterdir()} - {SAVE_LOCK} if os.path.lexists(folder) else set()
        check_writable(folder)
    except OSError as error:
        raise InputError(f"Cannot save to {folder}: {error.strerror}. Name a new or empty folder.") from error
    if SAVE_MANIFEST in names:
        _manifest(folder)
    # A first save that was killed leaves only files of ours.
    elif not all(map(_OUR_FILE.fullmatch, names)):
        raise InputError(f"Cannot save to {folder}: it holds other files. Name a new or empty folder.")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Be the only writer of `folder`. Remove the files that no save lists, before and after."""
    check_target(folder)
    lock = filelock.FileLock(folder.resolve() / SAVE_LOCK, is_singleton=True)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            note(f"Waiting for another run that is writing to {folder}.")
            lock.acquire()
    except OSError as error:
        raise InputError(f"Cannot save to {folder}: {error.strerror}. Name another folder.") from error
    try:
        _remove_unlisted(folder)
        yield
    finally:
        with suppress(OSError, InputError):  # The next writer tries again.
            _remove_unlisted(folder)
        lock.release()


def updating(folder: Folder) -> AbstractContextManager[None]:
    """Keep other writers out of the save in `folder`, so that none comes between a `read` and a `write`."""
    _manifest(Path(folder))
    return _locked(Path(folder))


def write(folder: Folder, contents: Contents) -> None:
    """Save `contents`, in place of an earlier save if there is one. Other files are left alone."""
    folder, files = Path(folder), {}
    with _locked(folder):
        try:
            for part, suffix, data in _serialized(contents):
                files[part] = f"{part}-{_checksum(data)}.{suffix}"
                _write_whole(folder / files[part], data)
            manifest = {"kind": KIND, "format": FORMAT, **contents.record, "files": files}
            _write_whole(
                folder / SAVE_MANIFEST, json.dumps(manifest, indent=2, allow_nan=False).encode() + b"\n"
            )
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"Cannot save to {folder}: {error}. Any earlier save there is intact."
            ) from error


def remove(folder: Folder) -> None:
    """Remove the save in `folder`. Other files are left alone."""
    with updating(folder):
        Path(folder, SAVE_MANIFEST).unlink()


def read(folder: Folder) -> Contents:
    """Return the contents of a save, with each file checked against its checksum."""
    folder = Path(folder)
    manifest = _manifest(folder)
    with refusing_damage(folder):
        try:
            data = {part: _checked(folder, name) for part, name in manifest["files"].items()}
        except FileNotFoundError:
            # Readers take no lock, since they may lack the right to write. A writer may have come between.
            if _manifest(folder) == manifest:
                raise
            return read(folder)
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
    if not os.path.isfile(folder / SAVE_MANIFEST):  # noqa: PTH113 (Path.is_file may raise)
        raise InputError(
            f"{folder} is not a saved fit: it has no {SAVE_MANIFEST}. Make one with "
            + in_callers_terms(python="fit.save or save_run.", command="--save.")
        )
    with refusing_damage(folder):
        try:
            manifest = json.loads((folder / SAVE_MANIFEST).read_bytes())
        except ValueError:
            raise ValueError(f"{SAVE_MANIFEST} is cut short or altered") from None
        if not isinstance(manifest, dict) or manifest.get("kind") != KIND:
            raise InputError(f"{folder} is not a saved fit: its {SAVE_MANIFEST} is another program's.")
        if manifest["format"] > FORMAT:
            raise InputError(
                f"The save in {folder} has format {manifest['format']}, and this release reads up to format "
                f"{FORMAT}. Upgrade ppl_tweetsum."
            )
        if not all(map(SAVE_FILE.fullmatch, manifest["files"].values())):
            raise ValueError(f"{SAVE_MANIFEST} names a file that is no part of a save")
    return manifest


def _remove_unlisted(folder: Path) -> None:
    listed = set(_manifest(folder)["files"].values()) if (folder / SAVE_MANIFEST).exists() else set()
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name) and path.name not in listed:
            path.unlink()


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
