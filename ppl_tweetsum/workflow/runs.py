"""A run that is kept in a folder, and carried on as the event goes on."""

from dataclasses import asdict, fields, replace
from datetime import date
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from ppl_tweetsum.corpus.extending import joined_posts, unseen_posts
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.io import Account, ReadOptions, Source
from ppl_tweetsum.retrieval import Search, Stream, search_stream
from ppl_tweetsum.summaries import Length, Preferences, Summary, check_length
from ppl_tweetsum.workflow import storage
from ppl_tweetsum.workflow.fitting import Fit, load
from ppl_tweetsum.workflow.model_files import load_model, running_code_of
from ppl_tweetsum.workflow.presets import Recipe
from ppl_tweetsum.workflow.saving import Run
from ppl_tweetsum.workflow.searching import read_stream

BACKGROUND_POSTS = 100_000
_SAME = ["created_at", "text"]
# An end of the window would shut out what comes later. The others hold for one run only.
_NOT_KEPT = ("until", "skip_bad_rows", "device")


def save_run(summary: Summary, folder: storage.Folder) -> None:
    """Save the fit behind `summary`, with what `update` needs to carry on from it."""
    if not isinstance(summary.evidence, Fit) or summary.search is None:
        raise InputError("Only a summary that `summarize` made with a topic model has a run to save.")
    run = Run(summary.settings, [line.id for line in summary.lines], _left_out(summary.search))
    replace(summary.evidence, run=run, arrived=None).save(folder)


def update(
    folder: storage.Folder,
    source: Source,
    k: Length | None = None,
    *,
    method: str | None = None,
    inference: str | None = None,
    spacy_model: str | None = None,
    device: str | None = None,
    **options: Any,
) -> Summary:
    """Add the event's new posts to the run saved in `folder`, save it again, and summarize it.

    The saved queries, preferences and reading options apply. Each line says whether it is `new`.

    Args:
        source: Paths, or a polars or pandas frame. Posts that the run already has are ignored.
        k: The most lines, by default as before.
        method: "FILE.py:FUNCTION" again, if the model was your own. Likewise `spacy_model`.
        inference: "gibbs" or "variational", to run that engine in full in place of the saved one.
        device: "cpu" or "gpu". The default is JAX's.
        options: Fields of `ReadOptions`, in place of the saved ones.
    """
    engine = Recipe(inference=inference).engine if inference else None
    saved = load(folder, model=load_model(method) if method else None, spacy_model=spacy_model)
    known = saved.corpus.posts
    run = saved.run or Run({}, [], Stream(known).with_sample().clear())
    given = {"k": k, "method": method, "inference": inference, "spacy_model": spacy_model, "device": device}
    settings = _settings(run.settings, given | asdict(ReadOptions(**options)))
    check_length(settings["k"])

    def with_new_posts(event: pl.DataFrame) -> Fit:
        with running_code_of(method):
            return saved.extended(event.join(known, "id", "anti", maintain_order="left"), engine, device)

    stream, account = _continued(known, run.background, source, settings)
    found = search_stream(
        stream, settings["query"], with_new_posts, rounds=settings.get("rounds"), paper=saved.paper
    )
    # What was the event's stays so, though the search may now think otherwise.
    selected = pl.col("selected") | stream.posts["id"].is_in(known["id"].implode())
    found = replace(found, ranking=found.ranking.with_columns(selected), account=account)
    added = found.counts["selected"] - len(known)
    note(f"New posts of the event: {added:,}, of {account.kept:,} read. It had {len(known):,}.")
    summary = cast(Fit, found.posterior).summarize(settings["k"], **_fields_of(Preferences, settings))
    counts = asdict(account) | found.counts | summary.counts | {"new": added}
    summary = replace(summary, search=found, settings=summary.settings | settings, counts=counts)
    save_run(summary, folder)
    return summary


def _settings(saved: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What was given in place of what was saved. An empty text drops a saved option."""
    settings = {"query": (), "k": 10} | {name: x for name, x in saved.items() if name not in _NOT_KEPT}
    settings |= {name: x for name, x in given.items() if x is not None and x is not False}
    return {name: str(x) if isinstance(x, date | Path) else x for name, x in settings.items() if x != ""}


def _fields_of(kind: Any, settings: dict[str, Any]) -> dict[str, Any]:
    return {field.name: settings[field.name] for field in fields(kind) if field.name in settings}


def _continued(
    known: pl.DataFrame, background: pl.DataFrame, source: Source, settings: dict[str, Any]
) -> tuple[Stream, Account]:
    """The event's posts and the new ones, against a sample of all that was left out.

    A search learns from the contrast between the event and the rest, which a few new posts cannot show.
    """
    new, account = read_stream(source, settings["query"], ReadOptions(**_fields_of(ReadOptions, settings)))
    unseen = unseen_posts(known, new.posts, account.read).join(
        background, _SAME, "anti", maintain_order="left"
    )
    # A file that has grown brings back all that a sampled post stood for, which must not count twice.
    again = background.join(new.posts, _SAME, "semi", maintain_order="left").with_columns(stands_for=1.0)
    others = background.join(new.posts, _SAME, "anti", maintain_order="left")
    sample = _thinned(pl.concat([again, others, new.with_sample().slice(len(new.posts))]))
    return Stream(joined_posts(known, unseen), sample, round(sample["stands_for"].sum())), account


def _left_out(found: Search) -> pl.DataFrame:
    rows = found.stream.with_sample()
    return _thinned(rows.filter(~found.ranking["selected"].extend_constant(False, len(found.stream.sample))))


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    """A systematic sample of at most `BACKGROUND_POSTS` of the rows, all standing for equally many."""
    weights = rows["stands_for"].to_numpy()
    step = max(weights.sum() / BACKGROUND_POSTS, weights.max(initial=1))
    kept = np.diff(np.floor(weights.cumsum() / step + 0.5), prepend=0) > 0
    return rows.filter(kept).with_columns(stands_for=pl.lit(step, pl.Float64))
