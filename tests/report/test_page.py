"""Writing the page, and what it says."""

import html
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import matplotlib
import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.report.page import render_page

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


def test_the_printed_command_reproduces_the_page(tweetsum, tmp_path):
    first, second = tmp_path / "new" / "first.html", tmp_path / "second.html"
    options = ["-q", "halvern bridge", "-q", "ferry's", "-k", "4", "--method", "sumbasic", "--rounds", "0"]
    run = tweetsum("summarize", DEMO_POSTS, *options, "--since", "2025-03-12", "--report", first)
    assert run.code == 0, run.err
    command = shlex.split(html.unescape(re.findall("<pre>(.*)</pre>", first.read_text("utf-8"))[0]))
    assert command[:3] == ["tweetsum", "summarize", "FILE"]
    assert tweetsum("summarize", DEMO_POSTS, *command[3:], "--report", second).out == run.out
    assert first.read_bytes() == second.read_bytes()


def test_the_bytes_do_not_depend_on_matplotlibs_settings(topics):
    page = render_page(topics)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "timezone": "Asia/Tokyo"}):
        assert render_page(topics) == page
        assert matplotlib.rcParams["font.size"] == 30


def test_the_page_accounts_for_the_rows_and_the_search(topics):
    page, found = " ".join(render_page(topics).split()), topics.search.posts
    matched, added = found["matched"].sum(), len(found.filter("selected", ~pl.col("matched")))
    assert f"matched {matched} posts. The search added {added} without" in page
    assert f"Rows read</th><td>{len(DEMO_POSTS.read_bytes().splitlines())}<" in page
    assert "half-life" not in page  # The spread fixes it, so it is no finding.


def test_a_failed_write_keeps_the_old_report(calendar, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("old")

    def fill_the_disk(file, data):
        file.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(ts.InputError, match=r"report\.html: No space left"):
        ts.write_report(calendar, path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_refusals(calendar, tmp_path):
    with pytest.raises(ts.InputError, match="not a file"):
        ts.write_report(calendar, tmp_path)
    with pytest.raises(ts.InputError, match="not a DataFrame"):
        ts.write_report(calendar.posts, tmp_path / "report.html")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["sumbasic", "eventrank"])
@pytest.mark.parametrize(
    ("texts", "step"),
    [
        (["The bridge fell"], timedelta(0)),
        (["", "!!"], timedelta(seconds=1)),
        (["The bridge fell", "Ferry service starts", "Diesel spills"], timedelta(days=9000)),
        (["東京で地震がありました", "大阪で電車が止まりました"], timedelta(0)),
    ],
)
def test_tiny_inputs_make_a_page(method, texts, step):
    posts = pl.DataFrame({"text": texts, "created_at": [NOON + step * n for n in range(len(texts))]})
    summary = ts.summarize(posts, method=method)
    page = render_page(summary)
    assert bool(summary.lines) == bool(texts[0])
    assert page.count('<article class="line') == len(summary.lines)
    assert all(line.text in page for line in summary.lines)


def test_times_count_from_the_onset_as_they_are_printed():
    texts = ["The bridge fell", "Ferry service starts", "Diesel spills"]
    times = [NOON + timedelta(seconds=seconds) for seconds in (50, 3610, 7500)]
    page = render_page(ts.summarize(pl.DataFrame({"text": texts, "created_at": times}), method="sumbasic"))
    shown = re.findall(r'class="when">\s*<time[^>]*>(.*?)</time>\s*<span>(.*?)<', page)
    assert shown == [("12:00", "onset"), ("13:00", "+1 h"), ("14:05", "+2 h 5 min")]


def test_an_empty_calendar_says_so():
    calendar = ts.calendar(pl.DataFrame({"text": ["The bridge fell"], "created_at": [NOON]}))
    assert "The calendar is empty" in render_page(calendar)
