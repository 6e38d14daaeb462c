"""Time and memory of `tweetsum search` on a very long stream, and how well it finds an event hidden there.

    python benchmarks/stream.py EVENT_FOLDER BACKGROUND_FILE [--posts 10000000]

The event's on-topic posts occur once each. Every other post is new: halves of two background posts and a
made-up rare word, at a random time.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from ppl_tweetsum import read_posts
from ppl_tweetsum.evaluation.events import read_event

BATCH = 250_000


def write_stream(path: Path, event: pl.DataFrame, background: pl.DataFrame, size: int) -> None:
    rng = np.random.default_rng(0)
    words = pl.col("text").str.split(" ")
    half = words.list.len() // 2
    starts, ends = background.select(
        a=words.list.head(half).list.join(" "), b=words.list.tail(half).list.join(" ")
    )
    times = event["created_at"].dt.epoch("us").to_numpy()
    with path.open("wb") as file:
        event.write_ndjson(file)
        for first in range(len(event), size, BATCH):
            count = min(BATCH, size - first)
            start, end = rng.integers(len(background), size=(2, count))
            rare = " w" + pl.Series(rng.zipf(1.2, count)).cast(pl.String) + " "
            pl.DataFrame(
                {
                    "id": "filler" + pl.Series(np.arange(first, first + count)).cast(pl.String),
                    "created_at": pl.Series(rng.integers(times.min(), times.max(), count), dtype=pl.Int64),
                    "text": starts[start] + rare + ends[end],
                }
            ).cast({"created_at": event.schema["created_at"]}).write_ndjson(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("event", type=Path, help="an event folder with a query and on_topic labels")
    parser.add_argument("background", type=Path, help="posts about anything else")
    parser.add_argument("--posts", type=int, default=10_000_000)
    arguments = parser.parse_args()
    event = read_event(arguments.event)
    planted = event.posts.filter("on_topic").select("id", "created_at", "text")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stream.jsonl")
        write_stream(path, planted, read_posts(arguments.background), arguments.posts)
        command = [Path(sys.executable).with_name("tweetsum"), "search", path, "--format", "jsonl"]
        started = time.perf_counter()
        printed = subprocess.check_output(command + [f"--query={query}" for query in event.queries])
        seconds = time.perf_counter() - started
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = pl.read_ndjson(printed).with_columns(right=pl.col("id").is_in(planted["id"].implode()))
    print(f"{arguments.posts:,} posts, {len(planted):,} on topic")
    print(f"{seconds:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss / 2**20:.2f} GiB")
    for name, kept in (("keywords", found.filter("matched")), ("search", found)):
        right = kept["right"].sum()
        print(f"{name}: precision {right / len(kept):.2f}, recall {right / len(planted):.2f}")


if __name__ == "__main__":
    main()
