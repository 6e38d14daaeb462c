"""Take the posts that a user excludes out of the stream, before anything is learned from them or shown."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError, option, where_ids_are
from ppl_tweetsum.io.history import IDENTITY, identity_of
from ppl_tweetsum.io.withdrawals import successors
from ppl_tweetsum.retrieval import Stream
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.text.duplicates import repeats_of


def exclude_posts(
    stream: Stream,
    settings: Settings,
    notices: pl.DataFrame,
    earlier: pl.DataFrame | None = None,
    checked: Collection[str] = (),
) -> tuple[Stream, pl.DataFrame]:
    """Return the stream without `settings.exclude`, their reposts and near-duplicates, and all those posts.

    Args:
        notices: Those of the read, by which an id may be that of a deleted post or of an earlier version.
        earlier: The posts that earlier runs excluded. Their copies go too.
        checked: Ids that an earlier run has found, and that are no error if they are gone.
    """
    earlier = IDENTITY.to_frame() if earlier is None else earlier
    if not settings.exclude:
        return stream, earlier
    rows = pl.concat([identity_of(stream.with_sample()), earlier])
    for id in settings.exclude:
        if not (id in checked or id in rows["id"] or id in notices["id"]):
            raise InputError(f"{option('exclude')} {id}: there is no such post. {where_ids_are()}")
    last_versions = successors(notices)
    ids = [last_versions.get(id, id) for id in settings.exclude]
    is_named = pl.col("id").is_in(ids) | (pl.col("is_repost") & pl.col("original_id").is_in(ids))
    is_named |= pl.int_range(pl.len()) >= len(rows) - len(earlier)
    goes = pl.Series(repeats_of(rows["text"], rows.select(is_named.fill_null(False)).to_series().to_numpy()))
    if rows.filter(goes)["id"].is_in(settings.pin).any():
        raise InputError(
            f"{option('pin')} and {option('exclude')} name the same post, or near-duplicates. Drop one."
        )
    ranked, sampled = goes.head(len(stream.posts)), goes.slice(len(stream.posts), len(stream.sample))
    if ranked.all() and not checked:
        raise InputError(f"{option('exclude')} leaves no post. Exclude fewer.")
    if ranked.any():
        feedback.note(f"Posts left out by {option('exclude')}, with their copies: {ranked.sum():,}.")
    sample = stream.sample.filter(~sampled) if len(sampled) else stream.sample
    return Stream(stream.posts.filter(~ranked), sample, stream.passed_over - int(sampled.sum())), rows.filter(
        goes
    )


def with_repeats_excluded(posts: pl.DataFrame, settings: Settings) -> Settings:
    """Return settings that also exclude what repeats an excluded post, among `posts` already fitted."""
    if not settings.exclude:
        return settings
    goes = repeats_of(posts["text"], posts["id"].is_in(settings.exclude).to_numpy())
    return replace(
        settings, exclude=(*settings.exclude, *posts.filter(goes).unique("text", maintain_order=True)["id"])
    )
