"""The cache of the spaCy pipeline and of compiled programs. Both get run, so only its owner may write it."""

import os
import shutil
import stat
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import platformdirs

COMPILED_BYTES = 256 << 20
LOWERED = "-lowered"
"""Ends the name of a traced function. JAX ends that of a compiled one with "-cache"."""
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH


def cache_folder() -> Path:
    """Return the cache's folder: `TWEETSUM_CACHE`, or else the user's."""
    return Path(os.environ.get("TWEETSUM_CACHE") or platformdirs.user_cache_dir("ppl_tweetsum"))


def secured_folder() -> Path:
    """Make the cache's folder if need be, and close it to other users. Raise `OSError` if it is theirs."""
    folder = cache_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # In a sticky folder such as /tmp, nobody can replace what belongs to another.
    if not folder.stat().st_mode & stat.S_ISVTX:
        close_to_others(folder)
    return folder


def close_to_others(path: Path) -> bool:
    """Stop others writing to `path`, and tell whether they could. Raise `OSError` if it is theirs."""
    if os.name != "posix":  # Windows keeps a user's cache private by itself.
        return False
    found = path.stat()
    if found.st_uid not in (0, os.geteuid()):
        raise PermissionError(0, "it belongs to another user")
    if was_open := bool(found.st_mode & _OTHERS_WRITE):
        path.chmod(stat.S_IMODE(found.st_mode) & ~_OTHERS_WRITE)
    return was_open


def compiled_folder() -> Path:
    """Return the folder for JAX's compiled programs, without damaged ones and within `COMPILED_BYTES`."""
    folder = secured_folder() / "compiled"
    if folder.exists() and close_to_others(folder):  # Anybody could have put a program there.
        shutil.rmtree(folder)
    folder.mkdir(mode=0o700, exist_ok=True)
    stamp = folder / ".checked"
    checked = stamp.stat().st_mtime_ns if stamp.exists() else 0
    stamp.touch(mode=0o600)
    entries = []
    for path in [*folder.glob("*-cache"), *folder.glob(f"*{LOWERED}")]:
        with suppress(FileNotFoundError):  # Another run may be tidying up too.
            entries.append((path.stat(), path))
    room = COMPILED_BYTES
    for found, path in sorted(entries, key=lambda entry: -max(entry[0].st_atime, entry[0].st_mtime)):
        room -= found.st_size
        # JAX never replaces an entry that it cannot read, and so would compile it in every run.
        is_new = max(found.st_mtime_ns, found.st_ctime_ns) >= checked and not path.name.endswith(LOWERED)
        if room < 0 or (is_new and not _is_whole(path)):
            path.unlink(missing_ok=True)
    return folder


@cache
def source_digest(*folders: str) -> str:
    """Return a checksum of this package's code, or of the code and weights in some of its `folders`.

    A result that is kept under it is never taken for that of other code.
    """
    package, digest = Path(__file__).parent, sha256()
    patterns = [f"{folder}/**/*.{kind}" for folder in folders for kind in ("py", "npz")] or ["**/*.py"]
    for path in sorted(path for pattern in patterns for path in package.glob(pattern)):
        digest.update(sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _is_whole(entry: Path) -> bool:
    from jax._src.compilation_cache import decompress_executable

    try:
        return bool(decompress_executable(entry.read_bytes()))
    except Exception:  # Which decompressor JAX uses, and so its error class, depends on the machine.
        return False
