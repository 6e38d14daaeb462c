"""The words by which events are told apart, and which of them are names."""

from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Float
from scipy import sparse

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.text.rows import batches
from ppl_tweetsum.text.word_table import SHORTEST_STEM, count_pairs
from ppl_tweetsum.text.words import plain_tokens, stem

MOST_WORDS, WORDS_IN_HASHTAGS = 4000, 100
NAME, NO_NAME = 0.1, 0.35
"""The shares of a word's uses in lower case up to which it surely is a name, and from which it is none."""


class Vocabulary(NamedTuple):
    """`has` is [document, word]. A hashtag also has the common words within it: #PrayForLeeds has "leeds"."""

    has: sparse.csr_array
    is_name: Float[np.ndarray, " word"]

    @classmethod
    def of(cls, corpus: Corpus) -> "Vocabulary":
        word, is_hashtag = pl.col("word"), pl.col("is_hashtag")
        texts = batches(corpus.documents["text"], "Finding names")
        uses = pl.concat(_uses(batch).with_columns(pl.col("document") + first) for first, batch in texts)
        plain = uses.filter(~is_hashtag, word.str.len_chars() >= SHORTEST_STEM)
        common = plain.group_by("word").len().sort("len", "word", descending=True).head(WORDS_IN_HASHTAGS)
        within = word.str.extract_many(pl.lit(common["word"]).implode(), overlapping=True)
        inner = uses.filter(is_hashtag).with_columns(within).explode("word", empty_as_null=True).drop_nulls()
        uses = pl.concat([uses, inner]).with_columns(
            word=pl.when(is_hashtag.mean().over("word") > 0.8).then(word).otherwise(stem(word))
        )
        words = (
            uses.group_by("word")
            .agg(
                documents=pl.col("document").n_unique(),
                lower=(pl.col("is_lower") & ~is_hashtag).sum() / ((~is_hashtag).sum() + 0.1 * pl.len()),
            )
            .filter(pl.col("documents") > 1)
            .sort("documents", "word", descending=True)
            .head(MOST_WORDS)
            .with_row_index()
        )
        pairs = uses.join(words, "word")
        has = count_pairs(pairs["document"], pairs["index"], (corpus.num_documents, len(words))).sign()
        return cls(has, np.asarray(np.interp(words["lower"], [NAME, NO_NAME], [1, 0]), np.float32))


def _uses(texts: pl.Series) -> pl.DataFrame:
    """Return a row for each word of each `document`, and whether it `is_hashtag` and `is_lower`."""
    token, word, text = pl.col("token"), pl.col("word"), pl.col("text")
    tokens = plain_tokens(texts, hashes=True)
    has_capital = tokens.select(token.str.contains(r"\p{Lu}").any().over(text)).to_series()
    uses = tokens.with_columns(
        is_hashtag=(token.shift() == "#") & (text.shift() == text), has_capital=has_capital
    )
    return uses.filter(~word.str.contains(r"^\d")).select(
        word.str.normalize("NFD").str.replace_all(r"\p{M}", ""),
        pl.col("is_hashtag").fill_null(False),
        document=text,
        # Lower case says nothing in a post that has no capital.
        is_lower=token.str.contains(r"^\p{Ll}") & pl.col("has_capital"),
    )
