"""Choosing the number of topics by how well they predict posts that were held out."""

from collections.abc import Callable

import numpy as np
import polars as pl

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.results.comparison import paired_differences

CANDIDATES = (3, 5, 10, 20, 40)
DOCUMENTS_PER_TOPIC = 10


def choose_num_topics(
    fit: Callable[[Corpus, int], Posterior], corpus: Corpus, seed: int
) -> tuple[int, pl.DataFrame | None]:
    """Find the fewest topics that predict a held-out fifth of the posts as well as any, with the evidence.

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
    scores: dict[str, np.ndarray] = {}
    for count in candidates:
        try:
            table = fit(training, count).held_out_by_document(held)
        except InputError:
            # A model may need some least number of topics, as a seeded one does.
            if scores or count == candidates[-1]:
                raise
            continue
        if (table["words"] > 0).sum() < 2:
            raise InputError("The posts share too few words to choose the number of topics. Give a number.")
        scores[str(count)] = table["log_likelihood"].to_numpy()[None]
        compared = paired_differences(scores, table["words"].to_numpy())
        if compared["difference"][-1] < 0:
            break
    first_as_good = (pl.col("difference") + pl.col("error") >= 0).arg_max()
    evidence = compared.select(
        pl.col("model").cast(pl.Int64).alias("num_topics"),
        "held_out",
        "error",
        chosen=pl.int_range(pl.len()) == first_as_good,
    )
    chosen = evidence.filter("chosen")["num_topics"].item()
    listed = ", ".join(f"{count}: {score:.3f}" for count, score, *_ in evidence.iter_rows())
    note(
        f"Chose {chosen} topics, the fewest that predict held-out words about as well as any number tried. "
        f"Log likelihood per word, by number of topics: {listed}."
    )
    return chosen, evidence
