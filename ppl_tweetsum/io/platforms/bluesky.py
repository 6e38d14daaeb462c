"""Bluesky: views of posts from its API, and both forms of Jetstream."""

import re
from dataclasses import replace
from datetime import timedelta

import polars as pl
from polars import coalesce, col

from ppl_tweetsum.io.platforms.base import Event, Platform, instant

# How far the time that a client claims may lie before and after the time at which the network saw the post.
_EARLIEST, _LATEST = timedelta(hours=-1), timedelta(minutes=2)
_POST, _REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"


def _field(prefixes: tuple[str, ...], path: str) -> pl.Expr:
    """Read a path as the API spells it, or in the snake case of the Python SDK."""
    snake = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), path).replace("$type", "py_type")
    return coalesce(prefix + name for prefix in prefixes for name in dict.fromkeys((path, snake)))


def _trusted_time(claimed: pl.Expr, seen: pl.Expr) -> pl.Expr:
    is_near = (instant(claimed) - instant(seen)).is_between(_EARLIEST, _LATEST)
    return pl.when(is_near | seen.is_null()).then(claimed.cast(pl.String)).otherwise(seen.cast(pl.String))


def _url(uri: pl.Expr) -> pl.Expr:
    return uri.str.replace(r"^at://(.*)/app\.bsky\.feed\.post/", "https://bsky.app/profile/$1/post/")


def account_of(uri: pl.Expr) -> pl.Expr:
    """Return the account in a post's address, or null for any other id."""
    return uri.str.extract(r"^at://([^/]+)")


def _view(path: str) -> pl.Expr:
    return _field(("post.", ""), path)


def _reason(path: str) -> pl.Expr:
    return _field(("reason.",), path)


def _is_labelled(*values: str) -> pl.Expr:
    labels = (_view(path) for path in ("labels[].val", "author.labels[].val"))
    return pl.any_horizontal(each.list.eval(pl.element().is_in(values)).list.any() for each in labels)


_URI, _IS_REPOST = _view("uri"), _reason("$type").str.ends_with("reasonRepost")
_VIEWS = Platform(
    signature=("post.record", "record.createdAt"),
    # A repost repeats the original's address and date.
    id=pl.when(_IS_REPOST).then(_URI + "#" + _reason("by.did")).otherwise(_URI),
    time=pl.when(_IS_REPOST)
    .then(_reason("indexedAt").cast(pl.String))
    .otherwise(_trusted_time(_view("record.createdAt"), _view("indexedAt"))),
    text=_view("record.text"),
    markup="none",
    is_repost=_IS_REPOST,
    is_deleted=_is_labelled("!hide", "!takedown", "!suspend"),
    # The author has asked apps not to show their posts to people who are logged out.
    is_private=_is_labelled("!no-unauthenticated"),
    details={
        "url": _url(_URI),
        "author": coalesce(_reason("by.handle"), _view("author.handle")),
        "lang": _view("record.langs[]").list.first(),
        "likes": _view("likeCount"),
        "shares": _view("repostCount"),
        "author_id": coalesce(_reason("by.did"), account_of(_URI)),
        "original_id": pl.when(_IS_REPOST).then(_URI),
        "original_author_id": pl.when(_IS_REPOST).then(account_of(_URI)),
        "revised_at": instant(_view("indexedAt")),
    },
)


def _jetstream(event: str, commit: str, time: str) -> Platform:
    """Map events whose own keys are under the prefix `event`, and those of their commit under `commit`."""
    did, seen, is_active = col(event + "did"), col(event + time), col(event + "account.active")
    collection, operation = col(commit + "collection"), col(commit + "operation")
    uri = pl.when(collection.is_in([_POST, _REPOST])).then(
        pl.format("at://{}/{}/{}", did, collection, commit + "rkey")
    )
    subject = pl.when(collection == _REPOST).then(commit + "record.subject.uri")
    return Platform(
        signature=(),
        event_signature=tuple(
            f"{event}did {path}"
            for path in (commit + "operation", event + "identity", event + "account.active")
        ),
        id=uri,
        time=_trusted_time(_field((commit,), "record.createdAt"), seen),
        text=col(commit + "record.text"),
        markup="none",
        is_repost=subject.is_not_null(),
        is_post=uri.is_not_null() & (operation != "delete"),
        events=(
            Event("delete", "deleted", "id", pl.when(operation == "delete").then(uri), instant(seen)),
            Event("account", "deleted", "author_id", pl.when(is_active == "false").then(did), instant(seen)),
            Event(
                "account",
                "deleted",
                "author_id",
                pl.when(is_active == "true").then(did),
                instant(seen),
                False,
            ),
        ),
        text_from=subject,
        details={
            "url": _url(coalesce(subject, uri)),
            "author": did,
            "lang": col(commit + "record.langs[]").list.first(),
            "author_id": did,
            "original_id": subject,
            "original_author_id": account_of(subject),
            "revised_at": pl.when(collection == _POST).then(instant(seen)),
        },
    )


PLATFORMS = (
    _jetstream("payload.", "payload.", "time"),
    # The second form's payloads alone, as clients hand them on.
    replace(_jetstream("", "", "time"), event_signature=("did seq time",)),
    _jetstream("", "commit.", "time_us"),
    _VIEWS,
)
