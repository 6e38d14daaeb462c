"""Learning the networks that read posts beside one another.

They tell whether a post reverses another ("reversal"), whether two numbers count the same thing ("amount"),
and whether a number is the event's own figure for a measure ("figure").
"""

import warnings
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from classifier import number_targets
from examples import digest, read_pairs
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from ppl_tweetsum.summaries.amounts import linkable, partners
from ppl_tweetsum.summaries.credence import possible_reports, report_features
from ppl_tweetsum.summaries.pairs import Pairs
from ppl_tweetsum.summaries.reversals import Reversals

DRAWN_REPORTS, DRAWN_PARTNERS = 30, 10
UNITS, EPOCHS, NETWORKS = 32, 20, 3
PENALTIES = {"reversal": 0.2, "amount": 0.1, "figure": 0.1, "standing": 0.7}


class Stream(NamedTuple):
    """Posts as a classifier has read them. `texts` has a row for each document, with its labels.

    `event` is a real event's COLLECTION/EVENT. Otherwise each post has a `story`, or null as background.
    """

    event: str | None
    texts: pl.DataFrame
    pairs: Pairs
    numbers: pl.DataFrame

    @property
    def is_planted(self) -> bool:
        return not self.event and self.texts["story"].n_unique() > 1


class Judged(NamedTuple):
    """Examples for the network of one name."""

    name: str
    features: np.ndarray
    labels: np.ndarray


def pair_examples(stream: Stream) -> list[Judged]:
    """Return all that a stream has to teach the three networks."""
    by_pair = _event_examples(stream) if stream.event else _story_examples(stream)
    return by_pair + ([] if stream.is_planted else _figure_examples(stream))


def _reversal_examples(pairs: Pairs, old: np.ndarray, new: np.ndarray, reverses: np.ndarray) -> Judged:
    """Keep the pairs that the network is asked about."""
    reversals = Reversals(pairs)
    asked = reversals.is_turn(old, new)
    return Judged("reversal", reversals.features(old, new)[asked], reverses[asked])


def _story_examples(stream: Stream) -> list[Judged]:
    """Label pairs by their threads."""
    _, texts, pairs, numbers = stream
    story, thread = (texts[name].fill_null("").to_numpy() for name in ("story", "thread"))
    stage, matter = texts["stage"].fill_null(0).to_numpy(), story + thread
    old, new = np.nonzero((story[:, None] == story) & (story != "") & ~np.eye(len(story), dtype=bool))
    reverses = (matter[old] == matter[new]) & (stage[old] < stage[new]) & (thread[old] < "n")
    reversal = _reversal_examples(pairs, old, new, reverses)

    numbers = linkable(number_targets(numbers, texts), pairs)
    first, second, features = partners(numbers, pairs)
    document, target = numbers["text"].to_numpy(), numbers["target"].cast(pl.String).to_numpy()
    is_figure = (thread[document] >= "n") & ~np.isin(target, ["none", "aside"])
    series = matter[document] + target
    return [
        reversal,
        Judged("amount", features, (series[first] == series[second]) & is_figure[first]),
    ]


def _figure_examples(stream: Stream) -> list[Judged]:
    """Label the possible reports of measures in the documents whose `numbers` are labelled."""
    texts, pairs, numbers = stream.texts, stream.pairs, stream.numbers.with_row_index("number")
    targets = number_targets(numbers, texts).select("number", pl.col("target").cast(pl.String))
    reports = possible_reports(numbers.join(targets, "number", "left", maintain_order="left"))
    labels = reports["target"] == reports["measure"]
    if labels.is_null().all():
        return []
    return [
        Judged(
            "figure", report_features(reports, pairs)[labels.is_not_null()], labels.drop_nulls().to_numpy()
        )
    ]


def _event_examples(stream: Stream) -> list[Judged]:
    """Return a real event's labelled pairs, and some drawn by chance."""
    (_, texts, pairs, numbers), labels = stream, read_pairs()
    documents = dict(zip(map(digest, texts["text"]), count()))
    labels = labels.with_columns(pl.col("old", "new").replace_strict(documents, default=None)).drop_nulls(
        ["old", "new"]
    )
    # Reversals are rare, so a pair that is drawn by chance is taken to be none.
    generator, near = np.random.default_rng(0), Reversals(pairs).near
    reports = generator.choice(
        np.argsort(-pairs.posts["develops"].to_numpy())[: len(texts) // 4], DRAWN_REPORTS
    )
    drawn = [
        (old, new, 0)
        for old in reports
        for new in generator.choice(near(old, pairs.terms.cosines(old), True), DRAWN_PARTNERS)
    ]
    old, new, reverses = np.vstack(
        [labels.filter(pl.col("old_value").is_null()).select("old", "new", "label"), drawn]
    ).T
    reversal = _reversal_examples(pairs, old, new, reverses > 0)

    numbers = linkable(numbers, pairs).select(pl.all().exclude("text"), pl.col("text").cast(pl.Int64))
    first, second, features = partners(numbers, pairs)
    amounts = pl.DataFrame(
        {
            "old": numbers["text"][first],
            "new": numbers["text"][second],
            "old_value": numbers["value"][first],
            "new_value": numbers["value"][second],
        }
    )
    amounts = amounts.with_row_index().join(labels, amounts.columns, maintain_order="left")
    return [
        reversal,
        Judged("amount", features[amounts["index"]], amounts["label"].to_numpy() > 0),
    ]


def train_network(name: str, examples: Sequence[Judged]) -> dict[str, np.ndarray]:
    """Return the mean of a few networks as one wide one, which takes the features unscaled."""
    features, labels = map(
        np.concatenate, zip(*(each[1:] for each in examples if each.name == name), strict=True)
    )
    mean, scale = features.mean(0), features.std(0) + 0.1
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [
            MLPClassifier(
                (UNITS,),
                alpha=PENALTIES[name],
                batch_size=len(labels) // 100,
                learning_rate_init=0.003,
                max_iter=EPOCHS,
                random_state=seed,
            ).fit((features - mean) / scale, labels)
            for seed in range(NETWORKS)
        ]
    hidden = np.hstack([each.coefs_[0] for each in networks]) / scale[:, None]
    return {
        f"{name}/hidden": hidden,
        f"{name}/hidden_bias": np.hstack([each.intercepts_[0] for each in networks]) - mean @ hidden,
        f"{name}/out": np.hstack([each.coefs_[1][:, 0] for each in networks]) / NETWORKS,
        f"{name}/out_bias": np.mean([each.intercepts_[1] for each in networks]),
    }
