"""Read further posts for a fit that takes them all as its event's."""

from dataclasses import replace
from typing import TypeVar

import polars as pl

from ppl_tweetsum.api.exclusion import exclude_posts
from ppl_tweetsum.corpus.extending import joined_posts
from ppl_tweetsum.feedback import note
from ppl_tweetsum.io import ReadOptions, Source, load_posts
from ppl_tweetsum.io.reading import apply_notices
from ppl_tweetsum.retrieval import Stream
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.store.checkpoints import Checkpoint, history_of, remains_of, without_untraceable
from ppl_tweetsum.store.records import FitRecord

_Fit = TypeVar("_Fit", bound=FitRecord)


def take_in(fit: _Fit, source: Source, options: ReadOptions) -> tuple[_Fit, pl.DataFrame]:
    """Return `fit` with its notices and checkpoint brought up to date, and the posts that it should have."""
    had, run = fit.corpus.posts, fit.checkpoint or Checkpoint(Settings(), [])
    # A post of the background that is given again joins the event, so it does not count as known.
    rest = replace(run, background=run.background.clear())
    new, account = load_posts(source, options, history := history_of(had, rest, fit.notices))
    if known := account.known:
        note(f"Posts that the fit already has were ignored: {known:,} of {known + len(new):,}.")
    posts, rest = remains_of(had, rest, fit.notices, history)
    stream, excluded = exclude_posts(
        Stream(joined_posts(posts, new)), run.settings, history.notices, rest.excluded, run.settings.exclude
    )
    background = without_untraceable(run.background, had, fit.notices, history.notices)
    background = apply_notices(background, history.notices, options.include_private)
    if "id" in background:
        background = background.join(new, ["id", "created_at"], "anti", maintain_order="left")
    run = replace(run, background=background, excluded=excluded)
    return replace(fit, notices=history.notices, checkpoint=fit.checkpoint and run), stream.posts
