"""Labelled streams to search, made of labelled events. `search.py` scores on them, and training uses half."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

from ppl_tweetsum.evaluation.events import find_events, read_event
from ppl_tweetsum.retrieval import match_queries
from ppl_tweetsum.text.word_table import hashtag_stems

COLUMNS = ("created_at", "text", "on_topic")
ON_TOPIC = pl.col("on_topic")
SUBSAMPLES = 3
RIVALS = 3
NARROW_QUERIES = {
    "2013_alberta_floods": ["calgary flood", "yycflood", '"high river"'],
    "2013_boston_bombings": ["boston explosion", "prayforboston", "boston suspect"],
    "2013_west_texas_explosion": ["waco", "fertilizer", "prayfortexas"],
}


class Case(NamedTuple):
    """Posts labelled `on_topic`, and the queries for them. Nothing is fitted to a case that is `held_out`."""

    stream: str
    posts: pl.DataFrame
    queries: tuple[str, ...]
    held_out: bool = False


def add_folders(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("streams", type=Path, help="events with a `query`, among posts that are off topic")
    parser.add_argument("events", type=Path, help="events with `keywords`")
    parser.add_argument("more", type=Path, nargs="*", help="further folders of events")


def all_cases(folders: argparse.Namespace) -> Iterator[Case]:
    streams = {folder.name: read_event(folder) for folder in find_events(folders.streams)}
    chatter = pl.concat(event.posts.filter(~ON_TOPIC).select(COLUMNS) for event in streams.values())
    for name, (posts, queries, _) in streams.items():
        yield from thinned(posts.select(COLUMNS), queries, NARROW_QUERIES.get(name, []))
    yield from hidden(find_events(folders.events), set(streams), chatter)
    for collection in (folders.events, *folders.more):
        yield from mixed(collection, chatter)


def thinned(posts: pl.DataFrame, queries: tuple[str, ...], narrow: list[str]) -> Iterator[Case]:
    on, off = posts.filter(ON_TOPIC), posts.filter(~ON_TOPIC)
    yield Case("as labelled", posts, queries)
    for seed in range(SUBSAMPLES):
        yield Case("a tenth of the event", pl.concat([on.sample(len(on) // 10, seed=seed), off]), queries)
        yield Case("2% on topic", pl.concat([on.sample(len(off) // 49, seed=seed), off]), queries)
    for query in narrow:
        yield Case("a narrow query", posts, (query,))
        yield Case("a narrow query, on topic only", on, (query,))


def hidden(folders: list[Path], skipped: set[str], chatter: pl.DataFrame) -> Iterator[Case]:
    """Hide each event in chatter, and search for it by the keyword that finds nearest a third of it."""
    rng = np.random.default_rng(0)
    numbers = [number for number, folder in enumerate(folders) if folder.name not in skipped]
    events = [read_event(folders[number]).posts.filter(ON_TOPIC).select(COLUMNS) for number in numbers]
    for place, (number, event) in enumerate(zip(numbers, events, strict=True)):
        shares = shares_found(event, keywords(folders[number]))
        queries = (min(shares, key=lambda query: abs(shares[query] - 1 / 3)),)
        rivals = [events[(place + step + 1) % len(events)] for step in range(RIVALS)]
        around = alongside(event, chatter, rng)
        made = {
            "hidden in chatter": [event, around],
            "as 2% of chatter": [event.sample(len(chatter) // 49, seed=0), around],
            "and 3 other events": [event, alongside(event, pl.concat([chatter, *rivals]), rng)],
            "nothing but the event": [event],
        }
        yield from (Case(name, pl.concat(parts), queries, number % 2 == 1) for name, parts in made.items())


def mixed(collection: Path, chatter: pl.DataFrame) -> Iterator[Case]:
    """Search for each event by queries that find about a third and a tenth of it, alone and among others."""
    rng, folders = np.random.default_rng(0), find_events(collection)
    files = [read_event(folder).posts for folder in folders]
    files = [
        (each if "on_topic" in each else each.with_columns(on_topic=True)).select(COLUMNS) for each in files
    ]
    events = [posts.filter(ON_TOPIC) for posts in files]
    vectors = TfidfVectorizer(stop_words="english").fit_transform(" ".join(each["text"]) for each in events)
    likest = ((vectors @ vectors.T).toarray() - np.eye(len(events))).argmax(axis=1)
    for number, event in enumerate(events):
        others = [each.with_columns(on_topic=False) for each in events if each is not event]
        four = [moved(others[n], event, rng.uniform(-2, 2)) for n in rng.permutation(len(others))[:4]]
        made = {
            "alone": [event],
            "as collected": [files[number]],
            "half chatter": [event, alongside(event, chatter.sample(len(event), seed=number), rng)],
            "5 events in a week": [event, *four],
            "the likest event at once": [event, moved(events[likest[number]], event, 0)],
            "the likest 2 days before": [event, moved(events[likest[number]], event, -2)],
            "the likest 2 days after": [event, moved(events[likest[number]], event, 2)],
            "all events": [event, *others],
        }
        if files[number]["on_topic"].all():
            del made["as collected"]
        shares = shares_found(event, keywords(folders[number]) or hashtag_stems(event["text"]))
        minority = [query for query, share in shares.items() if 0 < share < 0.5] or list(shares)
        nearest = (min(minority, key=lambda query: abs(shares[query] - aim)) for aim in (1 / 3, 1 / 10))
        for query in dict.fromkeys(nearest):
            for name, parts in made.items():
                yield Case(f"{collection.name}: {name}", pl.concat(parts), (query,), number % 2 == 1)


def keywords(folder: Path) -> list[str]:
    return json.loads((folder / "event.json").read_text("utf-8")).get("keywords", [])


def shares_found(event: pl.DataFrame, queries: list[str]) -> dict[str, float]:
    return {query: event.select(match_queries(pl.col("text"), [query]).mean()).item() for query in queries}


def alongside(event: pl.DataFrame, posts: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The posts as off-topic ones, spread evenly over the event's time."""
    times = event["created_at"].dt.epoch("us").to_numpy()
    spread = pl.Series(rng.integers(times.min(), times.max(), len(posts))).cast(event.schema["created_at"])
    return posts.with_columns(created_at=spread, on_topic=False)


def moved(other: pl.DataFrame, event: pl.DataFrame, days: float) -> pl.DataFrame:
    """Another event's posts as off-topic ones, moved to start that many `days` after the event does."""
    time = pl.col("created_at")
    start = pl.lit(event["created_at"].quantile(0.1)) + pl.duration(hours=int(24 * days))
    return other.with_columns(created_at=start + (time - other["created_at"].quantile(0.1)), on_topic=False)
