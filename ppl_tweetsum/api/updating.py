"""A run that is kept in a folder, and carried on as the event goes on."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ppl_tweetsum.api.exclusion import exclude_posts
from ppl_tweetsum.api.fitting import Fit, load, settings_of, summarize_fit
from ppl_tweetsum.api.methods import engine
from ppl_tweetsum.api.model_files import load_model, running_code_of
from ppl_tweetsum.api.run import Run
from ppl_tweetsum.api.searching import EventSearch, read_stream
from ppl_tweetsum.corpus.extending import joined_posts
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.io import Source
from ppl_tweetsum.io.withdrawals import successors
from ppl_tweetsum.retrieval import Search, Stream, match_queries, search_stream
from ppl_tweetsum.settings import READING_OPTIONS, Length, Settings, refuse_other_options
from ppl_tweetsum.store import folders
from ppl_tweetsum.store.checkpoints import Checkpoint, history_of, remains_of
from ppl_tweetsum.store.folders import Folder

BACKGROUND_POSTS = 100_000
_CHANGEABLE = ("by", "title", "method", "inference", "spacy_model", "device", "exclude", *READING_OPTIONS)
# An end of the window would shut out what comes later. The others hold for one run only.
_NOT_KEPT = ("until", "skip_bad_rows", "device")


def save_run(summary: Run, folder: Folder) -> None:
    """Save the fit behind `summary`, with what `update` needs to carry on from it."""
    if not isinstance(summary.evidence, Fit) or not isinstance(summary.search, EventSearch):
        raise InputError("Only a summary that `summarize` made with a topic model has a run to save.")
    _save(summary.evidence, summary.search, [line.id for line in summary.lines], folder)


def _save(fit: Fit, found: EventSearch, shown: list[str], folder: Folder) -> None:
    checkpoint = Checkpoint(found.settings, shown, _background(found), found.excluded)
    replace(fit, checkpoint=checkpoint, notices=found.notices, arrived=None).save(folder)


def update(folder: Folder, source: Source, k: Length | None = None, **options: Any) -> Run:
    """Bring the run saved in `folder` up to date with `source`, save it again, and summarize it.

    The event's new posts are added, and posts that `source` deletes or edits leave the save. The saved
    queries, preferences and reading options apply. Each line says whether it is `new`. An update waits for
    any other of the same folder.

    Args:
        source: Paths, or a polars or pandas frame. Posts that the run already has are ignored.
        k: The most lines, by default as before.
        options: `by`, `title` and reading options in place of the saved ones, further ids to `exclude`, and
            `device`. `inference` runs that engine in full, in place of the saved one. Give `method`
            ("FILE.py:FUNCTION") and `spacy_model` again if they were your own.
    """
    refuse_other_options("update", options, _CHANGEABLE)
    with folders.updating(folder):
        return _update(folder, source, options | {"k": k})


def _update(folder: Folder, source: Source, options: dict[str, Any]) -> Run:
    own_method, inference = options.get("method"), options.get("inference")
    new_engine = engine(inference) if inference else None
    saved = load(
        folder, model=load_model(own_method) if own_method else None, spacy_model=options.get("spacy_model")
    )
    had, checkpoint = saved.corpus.posts, saved.checkpoint or Checkpoint(settings_of(saved), [])
    settings = _updated_settings(checkpoint.settings, options)
    history = history_of(had, checkpoint, saved.notices)
    new, account = read_stream(source, settings, history)
    known, checkpoint = remains_of(had, checkpoint, saved.notices, history)

    # A search learns from the contrast between the event and the rest, which a few new posts cannot show.
    sample = pl.concat(
        [checkpoint.background, new.with_sample().slice(len(new.posts))], how="diagonal_relaxed"
    )
    sample = _systematic_sample(sample)
    stream = Stream(joined_posts(known, new.posts), sample, round(sample["stands_for"].sum()))
    checked = checkpoint.settings.exclude
    stream, excluded = exclude_posts(stream, settings, history.notices, checkpoint.excluded, checked)
    # What was the event's stays so, in its last version, though the search may now think otherwise.
    last_versions = successors(history.notices)
    was_event = pl.col("id").is_in(had["id"].replace(last_versions).implode())

    def refit(event: pl.DataFrame) -> Fit:
        posts = stream.posts.filter(was_event | pl.col("id").is_in(event["id"].implode()))
        with running_code_of(own_method):
            return saved.refitted(posts, new_engine, settings.device)

    if not settings.query or stream.posts.select(match_queries(pl.col("text"), settings.query).any()).item():
        found = search_stream(
            stream, settings.query, rounds=settings.rounds, fit_topics=refit if saved.paper else None
        )
    else:  # Every match has been withdrawn.
        found = search_stream(stream := replace(stream, posts=stream.posts.filter(was_event)), ())
    ranking = found.ranking.with_columns(pl.col("selected") | stream.posts.select(was_event).to_series())
    found = replace(found, ranking=ranking, account=account)
    if found.event.is_empty():
        folders.remove(folder)
        raise InputError(f"Every post of the save in {folder} is withdrawn or excluded, so it was removed.")
    pins = (last_versions.get(id, id) for id in settings.pin)
    settings = replace(settings, pin=[id for id in pins if id in found.event["id"]])
    found = EventSearch(**vars(found), settings=settings, notices=history.notices, excluded=excluded)

    fit = refit(found.event)
    added = int(found.event.select((~was_event).sum()).item())
    gone = len(had) + added - len(found.event)
    note(
        f"New posts of the event: {added:,}, of {account.kept + account.known:,} read. It had {len(had):,}."
        + (f" Withdrawn or excluded since: {gone:,}." if gone > 0 else "")
    )
    try:
        summary = summarize_fit(fit, replace(settings, exclude=()))
    except InputError:
        if gone > 0:  # They must leave the save even if, say, the models for a focus cannot be fetched.
            _save(fit, found, [], folder)
        raise
    save_run(run := Run.of(summary, settings, fit, found, added), folder)
    return run


def _updated_settings(saved: Settings, given: dict[str, Any]) -> Settings:
    """Put what was given in place of what was saved. An empty text drops a saved option."""
    options = {name: value for name, value in saved.items() if name not in _NOT_KEPT}
    options |= {name: value for name, value in given.items() if value is not None}
    settings = Settings(**{name: value for name, value in options.items() if value != ""})
    return replace(settings, exclude=(*saved.exclude, *settings.exclude))


def _background(found: Search) -> pl.DataFrame:
    """Return a sample of the posts that the search left out."""
    selected = found.ranking["selected"].extend_constant(False, len(found.stream.sample))
    return _systematic_sample(found.stream.with_sample().filter(~selected))


def _systematic_sample(rows: pl.DataFrame) -> pl.DataFrame:
    """Take at most `BACKGROUND_POSTS` of the rows at even steps, so that all stand for equally many."""
    weights = rows["stands_for"].to_numpy()
    step = max(weights.sum() / BACKGROUND_POSTS, weights.max(initial=1))
    kept = np.diff(np.floor(weights.cumsum() / step + 0.5), prepend=0) > 0
    return rows.filter(kept).with_columns(stands_for=pl.lit(step, pl.Float64))
