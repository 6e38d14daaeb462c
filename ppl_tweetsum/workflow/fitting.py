"""Fitting a model to a corpus, and all that can be done with the result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ppl_tweetsum import runtime
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import ModelError
from ppl_tweetsum.inference import CollapsedGibbs, Posterior
from ppl_tweetsum.inference.declared import declare
from ppl_tweetsum.inference.estimate import Inference, check_at_least

if TYPE_CHECKING:
    from ppl_tweetsum.summaries import Summary


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Posterior):
    """A `Posterior` that knows how it was made, and can be summarized, saved and updated."""

    inference: Inference
    seed: int
    paper: bool = False
    """Whether it was fitted with the paper's preset, and so summarizes by perplexity."""

    def summarize(self, k: int | Literal["auto"] = 10, **preferences: Any) -> "Summary":
        """A timeline of at most `k` posts. The keywords are those of `summaries.Preferences`."""
        from ppl_tweetsum.summaries import Preferences, summarize_topics

        return summarize_topics(self, k, paper=self.paper, preferences=Preferences(**preferences))


def fit(
    model: Callable[..., Any],
    corpus: Corpus,
    num_topics: int = 10,
    *,
    inference: Inference | None = None,
    seed: int = 0,
    device: str | None = None,
    **options: Any,
) -> Fit:
    """Fit `model(corpus, num_topics, **options)`, by `CollapsedGibbs()` unless `inference` says otherwise.

    `device` is "cpu" or "gpu"; by default JAX chooses. Raises `ModelError` for a model that would be
    fitted wrongly.
    """
    check_at_least(0, seed=seed)
    inference = inference or CollapsedGibbs()
    with runtime.on_device(device):
        declared = declare(model, corpus, num_topics, **options)
        estimate = inference.run(declared, seed)
    if not np.isfinite(estimate.log_joint).all():
        sites = ", ".join(map(repr, declared.structure.phrase_sites + declared.structure.global_sites))
        raise ModelError(f"The model's density is not finite where the fit went. Check the sites {sites}.")
    return Fit(declared, estimate, inference, seed)
