"""Search quality on labelled streams, and on harder streams made from them.

    python benchmarks/search.py STREAMS_DIR OTHER_EVENTS_DIR [--paper]

The streams have a `query` and `on_topic` labels. The other events have labels and `keywords`. Each is hidden
among the streams' off-topic posts, and searched for by the keyword that finds nearest a third of it.
"""

import argparse
import json
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score, f1_score

import ppl_tweetsum as ts
from ppl_tweetsum.evaluation.events import find_events, read_event
from ppl_tweetsum.retrieval import match_queries
from ppl_tweetsum.text import content_words

Case = tuple[str, pl.DataFrame, tuple[str, ...]]
COLUMNS = ("created_at", "text", "on_topic")
ON_TOPIC = pl.col("on_topic")
SUBSAMPLES = 3
RIVALS = 3


def thinned_streams(folder: Path) -> Iterator[Case]:
    for posts, queries, _ in map(read_event, find_events(folder)):
        on, off = posts.filter(ON_TOPIC), posts.filter(~ON_TOPIC)
        yield "as labelled", posts, queries
        for seed in range(SUBSAMPLES):
            yield "a tenth of the event", pl.concat([on.sample(len(on) // 10, seed=seed), off]), queries
            yield "2% on topic", pl.concat([on.sample(len(off) // 49, seed=seed), off]), queries


def hidden_events(streams: Path, others: Path) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    taken = {folder.name: read_event(folder).posts.filter(~ON_TOPIC) for folder in find_events(streams)}
    chatter = pl.concat(posts.select(COLUMNS) for posts in taken.values())
    folders = [folder for folder in find_events(others) if folder.name not in taken]
    events = [read_event(folder).posts.filter(ON_TOPIC).select(COLUMNS) for folder in folders]
    for number, (folder, event) in enumerate(zip(folders, events, strict=True)):
        keywords = json.loads((folder / "event.json").read_text("utf-8"))["keywords"]
        shares = [event.select(match_queries(pl.col("text"), [each]).mean()).item() for each in keywords]
        queries = (keywords[np.abs(np.array(shares) - 1 / 3).argmin()],)
        rivals = [events[(number + step + 1) % len(events)] for step in range(RIVALS)]
        around = alongside(event, chatter, rng)
        yield "hidden in chatter", pl.concat([event, around]), queries
        yield "as 2% of chatter", pl.concat([event.sample(len(chatter) // 49, seed=0), around]), queries
        yield (
            "and 3 other events",
            pl.concat([event, alongside(event, pl.concat([chatter, *rivals]), rng)]),
            queries,
        )
        yield "nothing but the event", event, queries


def alongside(event: pl.DataFrame, posts: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The posts as off-topic ones, spread evenly over the event's time."""
    times = event["created_at"].dt.epoch("us").to_numpy()
    moved = pl.Series(rng.integers(times.min(), times.max(), len(posts))).cast(event.schema["created_at"])
    return posts.with_columns(created_at=moved, on_topic=False)


def centroid_scores(posts: pl.DataFrame) -> np.ndarray:
    """The usual query expansion: each post's cosine with the tf-idf centroid of the matches."""
    words = posts.select(content_words(pl.col("text"))).to_series().to_list()
    vectors = TfidfVectorizer(analyzer=list).fit_transform(words)
    return vectors @ np.asarray(vectors[posts["matched"].to_numpy()].mean(axis=0)).ravel()


def measure(posts: pl.DataFrame, queries: tuple[str, ...], paper: bool) -> dict[str, float]:
    found = ts.search(posts, queries, paper=paper)
    ranked = found.posts
    truth, missed = ranked["on_topic"].to_numpy(), ~ranked["matched"].to_numpy()
    return {
        "AP centroid": average_precision_score(truth[missed], centroid_scores(ranked)[missed]),
        "AP": average_precision_score(truth[missed], ranked["score"].to_numpy()[missed]),
        "F1 keywords": f1_score(truth, ~missed),
        "F1": f1_score(truth, ranked["selected"]),
        "rounds": len(found.rounds),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", type=Path)
    parser.add_argument("others", type=Path)
    parser.add_argument("--paper", action="store_true", help="rank by perplexity instead")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    cases = [*thinned_streams(arguments.streams), *hidden_events(arguments.streams, arguments.others)]
    table = pl.DataFrame(
        {"stream": name} | measure(posts, queries, arguments.paper) for name, posts, queries in cases
    )
    means = table.group_by("stream", maintain_order=True).agg(
        pl.len(), pl.all().mean(), worst_F1=pl.min("F1")
    )
    with pl.Config(float_precision=3, tbl_cols=-1, tbl_width_chars=160):
        print(means)


if __name__ == "__main__":
    main()
