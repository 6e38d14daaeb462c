"""An update by the last tenth of the posts, beside a fresh run on them all.

    python benchmarks/update.py POSTS

Each is timed as a whole command, from files to summary and save, and as the library's fit alone. Everything
runs twice: the first time may compile for the size of the corpus, and the second finds that in the cache.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import ppl_tweetsum as ts

TWEETSUM = Path(sys.executable).with_name("tweetsum")


def seconds(work: Callable[[], Any]) -> dict[str, float]:
    """On the wall clock, and summed over cores and child processes."""
    before = os.times()
    work()
    *cpu, wall = np.subtract(os.times(), before)
    return {"wall": round(wall, 1), "cpu": round(sum(cpu), 1)}


def tweetsum(*arguments: Any) -> None:
    subprocess.run([TWEETSUM, *arguments], check=True, stdout=subprocess.DEVNULL)


def commands(old: pl.DataFrame, new: pl.DataFrame, folder: Path) -> dict[str, Any]:
    files = folder / "old.jsonl", folder / "new.jsonl"
    old.write_ndjson(files[0])
    new.write_ndjson(files[1])
    tweetsum("summarize", files[0], "--save", folder / "old")
    copies = [shutil.copytree(folder / "old", folder / name) for name in ("first", "second")]
    fresh = ["summarize", *files, "--save", folder / "fresh"]
    return {
        "fresh_s": [seconds(lambda: tweetsum(*fresh)) for _ in copies],
        "update_s": [seconds(lambda copy=copy: tweetsum("update", copy, files[1])) for copy in copies],
    }


def library(old: pl.DataFrame, new: pl.DataFrame, folder: Path) -> dict[str, Any]:
    fits = {}

    def fresh() -> None:
        fits["fresh"] = ts.fit(
            ts.models.gdtm,
            ts.Corpus.from_posts(pl.concat([old, new])),
            inference=ts.CollapsedGibbs(num_draws=40),
        )

    def update(saved: Any) -> None:
        fits["update"] = saved.update(new)

    saves = [ts.load(folder / "old") for _ in range(2)]
    return {
        "fresh_s": [seconds(fresh) for _ in saves],
        "update_s": [seconds(lambda saved=saved: update(saved)) for saved in saves],
        **{f"{name}_log_joint_per_word": per_word(fit) for name, fit in fits.items()},
        "old_posts_that_keep_their_topic": kept_topics(saves[0], fits["update"]),
    }


def per_word(fit: Any) -> float:
    return round(fit.log_joint.mean() / fit.corpus.length.sum(), 3)


def kept_topics(before: Any, after: Any) -> float:
    old = before.post_topics.argmax(1)
    return round(np.mean(old == after.post_topics[~after.arrived].argmax(1)), 3)


def measure(path: Path) -> dict[str, Any]:
    posts = ts.read_posts(path)
    old, new = posts[: len(posts) * 10 // 11], posts[len(posts) * 10 // 11 :]
    with tempfile.TemporaryDirectory() as folder:
        by_command = commands(old, new, Path(folder))
        return {
            "old": len(old),
            "new": len(new),
            "command": by_command,
            "library": library(old, new, Path(folder)),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("posts", type=Path)
    ts.use_all_cores()
    print(json.dumps(measure(parser.parse_args().posts), indent=1))
