"""The two ways to fit posts: the default, and the method as Chua and Asur published it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from ppl_tweetsum import models, runtime
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference import CollapsedGibbs, Variational
from ppl_tweetsum.inference.estimate import Inference
from ppl_tweetsum.text import Tagger
from ppl_tweetsum.workflow.fitting import Fit, fit

MODELS: dict[str, Callable[..., Any]] = {
    "gdtm": models.gdtm,
    "dtm": models.dtm,
    "np-lda": models.np_lda,
    "lda": models.lda,
}
ENGINES: dict[str, Callable[..., Inference]] = {"gibbs": CollapsedGibbs, "variational": Variational}


@dataclass(frozen=True)
class Recipe:
    """How to get from posts to a fit. One recipe tags each distinct text once, however often it fits."""

    method: str = "gdtm"
    paper: bool = False
    inference: str | Inference = "gibbs"
    num_topics: int = 10
    seed: int = 0
    spacy_model: str | None = None
    device: str | None = None

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self.spacy_model)

    def corpus(self, posts: pl.DataFrame) -> Corpus:
        """The paper has noun phrases only (but all words for its LDA baseline), on the real clock."""
        with runtime.on_device(self.device):
            if self.paper:
                unit = "word" if self.method == "lda" else "noun_phrase"
                return Corpus.from_posts(posts, unit=unit, clock="real", tagger=self.tagger)  # type: ignore[arg-type]
            return Corpus.from_posts(posts, tagger=self.tagger)

    def fit(self, posts: pl.DataFrame) -> Fit:
        model = _choose("--method", self.method, MODELS)
        inference = self.inference
        if isinstance(inference, str):
            inference = _choose("--inference", inference, ENGINES)(start="random" if self.paper else "kmeans")
        corpus = self.corpus(posts)
        options = published_options(self.method, corpus) if self.paper else {}
        fitted = fit(
            model, corpus, self.num_topics, inference=inference, seed=self.seed, device=self.device, **options
        )
        return replace(fitted, paper=self.paper)


def published_options(method: str, corpus: Corpus) -> dict[str, Any]:
    """The paper's priors, with the τ and the half-life of an hour that its first author's program used."""
    by_method = {
        "dtm": {"inheritance": math.inf, "half_life": corpus.clock.hour},
        "gdtm": {"inheritance": math.inf, "tau": 1.0, "time_weight": 1.0, "time_per": "word"},
    }
    return {"alpha": 0.1, "beta": 0.1, **by_method.get(method, {})}


def _choose(option: str, name: str, choices: dict[str, Any]) -> Any:
    if name not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}; got {name!r}.")
    return choices[name]
