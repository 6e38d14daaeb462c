"""What a save holds, and the fit that it gives back. In format 1, its tokens were always tagged.

A save names code but never causes it to be imported or run: shipped models and engines are looked up in
this package, and anything else must be passed again.
"""

import inspect
import platform
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jaxtyping import Bool

from ppl_tweetsum import models
from ppl_tweetsum.cache import source_digest
from ppl_tweetsum.classifier import Classified
from ppl_tweetsum.corpus import Clock, Corpus, Phrases
from ppl_tweetsum.errors import InputError, ModelError
from ppl_tweetsum.inference import ENGINES, Posterior
from ppl_tweetsum.inference.compile.tracing import BoundModel
from ppl_tweetsum.inference.engines.estimate import Estimate, Inference
from ppl_tweetsum.io.history import IDENTITY, identity_of
from ppl_tweetsum.io.withdrawals import NOTICES
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.store.checkpoints import Checkpoint
from ppl_tweetsum.store.folders import Contents, JsonObject
from ppl_tweetsum.store.plain_data import pack, unpack
from ppl_tweetsum.store.stand_ins import AbsentEngine, AbsentModel, LazyDeclared
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.text import Tagger

_SETTING = bool | int | float | str | np.number
_PHRASE_COLUMNS = ("words", "length", "document", "opens", "time", "gap", "share")


@cache
def installed_versions() -> Mapping[str, str]:
    packages = ("ppl_tweetsum", "jax", "numpyro", "optax", "numpy", "scipy", "polars", "spacy")
    return {"python": platform.python_version(), **{name: metadata.version(name) for name in packages}}


@dataclass(frozen=True, eq=False, repr=False)
class FitRecord(Posterior):
    """A posterior and how it was made: all that a save holds."""

    inference: Inference
    seed: int
    paper: bool = False
    """Whether it was fitted with the paper's preset, and so summarizes by perplexity."""
    topic_choice: pl.DataFrame | None = None
    """The evidence behind `num_topics="auto"`; see `choose_num_topics`."""
    arrived: Bool[np.ndarray, " post"] | None = None
    """Which posts the last update brought."""
    checkpoint: Checkpoint | None = None
    """The run that the fit was saved with, kept so that saving it again loses nothing."""
    notices: pl.DataFrame = field(default_factory=NOTICES.to_frame)
    """What has been withdrawn, by id or hash, so that no update brings it back."""
    versions: Mapping[str, str] = field(default_factory=installed_versions)
    """The versions of the packages that fitted it."""
    carried: float = 0.0
    """The share of the default model's documents that updates added without fitting it afresh."""
    classified: Classified | None = None
    """What the classifier made of the documents, if it has read them."""
    claims: Claims | None = None
    """The claims that follow from that, if they are at hand. They are not saved."""


