"""Every speed ratio, each taken beside its yardstick in this run, with the hardware and versions.

    python benchmarks/speed.py POSTS [--only PART...]

POSTS should hold about 250,000 posts. Unless a line says otherwise, compiled code is in the cache.
All parts take about twenty minutes on 2 cores. `sweep`, `phrases` and `mixing` need tomotopy and MALLET.
"""

import argparse
import compileall
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import polars as pl
import processes
import stream
import sweep
import tagging
import update

import ppl_tweetsum as ts
from ppl_tweetsum import runtime
from ppl_tweetsum.text.tagging.pipelines import default_pipeline

OTHER_COMMANDS = [
    "read --format jsonl",
    "phrases --format jsonl",
    "search -q flood",
    "calendar",
    "summarize -q flood",
    "summarize --format json",
    "summarize --by day",
    "summarize --by event",
    "summarize --focus casualties",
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


def against(name: str, ours: float, peers: dict[str, float | None], peer: str | None = None) -> None:
    """Print a sweep's time as a multiple of a peer's, by default the faster one's."""
    times = {tool.removesuffix("_ms"): ms for tool, ms in peers.items() if ms}
    peer = peer if peer in times else min(times, key=times.get)
    listed = ", ".join(f"{tool} {ms:.0f}" for tool, ms in times.items())
    print(f"{name}: {ours:.1f} ms ({listed}), {times[peer] / ours:.2f} times {peer}", flush=True)


def time_sweep(path: Path) -> None:
    corpus = sweep.ungrouped(path)
    for count in (10, 100, 500):
        peers = sweep.peers_ms(corpus, count)
        against(f"The default model, K = {count}", sweep.ours_ms(corpus, count), peers)
        if count <= 100:
            against(f"GDTM by posts, K = {count}", sweep.ours_ms(corpus, count, ts.models.gdtm), peers)
            against(f"LDA, K = {count}", sweep.ours_ms(corpus, count, ts.models.lda), peers, "mallet")


def time_phrases(path: Path) -> None:
    corpus = sweep.ungrouped(path, "noun_phrase")
    for count in (10, 100):
        peers = sweep.peers_ms(corpus, count)
        for name, model in [("NP+LDA", ts.models.np_lda), ("GDTM by noun phrases", ts.models.gdtm)]:
            against(f"{name}, K = {count}", sweep.ours_ms(corpus, count, model), peers, "mallet")


def time_mixing(path: Path) -> None:
    target, seconds = sweep.mixing(ts.read_posts(path))
    for name, by_seed in seconds.items():
        listed, ratio = ", ".join(f"{x:.1f}" for x in by_seed), median(by_seed) / median(seconds["MALLET"])
        print(f"To {target:.3f} nat held out, {name}: {listed} s, a median of {ratio:.2f} of MALLET's")


def time_command(path: Path) -> None:
    tags, whole = tagging.measure(ts.read_posts(path)["text"]), tweetsum("summarize", path)
    print(f"Tagging: {tags['times_stock_per_core']:.1f} times stock spaCy per core, from {tags}")
    print(
        f"The whole command: {whole}, {tags['stock_s'] / whole.seconds:.1f} times as fast as stock spaCy tags"
    )


def time_first(path: Path) -> None:
    """Time first runs, in a cache that holds nothing but the spaCy pipeline."""
    posts, loading = ts.read_posts(path), f"import numpyro, spacy; spacy.load({str(default_pipeline())!r})"
    imports = median(cost(sys.executable, "-c", loading).seconds for _ in range(3))
    if isinstance(pipeline := default_pipeline(), Path):
        shutil.copytree(pipeline, Path("cache", pipeline.name))
    with patch.dict(os.environ, TWEETSUM_CACHE=str(Path("cache").resolve())):
        empty, *others = (
            tweetsum("summarize", sample_file(posts, size), False).seconds
            for size in (1900, 1950, 2000, 2050)
        )
        for name, seconds in [("empty cache", empty), ("new ones", median(others))]:
            print(
                f"2,000 posts, {name}: {seconds:.2f} s, {seconds / imports:.2f} times loading's {imports:.2f}"
            )
        for name, command, size in [
            ("A new size, 10,000 posts", "summarize", 10_000),
            ("Then 11,000 posts", "summarize", 11_000),
            ("A new size, 40,000 posts", "summarize", 40_000),
            ("A new number of topics, 40,000 posts", "summarize --topics 70", 40_000),
            ("A new size, all posts", "summarize", None),
        ]:
            file = sample_file(posts, size) if size else path
            first, second = (tweetsum(command, file, False).seconds for _ in range(2))
            print(f"{name}: {first:.2f} s, {first / second:.2f} times its second run", flush=True)


def time_update(path: Path) -> None:
    print(update.measure(path))


def time_processes(path: Path) -> None:
    print(*processes.measure(path), sep="\n")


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
    for function in (
        time_sweep,
        time_phrases,
        time_mixing,
        time_command,
        time_first,
        time_update,
        time_processes,
        time_growth,
        time_others,
    )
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
    compileall.compile_dir(Path(ts.__file__).parent, quiet=1)  # As pip does in an ordinary installation.
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in args.only:
            PARTS[part](args.posts)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
