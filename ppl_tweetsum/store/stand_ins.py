"""What a loaded fit has in place of code. Each asks for the real thing only when it is needed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, ModelError, in_callers_terms
from ppl_tweetsum.inference.compile.declared import Declared, declare
from ppl_tweetsum.inference.compile.tracing import BoundModel


@dataclass(frozen=True, eq=False)
class DeclaredOnUse:
    """Stands for a `Declared`. Arrays and summaries need no more than this, so they never run the model."""

    model: BoundModel
    corpus: Corpus
    sites: set[str]

    @cached_property
    def _declared(self) -> Declared:
        declared = declare(self.model.function, self.corpus, self.model.num_topics, **self.model.options)
        if lacking := sorted(declared.structure.latents.keys() - self.sites):
            raise ModelError(
                f"The saved fit has no site {lacking[0]!r}. Pass the model that it was made with."
            )
        return declared

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._declared, name)


class AbsentModel:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, corpus: Corpus, num_topics: int, **options: Any) -> NoReturn:
        raise InputError(
            f"This needs the model {self.__name__!r}, and a save holds no code. Pass it again: "
            + in_callers_terms(
                python=f"load(path, model={self.__name__}).", command=f"--method FILE.py:{self.__name__}"
            )
        )


@dataclass(frozen=True)
class AbsentEngine:
    record: dict[str, Any]

    def run(self, declared: Declared, seed: int, start: np.ndarray | None = None) -> NoReturn:
        raise InputError(
            "The fit was made with an optimizer or engine of your own, and a save holds no code. "
            + in_callers_terms(python="Pass it again as `inference`.", command="Choose one with --inference.")
        )
