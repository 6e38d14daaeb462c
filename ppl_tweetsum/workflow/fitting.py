"""Fitting a model to a corpus, and all that can be done with the result."""

import platform
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from ppl_tweetsum import runtime
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.corpus.extending import extend, former_rows, unseen_posts
from ppl_tweetsum.errors import ModelError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.inference import CollapsedGibbs, Posterior, diagnostics, timing, warm_start
from ppl_tweetsum.inference.declared import Declared, declare
from ppl_tweetsum.inference.estimate import Estimate, Inference, check_at_least
from ppl_tweetsum.io import ReadOptions, Source, load_posts
from ppl_tweetsum.summaries import Length, Preferences, Summary, summarize_topics
from ppl_tweetsum.workflow import saving, storage, views
from ppl_tweetsum.workflow.novelty import mark_new
from ppl_tweetsum.workflow.topic_count import choose_num_topics

if TYPE_CHECKING:
    import pandas as pd


@cache
def _versions() -> Mapping[str, str]:
    packages = ("ppl_tweetsum", "jax", "numpyro", "optax", "numpy", "scipy", "polars", "spacy")
    return {"python": platform.python_version(), **{name: metadata.version(name) for name in packages}}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Posterior):
    """A `Posterior` that knows how it was made, and can be checked, summarized, saved and updated."""

    inference: Inference
    seed: int
    paper: bool = False
    """Whether it was fitted with the paper's preset, and so summarizes by perplexity."""
    topic_choice: pl.DataFrame | None = None
    """The evidence behind `num_topics="auto"`; see `choose_num_topics`."""
    arrived: np.ndarray | None = None
    """[post] whether the last update brought it."""
    run: saving.Run | None = None
    versions: Mapping[str, str] = field(default_factory=_versions)
    """Of the packages that fitted it."""

    def summarize(self, k: Length = 10, **preferences: Any) -> Summary:
        """A timeline of at most `k` posts. The keywords are those of `summaries.Preferences`.

        After an update, each line says whether it is `new`.
        """
        summary = summarize_topics(self, k, paper=self.paper, preferences=Preferences(**preferences))
        if self.arrived is None:
            return summary
        return mark_new(summary, self.arrived, self.run.shown if self.run else None)

    def update(
        self, source: Source, *, inference: Inference | None = None, device: str | None = None, **reading: Any
    ) -> "Fit":
        """A fit of the old posts and those of `source` that it lacks. This one does not change.

        The engine starts from the present topics, which keep their numbers. A Gibbs chain is cut short,
        unless it is given as `inference`. `reading` has the fields of `ReadOptions`.
        """
        posts, account = load_posts(source, ReadOptions(**reading))
        unseen = unseen_posts(self.corpus.posts, posts, account.read)
        if known := len(posts) - len(unseen):
            note(f"Posts that the fit already has were ignored: {known:,} of {len(posts):,}.")
        return self.extended(unseen, inference, device)

    def extended(
        self, unseen: pl.DataFrame, inference: Inference | None = None, device: str | None = None
    ) -> "Fit":
        """`update`, for posts that have been read and whose ids the fit does not have."""
        if unseen.is_empty():
            return replace(self, arrived=np.zeros(len(self.corpus.posts), bool))
        model, rows = self.declared.model, former_rows(self.corpus.posts, unseen)
        with runtime.on_device(device):
            corpus = extend(self.corpus, unseen)
            options = warm_start.carried_options(model.function, model.options, self.corpus, corpus)
            declared = declare(model.function, corpus, model.num_topics, **options)
            start = warm_start.warm_assignment(self, declared.corpus, rows, self.seed)
            share = 1 - self.corpus.num_documents / corpus.num_documents
            estimate = _estimate(
                declared, inference or warm_start.shortened(self.inference, share), self.seed, start
            )
        updated = replace(
            self,
            declared=declared,
            estimate=warm_start.renumbered(estimate, declared, self),
            inference=inference or self.inference,
            arrived=rows < 0,
            versions=_versions(),
        )
        return _with_doubts_told(updated)

    def save(self, folder: storage.Folder) -> None:
        """Write the fit and its posts to a new or empty folder, or in place of an earlier save."""
        storage.write(folder, saving.contents_of(self))

    def diagnose(self, sites: Collection[str] | None = None) -> diagnostics.Diagnostics:
        """R-hat and effective sample sizes of `sites`, by default all, and what they say in words."""
        table, problems = diagnostics.diagnose(self, sites)
        if problems and self.log_joint.shape[1] < getattr(self.inference, "num_draws", 0):
            problems += ("The last update ran a short chain. Give it `inference` for one of full length.",)
        return diagnostics.Diagnostics(table, problems)

    def coherence(self, count: int = 10) -> np.ndarray:
        """[topic] NPMI of the `count` top words: from −1, never together in a post, to 1, always."""
        return diagnostics.coherence(self, count)

    def stability(self, refits: int = 3) -> np.ndarray:
        """[topic] how much of it comes back when the model is fitted with the next seeds: from 0 to 1."""
        check_at_least(1, refits=refits)
        seeds = range(self.seed + 1, self.seed + 1 + refits)
        others = (Posterior(self.declared, _estimate(self.declared, self.inference, seed)) for seed in seeds)
        return np.mean([diagnostics.agreement(self, other) for other in others], axis=0)

    def topic_times(self, level: float = 0.9) -> pl.DataFrame:
        """Each topic's peak, spread and half-life in dates and hours, with credible intervals.

        A note says if the draws cannot support the intervals.
        """
        for problem in self.diagnose(timing.TIME_SITES).problems:
            note(problem)
        return timing.topic_times(self, level)

    def to_polars(self) -> pl.DataFrame:
        """A row per topic: its `share` of the words, `posts`, top `words`, `coherence` and median times."""
        return views.topic_table(self)

    def to_pandas(self) -> "pd.DataFrame":
        """`to_polars`, for pandas."""
        import pandas as pd

        return pd.DataFrame(self.to_polars().to_dict(as_series=False))

    def to_arviz(self) -> Any:
        """The draws as ArviZ's `InferenceData`. Needs the extra `arviz`."""
        return views.as_inference_data(self)

    def __repr__(self) -> str:
        return views.as_text(self)

    def _repr_html_(self) -> str:
        return views.as_html(self)


