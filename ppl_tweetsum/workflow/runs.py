"""A run that is kept in a folder, and carried on as the event goes on."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any, cast

import numpy as np
import polars as pl

from ppl_tweetsum.corpus.extending import joined_posts, unseen_posts
from ppl_tweetsum.feedback import note
from ppl_tweetsum.io import Account, ReadOptions, Source, load_posts, scan_posts
from ppl_tweetsum.retrieval import Search, Stream, gather_stream, search_stream
from ppl_tweetsum.summaries import Length, Preferences, Summary, check_length
from ppl_tweetsum.workflow import storage
from ppl_tweetsum.workflow.fitting import Fit, load
from ppl_tweetsum.workflow.model_files import load_model, running_code_of
from ppl_tweetsum.workflow.presets import Recipe
from ppl_tweetsum.workflow.saving import Run

BACKGROUND_POSTS = 20_000
# An end of the window would shut out what comes later, and bad rows are waved through one run at a time.
_NOT_KEPT = ("until", "skip_bad_rows")


def save_run(summary: Summary, folder: storage.Folder, reading: ReadOptions | None = None) -> None:
    """Save the fit behind `summary`, with what `update` needs to carry on from it."""
    options = asdict(reading or ReadOptions())
    kept = {name: str(value) for name, value in options.items() if value and name not in _NOT_KEPT}
    run = Run(summary.settings, kept, [line.id for line in summary.lines], _left_out(summary.search))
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
    run = saved.run or Run({}, {}, [], pl.DataFrame())
    settings = {"query": (), "k": 10, **run.settings} | ({} if k is None else {"k": k})
    check_length(settings["k"])
    reading = ReadOptions(**run.reading | {name: value for name, value in options.items() if value})
    known = saved.corpus.posts

    def with_new_posts(event: pl.DataFrame) -> Fit:
        with running_code_of(method):
            return saved.extended(event.join(known, "id", "anti", maintain_order="left"), engine, device)

    stream, account = _continued(known, run.background, source, settings["query"], reading)
    found = search_stream(
        stream, settings["query"], with_new_posts, rounds=settings.get("rounds"), paper=saved.paper
    )
    # What was the event's stays so, though the search may now think otherwise.
    selected = pl.col("selected") | stream.posts["id"].is_in(known["id"].implode())
    found = replace(found, ranking=found.ranking.with_columns(selected), account=account)
    added = found.counts["selected"] - len(known)
    note(f"New posts of the event: {added:,}, of {account.kept:,} read. It had {len(known):,}.")
    preferences = {x.name: settings[x.name] for x in fields(Preferences) if x.name in settings}
    summary = cast(Fit, found.posterior).summarize(settings["k"], **preferences)
    counts = asdict(account) | found.counts | summary.counts | {"new": added}
    summary = replace(summary, search=found, settings=settings, counts=counts)
    save_run(summary, folder, reading)
    return summary


def _continued(
    known: pl.DataFrame,
    background: pl.DataFrame,
    source: Source,
    queries: Sequence[str],
    reading: ReadOptions,
) -> tuple[Stream, Account]:
    """The event's posts and the new ones, against a sample of all that was left out.

    A search learns from the contrast between the event and the rest, which a few new posts cannot show.
    """
    if queries:
        account = Account()
        new = gather_stream(scan_posts(source, reading, account), queries)
    else:
        posts, account = load_posts(source, reading)
        new = Stream(posts)
    posts = joined_posts(known, unseen_posts(known, new.posts, account.read))
    rows = new.with_sample()
    parts = [rows.slice(len(new.posts))]
    if len(background):
        # A file that has grown brings the old posts again, which must not count twice.
        parts.append(background.join(rows, ["created_at", "text"], "anti", maintain_order="left"))
    sample = _thinned(pl.concat(parts))
    return Stream(posts, sample, round(sample["stands_for"].sum())), account


def _left_out(found: Search | None) -> pl.DataFrame:
    if found is None:
        return pl.DataFrame()
    rows = found.stream.with_sample()
    return _thinned(rows.filter(~found.ranking["selected"].extend_constant(False, len(found.stream.sample))))


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    """A systematic sample of at most `BACKGROUND_POSTS` of the rows, all standing for equally many."""
    weights = rows["stands_for"].to_numpy()
    step = max(weights.sum() / BACKGROUND_POSTS, weights.max(initial=1))
    kept = np.diff(np.floor(weights.cumsum() / step + 0.5), prepend=0) > 0
    return rows.filter(kept).with_columns(stands_for=pl.lit(step, pl.Float64))
