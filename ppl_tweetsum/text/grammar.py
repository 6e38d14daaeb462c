"""Chua and Asur's noun-phrase grammar, over a whole token table at once.

Base_NP := determiner? adjectives* nouns+
Conj_NP := Base_NP (of Base_NP)*

A number counts as an adjective or a noun, since "38" is what posts on a price are about.
"""

import numpy as np
import polars as pl

LETTERS = {"DET": "D", "ADJ": "A", "NUM": "9", "NOUN": "N", "PROPN": "N"}
BASE_NP = "D?[A9]*[N9]+"
CONJ_NP = f"{BASE_NP}(?:o{BASE_NP})*"


def letter() -> pl.Expr:
    """What a row of `token` and `pos` is to the grammar."""
    by_pos = pl.col("pos").replace_strict(LETTERS, default=".")
    return pl.when(pl.col("token").str.to_lowercase() == "of").then(pl.lit("o")).otherwise(by_pos)


def number_noun_phrases(text: pl.Series, letters: pl.Series) -> pl.Series:
    """Each token's noun phrase, numbered within its text; null outside one."""
    # A letter for each token makes the grammar a regular expression. Its matches and the single
    # letters between them tile the text.
    runs = (
        pl.DataFrame({"text": text, "run": letters})
        .group_by("text", maintain_order=True)
        .agg(pl.col("run").str.join(""))
        .with_columns(pl.col("run").str.extract_all(rf"{CONJ_NP}|\.+|."))
        .explode("run")
    )
    is_phrase = pl.col("run").str.contains("[N9]$")
    numbers = runs.select(noun_phrase=pl.when(is_phrase).then(is_phrase.cum_sum().over("text") - 1))
    return numbers.to_series().gather(np.repeat(np.arange(len(runs)), runs["run"].str.len_bytes()))
