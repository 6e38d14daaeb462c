"""Ids, duplicates, frames and scans."""

import json
import tempfile
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import Account, History, ReadOptions, load_posts, read_posts, scan_posts, streams
from ppl_tweetsum.io.history import identity_of


def table(ids, texts, time="2024-06-03 09:05"):
    return pl.DataFrame({"id": ids, "text": texts}, schema={"id": str, "text": str}).with_columns(
        date=pl.lit(time)
    )


def ids_and_texts(*frames):
    return read_posts(list(frames)).select("id", "text").rows()


def test_overlapping_files_keep_the_fuller_text():
    whole = "The parade now starts at the old mill and not at the harbour"
    first, second = table(["1", "2"], ["a", whole[:40] + "…"]), table(["2", "3"], [whole, "c"])
    assert ids_and_texts(first, second) == [("1", "a"), ("2", whole), ("3", "c")]


def test_a_repeated_row_counts_once():
    assert load_posts(table(["1", "1"], ["a", "a"])).account == Account(read=2, duplicates=1, kept=1)


def test_files_that_both_count_from_one_lose_nothing(caplog):
    later = table(["1"], ["a"], "2024-06-04 09:05")
    assert ids_and_texts(table(["1"], ["a"]), table(["1"], ["b"]), later) == [
        ("1", "a"),
        ("1#2", "b"),
        ("1#3", "a"),
    ]
    assert "share an id" in caplog.text


@pytest.mark.parametrize("id", ["1.79756E+18", "1,79756E+18", "1797555068728250000", None])
def test_rounded_or_missing_ids_never_merge_rows_of_one_file(id):
    posts = table([id] * 3, ["RT @desk: a", "RT @desk: a", "b"])
    for frames in ([posts], [posts, posts]):
        found = ids_and_texts(*frames)
        assert [text for _, text in found] == ["a", "a", "b"]
        assert len(dict(found)) == 3


def test_a_number_of_ours_gives_way_to_a_real_id():
    assert ids_and_texts(table([None, "1"], ["a", "b"])) == [("1#2", "a"), ("1", "b")]


def test_reposts_and_deleted_posts_in_a_plain_table():
    texts = ["RT @a: RT @b: news", "flagged", "gone", "so true RT @a: news", "&amp;lt; &eacute; ?a=1&copy=2"]
    posts = table(list("abcde"), texts).with_columns(
        is_retweet=pl.Series(["no", "TRUE", "", None, "0"]), deleted=pl.Series([0, 0, 1, 0, None])
    )
    assert read_posts(posts).select("text", "is_repost").rows() == [
        ("news", True),
        ("flagged", True),
        ("so true RT @a: news", False),
        ("&lt; é ?a=1&copy=2", False),
    ]


def test_a_flattened_export_is_mapped_like_the_nested_one():
    original = {"retweeted_status.id_str": ["7", ""], "retweeted_status.text": ["all of it", ""]}
    posts = (
        table(["8", "9"], ["RT @desk: all…", "own"])
        .rename({"date": "created_at"})
        .hstack(pl.DataFrame(original))
    )
    assert read_posts(posts).select("text", "is_repost").rows() == [("all of it", True), ("own", False)]


