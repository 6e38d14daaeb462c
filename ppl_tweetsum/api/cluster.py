"""One corpus for all the processes of a `jax.distributed` job, each reading and tagging its own share."""

from io import BytesIO
from typing import Any

import jax
import numpy as np
import polars as pl
from jax.experimental.multihost_utils import process_allgather

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.corpus.corpus import read_tokens
from ppl_tweetsum.corpus.documents import group_posts
from ppl_tweetsum.corpus.phrases import TAGGED_UNITS
from ppl_tweetsum.io import read_posts
from ppl_tweetsum.text import Tagger


def shared_corpus(
    posts: pl.DataFrame, *, group_duplicates: bool = True, tagger: Tagger | None = None, **options: Any
) -> Corpus:
    """`Corpus.from_posts` of every process's `posts` together. All must call it, and all get the same.

    A post that two processes have read counts once.
    """
    tagger = tagger or Tagger()
    grouping = group_posts(read_posts(_gathered(posts), include_private=True), group_duplicates)
    texts = grouping.documents["text"]
    first, stop = ((jax.process_index() + end) * len(texts) // jax.process_count() for end in (0, 1))
    tagged = options.get("unit") in TAGGED_UNITS
    ours = read_tokens(tagger, texts[first:stop], tagged).with_columns(pl.col("text") + first)
    return Corpus.from_tokens(grouping, pl.concat(_gathered(ours)), tagger, **options)


def _gathered(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """Every process's frame, in the order of the processes."""
    frame.write_ipc(buffer := BytesIO(), compression="lz4")
    ours = np.frombuffer(buffer.getvalue(), np.uint8)
    sizes = process_allgather(np.array(len(ours)))
    everyone = process_allgather(np.pad(ours, (0, sizes.max() - len(ours))))
    return [pl.read_ipc(data[:size].tobytes()) for data, size in zip(everyone, sizes, strict=True)]
