"""Rebuild a corpus for posts that have been added to, edited or withdrawn."""

import numpy as np
import polars as pl
from jaxtyping import Int

from ppl_tweetsum.corpus.corpus import Corpus, read_tokens
from ppl_tweetsum.corpus.documents import group_posts
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.text.rows import expand, look_up


def joined_posts(known: pl.DataFrame, unseen: pl.DataFrame) -> pl.DataFrame:
    """Join both in time order, with the columns of either."""
    try:
        posts = pl.concat([known, unseen], how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A column of the new posts has another type ({error}). Rename or drop it."
        ) from None
    return posts.sort("created_at", maintain_order=True)


def former_rows(known: pl.DataFrame, posts: pl.DataFrame) -> Int[np.ndarray, " post"]:
    """Return the row in `known` of each of `posts`, or -1 for one that is new or has a new text."""
    same = ["id", "text"]
    rows = known.select(*same, row=pl.int_range(pl.len())).unique(same)
    return posts.select(same).join(rows, same, "left", maintain_order="left")["row"].fill_null(-1).to_numpy()


def rebuild(corpus: Corpus, posts: pl.DataFrame) -> Corpus:
    """Build the corpus of `posts` alone, as `corpus` was built, without reading its documents again."""
    grouping = group_posts(posts, corpus.group_duplicates)
    return Corpus.from_tokens(
        grouping,
        _tokens_reusing(corpus, grouping.documents["text"]),
        corpus.tagger,
        unit=corpus.unit,
        covariates=corpus.covariate_names,
        clock=corpus.clock.kind,
        merge_forms=corpus.merge_forms,
    )


def _tokens_reusing(corpus: Corpus, texts: pl.Series) -> pl.DataFrame:
    """Look the texts' tokens up in `corpus`, and have its tagger read the texts that it lacks."""
    known, tokens = corpus.documents["text"], corpus.known_tokens.rename({"document": "text"})
    places, others = look_up(texts, known)
    if len(others):
        read = read_tokens(corpus.tagger, others, corpus.is_tagged).with_columns(pl.col("text") + len(known))
        tokens = pl.concat([tokens, read.select(tokens.columns)], how="vertical_relaxed")
    text, row = expand(places, tokens["text"])
    return tokens[row].with_columns(text=pl.Series(text, dtype=pl.UInt32))
