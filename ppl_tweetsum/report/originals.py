"""Who wrote a post, and where its original is. Both come from the user's file, so neither is trusted."""

from datetime import timedelta

import polars as pl

from ppl_tweetsum.io.identity import judge_ids
from ppl_tweetsum.io.times import times_of_tweet_ids

_HOST = r"(?:[a-z0-9-]+\.)+[a-z]{2,}"
_ADDRESSES = (
    r"(?:x|twitter)\.com/(?:\w{1,15}|i/web)/status(?:es)?/\d{1,20}",
    r"bsky\.app/profile/[\w:-][\w.:-]{0,252}/post/\w{1,32}",
    r"reddit\.com/(?:(?:r|user)/[\w-]{2,24}/)?comments/[a-z0-9]{1,12}(?:/[\w%]{0,200}(?:/[a-z0-9]{1,12})?)?",
    r"t\.me/(?:c/)?\w{1,32}/\d{1,12}",
    r"facebook\.com/\w[\w.]{0,63}/posts/\w{1,100}",
    r"instagram\.com/(?:p|reel)/[\w-]{1,40}",
    r"threads\.(?:net|com)/@[\w.]{1,30}/post/[\w-]{1,40}",
    r"tiktok\.com/@[\w.]{1,30}/video/\d{1,20}",
    r"youtube\.com/watch\?v=[\w-]{11}(?:&lc=[\w.-]{1,80})?",
    # Anybody can run Mastodon, so only the path tells it. A page shows the host of each link.
    rf"{_HOST}/(?:@\w{{1,64}}(?:@{_HOST})?|users/\w{{1,64}}/statuses)/\d{{1,20}}",
)
# What follows the address only tracks the reader, and is dropped.
_POST_ADDRESS = rf"^(?-u:https?://((?:www\.|mobile\.|old\.)?(?:{'|'.join(_ADDRESSES)})))/?(?:[?&#].*)?$"
_CLOCKS_DIFFER = timedelta(minutes=1)


def with_origins(posts: pl.DataFrame) -> pl.DataFrame:
    """Return the posts with `author` as text and `url` as a known platform's address of a post, or as null.

    A post without an address is taken for a tweet if its id holds the post's own time, as a tweet's does.
    """
    url, author = (
        pl.col(name) if posts.schema.get(name) == pl.String else pl.lit(None, pl.String)
        for name in ("url", "author")
    )
    ids = posts["id"]
    held = times_of_tweet_ids(ids, look_like_tweets=True).dt.replace_time_zone(None)
    given = posts["created_at"].dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    is_tweet = ((held - given).abs() <= _CLOCKS_DIFFER) & ids.str.contains(r"^[0-9]+$")
    is_tweet &= ~judge_ids(ids, len(ids))["_vague"]
    address = pl.coalesce(
        url.str.extract(_POST_ADDRESS), pl.when(is_tweet).then("x.com/i/status/" + pl.col("id"))
    )
    return posts.with_columns(url="https://" + address, author=author)
