"""Make ppl_tweetsum/classifier/meanings.npz: a short vector for each common word of five languages.

    pip install torch transformers wordfreq
    python training/meanings.py

A multilingual sentence encoder reads each word alone, so translations and synonyms lie close together.
"""

import unicodedata
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from wordfreq import top_n_list

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = {"en": 22_000, "es": 11_000, "pt": 11_000, "it": 11_000, "fr": 11_000}
WIDTH, BATCH, LEVELS = 64, 256, 15
TARGET = Path(__file__).parents[1] / "ppl_tweetsum/classifier/meanings.npz"


def common_words() -> dict[str, str]:
    """Return each word under its spelling without accents. Of two that share one, the commoner stays."""
    ranked = sorted(
        (rank / count, word)
        for code, count in WORDS.items()
        for rank, word in enumerate(top_n_list(code, count))
    )
    words: dict[str, str] = {}
    for _, word in ranked:
        bare = "".join(x for x in unicodedata.normalize("NFD", word) if not unicodedata.combining(x))
        if bare.replace("'", "").isalpha():
            words.setdefault(bare, word)
    return dict(sorted(words.items()))


def encoded(words: list[str]) -> np.ndarray:
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    pieces = tokenizer(words)["input_ids"]
    lengths, vectors = np.array(list(map(len, pieces))), np.zeros((len(words), model.config.hidden_size))
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, len(alike) // BATCH + 1):
            with torch.inference_mode():
                vectors[rows] = model(torch.tensor([pieces[row] for row in rows])).last_hidden_state.mean(1)
    return vectors


def shortened(vectors: np.ndarray) -> np.ndarray:
    """Keep the principal components, half whitened, as small integers, which compress well."""
    left, singular, _ = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    short = left[:, :WIDTH] * np.sqrt(singular[:WIDTH])
    return np.round(short / np.abs(short).max(1, keepdims=True) * LEVELS).astype(np.int8)


if __name__ == "__main__":
    words = common_words()
    names = np.frombuffer("\n".join(words).encode(), np.uint8)
    np.savez_compressed(TARGET, words=names, vectors=shortened(encoded(list(words.values()))))
