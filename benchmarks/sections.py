"""How well `--by event` tells events apart, and whether it leaves a single event whole.

    python benchmarks/sections.py DATA [--draws 20] [--train]

DATA holds crisislex_t26 and any other collections of event folders. Events of crisislex_t26 are mixed after
being moved onto one week: either each is squeezed to span the whole week, or each keeps its pace and has its
median post on one of four days, with the posts that then fall outside the week wrapped around. The score is
the adjusted mutual information of posts' sections and their events. `--train` prints the weights of
`SAME_EVENT`, which it fits to the events of `TRAINING` alone. The present weights order its examples, so
another round moves them a little.
"""

import argparse
import logging
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from sklearn.metrics import adjusted_mutual_info_score

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.evaluation.events import find_events as event_folders
from ppl_tweetsum.evaluation.events import read_event
from ppl_tweetsum.sections.mixture import Mixture
from ppl_tweetsum.sections.separation import SAME_EVENT, find_events, same_event
from ppl_tweetsum.summaries.claims import Claims

TRAINING = """
    2012_colorado_wildfires 2012_philipinnes_floods 2013_alberta_floods 2013_australia_bushfire
    2013_glasgow_helicopter_crash 2013_russia_meteor 2013_spain_train_crash 2013_west_texas_explosion
    2013_boston_bombings albertaWildfires2019 coloradoStemShooting2019 hurricaneFlorence2018
    southAfricaFloods2019 MB021 MB051 MB111 MB129 MB135 MB161
""".split()  # noqa: SIM905
ALIKE = [
    ("2012_philipinnes_floods", "2013_alberta_floods"),
    ("2012_colorado_wildfires", "2013_australia_bushfire"),
    ("2012_philipinnes_floods", "2013_typhoon_yolanda"),
    ("2013_boston_bombings", "2013_west_texas_explosion"),
    ("2013_boston_bombings", "2013_la_airport_shootings"),
    ("2013_glasgow_helicopter_crash", "2013_spain_train_crash"),
]
PENALTY = 0.3
DAY = 86_400
TAGGER = ts.Tagger()


def mixed(events: Sequence[pl.DataFrame], rng: random.Random) -> ts.Corpus:
    """Move the events onto one week. The column `truth` says which one each post is from."""
    seconds, is_squeezed, parts = pl.col("created_at").dt.epoch("s"), rng.random() < 0.5, []
    for number, posts in enumerate(events):
        squeezed = (seconds - seconds.min()) / (seconds.max() - seconds.min()) * 7 * DAY
        shifted = (seconds - seconds.median() + rng.uniform(1, 5) * DAY) % (7 * DAY)
        time = pl.from_epoch((squeezed if is_squeezed else shifted).cast(pl.Int64)).dt.replace_time_zone(
            "UTC"
        )
        parts.append(posts.select("id", "text", "is_repost", created_at=time, truth=pl.lit(number)))
    return ts.Corpus.from_posts(pl.concat(parts).sort("created_at", "id"), tagger=TAGGER)


def on_topic(folder: Path) -> pl.DataFrame:
    posts = read_event(folder).posts
    return posts.filter(pl.col("on_topic").fill_null(True)) if "on_topic" in posts else posts


def post_events(corpus: ts.Corpus) -> np.ndarray:
    return find_events(corpus, Claims.of(corpus).news, seed=0)[corpus.post_document]


def merges(corpus: ts.Corpus) -> Iterator[tuple[np.ndarray, bool, float]]:
    """Merge rightly, in the order of the present weights. Yield each step's best right and wrong pair.

    A pair weighs the root of the documents that a mistake would misplace. A wrong one recurs at every step,
    so it weighs a fifth of that until only wrong ones are left.
    """
    truth = corpus.posts["truth"].gather(corpus.documents["post"]).to_dummies().to_numpy()
    members = (mixture := Mixture.of(corpus)).start(seed=0)
    while True:
        features, event = mixture.likeness(members), (members.T @ truth).argmax(1)
        stakes = np.sqrt(np.minimum.outer(members.sum(0), members.sum(0)))
        chances = same_event(features)
        pairs = sorted(zip(*np.triu_indices(len(event), 1), strict=True), key=lambda pair: -chances[pair])
        right = [(a, b) for a, b in pairs if event[a] == event[b]][:1]
        wrong = [(a, b) for a, b in pairs if event[a] != event[b]][: 1 if right else None]
        yield from ((features[a, b], True, stakes[a, b]) for a, b in right)
        yield from ((features[a, b], False, stakes[a, b] / (5 if right else 1)) for a, b in wrong)
        if not right:
            return
        members = mixture.merged(members, *right[0])


