"""Runs of tokens, as they are written in the post."""

import polars as pl

TOKEN_AND_SPACE = pl.col("token") + pl.when("space").then(pl.lit(" ")).otherwise(pl.lit(""))


def join_spans(tokens: pl.DataFrame, label: pl.Expr, **summaries: pl.Expr) -> pl.DataFrame:
    """Return a row per run of one text's tokens that share a `label`; tokens labelled null are in no run.

    The columns are `text`, `phrase` (an exact substring of the text) and the `summaries` of its tokens.
    """
    return (
        tokens.with_columns(label=label)
        .with_columns(span=pl.struct("text", "label").rle_id())
        .drop_nulls("label")
        .group_by("span", maintain_order=True)
        .agg(pl.col("text").first(), phrase=TOKEN_AND_SPACE.str.join(""), **summaries)
        .with_columns(pl.col("phrase").str.strip_chars_end())
        .drop("span")
    )
