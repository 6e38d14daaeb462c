"""Every speed ratio, each taken beside its yardstick in this run, with the hardware and versions.

    python benchmarks/speed.py POSTS [--only sweep mixing command small growth others]

POSTS should hold about 250,000 posts. Commands are run once beforehand, so that compiled code is cached.
All parts take about twenty minutes on 2 cores. `sweep` and `mixing` need tomotopy and MALLET.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

import polars as pl
import stream
import sweep
import tagging

import ppl_tweetsum as ts
from ppl_tweetsum import runtime
from ppl_tweetsum.text.tagging.pipelines import default_pipeline

OTHER_COMMANDS = [
    "read --format jsonl",
    "phrases --format jsonl",
    "search -q flood",
    "calendar",
    "summarize -q flood",
    "summarize --method sumbasic",
    "summarize --method eventrank",
    "summarize --inference variational",
    "summarize --paper",
    "summarize --report report.html --save saved",
]
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURING = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def cost(*command: str | Path) -> Cost:
    started = time.perf_counter()
    kilobytes = int(subprocess.check_output([sys.executable, "-S", "-c", MEASURING, *command]))
    return Cost(time.perf_counter() - started, kilobytes * 1024 / 1e9)


def tweetsum(command: str, path: Path, warm_up: bool = True) -> Cost:
    arguments = [Path(sys.executable).with_name("tweetsum"), *command.split(), path]
    return [cost(*arguments) for _ in range(1 + warm_up)][-1]


def sample_file(posts: pl.DataFrame, size: int) -> Path:
    path = Path(f"{size}.jsonl")
    posts.sample(size, seed=size).write_ndjson(path)
    return path


def time_sweep(path: Path) -> None:
    corpus = sweep.ungrouped(path)
    for num_topics in (10, 50):
        ms = sweep.per_sweep(corpus, num_topics)
        ratio = min(filter(None, [ms["tomotopy_ms"], ms["mallet_ms"]])) / ms["ours_ms"]
        print(f"K = {num_topics}: {ratio:.2f} times the faster peer, from {ms}")
    print(f"Our LDA, a topic for each word, K = 10: {sweep.ours_ms(corpus, 10, ts.models.lda):.0f} ms")


def time_mixing(path: Path) -> None:
    print(f"To MALLET's held-out likelihood: {sweep.mixing(sweep.ungrouped(path))}")


def time_command(path: Path) -> None:
    tags, whole = tagging.measure(ts.read_posts(path)["text"]), tweetsum("summarize", path)
    print(f"Tagging: {tags['times_stock_per_core']:.1f} times stock spaCy per core, from {tags}")
    print(f"The whole command: {whole}, {whole.seconds / tags['stock_s']:.2f} of stock spaCy's tagging")


def time_small(path: Path) -> None:
    posts, loading = ts.read_posts(path), f"import numpyro, spacy; spacy.load({str(default_pipeline())!r})"
    tweetsum("summarize", sample_file(posts, 900), warm_up=False)
    ours = median(
        tweetsum("summarize", sample_file(posts, size), False).seconds for size in (950, 1000, 1050)
    )
    imports = median(cost(sys.executable, "-c", loading).seconds for _ in range(3))
    print(f"Another 1,000 posts: {ours:.2f} s, {ours / imports:.2f} times the {imports:.2f} s of loading")


def time_growth(path: Path) -> None:
    posts, costs = ts.read_posts(path).select("id", "created_at", "text"), []
    for size in (100_000, 1_000_000):
        stream.write_stream(Path("new.jsonl"), posts.sample(100, seed=0), posts, size)
        costs.append(tweetsum("summarize", Path("new.jsonl"), warm_up=size == 100_000))
    time_ratio, memory_ratio = (large / small for small, large in zip(*costs, strict=True))
    print(f"Ten times the posts: {time_ratio:.1f} times the time and {memory_ratio:.1f} the memory")
    print(f"  100,000 new texts: {costs[0]}; a million, compiling too: {costs[1]}")


def time_others(path: Path) -> None:
    small = sample_file(ts.read_posts(path), 1000)
    for command in OTHER_COMMANDS:
        print(f"{command:44} 1,000 posts: {tweetsum(command, small)}; all: {tweetsum(command, path, False)}")


PARTS = {
    function.__name__.removeprefix("time_"): function
    for function in (time_sweep, time_mixing, time_command, time_small, time_growth, time_others)
}


def describe_machine() -> None:
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", details.read_text()) if details.exists() else []
    print(f"{names[0] if names else platform.machine()}, {runtime.cores()} cores, {platform.system()}")
    packages = (f"{name} {version(name)}" for name in ("jax", "numpyro", "spacy", "polars"))
    print(f"Python {platform.python_version()}", *packages, sep=", ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts", type=lambda name: Path(name).resolve())
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    ts.use_all_cores()
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in args.only:
            PARTS[part](args.posts)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
