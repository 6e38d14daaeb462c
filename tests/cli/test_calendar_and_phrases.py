import json
import shlex

import pytest

from ppl_tweetsum.data import DEMO_POSTS


def write_posts(folder, *texts, created_at="2013-01-15T23:30:00Z"):
    path = folder / "posts.jsonl"
    rows = [{"id": str(number), "created_at": created_at, "text": text} for number, text in enumerate(texts)]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_phrases_prints_a_line_for_every_post(tweetsum, tmp_path):
    path = write_posts(tmp_path, "Obama visits the port of Hamburg tomorrow", "")
    full, empty = tweetsum("phrases", path, "--format", "jsonl").json_lines()
    assert (full["entities"], full["events"], full["dates"]) == (
        ["Obama", "Hamburg"],
        ["visits"],
        ["2013-01-16"],
    )
    assert full["noun_phrases"][0] == "Obama"
    assert empty == {"id": "1", "noun_phrases": [], "entities": [], "events": [], "dates": []}


@pytest.mark.parametrize(
    ("created_at", "options", "tomorrow"),
    [
        ("2013-01-15T23:30:00Z", ["--timezone", "Asia/Tokyo"], "2013-01-17"),
        ("2013-01-15T23:30:00-08:00", [], "2013-01-16"),
        ("2013-01-16T02:00:00Z", ["--timezone", "UTC"], "2013-01-17"),
        ("2013-01-16T02:00:00Z", [], "2013-01-16"),
    ],
)
def test_phrases_reads_dates_in_the_zone(tweetsum, tmp_path, created_at, options, tomorrow):
    path = write_posts(tmp_path, "exam tmrw", created_at=created_at)
    assert f"dates: {tomorrow}" in tweetsum("phrases", path, *options).out


@pytest.mark.parametrize("command", ["phrases", "calendar"])
def test_text_output_has_no_control_characters(tweetsum, tmp_path, command):
    path = write_posts(tmp_path, *["Madonna sings \x1b[2J tomorrow"] * 2, "Quiet here")
    out = tweetsum(command, path).out
    assert "Madonna sings" in out
    assert "\x1b" not in out


def test_calendar_finds_the_demo_events_best_first(tweetsum):
    days = tweetsum("calendar", DEMO_POSTS, "--top", 2, "--format", "json").json()["days"]
    names = {day["date"]: [entry["name"] for entry in day["entities"]] for day in days}
    assert sorted(names["2025-03-15"]) == ["Gull Sands", "Salt Lanterns"]
    assert "Marine Safety Board" in names["2025-03-24"]
    for day in days:
        scores = [entry["score"] for entry in day["entities"]]
        assert scores == sorted(scores, reverse=True)[:2]


def test_the_printed_options_open_the_entry_in_summarize(tweetsum):
    (line,) = [
        line for line in tweetsum("calendar", DEMO_POSTS).out.splitlines() if "-q 'salt lanterns'" in line
    ]
    opened = tweetsum(
        "summarize", DEMO_POSTS, *shlex.split(line), "--method", "eventrank", "--format", "json"
    )
    assert "Salt Lanterns" in " ".join(line["text"] for line in opened.json()["summary"])


@pytest.mark.parametrize("text", ["No dates or names", "Madonna sings", "exam tomorrow", "🙂"])
def test_an_empty_calendar_says_why(tweetsum, tmp_path, text):
    run = tweetsum("calendar", write_posts(tmp_path, text), "--format", "json")
    assert run.json()["days"] == []
    assert "The calendar is empty" in run.err


def test_calendar_refuses_bad_options(tweetsum, tmp_path):
    path = write_posts(tmp_path, "Madonna sings")
    for options, message in [(["--top", 0], "--top"), (["--report", path], "overwrite")]:
        run = tweetsum("calendar", path, *options)
        assert (run.code, message in run.err) == (2, True)