def train(events: dict[str, pl.DataFrame], rng: random.Random) -> np.ndarray:
    """Fit `SAME_EVENT` to single events, mixes and like pairs, of many sizes."""
    draws = [rng.sample(list(events), rng.choice([1, 1, 2, 2, 3, 5])) for _ in range(120)]
    draws += [[name] for name in events] * 3 + [list(pair) for pair in ALIKE if set(pair) <= set(events)] * 10
    examples = []
    for names in draws:
        most = rng.choice([50, 120, 350, 1200, 2400, 2400])
        sizes = [min(len(events[name]), most // rng.choice([1, 1, 2])) for name in names]
        parts = [events[name].sample(n, seed=rng.randrange(99)) for name, n in zip(names, sizes, strict=True)]
        alone = parts[0].with_columns(truth=0)
        examples += merges(
            mixed(parts, rng) if len(parts) > 1 else ts.Corpus.from_posts(alone, tagger=TAGGER)
        )
    features, is_same, weights = map(np.array, zip(*examples, strict=True))
    is_used = SAME_EVENT != 0

    def loss(flat: np.ndarray) -> float:
        tests = flat.reshape(is_used.shape) * is_used
        chances = same_event(features, tests)
        return PENALTY * (tests[:, :-1] ** 2).sum() - weights @ np.log(
            np.where(is_same, chances, 1 - chances) + 1e-12
        )

    return (minimize(loss, SAME_EVENT.ravel()).x.reshape(is_used.shape) * is_used).round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--train", action="store_true")
    args, rng = parser.parse_args(), random.Random(0)
    logging.getLogger("ppl_tweetsum").setLevel(logging.ERROR)
    folders = [folder for folder in event_folders(args.data) if (folder / "event.json").exists()]
    if args.train:
        chosen = (each for each in folders if each.name in TRAINING and each.parent.name != "crisislex_t6")
        print(train({each.name: on_topic(each) for each in chosen}, rng).tolist())
        return

    crises = {each.name: read_event(each).posts for each in folders if each.parent.name == "crisislex_t26"}
    unseen = [name for name in crises if name not in TRAINING]
    seen = [name for name in crises if name in TRAINING]
    groups = {
        "any five": [rng.sample(list(crises), 5) for _ in range(args.draws)],
        "the four not trained on, and another": [[*unseen, name] for name in seen],
        **{" + ".join(pair): [list(pair)] * 2 for pair in ALIKE},
    }
    for group, draws in groups.items():
        corpora = (mixed([crises[name] for name in names], rng) for names in draws)
        found = [(corpus.posts["truth"], post_events(corpus)) for corpus in corpora]
        scores = np.array([adjusted_mutual_info_score(*each) for each in found])
        right = sum(truth.max() == sections.max() for truth, sections in found)
        print(
            f"{group:56} AMI {scores.mean():.3f}, least {scores.min():.3f}; right count {right}/{len(found)}"
        )

    singles = {f"{each.parent.name}/{each.name}": read_event(each).posts for each in folders}
    singles |= {"demo": ts.search(DEMO_POSTS, DEMO_QUERY).event, "demo, no query": ts.read_posts(DEMO_POSTS)}
    whole = 0
    for name, posts in singles.items():
        sizes = np.unique_counts(post_events(ts.Corpus.from_posts(posts, tagger=TAGGER))).counts
        whole += len(sizes) == 1
        if len(sizes) > 1:
            print(f"{name} was split into {sizes.tolist()}")
    print(f"{whole} of {len(singles)} single events stay one")


if __name__ == "__main__":
    main()
