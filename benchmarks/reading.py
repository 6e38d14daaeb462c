"""Time `read_posts` beside bare polars on the same files.

The texts of POSTS are repeated, with fresh ids and shuffled times, and saved as plain tables and in the
shapes of the sample exports. With --scan, one plain file is scanned instead, to show the peak of memory.

    python benchmarks/reading.py POSTS [--rows 1000000] [--scan]
"""

import argparse
import json
import logging
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from ppl_tweetsum.io import ReadOptions, read_posts, scan_posts

EXPORTS = Path(__file__).parents[1] / "tests/io/exports"
# The text and the id of each sample's first record, which serves as the template of all.
NESTED = {
    "twitter_v1_stream.jsonl": ("Quillmere Lantern Festival opens", "1797555068728250369"),
    "twarc2_flat.jsonl": ("Volunteers collected 412 lanterns", "1797907390264250383"),
    "zeeschuimer.ndjson": ("Volunteers collected 412 lanterns", "1797907390264250383"),
    "bluesky_jetstream.jsonl": ("Quillmere Lantern Festival opens", "3ktz4kgals222"),
}
REPEATS = 5


def plain_posts(source: Path, rows: int) -> Iterator[pl.DataFrame]:
    texts = pl.read_ndjson(source)["text"]
    for start in range(0, rows, len(texts)):
        row = start + pl.int_range(pl.len())
        created_at = pl.datetime(2024, 6, 3) + pl.duration(seconds=row.shuffle(seed=0))
        yield (
            texts.head(rows - start)
            .to_frame()
            .select(
                id=(1797555068728250369 + row).cast(pl.String),
                created_at=created_at.dt.to_string("%Y-%m-%dT%H:%M:%SZ"),
                text="text",
            )
        )


def write_plain(source: Path, rows: int, path: Path) -> None:
    with path.open("wb") as file:
        for place, posts in enumerate(plain_posts(source, rows)):
            if path.suffix == ".csv":
                posts.write_csv(file, include_header=place == 0)
            else:
                posts.write_ndjson(file)


def write_nested(source: Path, rows: int, path: Path) -> None:
    template = (EXPORTS / path.name).read_text("utf-8").partition("\n")[0]
    old_text, old_id = NESTED[path.name]
    with path.open("w", encoding="utf-8") as file:
        for posts in plain_posts(source, rows):
            for id, _, text in posts.iter_rows():
                print(template.replace(old_id, id).replace(old_text, json.dumps(text)[1:-1]), file=file)


def best_seconds(read: Callable[[Path], pl.DataFrame], path: Path, rows: int) -> tuple[float, float]:
    """The least wall time and the least processor time of several runs."""
    walls, cpus = [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        assert len(read(path)) == rows
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return min(walls), min(cpus)


def compare(source: Path, rows: int, folder: Path) -> None:
    print(f"{'file':26}{'rows':>10}{'polars s':>10}{'ours s':>8}{'ratio':>7}{'CPU ratio':>11}")
    for name in ("plain.csv", "plain.jsonl", *NESTED):
        path, size = folder / name, rows // 10 if name in NESTED else rows
        (write_nested if name in NESTED else write_plain)(source, size, path)
        bare_wall, bare_cpu = best_seconds(
            pl.read_csv if path.suffix == ".csv" else pl.read_ndjson, path, size
        )
        wall, cpu = best_seconds(read_posts, path, size)
        print(f"{name:26}{size:10,}{bare_wall:10.2f}{wall:8.2f}{wall / bare_wall:7.1f}{cpu / bare_cpu:11.1f}")
        path.unlink()


def scan(source: Path, rows: int, folder: Path) -> None:
    # Written by another process, so that this one's peak is the scan's.
    path = folder / "plain.jsonl"
    writer = multiprocessing.get_context("spawn").Process(target=write_plain, args=(source, rows, path))
    writer.start()
    writer.join()
    started = time.perf_counter()
    found = sum(map(len, scan_posts(path, ReadOptions())))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(
        f"Scanned {found:,} posts in {time.perf_counter() - started:.1f} s, with a peak of {peak_gb:.2f} GB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts", type=Path, help="JSON Lines with a key `text`")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--scan", action="store_true")
    arguments = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        (scan if arguments.scan else compare)(arguments.posts, arguments.rows, Path(folder))


if __name__ == "__main__":
    main()
