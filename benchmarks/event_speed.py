"""Time and memory of SumBasic, EventRank, `phrases` and `calendar` as whole commands, by size of input.

python benchmarks/event_speed.py POSTS_FILE [--sizes 1000 25000 251802]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ppl_tweetsum import read_posts

COMMANDS = [
    "summarize --method sumbasic",
    "summarize --method eventrank",
    "phrases --format jsonl",
    "calendar",
]


def measure(command: list[str]) -> str:
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    cpu = used.ru_utime + used.ru_stime
    return f"{time.perf_counter() - started:5.1f} s, {cpu:5.1f} s of CPU, {used.ru_maxrss / 2**20:.2f} GiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 25_000, 251_802])
    arguments = parser.parse_args()
    posts = read_posts(arguments.posts)
    tweetsum = str(Path(sys.executable).with_name("tweetsum"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        for size in arguments.sizes:
            posts.sample(size, seed=0).write_ndjson(path)
            for command in COMMANDS:
                print(
                    f"{size:>8,} {command:30}", measure([tweetsum, *command.split(), str(path)]), flush=True
                )


if __name__ == "__main__":
    main()
