"""The table of which texts have which words. The search and the corpus both count with it."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import sparse

from ppl_tweetsum.text.rows import distinct
from ppl_tweetsum.text.words import content_words

HASHTAG_STEMS = 20
SHORTEST_STEM = 4


class WordTable(NamedTuple):
    """`has[text, word]` is true where the text has that word of `vocabulary`."""

    has: sparse.csr_array
    vocabulary: pl.Series


def count_pairs(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    """Return the matrix that counts how often each (row, column) occurs."""
    cells = np.asarray(rows), np.asarray(columns)
    return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape)


def word_numbers(words: pl.Expr, vocabulary: pl.Series | list[str]) -> pl.Expr:
    """Replace each word by its place in `vocabulary`, or by null if it has none."""
    return words.cast(pl.Enum(vocabulary), strict=False).to_physical().cast(pl.Int32)


def hashtag_stems(texts: pl.Series) -> list[str]:
    """Return the commonest words of `texts`, for `words_and_stems` to look for inside hashtags."""
    word = pl.col("word")
    words = texts.unique().to_frame("text").select(word=content_words(pl.col("text")).list.unique())
    counts = words.explode("word").filter(word.str.len_chars() >= SHORTEST_STEM).group_by("word").len()
    return counts.sort("len", "word", descending=[True, False])["word"].head(HASHTAG_STEMS).to_list()


def words_and_stems(text: pl.Expr, stems: list[str]) -> pl.Expr:
    """List a text's content words, and the `stems` inside its hashtags.

    >>> pl.select(words_and_stems(pl.lit("Help now #PrayForLeeds"), ["leeds"])).item().to_list()
    ['help', 'prayforleeds', 'leeds']
    """
    if not stems:
        return content_words(text)
    hashtags = text.str.extract_all(r"#\w+").list.join("").str.to_lowercase()
    return content_words(text).list.concat(hashtags.str.extract_many(stems, overlapping=True))


def tabulate_words(texts: pl.Series, stems: list[str]) -> WordTable:
    """Tabulate `words_and_stems`. It needs no tagger, so it is cheap enough for a whole stream."""
    first, number = distinct(texts)
    words = texts[first].to_frame("text").select(word=words_and_stems(pl.col("text"), stems))
    pairs = words.with_row_index("row").explode("word").drop_nulls()
    vocabulary = pairs["word"].unique().sort()
    columns = pairs.select(word_numbers(pl.col("word"), vocabulary)).to_series()
    counts = count_pairs(pairs["row"], columns, (len(first), len(vocabulary)))
    return WordTable(counts.astype(bool)[number], vocabulary)
