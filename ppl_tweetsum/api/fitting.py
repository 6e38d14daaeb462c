"""Fitting a model to a corpus, and all that can be done with the result."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import polars as pl
from jaxtyping import Float

from ppl_tweetsum import models, runtime
from ppl_tweetsum.api import views
from ppl_tweetsum.api.claiming import fit_and_read
from ppl_tweetsum.api.exclusion import with_repeats_excluded
from ppl_tweetsum.api.intake import take_in
from ppl_tweetsum.api.run import Run
from ppl_tweetsum.classifier import Classified, classify
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.corpus.extending import former_rows, rebuild
from ppl_tweetsum.errors import ModelError
from ppl_tweetsum.feedback import note, progress
from ppl_tweetsum.inference import CollapsedGibbs, Posterior
from ppl_tweetsum.inference.compile.declared import Declared, declare
from ppl_tweetsum.inference.engines.choice import as_engine, without_intervals
from ppl_tweetsum.inference.engines.estimate import Estimate, Inference, check_at_least
from ppl_tweetsum.inference.results import carrying, diagnostics, timing, warm_start
from ppl_tweetsum.inference.results.topic_count import choose_num_topics
from ppl_tweetsum.io import ReadOptions, Source
from ppl_tweetsum.io.output import pandas_frame
from ppl_tweetsum.sections import summarize_posterior
from ppl_tweetsum.settings import STEERING_OPTIONS, Length, Settings, refuse_other_options
from ppl_tweetsum.store import folders, records
from ppl_tweetsum.store.records import FitRecord
from ppl_tweetsum.summaries import Summary
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.novelty import Update

if TYPE_CHECKING:
    import pandas as pd


class Fit(FitRecord):
    """A fitted topic model, which can be checked, summarized, saved and updated."""

    def summarize(self, k: Length = 10, **options: Any) -> Run:
        """Make a timeline of at most `k` posts.

        `options` are `focus`, `prefer`, `pin`, `exclude`, `by`, `title` and `timezone`, as in `Settings`.
        After an update, each line says whether it is `new`.
        """
        refuse_other_options("summarize", options, (*STEERING_OPTIONS, "by", "title", "timezone"))
        settings = settings_of(self, k=k, **options)
        return Run.of(summarize_fit(self, settings), settings, self)

    @cached_property
    def _reading(self) -> tuple[Classified, Claims]:
        """What every summary of this fit starts from."""
        classified = self.classified or classify(self.corpus.documents["text"])
        return classified, self.claims or Claims.of(self.corpus, classified=classified)

    def update(
        self,
        source: Source,
        *,
        inference: Inference | str | None = None,
        device: str | None = None,
        **reading: Any,
    ) -> "Fit":
        """Return a fit with the new posts of `source`, and without those that it deletes or edits.

        This one does not change. The default model is fitted afresh, unless a few posts join a summary's
        large fit. Any other starts from the present topics, which keep their numbers, and its Gibbs chain is
        cut short unless it is given as `inference`. `reading` is as in `ReadOptions`.
        """
        fit, posts = take_in(self, source, ReadOptions(**reading))
        return fit.refitted(posts, None if inference is None else as_engine(inference), device)

    def refitted(self, posts: pl.DataFrame, inference: Inference | None, device: str | None) -> "Fit":
        """Fit `posts`, starting from this fit's topics. Nothing is kept of a post that they lack."""
        rows = former_rows(self.corpus.posts, posts)
        if np.array_equal(np.sort(rows), np.arange(len(self.corpus.posts))):
            return replace(self, arrived=np.zeros(len(rows), bool))
        refit = partial(self._refitted, rows=rows, inference=inference)
        with runtime.on_device(device):
            with progress("Grouping copies, counting words"):
                corpus = rebuild(self.corpus, posts)
            # A fit that has been summarized will be again.
            return refit(corpus) if self.classified is None else fit_and_read(corpus, refit, device, self)

    def _refitted(self, corpus: Corpus, rows: np.ndarray, inference: Inference | None) -> "Fit":
        model = self.declared.model
        options = warm_start.carried_options(model.function, model.options, self.corpus, corpus)
        is_default, count = model.function is models.developments, model.num_topics
        if is_default and count == models.num_developments(self.corpus):
            count = max(count, models.num_developments(corpus))
        declared = declare(model.function, corpus, count, **options)
        share = 1 - len(np.unique(corpus.post_document[rows >= 0])) / corpus.num_documents
        engine, start, carried = inference or self.inference, None, 0.0
        if not is_default:
            start = warm_start.warm_assignment(self, declared.corpus, rows, self.seed)
            engine = inference or warm_start.shortened(engine, share)
        elif inference is None and self._can_carry(corpus, so_far := 1 - (1 - self.carried) * (1 - share)):
            start, carried = carrying.carried_groupings(self, corpus, rows, count), so_far
            engine = replace(cast(CollapsedGibbs, engine), num_warmup=0)
        estimate = _estimate(declared, engine, self.seed, start)
        updated = replace(
            self,
            declared=declared,
            estimate=warm_start.renumbered(estimate, declared, self),
            inference=inference or self.inference,
            arrived=rows < 0,
            carried=carried,
            versions=records.installed_versions(),
            classified=None,
            claims=None,
        )
        _note_problems(updated, engine)
        return updated

    def _can_carry(self, corpus: Corpus, carried: float) -> bool:
        """Tell whether each chain can go on from its one draw, and whether that is worth it."""
        engine, draws = self.inference, self.estimate.partitions
        has_draws = (
            isinstance(engine, CollapsedGibbs)
            and draws is not None
            and engine.num_draws == 1
            and len(draws) == engine.num_chains
        )
        is_large = corpus.num_documents >= carrying.FEWEST_DOCUMENTS
        return has_draws and corpus.unit == "post" and is_large and carried <= carrying.MOST_CARRIED

    def save(self, folder: folders.Folder) -> None:
        """Write the fit and its posts to a new or empty folder, or in place of an earlier save."""
        with progress("Saving"):
            folders.write(folder, records.contents_of(self))

    def diagnose(self, sites: Collection[str] | None = None) -> diagnostics.Diagnostics:
        """R-hat and effective sample sizes of `sites`, by default all, and what they say in words."""
        table, problems = diagnostics.diagnose(self, sites)
        full_length = getattr(without_intervals(self.inference), "num_draws", 0)
        if problems and self.arrived is not None and self.log_joint.shape[1] < full_length:
            problems += ("The last update ran a short chain. Give it `inference` for one of full length.",)
        return diagnostics.Diagnostics(table, problems)

    def coherence(self, count: int = 10) -> Float[np.ndarray, " topic"]:
        """The NPMI of the `count` top words: from −1, never together in a post, to 1, always."""
        return diagnostics.coherence(self, count)

    def stability(self, refits: int = 3) -> Float[np.ndarray, " topic"]:
        """How much of a topic comes back when the model is fitted with the next seeds: from 0 to 1."""
        check_at_least(1, refits=refits)
        seeds = range(self.seed + 1, self.seed + 1 + refits)
        engine = without_intervals(self.inference)
        others = (Posterior(self.declared, _estimate(self.declared, engine, seed)) for seed in seeds)
        return np.mean([diagnostics.agreement(self, other) for other in others], axis=0)

    def topic_times(self, level: float = 0.9) -> pl.DataFrame:
        """Return each topic's peak, spread and learned half-life in dates and hours, with intervals.

        A sampled fit adds each topic's `r_hat`, `ess` and `settled`, and a note names those that have not.
        """
        times, checked = timing.topic_times(self, level), self.diagnose(timing.TIME_SITES)
        for problem in checked.problems:
            note(problem)
        return (
            times.join(checked.by_topic, "topic", "left", maintain_order="left")
            if len(checked.table)
            else times
        )

    def to_polars(self) -> pl.DataFrame:
        """A row per topic: its `share` of the words, `posts`, top `words`, `coherence` and median times."""
        return views.topic_table(self)

    def to_pandas(self) -> "pd.DataFrame":
        """`to_polars`, for pandas."""
        return pandas_frame(self.to_polars())

    def to_arviz(self) -> Any:
        """Return the draws as ArviZ's `InferenceData`, or ArviZ 1's `DataTree`. Needs the extra `arviz`."""
        return views.as_inference_data(self)

    def __repr__(self) -> str:
        return views.as_text(self, self.diagnose(sites=()).problems)

    def _repr_html_(self) -> str:
        return views.as_html(self, self.diagnose(sites=()).problems)


