"""What a save of format 1 holds, and the fit that it gives back.

A save names code but never causes it to be imported or run: shipped models and engines are looked up in
this package, and anything else must be passed again.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ppl_tweetsum import models
from ppl_tweetsum.corpus import Clock, Corpus, Phrases
from ppl_tweetsum.errors import InputError, ModelError
from ppl_tweetsum.inference import CollapsedGibbs, Variational
from ppl_tweetsum.inference.estimate import Estimate, Inference
from ppl_tweetsum.inference.tracing import BoundModel
from ppl_tweetsum.text import Tagger
from ppl_tweetsum.workflow.plain_data import pack, unpack
from ppl_tweetsum.workflow.stand_ins import AbsentEngine, AbsentModel, AbsentPipeline, DeclaredOnUse
from ppl_tweetsum.workflow.storage import Contents

if TYPE_CHECKING:
    from ppl_tweetsum.workflow.fitting import Fit

ENGINES: dict[str, Any] = {"gibbs": CollapsedGibbs, "variational": Variational}
_SETTING = bool | int | float | str | np.number
_PHRASE_COLUMNS = ("words", "length", "document", "opens", "time", "gap", "share")


@dataclass(frozen=True, eq=False)
class Run:
    """How the last summary of a fit came about, so that an update can carry on.

    Attributes:
        settings: The summary's: queries, length, preferences and reading options.
        shown: The ids of its lines.
        background: A sample of the posts that the search left out, with how many each `stands_for`.
    """

    settings: dict[str, Any]
    shown: list[str]
    background: pl.DataFrame


def contents_of(fit: "Fit") -> Contents:
    """Everything that `fields_from` needs, in terms of posts, words, phrases and topics alone."""
    corpus, estimate, clock = fit.corpus, fit.estimate, fit.corpus.clock
    arrays: dict[str, np.ndarray] = {
        "post_document": corpus.post_document,
        "clock/microseconds": clock.microseconds,
        "clock/readings": clock.readings,
        "phrase_topics": estimate.phrase_topics,
        "topic_words": estimate.topic_words,
        "log_joint": estimate.log_joint,
        **{f"site/{name}": draws for name, draws in estimate.chains.items()},
    }
    if fit.arrived is not None:
        arrays["arrived"] = fit.arrived
    tables = {
        "posts": corpus.posts,
        "documents": corpus.documents,
        "tokens": corpus.tokens,
        "phrases": _phrase_table(corpus.phrases),
        "vocabulary": pl.DataFrame({"word": corpus.vocabulary}),
    }
    if fit.topic_choice is not None:
        tables["choice"] = fit.topic_choice
    spacy_model = corpus.tagger.spacy_model
    record: dict[str, Any] = {
        "versions": dict(fit.versions),
        "seed": int(fit.seed),
        "paper": fit.paper,
        "model": _model_record(fit.declared.model, arrays),
        "inference": _engine_record(fit.inference),
        "converged": estimate.converged,
        "sites": list(estimate.chains),
        "corpus": {
            "unit": corpus.unit,
            "covariates": corpus.covariate_names,
            "categories": dict(corpus.categories),
            "group_duplicates": corpus.group_duplicates,
            "spacy_model": spacy_model and str(spacy_model),
            "clock": {"kind": clock.kind, "resolution": clock.resolution, "hour": clock.hour},
        },
    }
    if run := fit.run:
        tables["background"] = run.background
        record["run"] = {
            "settings": {name: pack(value, arrays) for name, value in run.settings.items()},
            "shown": run.shown,
        }
    return Contents(record, tables, arrays)


def fields_from(contents: Contents, model: Callable[..., Any] | None, spacy_model: Any) -> dict[str, Any]:
    """The fields of the `Fit` that was saved."""
    record, tables, arrays = contents
    corpus = _corpus(contents, spacy_model)
    estimate = Estimate(
        phrase_topics=arrays["phrase_topics"],
        topic_words=arrays["topic_words"],
        chains={name: arrays[f"site/{name}"] for name in record["sites"]},
        log_joint=arrays["log_joint"],
        converged=record["converged"],
    )
    if estimate.phrase_topics.shape != (corpus.num_phrases, record["model"]["num_topics"]):
        raise ValueError("its topics do not match its posts")
    return {
        "declared": DeclaredOnUse(_model(record["model"], arrays, model), corpus, set(estimate.chains)),
        "estimate": estimate,
        "inference": _engine(record["inference"]),
        "seed": record["seed"],
        "paper": record["paper"],
        "versions": record["versions"],
        "topic_choice": tables.get("choice"),
        "arrived": arrays.get("arrived"),
        "run": _run(contents) if "run" in record else None,
    }


def model_name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _model_record(model: BoundModel, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """The model's name, and its options with their defaults, which a later release may change."""
    options = {}
    for parameter in list(inspect.signature(model.function).parameters.values())[2:]:
        with suppress(TypeError):  # No default, or one that is code and comes back with the function.
            options[parameter.name] = pack(parameter.default, arrays)
    for option, value in model.options.items():
        try:
            options[option] = pack(value, arrays)
        except TypeError as error:
            raise InputError(
                f"Cannot save the option {option!r}, which holds a {error}. Saves hold numbers, text, "
                "arrays, lists and dicts: set anything else inside a model function of your own."
            ) from None
    name = model_name(model.function)
    shipped = getattr(models, name, None) is model.function
    return {"name": name, "shipped": shipped, "num_topics": model.num_topics, "options": options}


