"""A corpus that grows: which posts are new to it, and the corpus with them."""

import numpy as np
import polars as pl

from ppl_tweetsum.corpus.corpus import Corpus
from ppl_tweetsum.corpus.documents import group_posts
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.text.rows import expand

_CONTENT = ("created_at", "text", "is_repost")


def unseen_posts(known: pl.DataFrame, posts: pl.DataFrame, rows_read: int) -> pl.DataFrame:
    """Those of `posts` that are not among `known`, each with an id that no known post has.

    Posts are told by their ids, unless those may be row numbers: none exceeds `rows_read`, or one is a known
    post's of another time. Then the nth post of a time and text is the nth known post of that time and text.
    """
    shared = posts.select("id", "created_at").join(known.select("id", known_at="created_at"), "id")
    numbered = (posts["id"].cast(pl.Int64, strict=False) <= rows_read).fill_null(False).all()
    if not numbered and (shared["created_at"] == shared["known_at"]).all():
        return posts.join(known, "id", "anti", maintain_order="left")
    copy = pl.int_range(pl.len()).over(_CONTENT).alias("_copy")
    nearby = known.join(posts, "created_at", "semi").select(*_CONTENT, copy)
    unseen = posts.with_columns(copy).join(nearby, nearby.columns, "anti", maintain_order="left")
    return unseen.drop("_copy").with_columns(_free_ids(unseen["id"], known["id"]))


def _free_ids(ids: pl.Series, taken: pl.Series) -> pl.Series:
    """`ids`, with the first suffix of #2, #3... that frees them all on those that are taken."""
    clashes = ids.is_in(taken.implode())
    in_use = pl.concat([taken, ids]).implode()
    number = 2
    while (ids.filter(clashes) + f"#{number}").is_in(in_use).any():
        number += 1
    return (ids + f"#{number}").zip_with(clashes, ids)


def joined_posts(known: pl.DataFrame, unseen: pl.DataFrame) -> pl.DataFrame:
    """Both in time order, with the columns of either."""
    try:
        posts = pl.concat([known, unseen], how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A column of the new posts has another type ({error}). Rename or drop it."
        ) from None
    return posts.sort("created_at", maintain_order=True)


def former_rows(known: pl.DataFrame, unseen: pl.DataFrame) -> np.ndarray:
    """For each row of `joined_posts`, its row in `known`, or -1."""
    times = np.concatenate([posts["created_at"].dt.epoch("us") for posts in (known, unseen)])
    rows = np.argsort(times, kind="stable")
    return np.where(rows < len(known), rows, -1)


def extend(corpus: Corpus, unseen: pl.DataFrame) -> Corpus:
    """Build the corpus of the old posts and the new, without tagging an old document again."""
    grouping = group_posts(joined_posts(corpus.posts, unseen), corpus.group_duplicates)
    return Corpus.from_tokens(
        grouping,
        _tokens_reusing(corpus, grouping.documents["text"]),
        corpus.tagger,
        unit=corpus.unit,
        covariates=corpus.covariate_names,
        clock=corpus.clock.kind,
    )


def _tokens_reusing(corpus: Corpus, texts: pl.Series) -> pl.DataFrame:
    """Look the texts' tokens up in `corpus`, and have its tagger tag the texts that it lacks."""
    known, tokens = corpus.documents["text"], corpus.tokens.rename({"document": "text"})
    others = texts.filter(~texts.is_in(known.implode()))
    if len(others):
        tagged = corpus.tagger.tag(others).with_columns(pl.col("text") + len(known))
        tokens = pl.concat([tokens, tagged.select(tokens.columns)], how="vertical_relaxed")
    sources = pl.concat([known, others])
    first = sources.arg_unique()
    text, row = expand(texts.replace_strict(sources[first], first).to_numpy(), tokens["text"])
    return tokens[row].with_columns(text=pl.Series(text, dtype=pl.UInt32))
