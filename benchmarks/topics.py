"""How good the topics are, by model and engine, on the same words.

    python benchmarks/topics.py EVENTS_DIR [--seeds 3] [--only NAME...]

Each seed holds out another fifth of an event's distinct posts. NMI is between a fitted post's likeliest
topic and its `aspect` label, where there is one. Differences are from the first row, with their standard
errors over events. Seconds are the median time of a fit.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import sem
from sklearn.metrics import normalized_mutual_info_score

import ppl_tweetsum as ts

SHORT = ts.CollapsedGibbs(num_draws=40)  # As the command runs it.
fit_short = partial(ts.fit, inference=SHORT)
FITS = {
    "gdtm": partial(fit_short, ts.models.gdtm),
    "gdtm-full-weight": partial(fit_short, ts.models.gdtm, time_weight=1.0),
    "gdtm-variational": partial(ts.fit, ts.models.gdtm, inference=ts.Variational()),
    "gdtm-exact": partial(ts.fit, ts.models.gdtm, inference=replace(SHORT, sweeps_per_draw=3, exact=True)),
    "dtm": partial(fit_short, ts.models.dtm),
    "no-time": partial(fit_short, ts.models.dtm, inheritance=1e-9),
    "lda": partial(fit_short, ts.models.lda),
    "lda-random-start": partial(ts.fit, ts.models.lda, inference=replace(SHORT, start="random")),
}


def score(name: str, training: ts.Corpus, test: ts.Corpus, seed: int) -> tuple[float, float, float]:
    started = time.perf_counter()
    fit = FITS[name](training, seed=seed)
    seconds, nmi = time.perf_counter() - started, np.nan
    if "aspect" in training.posts.columns:
        aspects = training.posts["aspect"]
        topics = fit.post_topics.argmax(1)[aspects.is_not_null()]
        nmi = normalized_mutual_info_score(aspects.drop_nulls(), topics)
    return nmi, fit.held_out_likelihood(test), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("events", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=FITS, default=list(FITS))
    args = parser.parse_args()
    ts.use_all_cores()
    corpora = [ts.Corpus.from_posts(ts.read_posts(path)) for path in sorted(args.events.glob("*/posts.*"))]
    splits = [[(*corpus.split(seed=seed), seed) for seed in range(args.seeds)] for corpus in corpora]
    first = None
    for name in args.only:
        scores = np.array([[score(name, *split) for split in event] for event in splits])
        by_event = scores.mean(1)
        first = by_event if first is None else first
        nmi, held_out = (
            f"{np.nanmean(ours):.3f} ({np.nanmean(ours - base):+.3f} ± "
            f"{sem(ours - base, nan_policy='omit'):.3f})"
            for ours, base in zip(by_event.T[:2], first.T[:2], strict=True)
        )
        print(f"{name:18}NMI {nmi}  held-out {held_out}  {np.median(scores[..., 2]):.2f} s", flush=True)


if __name__ == "__main__":
    main()