def test_a_flag_that_only_a_late_record_has(tmp_path):
    records = [{"date": "2024-06-03", "text": "a"}] * 1500 + [
        {"date": "2024-06-03", "text": "b", "deleted": True}
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert load_posts(tmp_path / "posts.jsonl").account == Account(read=1501, deleted=1, kept=1500)


def test_a_frame_keeps_its_rows_and_columns_and_is_told_of_the_new_order(caplog):
    frame = pl.DataFrame(
        {
            "date": ["2024-06-04", "2024-06-03", "2024-06-03"],
            "text": ["a", None, "a"],
            "code": ["1", "2", "3"],
            "tags": [[1], [], [2]],
        }
    )
    posts = read_posts(frame)
    assert posts.select("id", "text", "code", "tags").rows() == [
        ("2", "", "2", []),
        ("3", "a", "3", [2]),
        ("1", "a", "1", [1]),
    ]
    assert "put in time order" in caplog.text
    assert "text is empty: 1" in caplog.text


def test_a_pandas_frame():
    times = pd.DatetimeIndex(["2024-06-03 11:05", "2024-06-03 12:00"], tz="Europe/Paris").as_unit("s")
    columns = {
        "id": pd.array([1797555068728250369, None], dtype="Int64"),
        "text": ["a", None],
        "shares": [1.5, float("nan")],
        "kind": pd.Categorical(["x", "y"]),
        7: [1, "mixed"],
    }
    assert read_posts(pd.DataFrame(columns, index=times)).rows() == [
        ("1797555068728250369", datetime(2024, 6, 3, 9, 5, tzinfo=UTC), "a", False, 1.5, "x", "1"),
        ("2", datetime(2024, 6, 3, 10, tzinfo=UTC), "", False, None, "y", "mixed"),
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [(17, "not <class 'int'>"), ([], "no posts"), ("absent.csv", "absent.csv: No such")],
)
def test_what_is_no_source(source, message):
    with pytest.raises(InputError, match=message):
        read_posts(source)


def test_a_scan_knows_the_whole_stream_in_every_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 300)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # Only the last date shows that days come first, and later lines repeat and withdraw earlier ones.
    tweets = [
        {
            "id_str": str(day),
            "created_at": f"{day}/6/2024",
            "text": f"day {day}",
            "user": {"screen_name": "desk"},
        }
        for day in [*range(1, 13), 2, 13]
    ]
    path = tmp_path / "stream.jsonl"
    path.write_text("\n".join(map(json.dumps, [*tweets, {"delete": {"status": {"id_str": "1"}}}])))
    batches = list(scan_posts(path, ReadOptions(), account := Account()))
    assert len(batches) > 2
    right = [(str(day), datetime(2024, 6, day, tzinfo=UTC), f"day {day}") for day in range(2, 14)]
    assert [row for batch in batches for row in batch.select("id", "created_at", "text").rows()] == right
    assert account == Account(read=15, not_posts=1, deleted=1, duplicates=1, kept=12)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("own_id", ["id", "comment_id", None])
def test_comments_under_one_post_are_all_kept(own_id):
    question = "Does anyone know whether the road to the "
    texts = [question + "school is open", question + "clinic is open", "Stay safe", "Stay safe"]
    comments = pl.DataFrame({"text": texts}).with_columns(
        post_id=7376100000000000007, date=pl.format("2024-06-03 09:00:0{}", pl.int_range(4) // 3)
    )
    if own_id:
        comments = comments.with_columns(pl.Series(own_id, list("abcd")))
    for frames in ([comments], [comments, comments], [comments[:3], comments]):
        posts = read_posts(frames)
        assert posts["text"].to_list() == texts
        assert own_id is None or posts["id"].to_list() == list("abcd")


@pytest.mark.parametrize(
    "ids", [["1797555068728250369", "1797555068728250370"], ["1.79756E+18"] * 2, [None] * 2]
)
def test_a_file_that_a_spreadsheet_saved_again_is_the_same_posts(ids):
    first = table(["1797555068728250369", "1797555068728250370"], ["Fire 🔥", "Flood"], "2024-06-13 09:05:37")
    again = table(ids, ["Fire ??", "Flood"], "6/13/2024 9:05")
    for frames in ([first, again], [again, first]):
        assert ids_and_texts(*frames) == first.select("id", "text").rows()


def test_a_numbered_file_that_was_split_keeps_the_copies_in_both_parts():
    posts = table(["1", "2", "3", "4"], ["RT @desk: a"] * 4)
    assert len(read_posts([posts[:2], posts[2:]])) == 4


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 150), st.sampled_from(["a", "a b", "RT @x: a", "🔥", "💧"])),
        min_size=1,
        max_size=7,
    ),
    st.lists(
        st.tuples(
            st.integers(1, 7), st.sampled_from(["real", "rounded", "missing", "numbered"]), st.booleans()
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_a_growing_file_gives_each_post_once_however_each_copy_was_saved(posts, copies):
    history, ids = History(), {"rounded": "1.79756E+18", "missing": None}
    for length, kind, has_seconds in [(len(posts), "real", True), *copies][:: -1 if len(copies) == 1 else 1]:
        rows = [
            {
                "id": ids.get(kind, str(n if kind == "numbered" else 1797555068728250369 + n)),
                "date": f"2024-06-03 09:0{second // 60}" + f":{second % 60:02}" * has_seconds,
                "text": text,
            }
            for n, (second, text) in enumerate(posts[:length], 1)
        ]
        new = load_posts(pl.DataFrame(rows), None, history).posts
        history.posts = pl.concat([identity_of(history.posts.filter("stays")), identity_of(new)])
    found = history.posts.select(pl.col("created_at").dt.minute(), "text", "is_repost").rows()
    assert sorted(found) == sorted((s // 60, text.removeprefix("RT @x: "), "RT" in text) for s, text in posts)
    assert history.posts["id"].is_unique().all()