def fit(
    model: Callable[..., Any],
    corpus: Corpus,
    num_topics: int | Literal["auto"] = 10,
    *,
    inference: Inference | None = None,
    seed: int = 0,
    device: str | None = None,
    **options: Any,
) -> Fit:
    """Fit `model(corpus, num_topics, **options)`, by `CollapsedGibbs()` unless `inference` says otherwise.

    With "auto", `choose_num_topics` first fits several numbers of topics. `device` is "cpu" or "gpu"; by
    default JAX chooses. Raises `ModelError` for a model that would be fitted wrongly.
    """
    check_at_least(0, seed=seed)
    engine, evidence = inference or CollapsedGibbs(), None

    def posterior(part: Corpus, count: int) -> Posterior:
        declared = declare(model, part, count, **warm_start.carried_options(model, options, corpus, part))
        return Posterior(declared, _estimate(declared, engine, seed))

    with runtime.on_device(device):
        if num_topics == "auto":
            num_topics, evidence = choose_num_topics(posterior, corpus, seed)
        fitted = posterior(corpus, num_topics)
    return _with_doubts_told(Fit(fitted.declared, fitted.estimate, engine, seed, topic_choice=evidence))


def load(
    folder: storage.Folder, *, model: Callable[..., Any] | None = None, spacy_model: str | Path | None = None
) -> Fit:
    """The fit that `Fit.save` or `--save` wrote. Loading runs no code that the save names.

    If the fit was made with a `model` or `spacy_model` of your own, pass it again to apply the fit to other
    posts. Its arrays, diagnostics and summary need neither.
    """
    contents = storage.read(folder)
    with storage.refusing_damage(folder):
        return Fit(**saving.fields_from(contents, model, spacy_model))


def _with_doubts_told(fitted: Fit) -> Fit:
    # One chain of the default length rarely pins every interval down, and a summary needs none of them.
    # Whoever runs several is asking. Variational inference gives its own note.
    if fitted.converged is None:
        for problem in fitted.diagnose(None if len(fitted.log_joint) > 1 else ()).problems:
            note(problem)
    return fitted


def _estimate(declared: Declared, engine: Inference, seed: int, start: np.ndarray | None = None) -> Estimate:
    estimate = engine.run(declared, seed, start)
    if not np.isfinite(estimate.log_joint).all():
        sites = ", ".join(map(repr, declared.structure.phrase_sites + declared.structure.global_sites))
        raise ModelError(f"The model's density is not finite where the fit went. Check the sites {sites}.")
    return estimate
