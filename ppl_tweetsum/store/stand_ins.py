"""Placeholders for the code that a save does not hold. Each needs the real thing only when it is used."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, ModelError, in_callers_terms
from ppl_tweetsum.inference.compile.declared import Declared, declare
from ppl_tweetsum.inference.compile.symmetry import Axes
from ppl_tweetsum.inference.compile.tracing import BoundModel
from ppl_tweetsum.store.folders import JsonObject


@dataclass(frozen=True, eq=False)
class LazyDeclared:
    """A `Declared` that traces its model on first use, so that arrays and summaries never run the model."""

    model: BoundModel
    corpus: Corpus
    sites: set[str]
    latent_sites: list[str]
    topic_axes: Axes

    @property
    def collapsed_sites(self) -> tuple[str, ...]:
        """The sites that take the model to draw, so none if the model was not passed."""
        return () if isinstance(self.model.function, AbsentModel) else self._declared.collapsed_sites

    @cached_property
    def _declared(self) -> Declared:
        declared = declare(self.model.function, self.corpus, self.model.num_topics, **self.model.options)
        if lacking := sorted(declared.structure.latents.keys() - self.sites):
            raise ModelError(
                f"The saved fit has no site {lacking[0]!r}. Pass the model that it was made with."
            )
        return declared

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._declared, name)


class AbsentModel:
    """A user's model that was not passed to `load`. Calling it says how to pass it."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, corpus: Corpus, num_topics: int, **options: object) -> NoReturn:
        raise InputError(
            f"This needs the model {self.__name__!r}, and a save holds no code. Pass it again: "
            + in_callers_terms(
                python=f"load(path, model={self.__name__}).", command=f"--method FILE.py:{self.__name__}"
            )
        )


@dataclass(frozen=True)
class AbsentEngine:
    """A user's engine that was not passed again. Running it says how to pass it."""

    record: JsonObject

    def run(self, declared: Declared, seed: int, start: np.ndarray | None = None) -> NoReturn:
        raise InputError(
            "The fit was made with an optimizer or engine of your own, and a save holds no code. "
            + in_callers_terms(python="Pass it again as `inference`.", command="Choose one with --inference.")
        )
