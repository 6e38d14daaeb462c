"""The default summary on labelled events: with a part taken out, or with the event cut short.

    python benchmarks/ablation.py DATA WEIGHTS [--seeds 2]   without the topic model, and without time
    python benchmarks/ablation.py DATA WEIGHTS --cuts        outdated figures at each fifth of the span

DATA is laid out as for training/train.py. WEIGHTS is what its --folds wrote, so that no event is scored
with weights that have seen it.
"""

import argparse
import json
import logging
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, stats
from sklearn.metrics import adjusted_mutual_info_score

import ppl_tweetsum as ts
from ppl_tweetsum.api.methods import brief_chains
from ppl_tweetsum.evaluation.facts import stated_facts
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.selection import select_lines

Score = tuple[str, str, int, float]
"""The metric, the variant, the seed or cut, and the value."""


def ablate(posts: pl.DataFrame, labels: dict[str, Any], seeds: int) -> Iterator[Score]:
    corpus = ts.Corpus.from_posts(posts, merge_forms=True)
    claims, worth = Claims.of(corpus), np.array([fact["weight"] for fact in labels["facts"]])
    stated = stated_facts(corpus.posts[corpus.documents["post"]], labels["facts"])
    single = stated.sum(1) == 1

    def facts(grouping: Grouping) -> float:
        lines, _ = select_lines(corpus, grouping, claims, ts.Settings(k=10))
        return float(np.average(stated[lines].any(0), weights=worth))

    without_topics = facts(Grouping(sparse.csr_array(np.ones((corpus.num_documents, 1))), 1))
    for seed in range(seeds):
        yield "facts", "no topics", seed, without_topics
        for variant, options in {"default": {}, "no time": {"timeless": 1.0}}.items():
            topics, engine = ts.models.num_developments(corpus), brief_chains(corpus)
            fit = ts.fit(ts.models.developments, corpus, topics, inference=engine, seed=seed, **options)
            yield "facts", variant, seed, facts(Grouping.of(fit))
            found = fit.document_topics.argmax(1)[single]
            yield "grouping", variant, seed, adjusted_mutual_info_score(stated[single].argmax(1), found)


def cut_short(posts: pl.DataFrame, labels: dict[str, Any]) -> Iterator[Score]:
    """Score each cut by which the replacement of an outdated figure had been reported."""
    start, end = posts["created_at"][0], posts["created_at"][-1]
    for fifth in range(1, 6):
        early = posts.filter(pl.col("created_at") <= start + (end - start) * fifth / 5)
        reported = stated_facts(early, labels["facts"]).any(0)
        if outdated := [old for old in labels.get("stale", []) if reported[old["replaced_by"]]]:
            lines = ts.summarize(early).lines
            shown = early.filter(pl.col("id").is_in([line.id for line in lines]))
            told = stated_facts(shown, labels["facts"]).any(0)[[old["replaced_by"] for old in outdated]]
            yield "outdated", "default", fifth, float((stated_facts(shown, outdated).any(0) & ~told).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--cuts", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    classifying: Any = import_module("ppl_tweetsum.classifier.classify")
    rows = []
    for event, weights in json.loads((arguments.weights / "weights.json").read_bytes()).items():
        if not (folder := arguments.data / event).joinpath("facts.json").exists():
            continue
        labels, about = (json.loads((folder / name).read_bytes()) for name in ("facts.json", "event.json"))
        classifying.WEIGHTS_FILE = arguments.weights / weights
        classifying.shipped_weights.cache_clear()
        posts = ts.read_posts(folder / "posts.jsonl.gz").select("id", "created_at", "text", "is_repost")
        if about.get("query"):
            posts = ts.search(posts, about["query"]).posterior.corpus.posts.select(posts.columns)
        scores = cut_short(posts, labels) if arguments.cuts else ablate(posts, labels, arguments.seeds)
        for score in scores:
            print(event, *score, flush=True)
            rows.append((event, *score))
    table = pl.DataFrame(rows, ["event", "metric", "variant", "run", "value"], orient="row")
    # Runs on one event are not independent, so the error is that of the events' means.
    for (metric,), runs in table.group_by("metric", maintain_order=True):
        means = runs.pivot("variant", index="event", values="value", aggregate_function="mean").drop("event")
        for variant in means:
            change = variant - means["default"]
            print(f"{metric}, {variant.name}: {variant.mean()!s:.5}", end=" ")
            print(f"({change.to_numpy().mean():+.3f}, standard error {stats.sem(change):.3f})")


if __name__ == "__main__":
    main()
