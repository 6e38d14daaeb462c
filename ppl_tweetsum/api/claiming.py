"""Reading what a corpus's documents claim, which needs no topics and so goes on while they are fitted."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import polars as pl

from ppl_tweetsum import feedback, runtime
from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.store.records import FitRecord
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.text.rows import look_up

_Fit = TypeVar("_Fit", bound=FitRecord)
MOST_SIDE_BY_SIDE = 400_000
"""More documents are read after the fit, so that the two do not need their memory at once."""


def fit_and_read(
    corpus: Corpus, fit: Callable[[Corpus], _Fit], device: str | None, former: FitRecord | None = None
) -> _Fit:
    """Return `fit(corpus)` with its claims. No text that the `former` fit classified is classified again."""

    def read() -> tuple[Classified, Claims]:
        with runtime.on_device(device), feedback.progress("Reading claims"):
            classified = classify_reusing(corpus.documents["text"], former)
            return classified, Claims.of(corpus, classified=classified)

    reading = runtime.in_background(read).result if corpus.num_documents <= MOST_SIDE_BY_SIDE else read
    fitted = fit(corpus)
    classified, claims = reading()
    # A model that cuts the corpus into other units may count other words.
    return replace(fitted, classified=classified, claims=claims if fitted.corpus is corpus else None)


def classify_reusing(texts: pl.Series, former: FitRecord | None) -> Classified:
    """Return `classify(texts)`, with the rows that the `former` fit has taken from there."""
    if former is None or former.classified is None:
        return classify(texts)
    known, (posts, numbers) = former.corpus.documents["text"], former.classified
    places, others = look_up(texts, known)
    if len(others):
        new = classify(others)
        posts = pl.concat([posts, new.posts])
        numbers = pl.concat([numbers, new.numbers.with_columns(pl.col("text") + len(known))])
    return Classified(posts, numbers).take(places)
