"""Train the weights that ship in ppl_tweetsum/classifier/weights.npz.

    python training/train.py DATA                  on everything
    python training/train.py DATA --folds OUT_DIR  four times, each without a quarter of the real events

DATA holds a folder for each collection, and in that one for each event. README.md says where they come from.
"""

import argparse
import json
import logging
from pathlib import Path

import numpy as np
import polars as pl
from classifier import train_classifier
from examples import read_examples
from selection import Example, train_selection, train_support

import ppl_tweetsum as ts
from ppl_tweetsum.classifier.classify import WEIGHTS_FILE, classify
from ppl_tweetsum.evaluation.facts import stated_facts
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping

FOLDS = 4
SAME_EVENT = {
    "albertaFloods2013": "2013_alberta_floods",
    "australiaBushfire2013": "2013_australia_bushfire",
    "bostonBombings2013": "2013_boston_bombings",
    "guatemalaEarthquake2012": "2012_guatemala_earthquake",
    "philipinnesFloods2012": "2012_philipinnes_floods",
    "typhoonYolanda2013": "2013_typhoon_yolanda",
    "MB132": "2013_russia_meteor",
}
"""Some events are in several collections, and are held out of all at once."""


def folds_of(data: Path) -> dict[Path, int]:
    """Deal the events out, those with facts first, so that each fold has its share of them."""
    folders = [path.parent for path in sorted(data.glob("*/*/posts.jsonl.gz"))]
    folders.sort(key=lambda folder: not (folder / "facts.json").exists())
    names = [SAME_EVENT.get(folder.name, folder.name) for folder in folders]
    turns = list(dict.fromkeys(names))
    return {folder: turns.index(name) % FOLDS for folder, name in zip(folders, names, strict=True)}


def fitted(folder: Path) -> tuple[ts.Fit, np.ndarray]:
    """Return an event's default fit, and the weight of each fact in each document that states it."""
    query = json.loads((folder / "event.json").read_bytes()).get("query")
    fit = ts.search(folder / "posts.jsonl.gz", query).posterior
    facts = json.loads((folder / "facts.json").read_bytes())["facts"]
    stated = stated_facts(fit.corpus.posts[fit.corpus.documents["post"]], facts)
    return fit, stated * np.array([fact["weight"] for fact in facts])


def train(examples: pl.DataFrame, events: list[tuple[ts.Fit, np.ndarray]], path: Path) -> None:
    stored = train_classifier(examples)
    read = [
        Example(
            fit.corpus,
            Grouping.of(fit),
            Claims.of(fit.corpus, classified=classify(fit.corpus.documents["text"], stored)),
            worth,
        )
        for fit, worth in events
    ]
    stored["selection/weights"] = train_selection(read)
    stored["support/weights"] = train_support(read, stored["selection/weights"])
    np.savez_compressed(path, **stored)
    print(path, stored["selection/weights"].round(2), stored["support/weights"].round(1), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=Path, metavar="OUT_DIR")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    ts.use_all_cores()
    folds, examples = folds_of(arguments.data), read_examples(arguments.data)
    events = {folder: fitted(folder) for folder in folds if (folder / "facts.json").exists()}
    if not arguments.folds:
        return train(examples, list(events.values()), WEIGHTS_FILE)
    arguments.folds.mkdir(parents=True, exist_ok=True)
    names = {str(folder.relative_to(arguments.data)): f"{fold}.npz" for folder, fold in folds.items()}
    (arguments.folds / "weights.json").write_text(json.dumps(names, indent=1))
    for fold in range(FOLDS):
        held = [str(folder) for folder in folds if folds[folder] == fold]
        others = [event for folder, event in events.items() if folds[folder] != fold]
        train(examples.remove(pl.col("event").is_in(held)), others, arguments.folds / f"{fold}.npz")
    return None


if __name__ == "__main__":
    main()
