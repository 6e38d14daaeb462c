"""How often the 90% intervals of `topic_times` cover a planted peak and spread.

    python benchmarks/coverage.py [--corpora 100] [--only ENGINE...] [--time-weight W]

Each corpus has 1,000 posts of six words in three topics. A word is one of its topic's twelve with chance
0.8, and otherwise any topic's. A topic's times are Gaussian, with a peak from hour 20 to 80 and a spread
from 4 to 15 hours.
"""

import argparse
import logging
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

import ppl_tweetsum as ts

START = datetime(2024, 6, 3, tzinfo=UTC)
NUM_POSTS, NUM_TOPICS = 1000, 3


def planted(seed: int, tagger: ts.Tagger) -> tuple[ts.Corpus, np.ndarray, np.ndarray, np.ndarray]:
    """Return a corpus, each post's topic, and the topics' peaks and spreads in hours."""
    generator = np.random.default_rng(seed)
    peaks, spreads = generator.uniform(20, 80, NUM_TOPICS), generator.uniform(4, 15, NUM_TOPICS)
    topics = generator.integers(NUM_TOPICS, size=NUM_POSTS)
    hours, shape = generator.normal(peaks[topics], spreads[topics]), (NUM_POSTS, 6)
    sources = np.where(
        generator.random(shape) < 0.8, topics[:, None], generator.integers(NUM_TOPICS, size=shape)
    )
    words = 12 * sources + generator.integers(12, size=shape)
    posts = pl.DataFrame(
        {
            "id": [str(number) for number in range(NUM_POSTS)],
            "created_at": [START + timedelta(hours=hour) for hour in hours],
            "text": [" ".join(f"word{word}" for word in row) for row in words],
            "is_repost": False,
        }
    )
    return (
        ts.Corpus.from_posts(posts, clock="real", group_duplicates=False, tagger=tagger),
        topics,
        peaks,
        spreads,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpora", type=int, default=100)
    parser.add_argument("--only", nargs="+", default=["gibbs", "variational"])
    parser.add_argument("--time-weight", type=float)
    args = parser.parse_args()
    ts.use_all_cores()
    logging.getLogger("ppl_tweetsum").setLevel(logging.ERROR)
    options, tagger = {"time_weight": args.time_weight} if args.time_weight else {}, ts.Tagger()
    for engine in args.only:
        covered, unsettled = [], 0
        for seed in range(args.corpora):
            corpus, topics, peaks, spreads = planted(seed, tagger)
            fit = ts.fit(ts.models.gdtm, corpus, NUM_TOPICS, inference=engine, seed=seed, **options)
            times = fit.topic_times()[
                [int(fit.post_topics[topics == k].mean(0).argmax()) for k in range(NUM_TOPICS)]
            ]
            dates = pl.Series([START + timedelta(hours=hour) for hour in peaks])
            covered.append(
                [
                    ((times[f"{name}_low"] <= truth) & (truth <= times[f"{name}_high"])).mean()
                    for name, truth in (("peak", dates), ("spread_hours", pl.Series(spreads)))
                ]
            )
            unsettled += bool(fit.diagnose(["peak", "spread"]).problems)
        peak, spread = np.mean(covered, axis=0)
        print(f"{engine:12} peak {peak:.1%}  spread {spread:.1%}  unsettled fits {unsettled}", flush=True)


if __name__ == "__main__":
    main()
