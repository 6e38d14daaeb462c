"""Where each platform keeps the parts of a post.

A mapping is a few polars expressions over paths: `a.b` is a key within an object, `a[].b` that key of
every object in a list. The same paths name flattened columns, so one mapping serves JSON, CSV and frames.
A path that a file lacks is null.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl
from polars import coalesce, col

from ppl_tweetsum.io.handles import REPOST


@dataclass(frozen=True, eq=False)
class Platform:
    """One kind of record.

    Attributes:
        signature: Paths, any one of which shows that a file is of this kind.
        markup: What has to be undone in the text.
        is_post, is_deleted: About the record itself. One that is no post may still lend its text.
        deletes: The id of another post, which this record withdraws.
        text_from: For a text that is cut or missing, the `text_key` of the record that holds all of it.
        text_key: What `text_from` refers to this record by. The default is its id.
        details: Further columns of the result.
    """

    signature: tuple[str, ...]
    id: pl.Expr | None
    time: pl.Expr | None
    text: pl.Expr
    markup: Literal["none", "entities", "html"] = "entities"
    is_repost: pl.Expr | None = None
    is_post: pl.Expr | None = None
    is_deleted: pl.Expr | None = None
    deletes: pl.Expr | None = None
    text_from: pl.Expr | None = None
    text_key: pl.Expr | None = None
    details: dict[str, pl.Expr] = field(default_factory=dict)

    def paths(self) -> list[str]:
        """List every path that the mapping reads."""
        parts = [*vars(self).values(), *self.details.values()]
        names = (name for part in parts if isinstance(part, pl.Expr) for name in part.meta.root_names())
        return list(dict.fromkeys(names))


def _first(prefixes: tuple[str, ...], *paths: str) -> pl.Expr:
    return coalesce(prefix + path for prefix in prefixes for path in paths)


def _tweet_url(id: pl.Expr) -> pl.Expr:
    return "https://x.com/i/status/" + id


def _bluesky_url(uri: pl.Expr) -> pl.Expr:
    return uri.str.replace(r"^at://(.*)/app\.bsky\.feed\.post/", "https://bsky.app/profile/$1/post/")


def _opening(text: pl.Expr) -> pl.Expr:
    """Return a text's first letters, which a cut copy shares however it was addressed and escaped."""
    return text.str.replace(REPOST, "").str.replace_all(r"^(@\w+:? )*|&\w+;|\W", "").str.head(70)


_V1_ID = coalesce("id_str", "id")
TWITTER_V1 = Platform(
    signature=(
        "user.screen_name",
        "retweeted_status.id_str",
        "extended_tweet.full_text",
        "delete.status",
        "limit.track",
    ),
    id=_V1_ID,
    time=coalesce("created_at", "timestamp_ms"),
    text=_first(("retweeted_status.", ""), "extended_tweet.full_text", "full_text", "text"),
    is_repost=_first(("retweeted_status.",), "id_str", "full_text", "text").is_not_null(),
    deletes=coalesce("delete.status.id_str", "delete.status.id"),
    details={
        "url": _tweet_url(_V1_ID),
        "author": col("user.screen_name"),
        "lang": col("lang"),
        "likes": col("favorite_count"),
        "shares": col("retweet_count"),
    },
)


def _retweeted(key: str) -> pl.Expr:
    place = col("referenced_tweets[].type").list.eval((pl.element() == "retweeted").arg_true()).list.first()
    return col(f"referenced_tweets[].{key}").list.get(place, null_on_oob=True)


TWITTER_V2 = Platform(
    signature=("edit_history_tweet_ids", "public_metrics.like_count", "referenced_tweets", "note_tweet.text"),
    id=col("id"),
    time=col("created_at"),
    text=coalesce(_retweeted("note_tweet.text"), _retweeted("text"), "note_tweet.text", "text"),
    is_repost=_retweeted("id").is_not_null(),
    text_from=pl.when(_retweeted("text").is_null()).then(_retweeted("id")),
    details={
        "url": _tweet_url(col("id")),
        "author": col("author.username"),
        "lang": col("lang"),
        "likes": col("public_metrics.like_count"),
        "shares": col("public_metrics.retweet_count"),
    },
)
TWARC_CSV = replace(
    TWITTER_V2,
    signature=("referenced_tweets.retweeted.id",),
    text=coalesce("note_tweet.text", "text").str.replace_all(r"\\n", "\n"),
    is_repost=col("referenced_tweets.retweeted.id").is_not_null(),
    text_from=None,
)

