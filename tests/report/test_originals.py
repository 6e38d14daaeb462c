"""Which posts link to their originals."""

from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.report.originals import with_origins

EXPORTS = Path(__file__).parents[1] / "io" / "exports"
TIME = datetime(2024, 6, 3, 9, tzinfo=UTC)
# A tweet's id is its milliseconds since Twitter's epoch, above 22 other bits.
TWEET = str((int(TIME.timestamp() * 1000) - 1288834974657 << 22) + 4097)


def link(id="1", created_at=TIME, **columns):
    return with_origins(pl.DataFrame({"id": [id], "created_at": created_at, **columns}))["url"].item()


@pytest.mark.parametrize(
    "name",
    ["twarc2_flat.jsonl", "snscrape.jsonl", "bluesky_feed.json", "mastodon.json", "reddit_comments.zst"],
)
def test_every_post_of_a_platforms_export_keeps_its_address(name):
    posts = ts.read_posts(EXPORTS / name)
    assert with_origins(posts)["url"].to_list() == [url.rstrip("/") for url in posts["url"]]


def test_an_address_loses_what_tracks_the_reader():
    assert (
        link(url=["http://twitter.com/desk/statuses/20?s=19#top"]) == "https://twitter.com/desk/statuses/20"
    )


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)//https://x.com/a/status/1",
        "https://example.org/story/1",
        "https://x.com.example.org/a/status/1",
        "https://x.com@example.org/a/status/1",
        "https://example.org/?https://x.com/a/status/1",
        "https://x.com/a/status/1/../../../settings",
        'https://x.com/a"b/status/1',
        "https://x.com/a/status/1\n",
        "https://х.com/a/status/1",
        "https://bsky.app/profile/../post/abc",
        "https://www.reddit.com@example.org/comments/abc",
        "https://127.0.0.1/@oda/1",
        17,
    ],
)
def test_anything_else_is_no_link(url):
    assert link(url=[url]) is None


def test_an_id_is_a_tweets_only_if_it_is_whole_and_holds_the_posts_time():
    assert link(TWEET) == f"https://x.com/i/status/{TWEET}"
    assert link(TWEET, TIME.replace(hour=10)) is None
    assert link(TWEET[:-4] + "0000") is link(f"+{TWEET}") is link(f"{TWEET}#2") is None
