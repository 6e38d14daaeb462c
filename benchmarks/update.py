"""An update by a further tenth of posts, beside a fresh run on them all.

    python benchmarks/update.py POSTS

Each is a whole command, from files to summary and save. Each runs once beforehand, since it may compile for
the size of the corpus.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ppl_tweetsum as ts

TWEETSUM = Path(sys.executable).with_name("tweetsum")


class Seconds(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.1f} s of CPU)"


class Comparison(NamedTuple):
    update: Seconds
    fresh: Seconds

    @property
    def ratio(self) -> float:
        return self.update.wall / self.fresh.wall

    def __str__(self) -> str:
        return f"Adding a tenth: {self.update}, {self.ratio:.2f} of the {self.fresh} of a fresh command"


def tweetsum(*arguments: str | Path) -> Seconds:
    before = os.times()
    subprocess.run([TWEETSUM, *arguments], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    *cpu, wall = np.subtract(os.times(), before)
    return Seconds(wall, sum(cpu))


def measure(path: Path) -> Comparison:
    posts = ts.read_posts(path)
    with tempfile.TemporaryDirectory() as name:
        old, new, saved, rehearsed, fresh = (
            Path(name, x) for x in ("old.jsonl", "new.jsonl", "saved", "rehearsed", "fresh")
        )
        posts[: len(posts) * 10 // 11].write_ndjson(old)
        posts[len(posts) * 10 // 11 :].write_ndjson(new)
        tweetsum("summarize", old, "--save", saved)
        shutil.copytree(saved, rehearsed)
        updates = [tweetsum("update", folder, new) for folder in (rehearsed, saved)]
        afresh = [tweetsum("summarize", old, new, "--save", fresh) for _ in range(2)]
    return Comparison(updates[-1], afresh[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts", type=Path)
    print(measure(parser.parse_args().posts))
