"""The streams of posts in which the pair networks learn: real events, stories, and stories inside events."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from examples import HERE, digest, read_labels
from pairs import Stream

import ppl_tweetsum as ts
from ppl_tweetsum.classifier.classify import Stored, classify
from ppl_tweetsum.summaries.pairs import Pairs
from ppl_tweetsum.summaries.terms import Terms

PARAPHRASED, LEAST_DOCUMENTS = 100, 100
PLANTED, BACKGROUNDS = 8, (30, 150, 900)
"""Stories are also read so many at a time among real posts, lest a long stream seem to have no reversals."""


def event_corpus(folder: Path, tagger: ts.Tagger) -> ts.Corpus:
    """Return a real event, whose posts have the labels of their `numbers`."""
    posts = ts.read_posts(folder / "posts.jsonl.gz").select("id", "created_at", "text", "is_repost")
    posts = posts.with_columns(digest=pl.Series(map(digest, posts["text"])))
    labels = read_labels(HERE / "labels.tsv", "digest").select("digest", "grade", "numbers")
    return ts.Corpus.from_posts(posts.join(labels, "digest", "left"), merge_forms=True, tagger=tagger)


def story_corpora(
    stories: Sequence[pl.DataFrame], events: Sequence[ts.Corpus], tagger: ts.Tagger
) -> Iterator[ts.Corpus]:
    """Yield each story alone, short streams of real posts, and half of the stories planted in the events."""
    generator = np.random.default_rng(0)

    def corpus(parts: Sequence[pl.DataFrame]) -> ts.Corpus:
        start = datetime(2024, 1, 1, tzinfo=UTC)
        timed = [
            part.with_columns(
                created_at=pl.Series(
                    [start + timedelta(days=x) for x in np.sort(generator.random(len(part)))]
                )
            )
            for part in parts
        ]
        posts = pl.concat([*timed, stories[0].clear()], how="diagonal").with_columns(
            id=pl.row_index().cast(pl.String), is_repost=False
        )
        return ts.Corpus.from_posts(posts.sort("created_at"), merge_forms=True, tagger=tagger)

    yield from (corpus([story]) for story in stories)
    for number in range(PARAPHRASED):
        if (real := events[number % len(events)]).num_documents > LEAST_DOCUMENTS:
            yield corpus([_paraphrases(real, generator).with_columns(story=pl.lit("real"))])
    # The plain stories share their posts, which would merge.
    stories = [story for story in stories if not story["story"][0].startswith("plain/")]
    for number, first in enumerate(range(0, len(stories), 2 * PLANTED)):
        real = events[number % len(events)].documents.select("text")
        real = real.sample(min(BACKGROUNDS[number % len(BACKGROUNDS)], len(real)), seed=number)
        yield corpus([real, *stories[first : first + PLANTED]])


def _paraphrases(event: ts.Corpus, generator: np.random.Generator) -> pl.DataFrame:
    """Return a few labelled reports, each with the posts most like it. They are taken to reverse nothing."""
    terms, reports = (
        Terms.of(event),
        np.flatnonzero(event.posts["grade"].gather(event.documents["post"]).fill_null(0) >= 2),
    )
    seeds = generator.choice(reports, 4) if len(reports) else np.arange(4)
    return event.documents[np.unique([np.argsort(-terms.cosines(x))[:3] for x in seeds])].select("text")


def read_streams(corpora: Sequence[tuple[str | None, ts.Corpus]], stored: Stored) -> Iterator[Stream]:
    """Read the corpora, each with its event's name if it is real. The classifier should not know them."""
    # Hundreds of chunks can overflow the stack of a polars thread.
    posts, numbers = classify(pl.concat(corpus.documents["text"] for _, corpus in corpora).rechunk(), stored)
    ends = np.cumsum([corpus.num_documents for _, corpus in corpora]).tolist()
    for (event, corpus), (start, end) in zip(corpora, pairwise([0, *ends]), strict=True):
        own = numbers.filter(pl.col("text").is_between(start, end, "left")).with_columns(
            pl.col("text") - start
        )
        yield Stream(
            event, corpus.posts[corpus.documents["post"]], Pairs.of(corpus, posts[start:end], stored), own
        )
