"""X (Twitter): its two APIs with their compliance events, its archive, and scrapers."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
from polars import coalesce, col

from ppl_tweetsum.io.handles import REPOST
from ppl_tweetsum.io.platforms.base import Event, Platform, first, given, instant, says_yes

# Each compliance event, with the event that lifts it.
_POST_EVENTS = {"delete": None, "status_withheld": None, "withheld": None, "drop": "undrop"}
_USER_EVENTS = {"user_withheld": None} | {
    f"user_{x}": f"user_un{x}" for x in ("delete", "suspend", "protect")
}


def _compliance(post_ids: tuple[str, ...], user_ids: tuple[str, ...], time: str) -> Iterator[Event]:
    for cause, lifted_by in (_POST_EVENTS | _USER_EVENTS).items():
        for name in filter(None, (cause, lifted_by)):
            yield Event(
                cause,
                "private" if cause == "user_protect" else "deleted",
                "id" if cause in _POST_EVENTS else "author_id",
                first((f"{name}.",), *(post_ids if cause in _POST_EVENTS else user_ids)),
                # An event that nothing lifts needs no time.
                instant(col(f"{name}.{time}")) if lifted_by else None,
                active=name == cause,
            )


def _event_paths(events: tuple[Event, ...]) -> tuple[str, ...]:
    return tuple(path for event in events for path in event.subject.meta.root_names())


def _url(id: pl.Expr) -> pl.Expr:
    return "https://x.com/i/status/" + id


def _is_withheld(prefixes: tuple[str, ...], countries: str, copyright: str) -> pl.Expr:
    listed = (given(prefix + countries).str.contains("[A-Z]") for prefix in prefixes)
    return pl.any_horizontal(*listed, says_yes(*(prefix + copyright for prefix in prefixes)))


def _opening(text: pl.Expr) -> pl.Expr:
    """Return a text's first letters, which a cut copy shares however it was addressed and escaped."""
    return text.str.replace(REPOST, "").str.replace_all(r"^(@\w+:? )*|&\w+;|\W", "").str.head(70)


_V1_ID, _V1_BOTH = coalesce("id_str", "id"), ("retweeted_status.", "")
_V1_EVENTS = tuple(_compliance(("status.id_str", "status.id", "id"), ("user.id_str", "id"), "timestamp_ms"))
_V1 = Platform(
    signature=("user.screen_name", "retweeted_status.id_str", "extended_tweet.full_text", "edit_history"),
    event_signature=("limit.track", "tweet_edit.id", *_event_paths(_V1_EVENTS)),
    id=_V1_ID,
    time=coalesce("created_at", "timestamp_ms"),
    text=first(_V1_BOTH, "extended_tweet.full_text", "full_text", "text"),
    is_repost=first(("retweeted_status.",), "id_str", "full_text", "text").is_not_null(),
    is_deleted=_is_withheld(_V1_BOTH, "withheld_in_countries", "withheld_copyright"),
    is_private=says_yes("user.protected", "retweeted_status.user.protected"),
    events=_V1_EVENTS,
    versions=first(("tweet_edit.", "retweeted_status.edit_history.", "edit_history."), "edit_tweet_ids"),
    details={
        "url": _url(_V1_ID),
        "author": col("user.screen_name"),
        "lang": col("lang"),
        "likes": col("favorite_count"),
        "shares": col("retweet_count"),
        "author_id": first(("user.",), "id_str", "id"),
        "original_id": first(("retweeted_status.",), "id_str", "id"),
        "original_author_id": first(("retweeted_status.user.",), "id_str", "id"),
    },
)


# Version 2 of the API has "tweet" in its names or, more recently, "post".
_WORDS = ("tweet", "post")
_HISTORY, _NOTE = ([name.format(word) for word in _WORDS] for name in ("edit_history_{}_ids", "note_{}.text"))


def _reposted(*keys: str) -> pl.Expr:
    """Read the first of these keys that the original of a repost has."""
    found = []
    for references in (f"referenced_{word}s[]" for word in _WORDS):
        is_repost = pl.element().is_in(["retweeted", "reposted"])
        place = col(f"{references}.type").list.eval(is_repost.arg_true()).list.first()
        found += [col(f"{references}.{key}").list.get(place, null_on_oob=True) for key in keys]
    return coalesce(found)


_V2_EVENTS = tuple(_compliance(("tweet.id", "post.id"), ("user.id",), "event_at"))
# What a page could not find or show, as `unwrap_pages` passes it on.
_PAGE_ERRORS = (
    Event("delete", "deleted", "id", pl.when(col("error.type").str.ends_with("not-found")).then("error.id")),
    Event("private", "private", "id", pl.when(col("error.type").str.contains("not-auth")).then("error.id")),
)
_V2 = Platform(
    signature=(*_HISTORY, *_NOTE, "referenced_tweets", "referenced_posts", "public_metrics.like_count"),
    event_signature=("tweet_edit.tweet", *_event_paths(_V2_EVENTS)),
    id=col("id"),
    time=col("created_at"),
    text=coalesce(_reposted(*_NOTE, "text"), *_NOTE, "text"),
    is_repost=_reposted("id").is_not_null(),
    is_deleted=_is_withheld(("",), "withheld.country_codes", "withheld.copyright")
    | _reposted("withheld.country_codes").str.contains("[A-Z]"),
    is_private=says_yes("author.protected") | (_reposted("author.protected") == "true"),
    events=_V2_EVENTS + _PAGE_ERRORS,
    versions=coalesce("tweet_edit.edit_tweet_ids", _reposted(*_HISTORY), *_HISTORY),
    text_from=pl.when(_reposted("text").is_null()).then(_reposted("id")),
    details={
        "url": _url(col("id")),
        "author": coalesce("author.username", "username"),
        "lang": col("lang"),
        "likes": col("public_metrics.like_count"),
        "shares": first(("public_metrics.",), "retweet_count", "repost_count"),
        "author_id": coalesce("author_id", "author.id"),
        "original_id": _reposted("id"),
        "original_author_id": _reposted("author_id"),
    },
)
_TWARC_CSV = replace(
    _V2,
    signature=("referenced_tweets.retweeted.id",),
    event_signature=(),
    text=coalesce("note_tweet.text", "text").str.replace_all(r"\\n", "\n"),
    is_repost=col("referenced_tweets.retweeted.id").is_not_null(),
    text_from=None,
    details=_V2.details
    | {"original_id": col("referenced_tweets.retweeted.id"), "original_author_id": col("retweeted_user_id")},
)

