"""A run that is kept in a folder, and carried on as the event goes on."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ppl_tweetsum.api.fitting import Fit, load, settings_of, summarize_fit
from ppl_tweetsum.api.methods import engine
from ppl_tweetsum.api.model_files import load_model, running_code_of
from ppl_tweetsum.api.run import Run
from ppl_tweetsum.api.searching import EventSearch, read_stream
from ppl_tweetsum.corpus.extending import joined_posts, unseen_posts
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.io import Account, Source
from ppl_tweetsum.retrieval import Search, Stream, search_stream
from ppl_tweetsum.settings import READING_OPTIONS, Length, Settings, refuse_other_options
from ppl_tweetsum.store.folders import Folder
from ppl_tweetsum.store.records import Checkpoint

BACKGROUND_POSTS = 100_000
_SAME = ["created_at", "text"]
_CHANGEABLE = ("method", "inference", "spacy_model", "device", *READING_OPTIONS)
# An end of the window would shut out what comes later. The others hold for one run only.
_NOT_KEPT = ("until", "skip_bad_rows", "device")


def save_run(summary: Run, folder: Folder) -> None:
    """Save the fit behind `summary`, with what `update` needs to carry on from it."""
    if not isinstance(summary.evidence, Fit) or summary.search is None:
        raise InputError("Only a summary that `summarize` made with a topic model has a run to save.")
    checkpoint = Checkpoint(
        summary.settings, [line.id for line in summary.lines], _background(summary.search)
    )
    replace(summary.evidence, checkpoint=checkpoint, arrived=None).save(folder)


def update(folder: Folder, source: Source, k: Length | None = None, **options: Any) -> Run:
    """Add the event's new posts to the run saved in `folder`, save it again, and summarize it.

    The saved queries, preferences and reading options apply. Each line says whether it is `new`.

    Args:
        source: Paths, or a polars or pandas frame. Posts that the run already has are ignored.
        k: The most lines, by default as before.
        options: Reading options in place of the saved ones, and `device`. `inference` runs that engine in
            full, in place of the saved one. Give `method` ("FILE.py:FUNCTION") and `spacy_model` again if
            they were your own.
    """
    refuse_other_options("update", options, _CHANGEABLE)
    own_method, inference = options.get("method"), options.get("inference")
    new_engine = engine(inference) if inference else None
    saved = load(
        folder, model=load_model(own_method) if own_method else None, spacy_model=options.get("spacy_model")
    )
    known = saved.corpus.posts
    checkpoint = saved.checkpoint or Checkpoint(settings_of(saved), [], Stream(known).with_sample().clear())
    settings = _updated_settings(checkpoint.settings, options | {"k": k})

    def with_new_posts(event: pl.DataFrame) -> Fit:
        unseen = event.join(known, "id", "anti", maintain_order="left")
        with running_code_of(own_method):
            return saved.extended(unseen, new_engine, settings.device)

    stream, account = _joined_stream(known, checkpoint.background, source, settings)
    refit = with_new_posts if saved.paper else None
    found = search_stream(stream, settings.query, rounds=settings.rounds, fit_topics=refit)
    # What was the event's stays so, though the search may now think otherwise.
    ranking = found.ranking.with_columns(pl.col("selected") | stream.posts["id"].is_in(known["id"].implode()))
    found = EventSearch(**vars(replace(found, ranking=ranking, account=account)), settings=settings)
    added = found.counts["selected"] - len(known)
    note(f"New posts of the event: {added:,}, of {account.kept:,} read. It had {len(known):,}.")
    fit = with_new_posts(found.event)
    run = Run.of(summarize_fit(fit, settings), settings, fit, found, added)
    save_run(run, folder)
    return run


def _updated_settings(saved: Settings, given: dict[str, Any]) -> Settings:
    """Put what was given in place of what was saved. An empty text drops a saved option."""
    options = {name: value for name, value in saved.items() if name not in _NOT_KEPT}
    options |= {name: value for name, value in given.items() if value is not None}
    return Settings(**{name: value for name, value in options.items() if value != ""})


def _joined_stream(
    known: pl.DataFrame, background: pl.DataFrame, source: Source, settings: Settings
) -> tuple[Stream, Account]:
    """The event's posts and the new ones, against a sample of all that was left out.

    A search learns from the contrast between the event and the rest, which a few new posts cannot show.
    """
    new, account = read_stream(source, settings)
    unseen = unseen_posts(known, new.posts, account.read).join(
        background, _SAME, "anti", maintain_order="left"
    )
    # A file that has grown brings back all that a sampled post stood for, which must not count twice.
    again = background.join(new.posts, _SAME, "semi", maintain_order="left").with_columns(stands_for=1.0)
    others = background.join(new.posts, _SAME, "anti", maintain_order="left")
    sample = _systematic_sample(pl.concat([again, others, new.with_sample().slice(len(new.posts))]))
    return Stream(joined_posts(known, unseen), sample, round(sample["stands_for"].sum())), account


def _background(found: Search) -> pl.DataFrame:
    rows = found.stream.with_sample()
    return _systematic_sample(
        rows.filter(~found.ranking["selected"].extend_constant(False, len(found.stream.sample)))
    )


def _systematic_sample(rows: pl.DataFrame) -> pl.DataFrame:
    """A systematic sample of at most `BACKGROUND_POSTS` of the rows, all standing for equally many."""
    weights = rows["stands_for"].to_numpy()
    step = max(weights.sum() / BACKGROUND_POSTS, weights.max(initial=1))
    kept = np.diff(np.floor(weights.cumsum() / step + 0.5), prepend=0) > 0
    return rows.filter(kept).with_columns(stands_for=pl.lit(step, pl.Float64))
