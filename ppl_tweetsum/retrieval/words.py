"""Which posts have which words. It needs no tagger, so it is cheap enough for a whole stream."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from ppl_tweetsum.text import content_words

STEMS = 20
SHORTEST_STEM = 4


class WordTable(NamedTuple):
    """`has[post, word]` is 1 where the post has that word of `vocabulary`."""

    has: sparse.csr_array
    vocabulary: pl.Series


def hashtag_stems(matches: pl.Series) -> list[str]:
    """The commonest words of the matching texts, which `search_words` looks for inside hashtags."""
    word = pl.col("word")
    words = matches.unique().to_frame("text").select(word=content_words(pl.col("text")).list.unique())
    counts = words.explode("word").filter(word.str.len_chars() >= SHORTEST_STEM).group_by("word").len()
    return counts.sort("len", "word", descending=[True, False])["word"].head(STEMS).to_list()


def search_words(text: pl.Expr, stems: list[str]) -> pl.Expr:
    """A text's content words, and the `stems` inside its hashtags.

    >>> pl.select(search_words(pl.lit("Help now #PrayForLeeds"), ["leeds"])).item().to_list()
    ['help', 'prayforleeds', 'leeds']
    """
    if not stems:
        return content_words(text)
    hashtags = text.str.extract_all(r"#\w+").list.join("").str.to_lowercase()
    return content_words(text).list.concat(hashtags.str.extract_many(stems, overlapping=True))


def tabulate_words(texts: pl.Series, stems: list[str]) -> WordTable:
    """The table of `search_words`, with each row's words in the order of the vocabulary."""
    distinct = texts.unique(maintain_order=True).to_frame("text")
    words = distinct.select(word=search_words(pl.col("text"), stems)).with_row_index("row")
    pairs = words.explode("word").drop_nulls()
    vocabulary = pairs["word"].unique().sort()
    entries = pairs["row"].to_numpy(), _positions(pairs["word"], vocabulary)
    has = sparse.csr_array((np.ones(len(pairs), bool), entries), shape=(len(distinct), len(vocabulary)))
    return WordTable(has[_positions(texts, distinct["text"])], vocabulary)


def _positions(values: pl.Series, among: pl.Series) -> np.ndarray:
    index = among.to_frame("value").with_row_index()
    return values.to_frame("value").join(index, on="value", maintain_order="left")["index"].to_numpy()
