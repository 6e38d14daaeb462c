"""The two ways to fit posts: the default, and the method as Chua and Asur published it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ppl_tweetsum import feedback, models, runtime
from ppl_tweetsum.api.fitting import Fit, fit
from ppl_tweetsum.api.model_files import load_model, running_code_of, with_covariates_of
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.inference import CollapsedGibbs
from ppl_tweetsum.inference.engines.choice import as_engine, without_intervals
from ppl_tweetsum.inference.engines.estimate import Inference
from ppl_tweetsum.settings import METHODS_WITHOUT_MODEL, Settings
from ppl_tweetsum.text import Tagger

CHAIN_DOCUMENTS = 120_000
SUMMARY_TOLERANCE = 0.04
"""A variational fit's later steps sharpen its intervals, and seldom move a post."""
MODELS: dict[str, Callable[..., Any]] = {
    "developments": models.developments,
    "gdtm": models.gdtm,
    "dtm": models.dtm,
    "np-lda": models.np_lda,
    "lda": models.lda,
}


class Method:
    """The stages from posts to a fit, as the settings choose them. It tags each distinct text once.

    Making one refuses an unknown method or engine, so make it before any post is read.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # A search with `paper` needs topics even if the summary does not.
        self.name = "gdtm" if settings.method in METHODS_WITHOUT_MODEL else settings.method
        self.model = _model(self.name)
        self.engine = engine(settings.inference, settings.paper)
        self.tagger = Tagger(settings.spacy_model)

    def corpus(self, posts: pl.DataFrame) -> Corpus:
        """Build the corpus. The paper's has the real clock, and noun phrases only but for its LDA."""
        settings = self.settings
        options: dict[str, Any] = {"group_duplicates": not settings.keep_duplicates, "tagger": self.tagger}
        options["merge_forms"] = self.model is models.developments
        if settings.paper:
            options |= {"unit": "word" if self.name == "lda" else "noun_phrase", "clock": "real"}
        with runtime.on_device(settings.device), feedback.progress("Grouping copies, counting words"):
            return Corpus.from_posts(posts, **options)

    def fit(self, posts: pl.DataFrame) -> Fit:
        return self.fit_corpus(self.corpus(posts))

    def fit_corpus(self, corpus: Corpus) -> Fit:
        """Fit the model. A function from a file gets every column that it looks up as a covariate."""
        settings = self.settings
        is_default = self.model is models.developments
        usual = models.num_developments(corpus) if is_default else settings.k if settings.paper else 10
        topics = settings.topics or usual
        options: dict[str, Any] = {
            "inference": brief_chains(corpus)
            if is_default and settings.inference == "gibbs"
            else self.engine,
            "seed": settings.seed,
            "device": settings.device,
        }
        with running_code_of(self.name):
            if self.name not in MODELS:
                corpus = with_covariates_of(self.model, corpus, topics)
            elif settings.paper:
                options |= published_options(self.name, corpus)
            return replace(fit(self.model, corpus, topics, **options), paper=settings.paper)


def brief_chains(corpus: Corpus) -> CollapsedGibbs:
    """Return the sampler for a timeline. Its lines gain more from further chains than from longer ones."""
    chains = int(np.clip(CHAIN_DOCUMENTS // corpus.num_documents, 3, 12))
    return CollapsedGibbs(num_warmup=2, num_draws=1, num_chains=chains)


def _model(name: str) -> Callable[..., Any]:
    if name in MODELS:
        return MODELS[name]
    if ".py" in name:
        return load_model(name)
    raise InputError(
        f"{option('method')} {name!r} is unknown. Give {', '.join(MODELS)}, FILE.py:FUNCTION for a model of "
        "your own, or sumbasic or eventrank to summarize without one."
    )


def engine(name: str | Inference, paper: bool = False) -> Inference:
    """Return the named engine for a summary, which reports no intervals. The paper's starts at random."""
    if not isinstance(name, str):
        return as_engine(name)
    brief = {"tolerance": SUMMARY_TOLERANCE} if name == "variational" else {}
    return without_intervals(as_engine(name, start="random" if paper else "kmeans", **brief))


def published_options(method: str, corpus: Corpus) -> dict[str, Any]:
    """The paper's priors, with the τ and the half-life of an hour that its first author's program used."""
    decaying = {"inheritance": math.inf, "background": 0.0}
    by_method: dict[str, dict[str, Any]] = {
        "dtm": {**decaying, "half_life": corpus.clock.hour},
        "gdtm": {**decaying, "tau": 1.0, "time_weight": 1.0, "time_per": "word"},
    }
    return {"alpha": 0.1, "beta": 0.1, **by_method.get(method, {})}