# A job's results do not say whether its ids are of posts or of users.
_BATCH_COMPLIANCE = Platform(
    signature=(),
    event_signature=("action reason id",),
    id=None,
    time=None,
    text=pl.lit(None),
    is_post=pl.lit(False),
    events=tuple(
        Event(
            "delete",
            "deleted",
            about,
            pl.when(col("action") == "delete", col("reason") != "scrub_geo").then("id"),
        )
        for about in ("id", "author_id")
    ),
)

_SNSCRAPE = Platform(
    signature=("rawContent", "renderedContent", "retweetedTweet"),
    id=col("id"),
    time=col("date"),
    text=first(("retweetedTweet.", ""), "rawContent", "content"),
    is_repost=col("retweetedTweet.id").is_not_null(),
    is_private=says_yes("user.protected", "retweetedTweet.user.protected"),
    versions=col("editState.editTweetIds"),
    details={
        "url": col("url"),
        "author": col("user.username"),
        "lang": col("lang"),
        "likes": col("likeCount"),
        "shares": col("retweetCount"),
        "author_id": col("user.id"),
        "original_id": col("retweetedTweet.id"),
        "original_author_id": col("retweetedTweet.user.id"),
    },
)

_ORIGINAL = (
    "data.legacy.retweeted_status_result.result.tweet.",
    "data.legacy.retweeted_status_result.result.",
)
_EITHER, _USER = (*_ORIGINAL, "data."), "core.user_results.result."
_ZEESCHUIMER = Platform(
    signature=("data.rest_id",),
    id=col("data.rest_id"),
    time=col("data.legacy.created_at"),
    text=first(_EITHER, "note_tweet.note_tweet_results.result.text", "legacy.full_text"),
    is_repost=first(_ORIGINAL, "rest_id").is_not_null(),
    is_deleted=_is_withheld(_EITHER, "legacy.withheld_in_countries", "legacy.withheld_copyright"),
    is_private=says_yes(
        *(f"{post}{_USER}{key}.protected" for post in _EITHER for key in ("legacy", "privacy"))
    ),
    versions=first(
        _EITHER, "edit_control.edit_tweet_ids", "edit_control.edit_control_initial.edit_tweet_ids"
    ),
    details={
        "url": _url(col("data.rest_id")),
        "author": first((f"data.{_USER}",), "core.screen_name", "legacy.screen_name"),
        "lang": col("data.legacy.lang"),
        "likes": col("data.legacy.favorite_count"),
        "shares": col("data.legacy.retweet_count"),
        "author_id": col("data.legacy.user_id_str"),
        "original_id": first(_ORIGINAL, "rest_id"),
        "original_author_id": first(_ORIGINAL, "legacy.user_id_str"),
    },
)

# The archive does not link a cut text to its original or its note, so they are matched by how they open.
_IS_CUT = col("tweet.full_text").str.contains(r"…( https://t\.co/\w+)*$")
_ARCHIVE = Platform(
    signature=("tweet.id_str",),
    id=col("tweet.id_str"),
    time=col("tweet.created_at"),
    text=col("tweet.full_text"),
    is_deleted=col("tweet.deleted_at").is_not_null()
    | _is_withheld(("tweet.",), "withheld_in_countries", "withheld_copyright"),
    versions=first(("tweet.edit_info.",), "initial.editTweetIds", "edit.editControlInitial.editTweetIds"),
    text_from=pl.when(_IS_CUT).then(_opening(col("tweet.full_text"))),
    text_key=_opening(col("tweet.full_text")),
    details={
        "url": _url(col("tweet.id_str")),
        "lang": col("tweet.lang"),
        "likes": col("tweet.favorite_count"),
        "shares": col("tweet.retweet_count"),
    },
)
_ARCHIVE_NOTES = Platform(
    signature=("noteTweet.core",),
    id=col("noteTweet.noteTweetId"),
    time=col("noteTweet.createdAt"),
    text=col("noteTweet.core.text"),
    markup="none",
    is_post=pl.lit(False),
    text_key=_opening(col("noteTweet.core.text")),
)

PLATFORMS = (
    _V1,
    _TWARC_CSV,
    _V2,
    _SNSCRAPE,
    _ZEESCHUIMER,
    _ARCHIVE,
    _ARCHIVE_NOTES,
    _BATCH_COMPLIANCE,
)
