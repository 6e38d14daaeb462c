import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ppl_tweetsum import InputError
from ppl_tweetsum.retrieval import gather_stream, search_stream


@pytest.fixture(scope="module")
def posts(planted):
    return planted(300, chatter=12_000)


def batches(posts):
    return posts.sample(fraction=1, shuffle=True, seed=0).iter_slices(1000)


def test_a_short_stream_is_held_whole_in_time_order(posts):
    stream = gather_stream(batches(posts), ["maravel"])
    assert_frame_equal(stream.posts, posts)
    assert not stream.passed_over


def test_a_long_stream_is_narrowed_to_the_limit_and_gives_the_same_event(posts):
    narrow = gather_stream(batches(posts), ["maravel"], limit=2000)
    assert len(narrow.posts) < 2500
    assert narrow.posts.columns == posts.columns
    assert narrow.posts["created_at"].is_sorted()
    assert narrow.with_sample()["stands_for"].sum() == pytest.approx(len(posts))
    assert len(narrow.posts.filter(pl.col("kind") == "event")) == 300

    whole = gather_stream(batches(posts), ["maravel"])
    ours, theirs = (set(search_stream(each, ["maravel"]).event["id"]) for each in (narrow, whole))
    assert len(ours ^ theirs) < 0.03 * len(theirs)


def test_a_long_stream_without_a_match_is_refused(posts):
    with pytest.raises(InputError, match="None of the 12,300 posts"):
        search_stream(gather_stream(batches(posts), ["volcano"], limit=2000), ["volcano"])
