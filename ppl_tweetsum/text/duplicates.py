"""Groups of near-duplicate texts."""

import numpy as np
import polars as pl

from ppl_tweetsum.text.words import content_words


def group_texts(texts: pl.Series) -> np.ndarray:
    """The near-duplicate group of each text, numbered by first appearance."""
    words = content_words(pl.col("text")).list.join(" ")
    key = pl.when(words == "").then("text").otherwise(words)
    rows = texts.to_frame("text").with_row_index().with_columns(key=key)
    return (
        rows.select(pl.col("index").min().over("key").rank("dense") - 1)
        .to_series()
        .to_numpy()
        .astype(np.int32)
    )
