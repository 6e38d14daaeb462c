"""Find a spaCy pipeline: the one asked for, the installed default, or a copy fetched once."""

import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ppl_tweetsum import feedback, runtime
from ppl_tweetsum.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT = "en_core_web_md"
RELEASE = f"{DEFAULT}-3.8.0"
ARCHIVE = f"noarch/spacy-model-{RELEASE}-pyhd8ed1ab_0.conda"
SHA256 = "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c"
REMEDY = "Give --spacy-model the name or folder of a spaCy pipeline on this machine."


@cache
def load_pipeline(spacy_model: str | Path | None = None) -> "Language":
    """The stock pipeline, less the components that tagging does not need."""
    import spacy

    unused = ["parser", "senter", "ner"]
    if spacy_model is None:
        # Its 700,000 stored strings are half of the time to load, and none of its components reads them.
        unused.append("strings")
    source = spacy_model or default_pipeline()
    try:
        return spacy.load(source, exclude=unused)
    except (OSError, ImportError, ValueError) as error:
        raise InputError(f"Cannot load the spaCy pipeline {str(source)!r}: {error}\n{REMEDY}") from error


def component(nlp: "Language", name: str) -> Any:
    """The named component, which spaCy types as a bare function."""
    return nlp.get_pipe(name)


def default_pipeline() -> str | Path:
    if find_spec(DEFAULT):
        return DEFAULT
    folder = runtime.cache_folder() / RELEASE
    if not folder.exists():
        fetch(folder)
    return folder


def fetch(folder: Path) -> None:
    """Download the default pipeline beside `folder`, check its hash, and move it into place."""
    feedback.note(f"Fetching the spaCy pipeline {DEFAULT} (30 MB) from conda-forge, once, into {folder}.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        command = [sys.executable, "-P", str(Path(__file__).with_name("download.py")), ARCHIVE, scratch]
        child = subprocess.run(command, capture_output=True, text=True, check=False)
        if child.stdout.strip() != SHA256:
            cause = child.stderr.strip().splitlines()[-1] if child.returncode else "its hash is wrong"
            raise InputError(
                f"Cannot fetch {DEFAULT} from conda-forge ({cause}). Is the network up? {REMEDY}"
            )
        try:
            Path(scratch, "site-packages", DEFAULT, RELEASE).rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another run got there first.
                raise