def contents_of(fit: FitRecord) -> Contents:
    """Gather what `fields_from` needs, in terms of posts, words, phrases and topics alone."""
    corpus, estimate, clock = fit.corpus, fit.estimate, fit.corpus.clock
    arrays: dict[str, np.ndarray] = {
        "post_document": corpus.post_document,
        "clock/microseconds": clock.microseconds,
        "clock/readings": clock.readings,
        "phrase_topics": estimate.tallies,
        "topic_words": estimate.topic_words,
        "log_joint": estimate.log_joint,
        **{f"site/{name}": draws for name, draws in estimate.chains.items()},
    }
    if estimate.partitions is not None:
        arrays["partitions"] = estimate.partitions
    if fit.arrived is not None:
        arrays["arrived"] = fit.arrived
    tables = {
        "posts": corpus.posts,
        "documents": corpus.documents,
        # A pipeline of the user's own may not be at hand when the save is opened.
        "tokens": corpus.tokens if corpus.tagger.spacy_model else corpus.known_tokens,
        "phrases": _phrase_table(corpus.phrases),
        "vocabulary": pl.DataFrame({"word": corpus.vocabulary}),
    }
    if fit.topic_choice is not None:
        tables["choice"] = fit.topic_choice
    if len(fit.notices):
        tables["notices"] = fit.notices
    spacy_model = corpus.tagger.spacy_model
    record: JsonObject = {
        "versions": dict(fit.versions),
        "seed": int(fit.seed),
        "paper": fit.paper,
        "carried": fit.carried,
        "model": _model_record(fit.declared.model, arrays),
        "inference": _engine_record(fit.inference),
        "converged": estimate.converged,
        "sites": list(estimate.chains),
        "latent_sites": fit.declared.latent_sites,
        "topic_axes": dict(fit.declared.topic_axes),
        "corpus": {
            "unit": corpus.unit,
            "covariates": corpus.covariate_names,
            "categories": dict(corpus.categories),
            "group_duplicates": corpus.group_duplicates,
            "merge_forms": corpus.merge_forms,
            "spacy_model": spacy_model and str(spacy_model),
            "clock": {"kind": clock.kind, "resolution": clock.resolution, "hour": clock.hour},
        },
    }
    if fit.classified is not None:
        tables["classes"], tables["numbers"] = fit.classified
        record["classifier"] = _classifier_version()
    if run := fit.checkpoint:
        # The first release takes a background of just these columns, so the others stand in a table apart.
        tables["background"] = run.background.select("created_at", "text", "stands_for")
        tables["links"] = identity_of(run.background).drop("created_at", "text")
        if len(run.excluded):
            tables["excluded"] = run.excluded
        record["run"] = {
            "settings": {name: pack(value, arrays) for name, value in run.settings.items()},
            "shown": run.shown,
        }
    return Contents(record, tables, arrays)


def fields_from(
    contents: Contents, model: Callable[..., object] | None, spacy_model: str | Path | None
) -> dict[str, Any]:
    """Return the fields of the saved `FitRecord`, as keywords for its constructor."""
    record, tables, arrays = contents
    corpus = _corpus(contents, spacy_model)
    estimate = Estimate(
        tallies=arrays["phrase_topics"],
        topic_words=arrays["topic_words"],
        chains={name: arrays[f"site/{name}"] for name in record["sites"]},
        log_joint=arrays["log_joint"],
        converged=record["converged"],
        partitions=arrays.get("partitions"),
    )
    if estimate.tallies.shape != (corpus.num_phrases, record["model"]["num_topics"]):
        raise ValueError("its topics do not match its posts")
    by_topic = [name for name, x in estimate.chains.items() if x.shape[2:] == estimate.topic_words.shape[:1]]
    # Saves of release 0.1 name neither.
    latents, axes = record.get("latent_sites", []), record.get("topic_axes", dict.fromkeys(by_topic, 0))
    return {
        "declared": LazyDeclared(
            _model(record["model"], arrays, model), corpus, set(estimate.chains), latents, axes
        ),
        "estimate": estimate,
        "inference": _engine(record["inference"]),
        "seed": record["seed"],
        "paper": record["paper"],
        "carried": float(record.get("carried", 0)),
        "versions": record["versions"],
        "topic_choice": tables.get("choice"),
        "notices": tables.get("notices", NOTICES.to_frame()),
        "arrived": arrays.get("arrived"),
        "checkpoint": _checkpoint(contents) if "run" in record else None,
        "classified": _classified(contents),
    }


def _classifier_version() -> str:
    return source_digest("classifier", "text")


def _classified(contents: Contents) -> Classified | None:
    """Return what the classifier said, unless it was another than this release's."""
    if "classifier" not in contents.record or contents.record["classifier"] != _classifier_version():
        return None
    return Classified(contents.tables["classes"], contents.tables["numbers"])


