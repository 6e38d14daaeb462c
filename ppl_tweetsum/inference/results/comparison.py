"""Which of several fits predicts held-out posts best, and whether the differences are more than chance."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.results.posterior import Posterior


def compare(fits: Mapping[str, Posterior | Sequence[Posterior]], held_out: Corpus) -> pl.DataFrame:
    """Rank models by their log likelihood per word on `held_out`, the best first.

    Args:
        fits: for each name, a fit of the training corpus, or several that differ in their seeds.
        held_out: the other part from `corpus.split`.

    Returns:
        A row for each name: `held_out`, its `difference` from the best, and the standard `error` of that.
        The error combines `document_error`, which is paired between the models, and `seed_error`. The latter
        is null, and left out, unless both models have several fits.
    """
    groups = {name: [given] if isinstance(given, Posterior) else given for name, given in fits.items()}
    if not groups or not all(groups.values()):
        raise InputError("Give `compare` a name and at least one fit for each model.")
    tables = {name: [fit.held_out_by_document(held_out) for fit in group] for name, group in groups.items()}
    words = next(iter(tables.values()))[0]["words"]
    if not all(table["words"].equals(words) for group in tables.values() for table in group):
        raise InputError("The fits score different words. Fit them all to one corpus, with one unit.")
    scores = {name: np.array([table["log_likelihood"] for table in group]) for name, group in tables.items()}
    return paired_differences(scores, words.to_numpy()).sort("held_out", descending=True)


def paired_differences(
    scores: Mapping[str, Float[np.ndarray, "seed document"]], words: Int[np.ndarray, " document"]
) -> pl.DataFrame:
    """Return the table of `compare`, unsorted, from each document's log likelihood and number of words."""
    count, total = np.count_nonzero(words), words.sum()
    if count < 2:
        raise InputError("Fewer than two held-out posts have two words that the fits know. Hold out more.")
    best = max(scores.values(), key=lambda by_seed: by_seed.mean(0).sum())

    def row(name: str, ours: np.ndarray) -> tuple[str, float, float, float, float, float | None]:
        by_document = ours.mean(0) - best.mean(0)
        difference = by_document.sum() / total
        # A post's words are not independent, so the error is that of a ratio of two sums over posts.
        documents = float(
            np.linalg.norm(by_document - difference * words) / total * (count / (count - 1)) ** 0.5
        )
        seeds = None
        if min(len(ours), len(best)) > 1:
            variance = sum((x.sum(1) / total).var(ddof=1) / len(x) for x in (ours, best))
            seeds = 0.0 if ours is best else float(variance**0.5)
        return name, ours.mean(0).sum() / total, difference, np.hypot(documents, seeds or 0), documents, seeds

    numbers = dict.fromkeys(["held_out", "difference", "error", "document_error", "seed_error"], pl.Float64)
    return pl.DataFrame(
        [row(*pair) for pair in scores.items()], {"model": pl.String, **numbers}, orient="row"
    )
