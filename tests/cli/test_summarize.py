"""`tweetsum summarize` and `tweetsum demo`, from files to output. The posts are model-written."""

import json
import random
import re
from collections import Counter

import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY

DEMO = [json.loads(line) for line in DEMO_POSTS.read_text("utf-8").splitlines()]
EVENT = [post for post in DEMO if "halvern" in post["text"].lower()]
DEVELOPMENTS = ["collaps|struck", r"\b27\b", "water main", "diesel", "ferry", "steering", "rebuild"]


@pytest.fixture
def summarize(tweetsum, tmp_path):
    """Summarize posts, given as rows or as texts, with more options."""

    def run(posts, *options):
        rows = [post if isinstance(post, dict) else {"text": post} for post in posts]
        defaults = (
            {"id": f"x{n}", "created_at": f"2025-03-12T{n % 24:02}:{n % 59:02}:00Z"} for n in range(len(rows))
        )
        path = tmp_path / "posts.jsonl"
        path.write_text(
            "".join(json.dumps(default | row) + "\n" for default, row in zip(defaults, rows, strict=True))
        )
        return tweetsum("summarize", path, "--format", "json", *options)

    return run


@pytest.fixture(scope="module")
def demo_run(tweetsum):
    return tweetsum("summarize", DEMO_POSTS, "-q", DEMO_QUERY, "--format", "json")


def texts(run):
    return [line["text"] for line in run.json()["summary"]]


def developments(lines):
    return sum(any(re.search(pattern, line, re.IGNORECASE) for line in lines) for pattern in DEVELOPMENTS)


def test_the_timeline_tells_what_happened(demo_run):
    found = demo_run.json()
    lines = found["summary"]
    assert len(lines) == 10 and developments(texts(demo_run)) >= 5
    assert [line["created_at"] for line in lines] == sorted(line["created_at"] for line in lines)
    by_id = {str(post["id"]): post for post in DEMO}
    assert all(by_id[line["id"]]["text"].endswith(line["text"]) for line in lines)
    assert all(by_id[line["id"]]["source"] != "promotion" for line in lines)
    assert all(found["aspects"][line["aspect"]]["posts"] for line in lines)
    assert sum(aspect["posts"] for aspect in found["aspects"]) == found["counts"]["selected"] < len(DEMO)
    assert "27" in [line for line in texts(demo_run) if re.search(r"\b(27|41)\b", line)][-1]


def test_the_settings_reproduce_the_run_from_a_frame(demo_run):
    again = ts.summarize(pl.DataFrame(DEMO), **demo_run.json()["settings"])
    assert again.render("json") == demo_run.out


def test_the_demo_says_that_it_is_fiction(tweetsum, demo_run):
    run = tweetsum("demo")
    assert run.code == 0 and "fictional" in run.err and "model-written" in run.err
    assert all(line["text"].partition(" http")[0] in run.out for line in demo_run.json()["summary"])


def test_paper_takes_each_topics_post_of_lowest_perplexity():
    summary = ts.summarize(DEMO_POSTS, DEMO_QUERY, k=4, paper=True, rounds=0)
    perplexity = summary.evidence.topic_perplexity()
    assert summary.corpus.unit == "noun_phrase"
    assert sorted(line.aspect for line in summary.lines) == [0, 1, 2, 3] == list(range(perplexity.shape[1]))
    taken = {line.document for line in summary.lines}
    for line in summary.lines:
        better = perplexity[:, line.aspect] < perplexity[line.document, line.aspect]
        assert set(better.nonzero()[0]) <= taken


def test_options_reach_the_selection(summarize):
    dropped = summarize(EVENT, "-k", "1", "--focus", "diesel").json()["summary"][0]["id"]
    pinned = str(EVENT[0]["id"])
    run = summarize(
        EVENT, "-k", "3", "--focus", "diesel", "--exclude", dropped, "--pin", pinned, "--related", "1"
    )
    first, *rest = run.json()["summary"]
    assert first["id"] == pinned and len(rest) == 2
    assert all(re.search("(?i)diesel|fuel leak", line["text"]) and line["id"] != dropped for line in rest)


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        ([], [], "posts.jsonl"),
        (EVENT[:3], ["-q", "zeppelin"], "zeppelin"),
        (EVENT[:3], ["-k", "0"], "-k is 0"),
        (EVENT[:3], ["-k", "-2"], "-k is -2"),
        (EVENT[:3], ["-k", "many"], "-k is 'many'"),
        (EVENT[:3], ["--topics", "0"], "--topics is 0"),
        (EVENT[:3], ["--method", "tarot"], "--method 'tarot'"),
        (EVENT[:3], ["--paper", "--focus", "ship"], "--focus does not work with --paper"),
        (EVENT[:3], ["--method", "sumbasic", "--pin", "1"], "--pin does not work with --method sumbasic"),
        (EVENT[:3], ["--method", "sumbasic", "--save", "run"], "fits no model"),
        ([{"colour": "red"}], [], "--text-column"),
    ],
)
def test_bad_input_gives_one_message_and_exit_2(summarize, posts, options, message):
    run = summarize(posts, *options)
    assert (run.code, run.out, run.err.count("Error:")) == (2, "", 1)
    assert message in run.err