def model_name(function: Callable[..., object]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def engine_name(engine: Inference) -> str:
    if isinstance(engine, AbsentEngine):
        return engine.record["name"]
    return next((name for name, kind in ENGINES.items() if type(engine) is kind), type(engine).__name__)


def _model_record(model: BoundModel, arrays: dict[str, np.ndarray]) -> JsonObject:
    """Record the model's name, and its options with their defaults, which a later release may change."""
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


def _model(
    record: JsonObject, arrays: dict[str, np.ndarray], given: Callable[..., object] | None
) -> BoundModel:
    name, options = record["name"], {key: unpack(x, arrays) for key, x in record["options"].items()}
    if given is None:
        given = getattr(models, name) if record["shipped"] and name in models.__all__ else AbsentModel(name)
    try:
        inspect.signature(given).bind(None, None, **options)
    except TypeError as error:
        raise ModelError(f"The fit was made with the model {name!r}, and this is another: {error}.") from None
    return BoundModel(given, record["num_topics"], options)


def _engine_record(engine: Inference) -> JsonObject:
    """Record an engine's settings. It is `restorable` if it is shipped, with its default optimizer."""
    if isinstance(engine, AbsentEngine):
        return engine.record
    name = engine_name(engine)
    given: JsonObject = {key: pack(x, {}) for key, x in vars(engine).items() if isinstance(x, _SETTING)}
    restorable = name in ENGINES and ENGINES[name](**given) == engine
    return {"name": name, "restorable": restorable, "settings": given}


def _engine(record: JsonObject) -> Inference:
    if not record["restorable"]:
        return AbsentEngine(record)
    kind, settings = ENGINES[record["name"]], record["settings"]
    return kind(**{x.name: unpack(settings[x.name], {}) for x in fields(kind) if x.name in settings})


def _checkpoint(contents: Contents) -> Checkpoint:
    record = contents.record["run"]
    settings = {name: unpack(value, contents.arrays) for name, value in record["settings"].items()}
    # A run that began as a fit in the library may name no method.
    settings.setdefault("method", contents.record["model"]["name"])
    tables = contents.tables
    background = tables["background"].hstack(tables.get("links", []))
    excluded = tables.get("excluded", IDENTITY.to_frame())
    return Checkpoint(Settings(**settings), list(record["shown"]), background, excluded)


def _corpus(contents: Contents, spacy_model: str | Path | None) -> Corpus:
    record, tables, arrays = contents.record["corpus"], contents.tables, contents.arrays
    saved_pipeline = record["spacy_model"]
    phrases, vocabulary = _phrases(tables["phrases"], record["covariates"]), tables["vocabulary"]["word"]
    return Corpus(
        posts=tables["posts"],
        post_document=arrays["post_document"],
        documents=tables["documents"],
        known_tokens=tables["tokens"],
        vocabulary=vocabulary.to_list(),
        clock=Clock(
            microseconds=arrays["clock/microseconds"], readings=arrays["clock/readings"], **record["clock"]
        ),
        unit=record["unit"],
        # The saved topics belong to the phrases as they were cut then, whatever this release would do.
        phrases=phrases,
        word_counts=phrases.word_counts(len(tables["documents"]), len(vocabulary)),
        categories=record["categories"],
        group_duplicates=record["group_duplicates"],
        merge_forms=record.get("merge_forms", False),
        tagger=Tagger(spacy_model or saved_pipeline, may_load=bool(spacy_model or not saved_pipeline)),
    )


def _phrase_table(phrases: Phrases) -> pl.DataFrame:
    covariates = {f"covariate/{name}": values for name, values in phrases.covariates.items()}
    return pl.DataFrame({name: getattr(phrases, name) for name in _PHRASE_COLUMNS} | covariates)


def _phrases(table: pl.DataFrame, covariates: list[str]) -> Phrases:
    return Phrases(
        **{name: table[name].to_numpy() for name in _PHRASE_COLUMNS},
        covariates={name: table[f"covariate/{name}"].to_numpy() for name in covariates},
    )
