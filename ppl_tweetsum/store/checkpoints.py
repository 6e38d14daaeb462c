"""What a saved run keeps beside its fit, and what is left of all its posts after a later read."""

from dataclasses import dataclass, field, replace

import polars as pl

from ppl_tweetsum.feedback import note
from ppl_tweetsum.io import History
from ppl_tweetsum.io.history import IDENTITY, identity_of
from ppl_tweetsum.settings import Settings


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """What an update needs to carry a run on.

    Attributes:
        settings: Those of the run.
        shown: The ids of its lines.
        background: A sample of the posts that the search left out, with how many each `stands_for`.
        excluded: The posts that `settings.exclude` took out, by which later copies of them are known.
    """

    settings: Settings
    shown: list[str]
    background: pl.DataFrame = field(
        default_factory=pl.Schema(IDENTITY | {"stands_for": pl.Float64}).to_frame
    )
    excluded: pl.DataFrame = field(default_factory=IDENTITY.to_frame)


def history_of(event: pl.DataFrame, checkpoint: Checkpoint, notices: pl.DataFrame) -> History:
    """Gather every post that a save holds, for a read to compare its rows with."""
    return History(pl.concat(map(identity_of, (event, checkpoint.background, checkpoint.excluded))), notices)


def remains_of(
    event: pl.DataFrame, checkpoint: Checkpoint, notices: pl.DataFrame, history: History
) -> tuple[pl.DataFrame, Checkpoint]:
    """Return `event` and `checkpoint` as a read left them, which was given their `history_of`."""
    old = checkpoint.background
    posts = history.posts.head(len(event))
    background = history.posts.slice(len(event), len(old)).with_columns(old["stands_for"])
    excluded = history.posts.slice(len(event) + len(old))
    # A file that has grown brings back all that a sampled post stood for, which must not count twice.
    background = background.with_columns(stands_for=pl.when("repeated").then(1.0).otherwise("stands_for"))
    background = without_untraceable(background, event, notices, history.notices)
    changed = (column.name for column in identity_of(event) if not column.equals(posts[column.name]))
    return event.with_columns(posts[name] for name in changed).filter(posts["stays"]), replace(
        checkpoint,
        background=background.filter("stays").drop("stays", "repeated"),
        excluded=identity_of(excluded.filter("stays")),
    )


def without_untraceable(
    background: pl.DataFrame, event: pl.DataFrame, old_notices: pl.DataFrame, notices: pl.DataFrame
) -> pl.DataFrame:
    """Drop the posts that an early save holds without ids, if a new notice could be about one of them."""
    has_id = identity_of(background)["id"].is_not_null()
    new = notices.join(old_notices, notices.columns, "anti", nulls_equal=True).join(event, "id", "anti")
    if has_id.all() or new.filter("active", pl.col("digest").is_null()).is_empty():
        return background
    note("The save's background has no ids and may hold a withdrawn post, so it was dropped.")
    return background.filter(has_id)
