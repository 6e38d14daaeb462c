"""Check a GPU against the CPU, and time it.

    python benchmarks/devices.py POSTS [--device gpu] [--topics 10 100 1024]

It exits with 1 if the tags differ, if a seed does not reproduce, or if an engine's held-out likelihood on
the device is more than four standard errors from the CPU's. `--device cpu` tries the script anywhere.
"""

import argparse
import sys

import numpy as np
import sweep

import ppl_tweetsum as ts
from ppl_tweetsum import runtime

SAMPLE, SEEDS = 3000, 5
# A near tie between two tags may fall either way when sums are taken in another order.
MOST_TAGS_DIFFERING = 1e-4


def check(name: str, passed: bool, detail: str = "") -> bool:
    print(f"{'ok' if passed else 'FAILED':7}{name} {detail}", flush=True)
    return passed


def check_tagger(posts, device: str) -> bool:
    tags = []
    for kind in ("cpu", device):
        with runtime.on_device(kind):
            tags.append(ts.Tagger().tag(posts["text"])["tag"])
    differing = (tags[0] != tags[1]).mean()
    return check("the same tags", differing <= MOST_TAGS_DIFFERING, f"({differing:.4%} differ)")


def check_engine(posts, engine, device: str) -> bool:
    training, test = ts.Corpus.from_posts(posts).split()

    def fit(kind: str, seed: int) -> ts.Fit:
        return ts.fit(ts.models.gdtm, training, inference=engine, seed=seed, device=kind)

    name, first, again = type(engine).__name__, fit(device, 0), fit(device, 0)
    same = np.array_equal(first.post_topics, again.post_topics)
    same &= np.array_equal(first.samples["peak"], again.samples["peak"])
    here = [fit("cpu", seed).held_out_likelihood(test) for seed in range(SEEDS)]
    there = [fit(device, SEEDS + seed).held_out_likelihood(test) for seed in range(SEEDS)]
    gap, error = (
        np.mean(there) - np.mean(here),
        np.sqrt((np.var(here, ddof=1) + np.var(there, ddof=1)) / SEEDS),
    )
    agrees = check(f"{name} agrees with the CPU", abs(gap) < 4 * error, f"({gap:+.3f} ± {error:.3f} nat)")
    return check(f"{name} reproduces", same) and agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("posts")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--topics", type=int, nargs="+", default=[10, 100, 1024])
    args = parser.parse_args()
    posts = ts.read_posts(args.posts)
    sample = posts.sample(min(SAMPLE, len(posts)), seed=0)
    passed = [check_tagger(sample, args.device)]
    passed += [
        check_engine(sample, engine, args.device)
        for engine in (ts.CollapsedGibbs(num_draws=40), ts.Variational())
    ]
    with runtime.on_device(args.device):
        corpus = sweep.ungrouped(args.posts)
        print(f"{corpus} on {runtime.devices()[0].device_kind}")
        for num_topics in args.topics:
            ms = sweep.ours_ms(corpus, num_topics)
            millions = corpus.length.sum() / ms / 1000
            print(f"K = {num_topics}: {ms:.2f} ms a sweep, {millions:.0f}M words a second")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