def _model(record: dict[str, Any], arrays: dict[str, np.ndarray], given: Any) -> BoundModel:
    name, options = record["name"], {key: unpack(x, arrays) for key, x in record["options"].items()}
    if given is None:
        given = getattr(models, name) if record["shipped"] and name in models.__all__ else AbsentModel(name)
    try:
        inspect.signature(given).bind(None, None, **options)
    except TypeError as error:
        raise ModelError(f"The fit was made with the model {name!r}, and this is another: {error}.") from None
    return BoundModel(given, record["num_topics"], options)


def _engine_record(engine: Inference) -> dict[str, Any]:
    """An engine's settings. It is `restorable` if it is shipped, with its default optimizer."""
    if isinstance(engine, AbsentEngine):
        return engine.record
    name = next((name for name, kind in ENGINES.items() if type(engine) is kind), type(engine).__name__)
    given = {key: pack(x, {}) for key, x in vars(engine).items() if isinstance(x, _SETTING)}
    restorable = name in ENGINES and ENGINES[name](**given) == engine
    return {"name": name, "restorable": restorable, "settings": given}


def _engine(record: dict[str, Any]) -> Inference:
    if not record["restorable"]:
        return AbsentEngine(record)
    kind, settings = ENGINES[record["name"]], record["settings"]
    return kind(**{x.name: unpack(settings[x.name], {}) for x in fields(kind) if x.name in settings})


def _run(contents: Contents) -> Run:
    record = contents.record["run"]
    settings = {name: unpack(value, contents.arrays) for name, value in record["settings"].items()}
    return Run(settings, list(record["shown"]), contents.tables["background"])


def _corpus(contents: Contents, spacy_model: Any) -> Corpus:
    record, tables, arrays = contents.record["corpus"], contents.tables, contents.arrays
    saved_pipeline = record["spacy_model"]
    corpus = Corpus(
        posts=tables["posts"],
        post_document=arrays["post_document"],
        documents=tables["documents"],
        tokens=tables["tokens"],
        vocabulary=tables["vocabulary"]["word"].to_list(),
        clock=Clock(
            microseconds=arrays["clock/microseconds"], readings=arrays["clock/readings"], **record["clock"]
        ),
        unit=record["unit"],
        covariate_names=tuple(record["covariates"]),
        categories=record["categories"],
        group_duplicates=record["group_duplicates"],
        tagger=AbsentPipeline(saved_pipeline) if saved_pipeline and not spacy_model else Tagger(spacy_model),
    )
    # The saved topics belong to the phrases as they were cut then, whatever this release would do.
    vars(corpus)["phrases"] = _phrases(tables["phrases"], corpus.covariate_names)
    return corpus


def _phrase_table(phrases: Phrases) -> pl.DataFrame:
    covariates = {f"covariate/{name}": values for name, values in phrases.covariates.items()}
    return pl.DataFrame({name: getattr(phrases, name) for name in _PHRASE_COLUMNS} | covariates)


def _phrases(table: pl.DataFrame, covariates: tuple[str, ...]) -> Phrases:
    return Phrases(
        **{name: table[name].to_numpy() for name in _PHRASE_COLUMNS},
        covariates={name: table[f"covariate/{name}"].to_numpy() for name in covariates},
    )
