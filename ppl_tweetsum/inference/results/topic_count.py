"""Choosing the number of topics by how well they predict posts that were held out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.results.predictive import predictor

CANDIDATES = (3, 5, 10, 20, 40)
DOCUMENTS_PER_TOPIC = 10


class _Trial(NamedTuple):
    num_topics: int
    log_likelihood: np.ndarray
    """[document] summed over its hidden words."""
    words: np.ndarray


def choose_num_topics(
    fit: Callable[[Corpus, int], Posterior], corpus: Corpus, seed: int
) -> tuple[int, pl.DataFrame | None]:
    """The fewest topics that predict a held-out fifth of the posts as well as any tried, and the evidence.

    `held_out` is the log likelihood per word by document completion, and `error` the standard error of its
    difference from the best. "As well" is within that error. Numbers are tried until one is worse than
    an earlier one, and never more than a tenth of the distinct posts.
    """
    candidates = [count for count in CANDIDATES if count * DOCUMENTS_PER_TOPIC <= corpus.num_documents]
    if len(candidates) < 2:
        count = min(CANDIDATES[0], corpus.num_documents)
        note(f"There are too few distinct posts to compare numbers of topics. Fitting {count}.")
        return count, None
    training, held = corpus.split(seed=seed)
    trials: list[_Trial] = []
    for count in candidates:
        try:
            trials.append(_trial(fit(training, count), held))
        except InputError:
            # A model may need some least number of topics, as a seeded one does.
            if trials or count == candidates[-1]:
                raise
            continue
        if _best(trials) is not trials[-1]:
            break
    evidence = _evidence(trials)
    chosen = evidence.filter("chosen")["num_topics"].item()
    scores = ", ".join(f"{count}: {score:.3f}" for count, score, *_ in evidence.iter_rows())
    note(
        f"Chose {chosen} topics, the fewest that predict held-out words about as well as any number tried. "
        f"Log likelihood per word, by number of topics: {scores}."
    )
    return chosen, evidence


def _trial(fitted: Posterior, held: Corpus) -> _Trial:
    held = held.recut(fitted.corpus.unit)
    by_word = predictor(fitted.declared, fitted.estimate, held).completion_log_likelihood()
    hidden = np.bincount(held.phrases.document, held.length).astype(int) // 2
    if np.count_nonzero(hidden) < 2:
        raise InputError("The posts share too few words to choose the number of topics. Give a number.")
    by_document = np.bincount(np.repeat(np.arange(len(hidden)), hidden), by_word, len(hidden))
    return _Trial(fitted.num_topics, by_document[hidden > 0], hidden[hidden > 0])


def _best(trials: list[_Trial]) -> _Trial:
    return max(trials, key=lambda trial: trial.log_likelihood.sum())


def _evidence(trials: list[_Trial]) -> pl.DataFrame:
    # A post's words are not independent, so the error is taken over posts, paired between the fits.
    words = trials[0].words
    scores = np.array([trial.log_likelihood for trial in trials])
    shortfalls = _best(trials).log_likelihood - scores
    shortfall = shortfalls.sum(1) / words.sum()
    error = np.linalg.norm(shortfalls - shortfall[:, None] * words, axis=1) / words.sum()
    return pl.DataFrame(
        {
            "num_topics": [trial.num_topics for trial in trials],
            "held_out": scores.sum(1) / words.sum(),
            "error": error,
            "chosen": np.arange(len(trials)) == np.argmax(shortfall <= error),
        }
    )
