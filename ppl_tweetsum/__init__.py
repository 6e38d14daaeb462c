"""Timelines of events from timestamped posts, with topic models declared in NumPyro.

Names load on first use, so importing the package imports neither JAX nor spaCy.
"""

from importlib import import_module
from typing import Any

_SUBMODULES = {"models": "models", "plots": "report.plots"}
_HOMES = {
    "InputError": "errors",
    "ModelError": "errors",
    "use_all_cores": "runtime",
    "read_posts": "io",
    "Tagger": "text",
    "Corpus": "corpus",
    "CollapsedGibbs": "inference",
    "GibbsKernel": "inference",
    "Variational": "inference",
    "simulate": "inference",
    "Summary": "summaries",
    "Fit": "workflow.fitting",
    "fit": "workflow.fitting",
    "load": "workflow.fitting",
    "save_run": "workflow.runs",
    "update": "workflow.runs",
    "shared_corpus": "workflow.cluster",
    "search": "workflow.searching",
    "summarize": "workflow.summarizing",
    "calendar": "workflow.calendars",
    "evaluate": "evaluation",
    "write_report": "report",
}
__all__ = [*_SUBMODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{_SUBMODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
