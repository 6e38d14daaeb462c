"""A sweep of the default model beside MALLET's and tomotopy's LDA, on the same words and the same cores.

    python benchmarks/sweep.py POSTS [--topics 10 50] [--mixing] [--json]

No post is grouped. Ours includes the continuous updates. Each figure is the median over sweeps after a
burn-in, since the peers' sparse samplers speed up as topics sharpen. `--mixing` adds the time to reach the
held-out likelihood that MALLET converges to, on distinct posts.
Needs `pip install tomotopy`, and `mallet` on PATH.
"""

import argparse
import gzip
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import jax
import numpy as np
import polars as pl

import ppl_tweetsum as ts
from ppl_tweetsum import runtime
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.compile.declared import declare, mean_topic_words
from ppl_tweetsum.inference.engines.gibbs import sharing_devices
from ppl_tweetsum.inference.engines.start import first_assignment
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.models.topic_models import ALPHA, BETA

BURN_IN, TIMED = 50, 50
MALLET_SWEEPS, CHECK_EVERY, CONVERGED_WITHIN = 500, 50, 0.01
SEEDS = (1, 2, 3)
MALLET_LOGGING = """handlers=java.util.logging.ConsoleHandler
.level=FINE
java.util.logging.ConsoleHandler.level=FINE
"""