def fit(
    model: Callable[..., Any],
    corpus: Corpus,
    num_topics: int | Literal["auto"] = 10,
    *,
    inference: Inference | str | None = None,
    seed: int = 0,
    device: str | None = None,
    **options: Any,
) -> Fit:
    """Fit `model(corpus, num_topics, **options)`, by `CollapsedGibbs()` unless `inference` says otherwise.

    With "auto", `choose_num_topics` first fits several numbers of topics. `device` is "cpu" or "gpu"; by
    default JAX chooses. Raises `ModelError` for a model that would be fitted wrongly.
    """
    check_at_least(0, seed=seed)
    engine, evidence = as_engine("gibbs" if inference is None else inference), None

    def posterior(engine: Inference, part: Corpus, count: int) -> Posterior:
        declared = declare(model, part, count, **warm_start.carried_options(model, options, corpus, part))
        return Posterior(declared, _estimate(declared, engine, seed))

    with runtime.on_device(device):
        if num_topics == "auto":
            num_topics, evidence = choose_num_topics(
                partial(posterior, without_intervals(engine)), corpus, seed
            )
        fitted = posterior(engine, corpus, num_topics)
    result = Fit(fitted.declared, fitted.estimate, engine, seed, topic_choice=evidence)
    _note_problems(result, engine)
    return result


