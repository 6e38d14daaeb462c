"""Find a spaCy pipeline: the one asked for, the installed default, or a copy fetched once."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock

from ppl_tweetsum import feedback
from ppl_tweetsum.cache import cache_folder, close_to_others, secured_folder
from ppl_tweetsum.errors import InputError, option

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT = "en_core_web_md"
RELEASE = f"{DEFAULT}-3.8.0"
ARCHIVE = f"noarch/spacy-model-{RELEASE}-pyhd8ed1ab_0.conda"
SHA256 = "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c"
CONTENTS_SHA256 = "046bf2c00bff9a6bb31d4f89faba1c72d45f20991abcb0e130f5d6e3639b0819"
DOWNLOAD = [sys.executable, "-P", str(Path(__file__).with_name("download.py"))]


@cache
def load_pipeline(spacy_model: str | Path | None = None) -> "Language":
    """Load a pipeline, without the components that tagging does not need."""
    import spacy

    unused = ["parser", "senter", "ner"]
    if spacy_model is None:
        # Its 700,000 stored strings are half of the time to load, and none of its components reads them.
        unused.append("strings")
    source = spacy_model or default_pipeline()
    try:
        return spacy.load(source, exclude=unused)
    except (OSError, ImportError, ValueError) as error:
        raise InputError(
            f"Cannot load the spaCy pipeline {str(source)!r}: {error}\nInstall it, or {_remedy()}"
        ) from error


def _remedy() -> str:
    return f"give {option('spacy_model')} the name or folder of a spaCy pipeline on this machine."


def component(nlp: "Language", name: str) -> Any:
    """Return the named component, which spaCy types as a bare function."""
    return nlp.get_pipe(name)


def default_pipeline() -> str | Path:
    """Return the installed package's name, or else the folder of the cached copy, fetched if not whole."""
    if find_spec(DEFAULT):
        return DEFAULT
    try:
        folder = secured_folder() / RELEASE
        if not _is_whole(folder):
            with filelock.FileLock(folder.with_name("fetch.lock"), mode=0o600):
                if not _is_whole(folder):  # Otherwise a run that started at the same time got there first.
                    _fetch(folder)
    except OSError as error:
        raise InputError(
            f"Cannot keep {DEFAULT} in {cache_folder()} ({error.strerror}). "
            f"Set TWEETSUM_CACHE to a folder that can be written, or {_remedy()}"
        ) from error
    return folder


def contents_hash(folder: Path) -> str:
    """Hash the names and bytes of the files under `folder`, but for hidden ones."""
    digest = hashlib.sha256()
    for name in sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()
    ):
        with (folder / name).open("rb") as file:
            digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _is_whole(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    for path in (folder, *folder.rglob("*")):
        close_to_others(path)
    return contents_hash(folder) == CONTENTS_SHA256


def _fetch(folder: Path) -> None:
    """Download the default pipeline beside `folder`, check its hash, and move it into place in one step."""
    when = "in place of the damaged copy in" if folder.exists() else "once, into"
    feedback.note(f"Fetching the spaCy pipeline {DEFAULT} (30 MB) from conda-forge, {when} {folder}.")
    for left_by_a_kill in folder.parent.glob(f"{RELEASE}.part-*"):
        shutil.rmtree(left_by_a_kill)
    with tempfile.TemporaryDirectory(prefix=f"{RELEASE}.part-", dir=folder.parent) as scratch:
        child = subprocess.run([*DOWNLOAD, ARCHIVE, scratch], capture_output=True, text=True, check=False)
        if child.stdout.strip() != SHA256:
            failure = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
            cause = failure if child.returncode else "the download has the wrong hash"
            raise InputError(
                f"Cannot fetch {DEFAULT} from conda-forge ({cause}). Check the network, or {_remedy()}"
            )
        fetched = Path(scratch, "site-packages", DEFAULT, RELEASE)
        for path in (fetched, *fetched.rglob("*")):
            close_to_others(path)
        if folder.exists():
            folder.rename(Path(scratch, "damaged"))
        fetched.rename(folder)
