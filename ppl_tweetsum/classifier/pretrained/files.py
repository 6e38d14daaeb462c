"""Where the published networks' files are kept, and their one download."""

import os
from pathlib import Path
from typing import NamedTuple

from ppl_tweetsum import feedback
from ppl_tweetsum.cache import secured_folder
from ppl_tweetsum.errors import InputError, option

TOKENIZER_FILE, WEIGHTS_FILE = "tokenizer.json", "model.safetensors"


class Published(NamedTuple):
    """A model on the Hugging Face hub, at one commit."""

    name: str
    revision: str
    megabytes: int


ENCODER = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
)
RERANKER = Published("cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a", 92)


def folder_of(model: Published) -> Path:
    """Return the folder that holds the model's files. The hub is asked only for those that it lacks."""
    try:
        folder = Path(os.environ.get("TWEETSUM_MODELS") or secured_folder() / "models", model.name)
        if missing := [file for file in (TOKENIZER_FILE, WEIGHTS_FILE) if not (folder / file).is_file()]:
            from huggingface_hub import hf_hub_download

            feedback.note(f"Fetching {model.name} ({model.megabytes} MB) from Hugging Face, into {folder}.")
            for file in missing:
                hf_hub_download(model.name, file, revision=model.revision, local_dir=folder, token=False)
    except Exception as error:  # The client passes on the errors of its HTTP and storage libraries.
        raise InputError(
            f"{option('focus')} needs the model {model.name}, which cannot be fetched ({error}). Check the "
            f"network, or set TWEETSUM_MODELS to a folder with {TOKENIZER_FILE} and {WEIGHTS_FILE} in "
            f"{model.name}."
        ) from error
    return folder
