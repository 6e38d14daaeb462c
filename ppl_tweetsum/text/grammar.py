"""Chua and Asur's noun-phrase grammar, over a whole token table at once.

Base_NP := determiner? adjectives* nouns+
Conj_NP := Base_NP (of Base_NP)*
"""

import polars as pl

BASE_NP = "D?A*N+"
CONJ_NP = f"{BASE_NP}(?:o{BASE_NP})*"
LETTERS = {"DET": "D", "ADJ": "A", "NUM": "A", "NOUN": "N", "PROPN": "N"}


def number_noun_phrases(tokens: pl.DataFrame) -> pl.Series:
    """Each token's noun phrase, numbered within its text; null outside one."""
    letter = (
        pl.when(pl.col("token").str.to_lowercase() == "of")
        .then(pl.lit("o"))
        .otherwise(pl.col("pos").replace_strict(LETTERS, default="."))
    )
    runs = (
        tokens.group_by("text", maintain_order=True)
        .agg(run=letter.str.join(""))
        .with_columns(pl.col("run").str.extract_all(f"{CONJ_NP}|."))
        .explode("run")
    )
    is_phrase = pl.col("run").str.ends_with("N")
    number = pl.when(is_phrase).then(is_phrase.cum_sum().over("text") - 1)
    return runs.select(
        noun_phrase=number.cast(pl.UInt32).repeat_by(pl.col("run").str.len_bytes()).explode()
    ).to_series()
