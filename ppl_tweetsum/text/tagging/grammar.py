"""Chua and Asur's noun-phrase grammar, over a whole token table at once.

Base_NP := determiner? adjectives* nouns+
Conj_NP := Base_NP (of Base_NP)*

A number counts as an adjective or a noun, since "38" is what posts on a price are about.
"""

import numpy as np
import polars as pl
from jaxtyping import UInt8

LETTERS = {"DET": "D", "ADJ": "A", "NUM": "9", "NOUN": "N", "PROPN": "N"}
BASE_NP = "D?[A9]*[N9]+"
CONJ_NP = f"{BASE_NP}(?:o{BASE_NP})*"


def letters(tokens: pl.DataFrame) -> UInt8[np.ndarray, " token"]:
    """Return the letter that stands for each token in the grammar's patterns, as a byte."""
    codes = {pos: ord(letter) for pos, letter in LETTERS.items()}
    by_pos = pl.col("pos").replace_strict(codes, default=ord("."))
    letter = pl.when(pl.col("token").str.to_lowercase() == "of").then(ord("o")).otherwise(by_pos)
    return tokens.select(letter.cast(pl.UInt8)).to_series().to_numpy()


def number_noun_phrases(text: pl.Series, letters: UInt8[np.ndarray, " token"]) -> pl.Series:
    """Number the noun phrases within each text. A token outside any gets null."""
    # With a letter for each token and a bar before each text, the grammar is a regular expression.
    spelling = np.insert(letters, np.flatnonzero(text.is_first_distinct()), ord("|")).tobytes().decode()
    runs = pl.Series([spelling]).str.extract_all(rf"{CONJ_NP}|\.+|.").explode()
    is_phrase, is_bar = runs.str.contains("[N9]$"), runs == "|"
    count = is_phrase.cum_sum()
    number = pl.when(is_phrase).then(count - pl.when(is_bar).then(count).forward_fill() - 1)
    run = np.repeat(np.arange(len(runs), dtype=np.uint32), runs.str.len_bytes() - is_bar)
    return pl.select(noun_phrase=number).to_series().gather(run)