def test_a_report_never_replaces_the_input(summarize, tmp_path):
    run = summarize(EVENT[:3], "--report", tmp_path / "posts.jsonl")
    assert run.code == 2 and (tmp_path / "posts.jsonl").read_text().count("\n") == 3


@pytest.mark.parametrize(
    ("suffix", "read"), [("jsonl", pl.read_ndjson), ("csv", pl.read_csv), ("parquet", pl.read_parquet)]
)
def test_posts_lists_every_post_of_the_event_with_its_aspect(summarize, tmp_path, suffix, read):
    given = [post | {"id": f"p{post['id']}", "aspect": "mine"} for post in EVENT]
    found = summarize(
        [*given, "Anyone for chess?"],
        "-q",
        "halvern|halvernbridge",
        "--rounds",
        0,
        "--posts",
        tmp_path / f"out.{suffix}",
    ).json()
    table = read(tmp_path / f"out.{suffix}")
    assert table.columns[:4] == ["id", "created_at", "text", "aspect"]
    assert sorted(table.select("id", "source").rows()) == sorted((p["id"], p["source"]) for p in given)
    assert set(table["input_aspect"]) == {"mine"}
    aspects = dict(table.select("id", "aspect").rows())
    assert [aspects[line["id"]] for line in found["summary"]] == [line["aspect"] for line in found["summary"]]
    assert Counter(aspects.values()) == {
        each["id"]: each["posts"] for each in found["aspects"] if each["posts"]
    }


@pytest.mark.parametrize(("name", "message"), [("posts.jsonl", "overwrite"), ("out.xlsx", ".parquet")])
def test_posts_refuses_the_input_and_unknown_formats(summarize, tmp_path, name, message):
    run = summarize(EVENT[:3], "--posts", tmp_path / name)
    assert (run.code, run.out) == (2, "") and message in run.err
    assert [path.read_text().count("\n") for path in tmp_path.iterdir()] == [3]


@pytest.mark.parametrize("method", ["developments", "gdtm", "sumbasic", "eventrank"])
def test_fewer_distinct_posts_than_k_gives_fewer_lines_and_a_note(summarize, method):
    distinct = [
        "A cargo ship struck the Halvern Bridge at dawn",
        "Divers rescued two drivers from the estuary",
    ]
    run = summarize(distinct * 20, "--method", method)
    assert sorted(texts(run)) == distinct
    assert [line["support"] for line in run.json()["summary"]] == [20, 20]
    assert "2 lines, not 10" in run.err


def test_a_flood_of_reposts_gets_one_line(summarize):
    viral = "A swan was seen swimming calmly past the wreck of the Halvern Bridge"
    flood = [*EVENT, viral, *[f"RT @walker: {viral}"] * 5000]
    run = summarize(flood)
    assert developments(texts(run)) >= 5
    assert run.json()["counts"]["distinct"] == summarize(EVENT).json()["counts"]["distinct"] + 1
    swans = summarize(flood, "--focus", "swan").json()["summary"]
    assert [(line["text"], line["support"], line["reposts"]) for line in swans] == [(viral, 1, 5000)]


def test_a_flood_of_bot_variants_gets_one_line(summarize):
    rng = random.Random(0)
    bots = [
        f"Halvern Bridge token surges as traders pile into coin {rng.randrange(10**5)} "
        f"{rng.choice(['today', 'tonight', 'again', 'fast'])} @user{n} https://example.org/{n}"
        for n in range(2000)
    ]
    lines = texts(summarize([*EVENT, *bots]))
    assert sum("token" in line for line in lines) <= 1 and developments(lines) >= 5


def test_a_list_of_keywords_does_not_win(summarize):
    keywords = (
        "Halvern Bridge collapse Orla Venn ship Skerrow Island ferry diesel estuary water injured hospital"
    )
    assert keywords not in texts(summarize([*EVENT, keywords]))


@pytest.mark.parametrize("options", [[], ["--paper", "-k", "2"]])
def test_posts_without_noun_phrases(summarize, options):
    posts = ["slowly sinking", "quickly rescued", "finally reopened"]
    lines = texts(summarize(posts, *options))
    assert len(lines) >= 2 and set(lines) <= set(posts)