SNSCRAPE = Platform(
    signature=("rawContent", "renderedContent", "retweetedTweet"),
    id=col("id"),
    time=col("date"),
    text=_first(("retweetedTweet.", ""), "rawContent", "content"),
    is_repost=col("retweetedTweet.id").is_not_null(),
    details={
        "url": col("url"),
        "author": col("user.username"),
        "lang": col("lang"),
        "likes": col("likeCount"),
        "shares": col("retweetCount"),
    },
)

_ORIGINAL = "data.legacy.retweeted_status_result.result."
ZEESCHUIMER = Platform(
    signature=("data.rest_id",),
    id=col("data.rest_id"),
    time=col("data.legacy.created_at"),
    text=_first(
        (_ORIGINAL + "tweet.", _ORIGINAL, "data."),
        "note_tweet.note_tweet_results.result.text",
        "legacy.full_text",
    ),
    is_repost=_first((_ORIGINAL + "tweet.", _ORIGINAL), "rest_id").is_not_null(),
    details={
        "url": _tweet_url(col("data.rest_id")),
        "author": _first(("data.core.user_results.result.",), "core.screen_name", "legacy.screen_name"),
        "lang": col("data.legacy.lang"),
        "likes": col("data.legacy.favorite_count"),
        "shares": col("data.legacy.retweet_count"),
    },
)

# The archive does not link a cut text to its original or its note, so they are matched by how they open.
_IS_CUT = col("tweet.full_text").str.contains(r"…( https://t\.co/\w+)*$")
X_ARCHIVE = Platform(
    signature=("tweet.id_str",),
    id=col("tweet.id_str"),
    time=col("tweet.created_at"),
    text=col("tweet.full_text"),
    is_deleted=col("tweet.deleted_at").is_not_null(),
    text_from=pl.when(_IS_CUT).then(_opening(col("tweet.full_text"))),
    text_key=_opening(col("tweet.full_text")),
    details={
        "url": _tweet_url(col("tweet.id_str")),
        "lang": col("tweet.lang"),
        "likes": col("tweet.favorite_count"),
        "shares": col("tweet.retweet_count"),
    },
)
X_ARCHIVE_NOTES = Platform(
    signature=("noteTweet.core",),
    id=col("noteTweet.noteTweetId"),
    time=col("noteTweet.createdAt"),
    text=col("noteTweet.core.text"),
    markup="none",
    is_post=pl.lit(False),
    text_key=_opening(col("noteTweet.core.text")),
)

_VIEW = ("post.", "")
_REPOSTED = col("reason.$type").str.ends_with("reasonRepost")
BLUESKY_FEED = Platform(
    signature=("post.record", "record.createdAt"),
    # A repost repeats the original's address and date.
    id=pl.when(_REPOSTED).then(col("post.uri") + "#" + col("reason.by.did")).otherwise(_first(_VIEW, "uri")),
    time=pl.when(_REPOSTED).then("reason.indexedAt").otherwise(_first(_VIEW, "record.createdAt")),
    text=_first(_VIEW, "record.text"),
    markup="none",
    is_repost=_REPOSTED,
    details={
        "url": _bluesky_url(_first(_VIEW, "uri")),
        "author": coalesce("reason.by.handle", _first(_VIEW, "author.handle")),
        "lang": _first(_VIEW, "record.langs[]").list.first(),
        "likes": _first(_VIEW, "likeCount"),
        "shares": _first(_VIEW, "repostCount"),
    },
)

