"""The shipped engines by name."""

from dataclasses import replace
from typing import Any

from ppl_tweetsum.errors import InputError, in_callers_terms, option
from ppl_tweetsum.inference.engines.estimate import Inference
from ppl_tweetsum.inference.engines.gibbs import SHORT_DRAWS, CollapsedGibbs
from ppl_tweetsum.inference.engines.variational import Variational

ENGINES: dict[str, Any] = {"gibbs": CollapsedGibbs, "variational": Variational}


def as_engine(given: Inference | str, **settings: Any) -> Inference:
    """Return the engine itself, or make the one of that name with these `settings`."""
    if isinstance(given, str) and given in ENGINES:
        return ENGINES[given](**settings)
    if isinstance(given, str | type) or not hasattr(given, "run"):
        names = in_callers_terms(
            python="gibbs, variational or an engine such as Variational()", command="gibbs or variational"
        )
        raise InputError(f"{option('inference')} must be {names}; got {given!r}.")
    return given


def without_intervals(engine: Inference) -> Inference:
    """Return the engine for a fit of which only the topics are used, so that no chain waits to settle."""
    if isinstance(engine, CollapsedGibbs) and engine.num_draws is None:
        return replace(engine, num_draws=SHORT_DRAWS)
    return engine
