"""Learning the weights by which the search judges whether a block of posts is the event's.

    python -m training.widening CRISISLEX_T6 CRISISLEX_T26 TREC_TTG XU2013 ISSUMSET

It prints `WEIGHTS` for `retrieval/widening.py`. The blocks are those that a search meets if it decides by the
labels, on the streams of `benchmarks/search_streams.py` that are not held out.
"""

import argparse
import logging
from collections.abc import Iterable

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from benchmarks.search_streams import Case, add_folders, all_cases
from ppl_tweetsum.retrieval import Stream, match_queries
from ppl_tweetsum.retrieval.relevance import Relevance
from ppl_tweetsum.retrieval.table import Table
from ppl_tweetsum.retrieval.widening import WEIGHTS, Blocks, Widening

PURE = 0.8
COST_OF_TAKING = 4
"""Of taking a post that is not the event's, against missing one that is: more like it will follow."""


class Teacher(Widening):
    """Accepts the blocks that are nearly all on topic. It keeps each's features, purity and importance."""

    def __init__(self, table: Table, on_topic: np.ndarray) -> None:
        super().__init__(table)
        self.on_topic, self.met = on_topic, []

    def blocks(self, event: np.ndarray) -> Blocks:
        blocks, total = super().blocks(event), self.table.weight @ event
        size, in_event = blocks.posts.sum(axis=1), self.table.word_counts(event)[blocks.words]
        self.purity = (blocks.posts @ self.on_topic / size).clip(0, 1)
        self.met.append(
            (blocks.features, self.purity, np.minimum(size / total, 1) * np.sqrt(in_event / total))
        )
        return blocks

    def accepts(self, blocks: Blocks) -> np.ndarray:
        return self.purity > PURE


def examples(case: Case) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the features of the blocks, and the weights of each as the event's and as not the event's."""
    matched = case.posts.select(match_queries(pl.col("text"), case.queries)).to_series().to_numpy()
    table = Table.of(Stream(case.posts), matched, np.zeros_like(matched))
    teacher = Teacher(table, case.posts["on_topic"].fill_null(False).to_numpy())
    next(ranking for ranking in Relevance(table).rounds(teacher) if ranking.settled)
    features, purity, importance = map(np.concatenate, zip(*teacher.met, strict=True))
    return features, importance * purity, importance * (1 - purity) * COST_OF_TAKING


def fit(met: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> dict[str, float]:
    features, on, off = map(np.concatenate, zip(*met, strict=True))
    model = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky")
    model.fit(np.tile(features, (2, 1)), np.repeat([1, 0], len(on)), np.concatenate([on, off]))
    return dict(zip(WEIGHTS, model.coef_[0].round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_folders(parser)
    logging.disable(logging.WARNING)
    print(fit(examples(case) for case in all_cases(parser.parse_args()) if not case.held_out))


if __name__ == "__main__":
    main()
