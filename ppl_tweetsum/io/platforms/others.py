"""Mastodon, Reddit, Telegram, NodeXL and the listening tools."""

import polars as pl
from polars import coalesce, col

from ppl_tweetsum.io.platforms.base import Event, Platform, first, given, instant, says_yes, titled

_STATUS = ("reblog.", "")
_MASTODON = Platform(
    signature=("reblogs_count", "spoiler_text", "account.acct"),
    event_signature=("mastodon_event",),
    id=col("id"),
    time=col("created_at"),
    text=pl.concat_str(
        first(_STATUS, "spoiler_text").str.replace_many(["&", "<"], ["&amp;", "&lt;"]),
        first(_STATUS, "content").str.strip_prefix("<p>"),
        separator="<br>",
        ignore_nulls=True,
    ),
    markup="html",
    is_repost=col("reblog.id").is_not_null(),
    is_post=coalesce("id", "content").is_not_null(),
    is_deleted=says_yes("account.suspended", "reblog.account.suspended"),
    is_private=pl.any_horizontal(
        ~given(status + "visibility").is_in(["public", "unlisted"]) for status in _STATUS
    ),
    events=(Event("delete", "deleted", "id", col("deleted_id")),),
    details={
        "url": first(_STATUS, "url"),
        "author": col("account.acct"),
        "lang": first(_STATUS, "language"),
        "likes": col("favourites_count"),
        "shares": col("reblogs_count"),
        "original_id": col("reblog.id"),
        "revised_at": instant(first(_STATUS, "edited_at")),
    },
)


def _crossposted(key: str) -> pl.Expr:
    return col(f"crosspost_parent_list[].{key}").list.first()


_REDDIT = Platform(
    signature=("selftext", "link_id", "crosspost_parent_list"),
    id=col("id"),
    time=col("created_utc"),
    # Beside a comment, a title is its thread's.
    text=titled(
        pl.when(given("link_id").is_null()).then("title"),
        coalesce("body", _crossposted("selftext"), "selftext"),
    ),
    is_repost=col("crosspost_parent_list[].selftext").list.len() > 0,
    # Arctic Shift fetches each post twice, and notes in `_meta` what changed.
    is_deleted=says_yes("_meta.was_deleted_later")
    | _crossposted("removed_by_category").is_not_null()
    | (
        given("removed_by_category").is_not_null() & ~says_yes("_meta.was_initially_deleted").fill_null(False)
    ),
    is_private=col("subreddit_type").is_in(["private", "employees_only", "gold_only"]),
    details={
        "url": "https://www.reddit.com"
        + coalesce("permalink", pl.format("/comments/{}/_/{}", col("link_id").str.strip_prefix("t3_"), "id")),
        "author": col("author"),
        "likes": col("score"),
        "shares": col("num_crossposts"),
        "original_id": _crossposted("id"),
        "revised_at": instant(col("edited")),
    },
)

# The messages of an export, as `envelopes` passes them on. Each chat numbers its own from 1.
_TELEGRAM = Platform(
    signature=("telegram_chat",),
    id=pl.concat_str("telegram_chat.id", "id", separator="/", ignore_nulls=True),
    # `date` is in the zone of the computer that made the export. Old exports have nothing else.
    time=coalesce("date_unixtime", "date"),
    text=col("text"),
    markup="none",
    is_repost=col("forwarded_from").is_not_null(),
    is_post=col("type") != "service",
    is_private=~col("telegram_chat.type").str.starts_with("public"),
    details={"author": col("from"), "revised_at": instant(coalesce("edited_unixtime", "edited"))},
)

# NodeXL has a row for each edge, so several for a tweet that mentions several accounts.
_EDGE_TIME = coalesce("Tweet Date (UTC)", "Relationship Date (UTC)", pl.format("{} {}", "Date", "Time"))
_NODEXL = Platform(
    signature=("Vertex 1",),
    id=coalesce(
        col("Twitter Page for Tweet").str.extract(r"/status/(\d+)"),
        col("Imported ID").str.extract(r"^'?(\d+)(?:\.0)?$"),
        # A spreadsheet has rounded the id.
        pl.format("{}/{}", "Vertex 1", _EDGE_TIME.cast(pl.String)),
    ),
    time=_EDGE_TIME,
    zone=pl.lit("UTC"),
    text=col("Tweet"),
    is_repost=col("Relationship").str.contains("Retweet") | given("Retweet ID").is_not_null(),
    is_post=col("Tweet").is_not_null(),
    details={
        "url": col("Twitter Page for Tweet"),
        "author": col("Vertex 1"),
        "lang": col("Language"),
        "likes": col("Favorite Count"),
        "shares": col("Retweet Count"),
        "original_id": given("Retweet ID").str.strip_prefix("'"),
    },
)

_LINKED_ID = col("url").str.extract(r"/status/(\d+)")
_BRANDWATCH = Platform(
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
_MELTWATER = Platform(
    signature=("Hit Sentence",),
    id=coalesce(col("Tweet Id").str.extract(r'([^"]+)'), "url"),
    time=col("Date"),
    text=coalesce("Hit Sentence", "Opening Text", "Headline"),
    details={"url": col("url"), "author": col("Influencer"), "lang": col("Language")},
)
_TALKWALKER = Platform(
    signature=("content_snippet", "extra_author_attributes.name"),
    id=coalesce(_LINKED_ID, "url"),
    time=col("published"),
    text=coalesce("content", "content_snippet", "title"),
    details={"url": col("url"), "author": col("extra_author_attributes.short_name"), "lang": col("lang")},
)

PLATFORMS = (_MASTODON, _REDDIT, _TELEGRAM, _NODEXL, _BRANDWATCH, _MELTWATER, _TALKWALKER)
