"""The two ways to fit posts: the default, and the method as Chua and Asur published it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import polars as pl

from ppl_tweetsum import models, runtime
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.estimate import Inference
from ppl_tweetsum.text import Tagger
from ppl_tweetsum.workflow.fitting import Fit, fit
from ppl_tweetsum.workflow.model_files import load_model, running_code_of, with_covariates_of
from ppl_tweetsum.workflow.saving import ENGINES

MODELS: dict[str, Callable[..., Any]] = {
    "gdtm": models.gdtm,
    "dtm": models.dtm,
    "np-lda": models.np_lda,
    "lda": models.lda,
}


@dataclass(frozen=True)
class Recipe:
    """How to get from posts to a fit. One recipe tags each distinct text once, however often it fits.

    `method` is a key of `MODELS` or FILE.py:FUNCTION. Such a function gets every column that it looks up
    in `corpus.covariates`.
    """

    method: str = "gdtm"
    paper: bool = False
    inference: str | Inference = "gibbs"
    num_topics: int | Literal["auto"] = 10
    seed: int = 0
    spacy_model: str | None = None
    device: str | None = None
    group_duplicates: bool = True

    def __post_init__(self) -> None:
        _ = self.model, self.engine  # Refuse a wrong name before any post is read.

    @cached_property
    def model(self) -> Callable[..., Any]:
        if self.method in MODELS:
            return MODELS[self.method]
        if ".py" in self.method:
            return load_model(self.method)
        raise InputError(
            f"--method {self.method!r} is unknown. Give {', '.join(MODELS)}, FILE.py:FUNCTION for a model of "
            "your own, or sumbasic or eventrank to summarize without one."
        )

    @cached_property
    def engine(self) -> Inference:
        if not isinstance(self.inference, str):
            return self.inference
        if self.inference not in ENGINES:
            raise InputError(f"--inference must be one of {', '.join(ENGINES)}; got {self.inference!r}.")
        return ENGINES[self.inference](start="random") if self.paper else ENGINES[self.inference]()

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self.spacy_model)

    def corpus(self, posts: pl.DataFrame) -> Corpus:
        """The paper has noun phrases only (but all words for its LDA baseline), on the real clock."""
        published: dict[str, Any] = {
            "unit": "word" if self.method == "lda" else "noun_phrase",
            "clock": "real",
        }
        options = published if self.paper else {}
        with runtime.on_device(self.device):
            return Corpus.from_posts(
                posts, group_duplicates=self.group_duplicates, tagger=self.tagger, **options
            )

    def fit(self, posts: pl.DataFrame) -> Fit:
        corpus = self.corpus(posts)
        options: dict[str, Any] = {"inference": self.engine, "seed": self.seed, "device": self.device}
        with running_code_of(self.method):
            if self.method not in MODELS:
                corpus = with_covariates_of(self.model, corpus, self.num_topics)
            elif self.paper:
                options |= published_options(self.method, corpus)
            return replace(fit(self.model, corpus, self.num_topics, **options), paper=self.paper)


def published_options(method: str, corpus: Corpus) -> dict[str, Any]:
    """The paper's priors, with the τ and the half-life of an hour that its first author's program used."""
    decaying = {"inheritance": math.inf, "background": 0.0}
    by_method: dict[str, dict[str, Any]] = {
        "dtm": {**decaying, "half_life": corpus.clock.hour},
        "gdtm": {**decaying, "tau": 1.0, "time_weight": 1.0, "time_per": "word"},
    }
    return {"alpha": 0.1, "beta": 0.1, **by_method.get(method, {})}