_URI = pl.format("at://{}/{}/{}", "did", "commit.collection", "commit.rkey")
_SUBJECT = pl.when(col("commit.collection") == "app.bsky.feed.repost").then("commit.record.subject.uri")
JETSTREAM = Platform(
    signature=("commit.rkey", "identity.did"),
    id=_URI,
    time=coalesce("commit.record.createdAt", "time_us"),
    text=col("commit.record.text"),
    markup="none",
    is_repost=_SUBJECT.is_not_null(),
    is_post=col("commit.collection").is_in(["app.bsky.feed.post", "app.bsky.feed.repost"])
    & (col("commit.operation") != "delete"),
    deletes=pl.when(col("commit.operation") == "delete").then(_URI),
    text_from=_SUBJECT,
    details={
        "url": _bluesky_url(coalesce(_SUBJECT, _URI)),
        "author": col("did"),
        "lang": col("commit.record.langs[]").list.first(),
    },
)

_STATUS = ("reblog.", "")
MASTODON = Platform(
    signature=("reblogs_count", "spoiler_text", "account.acct"),
    id=col("id"),
    time=col("created_at"),
    text=pl.concat_str(
        _first(_STATUS, "spoiler_text").str.replace_many(["&", "<"], ["&amp;", "&lt;"]),
        _first(_STATUS, "content"),
        separator="<br>",
        ignore_nulls=True,
    ),
    markup="html",
    is_repost=col("reblog.id").is_not_null(),
    details={
        "url": _first(_STATUS, "url"),
        "author": col("account.acct"),
        "lang": _first(_STATUS, "language"),
        "likes": col("favourites_count"),
        "shares": col("reblogs_count"),
    },
)

_SELFTEXT = coalesce(col("crosspost_parent_list[].selftext").list.first(), "selftext")
REDDIT = Platform(
    signature=("selftext", "link_id", "crosspost_parent_list"),
    id=col("id"),
    time=col("created_utc"),
    text=coalesce("body", pl.concat_str("title", _SELFTEXT, separator="\n", ignore_nulls=True)),
    is_repost=col("crosspost_parent_list[].selftext").list.len() > 0,
    is_deleted=coalesce("body", "selftext").is_in(["[deleted]", "[removed]"]),
    details={
        "url": "https://www.reddit.com"
        + coalesce("permalink", pl.format("/comments/{}/_/{}", col("link_id").str.strip_prefix("t3_"), "id")),
        "author": col("author"),
        "likes": col("score"),
        "shares": col("num_crossposts"),
    },
)

_LINKED_ID = col("url").str.extract(r"/status/(\d+)")
BRANDWATCH = Platform(
    signature=("Thread Entry Type", "Resource Id"),
    id=coalesce(_LINKED_ID, "Resource Id"),
    time=col("Date"),
    text=coalesce("Full Text", "Snippet"),
    is_repost=col("Thread Entry Type") == "share",
    details={
        "url": col("url"),
        "author": col("Author"),
        "lang": col("Language"),
        "likes": coalesce("X Likes", "Twitter Likes"),
        "shares": coalesce("X Reposts", "Twitter Retweets"),
    },
)
MELTWATER = Platform(
    signature=("Hit Sentence",),
    id=coalesce(col("Tweet Id").str.extract(r'([^"]+)'), "url"),
    time=col("Date"),
    text=coalesce("Hit Sentence", "Opening Text", "Headline"),
    details={"url": col("url"), "author": col("Influencer"), "lang": col("Language")},
)
TALKWALKER = Platform(
    signature=("content_snippet", "extra_author_attributes.name"),
    id=coalesce(_LINKED_ID, "url"),
    time=col("published"),
    text=coalesce("content", "content_snippet", "title"),
    details={"url": col("url"), "author": col("extra_author_attributes.short_name"), "lang": col("lang")},
)

# The first that fits a file reads it.
PLATFORMS = (
    TWITTER_V1,
    TWARC_CSV,
    TWITTER_V2,
    SNSCRAPE,
    ZEESCHUIMER,
    X_ARCHIVE,
    X_ARCHIVE_NOTES,
    BLUESKY_FEED,
    JETSTREAM,
    MASTODON,
    REDDIT,
    BRANDWATCH,
    MELTWATER,
    TALKWALKER,
)
