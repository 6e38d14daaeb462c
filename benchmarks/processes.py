"""A sweep of the default model by two processes on loopback, beside one process. It needs Linux.

    python benchmarks/processes.py POSTS [--topics 10 100]

Each of the two processes is held to one core, and reads half of the posts.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path


def work(path: str, topics: list[int], cores: list[int], rank: int, count: int, address: str) -> None:
    os.sched_setaffinity(0, cores)
    import jax
    import sweep

    import ppl_tweetsum as ts

    ts.use_all_cores()
    posts = ts.read_posts(path)
    if count == 1:
        corpus = ts.Corpus.from_posts(posts, group_duplicates=False)
    else:
        jax.distributed.initialize(address, count, rank, coordinator_bind_address=address)
        corpus = ts.shared_corpus(posts.gather_every(count, rank), group_duplicates=False)
    print(json.dumps([sweep.ours_ms(corpus, num_topics) for num_topics in topics]))


def sweeps_ms(path: Path, topics: Sequence[int], *cores: list[int]) -> list[float]:
    """Run a process on each list of cores, and return the first one's milliseconds."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    jobs = ([str(path), topics, own, rank, len(cores), address] for rank, own in enumerate(cores))
    calling = "import json, processes, sys; processes.work(*json.loads(sys.argv[1]))"
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", calling, json.dumps(job)],
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parent,
        )
        for job in jobs
    ]
    outputs = [worker.communicate()[0] for worker in workers]
    if any(worker.returncode for worker in workers):
        raise RuntimeError("A process failed.")
    return json.loads(outputs[0].splitlines()[-1])


def measure(path: Path, topics: Sequence[int] = (10, 100)) -> Iterator[str]:
    first, second = sorted(os.sched_getaffinity(0))[:2]
    ways = [[first]], [[first, second]], [[first], [second]]
    times = [sweeps_ms(path.resolve(), topics, *cores) for cores in ways]
    for num_topics, alone, threads, two in zip(topics, *times, strict=True):
        yield (
            f"Two processes, K = {num_topics}: {two:.1f} ms, {alone / two:.2f} times as fast as one process "
            f"on one core ({alone:.1f}), and {threads / two:.2f} times one on both ({threads:.1f})"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--topics", type=int, nargs="+", default=[10, 100])
    args = parser.parse_args()
    print(*measure(args.posts, args.topics), sep="\n")
