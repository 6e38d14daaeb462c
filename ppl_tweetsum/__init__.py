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
    "compare": "inference",
    "Settings": "settings",
    "Summary": "summaries",
    "Run": "api.run",
    "Fit": "api.fitting",
    "fit": "api.fitting",
    "load": "api.fitting",
    "save_run": "api.updating",
    "update": "api.updating",
    "shared_corpus": "api.cluster",
    "search": "api.searching",
    "summarize": "api.summarizing",
    "calendar": "api.calendars",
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
