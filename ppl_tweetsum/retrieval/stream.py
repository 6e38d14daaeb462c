"""A stream in memory. Of a long one only the plausible posts stay, and a sample stands for the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl
import polars.selectors as cs

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import spill
from ppl_tweetsum.io.history import IDENTITY
from ppl_tweetsum.retrieval.queries import match_queries
from ppl_tweetsum.text.word_table import hashtag_stems, tabulate_words, words_and_stems

MOST_RANKED = 400_000

_TEXT = pl.col("text")
_IDENTITY = cs.by_name(IDENTITY.names(), require_all=False)
_MATCHED = pl.col("_matched")


@dataclass(frozen=True)
class Stream:
    """The `posts` to rank. Another `passed_over` were only read, and `sample` is a random part of those."""

    posts: pl.DataFrame
    sample: pl.DataFrame = field(default_factory=pl.DataFrame)
    passed_over: int = 0

    def with_sample(self) -> pl.DataFrame:
        """Return the `IDENTITY` columns of the posts and then the sample, and how many each `stands_for`."""
        parts = [self.posts.select(_IDENTITY, stands_for=1.0)]
        if len(self.sample):
            weight = self.passed_over / len(self.sample)
            parts.append(self.sample.select(_IDENTITY, stands_for=weight))
        return pl.concat(parts, how="diagonal_relaxed")


def no_match(queries: Sequence[str], posts: int) -> InputError:
    """Make the error for queries that find nothing."""
    return InputError(
        f"None of the {posts:,} posts matches {' or '.join(map(repr, queries))}. A post needs every term of "
        'a query as a whole word: use fewer terms, or give alternatives, as in "flood|floods|flooding".'
    )


def gather_stream(
    batches: Iterable[pl.DataFrame], queries: Sequence[str], limit: int = MOST_RANKED
) -> Stream:
    """Keep all posts in time order or, of more than `limit`, the matches and about `limit` plausible others.

    A post is plausible if it has a word that goes with the queries. Memory then grows with the number of
    matches alone: the batches wait in a temporary file until those words are known.
    """
    held: list[pl.DataFrame] = []
    batches = iter(batches)
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) > limit:
            with spill.on_disk() as store:
                return _narrow(_write_batches(chain(held, batches), queries, store), queries, limit)
    return Stream(_in_time_order(held))


def _in_time_order(batches: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(batches, how="diagonal_relaxed").sort("created_at", maintain_order=True)


def _write_batches(
    batches: Iterable[pl.DataFrame], queries: Sequence[str], store: Callable[[pl.DataFrame], spill.Stored]
) -> list[spill.Stored]:
    """Write each batch with `_matched`, and a random `_draw` per post by which samples are taken."""
    on_disk = []
    rng = np.random.default_rng(0)
    with feedback.progress("Matching", None) as advance:
        for batch in batches:
            marked = batch.with_columns(_matched=match_queries(_TEXT, queries), _draw=rng.random(len(batch)))
            on_disk.append(store(marked))
            advance(len(batch))
    return on_disk


def _narrow(on_disk: list[spill.Stored], queries: Sequence[str], limit: int) -> Stream:
    total = sum(len(load()) for load in on_disk)
    rate = limit / 2 / total
    sampled = pl.col("_draw") < rate
    known = pl.concat(load().filter(_MATCHED | sampled).select(_TEXT, _MATCHED) for load in on_disk)
    if not known["_matched"].any():  # An update may still have the matches of its save.
        sample = [load().filter(sampled).select(_IDENTITY) for load in on_disk]
        return Stream(
            on_disk[0]().drop("_matched", "_draw").clear(), pl.concat(sample, how="diagonal_relaxed"), total
        )
    with feedback.progress("Learning the query's words"):
        stems = hashtag_stems(known.filter(_MATCHED)["text"])
        telling = _telling_words(known, stems, rate, limit).implode()
    plausible = _MATCHED | words_and_stems(_TEXT, stems).list.eval(pl.element().is_in(telling)).list.any()
    kept, sample = [], []
    with feedback.progress("Looking for candidates", total) as advance:
        for load in on_disk:
            batch = load()
            keep = batch.select(plausible).to_series()
            kept.append(batch.filter(keep).drop("_matched", "_draw"))
            sample.append(batch.filter(~keep, sampled).select(_IDENTITY))
            advance(len(batch))
    posts = _in_time_order(kept)
    return Stream(posts, pl.concat(sample, how="diagonal_relaxed"), total - len(posts))


def _telling_words(known: pl.DataFrame, stems: list[str], rate: float, limit: int) -> pl.Series:
    """Return the words whose posts most often match, as many as bring in about `limit` that do not."""
    has, vocabulary = tabulate_words(known["text"], stems)
    matched = known["_matched"].to_numpy()
    in_matches, in_sample = has[matched].sum(axis=0), has[~matched].sum(axis=0)
    # Adding one keeps a word that the sample happens to lack from looking certain.
    share = in_matches / (in_matches + (in_sample + 1) / rate)
    best_share = np.sort((has[~matched] * share).max(axis=1).toarray())[::-1]
    allowed = int(limit * rate)
    return vocabulary.filter(share > (best_share[allowed] if allowed < len(best_share) else 0))
