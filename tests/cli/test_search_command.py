import io

import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY


@pytest.fixture(scope="module")
def everything(tweetsum):
    return tweetsum("search", DEMO_POSTS, "-q", DEMO_QUERY, "--all", "--format", "jsonl").json_lines()


def test_all_lists_every_post_once_and_matches_are_selected(everything):
    assert [row["id"] for row in everything] == ts.read_posts(DEMO_POSTS)["id"].to_list()
    assert {(row["matched"], row["selected"]) for row in everything} == {
        (True, True),
        (False, True),
        (False, False),
    }
    assert all(bool(row["evidence"]) == (row["selected"] and not row["matched"]) for row in everything)


def test_without_all_the_selected_posts_are_listed_from_standard_input_too(tweetsum, everything):
    run = tweetsum("search", "-", "-q", DEMO_QUERY, "--format", "jsonl", stdin=DEMO_POSTS.read_bytes())
    assert run.json_lines() == [row for row in everything if row["selected"]]


def test_no_rounds_keep_to_the_keywords(tweetsum, everything):
    run = tweetsum("search", DEMO_POSTS, "-q", DEMO_QUERY, "--rounds", 0, "--format", "csv")
    ids = pl.read_csv(io.StringIO(run.out), infer_schema=False)["id"].to_list()
    assert ids == [row["id"] for row in everything if row["matched"]]


@pytest.mark.parametrize(
    ("format", "shown"),
    [
        ("text", "2012-10-29 20:00 EDT"),
        ("jsonl", "2012-10-29T20:00:00-04:00"),
        ("csv", "2012-10-29T20:00:00-04:00"),
    ],
)
def test_times_are_shown_in_the_given_zone(tweetsum, format, shown):
    options = ["-q", "landfall", "--timezone", "America/New_York", "--format", format]
    assert shown in tweetsum("search", "-", *options, stdin=b"date,text\n2012-10-30T00:00Z,landfall\n").out


def test_text_has_a_line_a_post_and_suggests_queries(tweetsum, everything):
    run = tweetsum("search", DEMO_POSTS, "-q", DEMO_QUERY)
    fates = ["match" if row["matched"] else "added" for row in everything if row["selected"]]
    assert [line.split()[3] for line in run.out.splitlines()] == fates
    assert 'Queries that the topics suggest, with the posts that each adds: -q "' in run.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-q", "volcano"], "matches 'volcano'"),
        (["-q", "#"], "no keyword"),
        (["-q", "a", "--rounds", -1], "--rounds"),
    ],
)
def test_bad_queries_and_rounds_are_refused(tweetsum, options, message):
    run = tweetsum("search", DEMO_POSTS, *options)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


@pytest.mark.parametrize("command", [["search", "-q", "flood"], ["read"]])
def test_our_own_csv_reads_back_the_same(tweetsum, command):
    texts = ["@desk flood", "RT @a: =flood", "'@desk flood", "'tis a flood", "-flood &amp;lt; 5"]
    table = pl.DataFrame({"id": ["-1", *"bcde"], "text": texts, "date": "2024-06-03", "author": "@oda"})
    given = table.write_csv().encode()
    written = tweetsum(*command, "-", "--format", "csv", stdin=given).out.encode()
    before, after = (
        tweetsum("read", "-", "--format", "jsonl", stdin=x).json_lines() for x in (given, written)
    )
    assert after == before
    assert [post["is_repost"] for post in after] == [False, True, False, False, False]