def load(
    folder: folders.Folder, *, model: Callable[..., Any] | None = None, spacy_model: str | Path | None = None
) -> Fit:
    """The fit that `Fit.save` or `--save` wrote. Loading runs no code that the save names.

    If the fit was made with a `model` or `spacy_model` of your own, pass it again to apply the fit to other
    posts. Its arrays, diagnostics and summary need neither.
    """
    contents = folders.read(folder)
    with folders.refusing_damage(folder):
        return Fit(**records.fields_from(contents, model, spacy_model))


def settings_of(fitted: Fit, **options: Any) -> Settings:
    """Return settings that describe a fit made in the library, with further `options`."""
    return Settings(
        method=records.model_name(fitted.declared.model.function),
        paper=fitted.paper,
        inference=records.engine_name(fitted.inference),
        topics=fitted.num_topics,
        seed=fitted.seed,
        keep_duplicates=not fitted.corpus.group_duplicates,
        **options,
    )


def summarize_fit(fitted: Fit, settings: Settings) -> Summary:
    """Choose the lines of a fit and, if it was updated, mark those that are new."""
    settings = with_repeats_excluded(fitted.corpus.posts, settings)
    shown = fitted.checkpoint.shown if fitted.checkpoint else []
    update = None if fitted.arrived is None else Update(fitted.arrived, shown)
    with progress("Choosing lines"):
        return summarize_posterior(fitted, settings, update, *fitted._reading)


def _note_problems(fitted: Fit, engine: Inference) -> None:
    # Whoever runs several long chains, or lets them run until they settle, is asking about intervals.
    # One chain of a fixed length is judged by its topics, until intervals are asked for. One draw from each
    # of several chains is a set of groupings, and claims no convergence. Variational has its own note.
    if fitted.converged is not None:
        return
    chains, draws = fitted.log_joint.shape
    if chains > 1 and draws == 1:
        return
    is_long = chains > 1 and draws >= diagnostics.LEAST_ESS
    wants_intervals = is_long or without_intervals(engine) is not engine
    for problem in fitted.diagnose(fitted.estimate.chains if wants_intervals else ()).problems:
        note(problem)


def _estimate(declared: Declared, engine: Inference, seed: int, start: np.ndarray | None = None) -> Estimate:
    estimate = engine.run(declared, seed, start)
    if not np.isfinite(estimate.log_joint).all():
        sites = ", ".join(map(repr, declared.structure.phrase_sites + declared.structure.global_sites))
        raise ModelError(f"The model's density is not finite where the fit went. Check the sites {sites}.")
    return estimate
