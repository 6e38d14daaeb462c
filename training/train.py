"""Train the weights that ship in ppl_tweetsum/classifier/weights.npz.

    python training/train.py DATA [--folds OUT_DIR]

With --folds it also writes four sets of weights, each trained without a quarter of the real events.
DATA holds a folder for each collection, and in that one for each event. README.md says where they come from.
"""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from classifier import train_classifier
from examples import plain_stories, read_examples, read_stories
from pairs import Judged, Stream, pair_examples, train_network
from selection import Example, train_selection, train_support
from standing import standing_examples
from streams import event_corpus, read_streams, story_corpora

import ppl_tweetsum as ts
from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.classifier.classify import WEIGHTS_FILE, Stored, shipped_weights
from ppl_tweetsum.evaluation.facts import stated_facts
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping

FOLDS = 4
STORY_FOLD = pl.col("story").str.extract(r"(\d+)$").cast(pl.Int64) % FOLDS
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

Fitted = tuple[ts.Corpus, Grouping, Classified, np.ndarray]


def folds_of(data: Path) -> dict[Path, int]:
    """Deal the events out, those with facts first, so that each fold has its share of them."""
    folders = [path.parent for path in sorted(data.glob("*/*/posts.jsonl.gz"))]
    folders.sort(key=lambda folder: not (folder / "facts.json").exists())
    names = [SAME_EVENT.get(folder.name, folder.name) for folder in folders]
    turns = list(dict.fromkeys(names))
    return {folder: turns.index(name) % FOLDS for folder, name in zip(folders, names, strict=True)}


def fitted(folder: Path, stored: Stored) -> Fitted:
    """Fit and classify an event, and give the weight of each fact in each document that states it."""
    query = json.loads((folder / "event.json").read_bytes()).get("query")
    fit = ts.search(folder / "posts.jsonl.gz", query).posterior
    facts = json.loads((folder / "facts.json").read_bytes())["facts"]
    stated = stated_facts(fit.corpus.posts[fit.corpus.documents["post"]], facts)
    worth = stated * np.array([fact["weight"] for fact in facts])
    return fit.corpus, Grouping.of(fit), classify(fit.corpus.documents["text"], stored), worth


def train(
    stored: Stored, streams: Sequence[Stream], examples: Sequence[Judged], events: Sequence[Fitted]
) -> dict[str, np.ndarray]:
    """Return a classifier's weights with those of all that builds on it."""
    stored = {**shipped_weights(), **stored}
    for name in ("reversal", "amount", "figure"):
        stored |= train_network(name, examples)
    stored |= train_network(
        "standing", [each for stream in streams for each in standing_examples(stream, stored)]
    )
    read = [
        Example(corpus, grouping, Claims.of(corpus, classified=classified, weights=stored), worth)
        for corpus, grouping, classified, worth in events
    ]
    # The claims hold these weights, and so follow the changes.
    stored["selection/weights"] = train_selection(read)
    stored["support/weights"] = train_support(read, stored["selection/weights"])
    return stored


def streams_of(fold: int, events: Sequence[Path], stored: Stored, tagger: ts.Tagger) -> list[Stream]:
    """Read a fold's events and stories with the classifier that has not seen them."""
    real = [event_corpus(folder, tagger) for folder in events]
    stories = pl.concat([read_stories(), *plain_stories()], how="diagonal").filter(fold == STORY_FOLD)
    tagger.tag(stories["text"])
    named = [
        (f"{folder.parent.name}/{folder.name}", corpus) for folder, corpus in zip(events, real, strict=True)
    ]
    written = [(None, corpus) for corpus in story_corpora(stories.partition_by("story"), real, tagger)]
    return list(read_streams([*named, *written], stored))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=Path, metavar="OUT_DIR")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    ts.use_all_cores()
    folds, examples, tagger = folds_of(arguments.data), read_examples(arguments.data), ts.Tagger()
    by_event = pl.col("event").replace_strict({str(x): fold for x, fold in folds.items()}, default=None)
    # The fold after the last holds nothing out, and is the one that ships.
    classifiers = [
        train_classifier(examples.filter(pl.coalesce(by_event, STORY_FOLD).ne_missing(fold)))
        for fold in range(FOLDS + 1)
    ]
    streams = [
        streams_of(fold, [x for x in folds if folds[x] == fold], classifiers[fold], tagger)
        for fold in range(FOLDS)
    ]
    judged = [[each for stream in its for each in pair_examples(stream)] for its in streams]
    events = {
        folder: fitted(folder, classifiers[fold])
        for folder, fold in folds.items()
        if (folder / "facts.json").exists()
    }
    paths = {FOLDS: WEIGHTS_FILE}
    if arguments.folds:
        arguments.folds.mkdir(parents=True, exist_ok=True)
        names = {str(folder.relative_to(arguments.data)): f"{fold}.npz" for folder, fold in folds.items()}
        (arguments.folds / "weights.json").write_text(json.dumps(names, indent=1))
        paths |= {fold: arguments.folds / f"{fold}.npz" for fold in range(FOLDS)}
    for held, path in paths.items():
        others = [fold for fold in range(FOLDS) if fold != held]
        stored = train(
            classifiers[held],
            [stream for fold in others for stream in streams[fold]],
            [each for fold in others for each in judged[fold]],
            [event for folder, event in events.items() if folds[folder] != held],
        )
        np.savez_compressed(path, **stored)
        print(path, stored["selection/weights"].round(2), stored["support/weights"].round(1), flush=True)


if __name__ == "__main__":
    main()