def ours_ms(corpus: ts.Corpus, num_topics: int, model=ts.models.developments) -> float:
    engine, declared, generator = (
        ts.CollapsedGibbs(),
        declare(model, corpus, num_topics),
        np.random.default_rng(0),
    )
    layout = engine.lay_out(declared, sharing_devices(declared))
    assignment = first_assignment(declared, engine.start, generator)
    placed, state = layout.placed(), chain.placed_state(declared, layout, assignment, generator)
    warmup, times = BURN_IN // engine.sweeps_per_draw, []
    for _ in range((BURN_IN + TIMED) // engine.sweeps_per_draw):
        started = time.perf_counter()
        state, _ = jax.block_until_ready(
            chain.compiled_step(declared.program, placed, state, warmup, **engine.step_options)
        )
        times.append(time.perf_counter() - started)
    return 1000 * median(times[warmup:]) / engine.sweeps_per_draw


def documents_of(corpus: ts.Corpus) -> list[list[str]]:
    rows = np.split(corpus.words[corpus.words >= 0], np.cumsum(corpus.length)[:-1][corpus.phrases.opens[1:]])
    return [list(map(str, row.tolist())) for row in rows]


def tomotopy_ms(documents: list[list[str]], num_topics: int) -> float:
    import tomotopy

    model = tomotopy.LDAModel(k=num_topics, alpha=ALPHA, eta=BETA, seed=0)
    model.optim_interval = 0
    for words in documents:
        model.add_doc(words)
    warnings.filterwarnings("ignore", "The training result may differ")
    model.train(BURN_IN, workers=runtime.cores())
    times = []
    for _ in range(TIMED // 10):
        started = time.perf_counter()
        model.train(10, workers=runtime.cores())
        times.append(time.perf_counter() - started)
    return 100 * median(times)


def run_mallet(
    documents: list[list[str]], num_topics: int, sweeps: int, folder: Path, *extra: str, seed: int = 1
) -> list[int]:
    """The milliseconds that MALLET itself logs for each sweep, which leave out its reading and reporting."""
    (folder / "posts").write_text("".join(f"{i} - {' '.join(words)}\n" for i, words in enumerate(documents)))
    (folder / "logging").write_text(MALLET_LOGGING)
    environment = os.environ | {"JAVA_TOOL_OPTIONS": "-Djava.util.logging.config.file=logging"}

    def mallet(arguments: str, *more: str) -> str:
        command = ["mallet", *arguments.split(), *more]
        return subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=True
        ).stderr

    mallet(r"import-file --input posts --output imported --keep-sequence --token-regex \S+")
    log = mallet(
        f"train-topics --input imported --num-topics {num_topics} --num-iterations {sweeps} "
        f"--num-threads {runtime.cores()} --alpha {ALPHA * num_topics} --beta {BETA} "
        f"--random-seed {seed} --show-topics-interval 0",
        *extra,
    )
    return [int(found) for found in re.findall(r"(\d+)ms $", log, re.MULTILINE)]


def peers_ms(corpus: ts.Corpus, num_topics: int) -> dict[str, float | None]:
    documents = documents_of(corpus)
    figures = {"tomotopy_ms": tomotopy_ms(documents, num_topics), "mallet_ms": None}
    if shutil.which("mallet"):
        with tempfile.TemporaryDirectory() as folder:
            figures["mallet_ms"] = median(
                run_mallet(documents, num_topics, BURN_IN + TIMED, Path(folder))[BURN_IN:]
            )
    return figures


def mallet_course(lda: ts.Fit, test: ts.Corpus, seed: int) -> list[tuple[float, float]]:
    """The seconds of sweeping so far and the held-out likelihood, at each check, on the corpus of `lda`."""
    with tempfile.TemporaryDirectory() as name:
        folder, course = Path(name), []
        saving = "--output-state", "state", "--output-state-interval", str(CHECK_EVERY)
        times = run_mallet(
            documents_of(lda.corpus), lda.num_topics, MALLET_SWEEPS, folder, *saving, seed=seed
        )
        for sweeps in range(CHECK_EVERY, MALLET_SWEEPS + 1, CHECK_EVERY):
            state = gzip.decompress((folder / f"state.{sweeps}").read_bytes())
            word, topic = pl.read_csv(state, separator=" ", comment_prefix="#", has_header=False)[:, 4:]
            counts = np.zeros(lda.topic_words.shape)
            np.add.at(counts, (topic.to_numpy(), word.to_numpy()), 1)
            theirs = lda.estimate._replace(topic_words=mean_topic_words(counts, lda.declared.word_prior))
            course.append(
                (sum(times[:sweeps]) / 1000, Posterior(lda.declared, theirs).held_out_likelihood(test))
            )
    return course


def our_course(fitted: ts.Fit, test: ts.Corpus, seed: int) -> Iterator[tuple[float, float]]:
    """The same for ever longer fits like `fitted`, each from its start."""
    for steps in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48):
        engine, started = ts.CollapsedGibbs(steps // 3, steps - steps // 3), time.perf_counter()
        fit = ts.fit(
            fitted.declared.model.function, fitted.corpus, fitted.num_topics, inference=engine, seed=seed
        )
        yield time.perf_counter() - started, fit.held_out_likelihood(test)


def mixing(posts: pl.DataFrame, num_topics: int = 10) -> tuple[float, dict[str, list[float]]]:
    """Return a held-out likelihood, and each tool's seconds to reach it with each seed, or infinity.

    It is 0.01 nat per word below the median of MALLET's last ones, which differ by more than that with the
    seed. MALLET is charged for its sweeps alone, and we for the whole of `fit`, once it has been compiled.
    Each is scored on what it gives a user: MALLET its last state, and we the mean of our last two thirds.
    Copies are grouped first, so that none lies across the split.
    """
    training, test = ts.Corpus.from_posts(posts).split(0.05)
    short = ts.CollapsedGibbs(num_warmup=0, num_draws=1)
    lda, default = (
        ts.fit(x, training, num_topics, inference=short) for x in (ts.models.lda, ts.models.developments)
    )
    mallet = [mallet_course(lda, test, seed) for seed in SEEDS]
    target = median(course[-1][1] for course in mallet) - CONVERGED_WITHIN
    courses = {
        "MALLET": mallet,
        "our LDA": [our_course(lda, test, seed) for seed in SEEDS],
        "the default model": [our_course(default, test, seed) for seed in SEEDS],
    }
    return target, {
        name: [next((seconds for seconds, score in course if score >= target), math.inf) for course in each]
        for name, each in courses.items()
    }


def ungrouped(path: str | Path, unit: str = "post") -> ts.Corpus:
    return ts.Corpus.from_posts(ts.read_posts(path), unit=unit, group_duplicates=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts")
    parser.add_argument("--topics", type=int, nargs="+", default=[10])
    parser.add_argument("--mixing", action="store_true")
    parser.add_argument("--json", action="store_true", help="end with the figures for the first K as JSON")
    args = parser.parse_args()
    ts.use_all_cores()
    corpus = ungrouped(args.posts)
    print(f"{corpus}, {corpus.length.sum():,} words, {runtime.cores()} cores")
    results = []
    for num_topics in args.topics:
        results.append(
            {"topics": num_topics, "ours_ms": ours_ms(corpus, num_topics), **peers_ms(corpus, num_topics)}
        )
        print(", ".join(f"{name} {value:.4g}" for name, value in results[-1].items() if value), flush=True)
    if args.mixing:
        print(mixing(ts.read_posts(args.posts)))
    if args.json:
        print(json.dumps(results[0]))


if __name__ == "__main__":
    main()
