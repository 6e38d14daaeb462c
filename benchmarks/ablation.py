"""The ablation of docs/summaries.md: the default summary with one part at a time taken out.

    python benchmarks/ablation.py EVENTS_DIR [--samples 3]

EVENTS_DIR holds event folders, as for `tweetsum evaluate`. Each sample is a random 80% of an event's posts,
fitted with a seed of its own.
"""

import argparse
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import ppl_tweetsum as ts
from ppl_tweetsum.evaluation import Evaluation
from ppl_tweetsum.evaluation.events import EXTRACTIVE, Reference, find_events, read_event
from ppl_tweetsum.evaluation.overlap import rouge, sim
from ppl_tweetsum.summaries import figures, selection, voice
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.summaries.topics import lowest_perplexity

LINES = 10
Chooser = Callable[[int], list[int]]


def variants(corpus: ts.Corpus, seed: int) -> dict[str, Chooser]:
    """Ways to choose k documents."""
    short = ts.CollapsedGibbs(num_draws=40)
    gdtm = ts.fit(ts.models.gdtm, corpus, seed=seed, inference=short)
    timeless = ts.fit(
        ts.models.dtm, corpus, seed=seed, inference=short, inheritance=1e-6
    )  # It must be positive.

    def default(k: int, topics: np.ndarray = gdtm.document_topics) -> list[int]:
        return selection.select_lines(corpus, ts.Settings(k=k), topics.argmax(axis=1))[0]

    def changing(module: object, **constants: float) -> Chooser:
        return patch.multiple(module, **constants)(lambda k: default(k))

    def per_topic(k: int) -> list[int]:
        best = lowest_perplexity(gdtm.topic_perplexity(), gdtm.topic_shares, k)
        return list(best.values()) if k == LINES else []  # Another length would need another fit.

    return {
        "default": default,
        "topics without time": lambda k: default(k, timeless.document_topics),
        "no topics": changing(selection, TOPIC_POWER=0, SAME_BURST_FACTOR=1),
        "no quiet phases": changing(selection, QUIET_POWER=0),
        "no onset": changing(selection, ONSET_FACTOR=1),
        "no figures": changing(figures, MEASURE_SHARE=np.inf),
        "no voice weight": changing(voice, MARK_WEIGHT=1.0),
        "lowest perplexity": per_topic,
        "random": lambda k: np.random.default_rng(seed).permutation(corpus.num_documents)[:k].tolist(),
    }


def measures(corpus: ts.Corpus, choose: Chooser, references: list[Reference]) -> Iterator[tuple[str, float]]:
    chosen = sorted(choose(LINES))
    posts = corpus.posts[corpus.documents["post"].gather(chosen)]
    vectors = Terms.of(corpus).vectors[chosen]
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, 0)
    yield "overlap", cosines.max(axis=1).mean()
    yield "onset", chosen[0] < 0.05 * corpus.num_documents
    yield "days", posts["created_at"].dt.date().n_unique()
    if "informative" in posts and posts["informative"].count():
        yield "informative", posts["informative"].mean()
        yield "aspects", posts["aspect"].drop_nulls().n_unique()
    for kind, lines in references:
        if not kind.startswith(EXTRACTIVE):
            yield from ((f"news {name}", value) for name, value in rouge(posts["text"], lines).items())
            yield "news sim", sim(posts["text"], lines)
        elif matched := sorted(choose(len(lines))):
            texts = corpus.documents["text"].gather(matched)
            yield from ((f"picks {name}", value) for name, value in rouge(texts, lines).items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("events", type=Path)
    parser.add_argument("--samples", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    ts.use_all_cores()
    tagger, rows = ts.Tagger(), []
    for folder in find_events(arguments.events):
        event = read_event(folder)
        for seed in range(arguments.samples):
            corpus = ts.Corpus.from_posts(
                event.posts.sample(fraction=0.8, seed=seed).sort("created_at", "id"), tagger=tagger
            )
            for name, choose in variants(corpus, seed).items():
                rows += [
                    (folder.name, name, seed, *measure)
                    for measure in measures(corpus, choose, event.references)
                ]
    schema = {"event": str, "method": str, "seed": int, "metric": str, "value": float}
    print(Evaluation(pl.DataFrame(rows, schema, orient="row"), pl.DataFrame()).render("default"))


if __name__ == "__main__":
    main()
