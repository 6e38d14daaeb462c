"""A user's model, named on the command line as FILE.py:FUNCTION."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from inspect import isfunction, signature
from pathlib import Path
from types import ModuleType
from typing import Any

import jax

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, ModelError, option
from ppl_tweetsum.inference.compile.tracing import BoundModel, placeholder
from ppl_tweetsum.inference.results.topic_count import CANDIDATES

_MODULE = "tweetsum_user_model"


def load_model(method: str) -> Callable[..., Any]:
    """Run FILE.py and return its FUNCTION."""
    file, _, name = method.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"{option('method')} {method} names no function. Write FILE.py:FUNCTION.")
    try:
        source = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{option('method')} {method}: cannot read {file} ({error.strerror}).") from error
    # Not imported, which would leave a __pycache__ beside the file and miss an edit within the second.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = file
    with running_code_of(method):
        exec(compile(source, file, "exec"), vars(module))
    model = vars(module).get(name)
    if not callable(model):
        own = [key for key, x in vars(module).items() if isfunction(x) and x.__module__ == _MODULE]
        raise InputError(
            f"{option('method')} {method}: {file} has no function {name}. It has: {', '.join(own) or 'none'}."
        )
    try:
        signature(model).bind(None, None)
    except TypeError as error:
        raise InputError(
            f"{option('method')} {method}: the function must take (corpus, num_topics); {error}."
        ) from None
    return model


@contextmanager
def running_code_of(method: str | None) -> Iterator[None]:
    """Report an error in the file of `method` by its line, and keep what it prints out of the results."""
    file = (method or "").rpartition(":")[0]
    try:
        with redirect_stdout(sys.stderr if file else sys.stdout):
            yield
    except InputError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
        ]
        cause = str(error).partition("\n")[0]
        if isinstance(error, SyntaxError) and error.filename == file:
            lines, cause = [error.lineno], error.msg
        if not lines:
            raise
        raise ModelError(f"{file}, line {lines[-1]}: {type(error).__name__}: {cause}") from error


def with_covariates_of(model: Callable[..., Any], corpus: Corpus, num_topics: int | str) -> Corpus:
    """`corpus` with the columns that `model` looks up as covariates or categories."""
    bound = BoundModel(model, num_topics if isinstance(num_topics, int) else CANDIDATES[-1], {})
    while (wanted := _first_wanted(bound, corpus)) is not None:
        if wanted in corpus.covariate_names:
            raise ModelError(f"The model wants the categories of {wanted!r}, but that column holds numbers.")
        corpus = corpus.with_covariates([*corpus.covariate_names, wanted])
    return corpus


def _first_wanted(model: BoundModel, corpus: Corpus) -> str | None:
    """Run the model without computing anything, as far as the first column that the corpus lacks."""
    phrases = corpus.phrases._replace(covariates=_Asked(corpus.covariates))
    asked = replace(corpus, categories=_Asked(corpus.categories)).with_phrases(phrases)

    def trace() -> None:
        model.run(asked, placeholder)

    try:
        jax.eval_shape(trace)
    except _Wanted as wanted:
        return wanted.args[0]
    return None


class _Wanted(KeyError):
    pass


class _Asked(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise _Wanted(name)
