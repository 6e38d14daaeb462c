"""Bluesky: views of posts from its API, and both forms of Jetstream."""

import re
from datetime import timedelta

import polars as pl
from polars import coalesce, col

from ppl_tweetsum.io.platforms.base import Event, Platform, first, instant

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


# An event's keys and its commit's in the first form, in the second, and in the second's payload alone.
_EVENT, _COMMIT = ("payload.", ""), ("commit.", "payload.", "")
_DID, _SEEN = (
    first(_EVENT, "did"),
    coalesce(col(x).cast(pl.String) for x in ("time_us", "payload.time", "time")),
)
_COLLECTION, _OPERATION = first(_COMMIT, "collection"), first(_COMMIT, "operation")
_ADDRESS = pl.when(_COLLECTION.is_in([_POST, _REPOST])).then(
    pl.format("at://{}/{}/{}", _DID, _COLLECTION, first(_COMMIT, "rkey"))
)
_SUBJECT = pl.when(_COLLECTION == _REPOST).then(first(_COMMIT, "record.subject.uri"))
_IS_ACTIVE = first(_EVENT, "account.active")
_JETSTREAM = Platform(
    signature=(),
    event_signature=("did time_us", "payload.did payload.time", "did seq time", "commit.rkey"),
    id=_ADDRESS,
    time=_trusted_time(_field(_COMMIT, "record.createdAt"), _SEEN),
    text=first(_COMMIT, "record.text"),
    markup="none",
    is_repost=_SUBJECT.is_not_null(),
    is_post=_ADDRESS.is_not_null() & (_OPERATION != "delete"),
    events=(
        Event("delete", "deleted", "id", pl.when(_OPERATION == "delete").then(_ADDRESS), instant(_SEEN)),
        Event("account", "deleted", "author_id", pl.when(_IS_ACTIVE == "false").then(_DID), instant(_SEEN)),
        Event(
            "account", "deleted", "author_id", pl.when(_IS_ACTIVE == "true").then(_DID), instant(_SEEN), False
        ),
    ),
    text_from=_SUBJECT,
    details={
        "url": _url(coalesce(_SUBJECT, _ADDRESS)),
        "author": _DID,
        "lang": first(_COMMIT, "record.langs[]").list.first(),
        "author_id": _DID,
        "original_id": _SUBJECT,
        "original_author_id": account_of(_SUBJECT),
        "revised_at": pl.when(_COLLECTION == _POST).then(instant(_SEEN)),
    },
)

PLATFORMS = (_JETSTREAM, _VIEWS)
