"""Writing the page, and what it says."""

import html
import re
import shlex
from dataclasses import replace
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


def words(page, start, end):
    """The text of the page from the first tag that holds `start` up to `end`."""
    part = page.partition(start)[2].partition(">")[2].partition(end)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def test_a_few_close_posts_after_the_burst_are_not_the_onset(topics):
    assert "was on 11 Mar at 05:" in words(render_page(topics), 'class="lede"', "</p>")


def test_a_line_stands_at_its_first_report(revised):
    page, first = render_page(revised), revised.lines[0]
    assert words(page, '<h2 class="day"', "</h2>") == f"{first.first_reported:%A %d %B %Y}"
    assert f'datetime="{first.first_reported:%Y-%m-%dT%H:%M}' in page.split('class="when"')[1][:60]
    assert f"this one on {first.created_at:%d %b, %H:%M}" in words(page, 'id="line-A"', "</article>")


def test_a_line_shows_what_overtook_it_and_who_disagrees(revised, markup):
    page = render_page(revised)
    first, second = (words(page, f'id="line-{letter}"', "</article>") for letter in "AB")
    assert f"Overtaken {revised.lines[0].text}" in first
    assert f"Overtaken by this later post Reversed {markup}" in first
    assert "2 posts, 3 saying otherwise" in first and "post only" not in first
    for kind, text in (("agreeing", "Agreed"), ("disputing", "Denied")):
        listed = words(page, f"posts {kind}", "</ul>")
        assert listed.startswith(f"{text} {markup}") and listed.count(markup) == 1
    assert "1 post only" in second and "Overtaken" not in second and "otherwise" not in second
    assert "<u>" not in page and "<img src=x" not in page


def test_figures_and_changes_follow_the_timeline(revised, markup):
    page = render_page(revised)
    toll, score = (f"{each.standing.first_post.created_at:%d %b, %H:%M}" for each in revised.figures)
    assert words(page, 'id="figures"', "</table>").endswith(
        f"{markup} 24 {toll} 1 only 5 → 1,127 score 3-2 {score} 1,200 1-0"
    )
    assert page.count('alt="The value that stood') == 2
    assert words(page, 'id="changes"', "</section>") == (
        f"Since the last summary Corrected: Wrong {markup} Now: Right {markup} Dropped: Minor {markup} "
        "Withdrawn: the post with id 3<u>"
    )
    assert "tweetsum summarize" not in page
    assert not re.search('id="(figures|changes)"', render_page(replace(revised, figures=(), changes=())))


def test_of_many_aspects_those_with_lines_get_the_first_cards(revised):
    aspects = tuple(replace(revised.aspects[0], id=n, posts=200 - n, phrases=()) for n in range(200))
    lines = tuple(replace(line, aspect=n) for line, n in zip(revised.lines, (180, 160), strict=True))
    page = render_page(replace(revised, aspects=aspects, lines=lines, evidence=None))
    cards = re.findall(r'id="aspect-(\d+)"', page)
    assert list(map(int, cards)) == [180, 160, *range(18)]
    colours = dict(re.findall(r"aspect-(\d+) { --aspect: (#\w+)", page))
    assert len({colours[number] for number in [*cards, "100"]}) == 21


def test_only_the_default_models_first_aspect_is_called_chatter(topics, gdtm):
    note = "chatter, of no one development"
    page = render_page(replace(topics, lines=(replace(topics.lines[0], aspect=0),)))
    assert note in words(page, 'id="aspect-0"', "</article>") and page.count(note) == 1
    assert note not in render_page(gdtm)


def test_a_line_whose_aspect_has_no_card_links_to_none(posts):
    page = render_page(ts.summarize(posts, method="sumbasic", k=25))
    cards = re.findall(r'id="(aspect-\d+)"', page)
    assert len(cards) == 20 and re.findall(r'href="#(aspect-\d+)"', page) == cards


def test_an_empty_calendar_says_so():
    calendar = ts.calendar(pl.DataFrame({"text": ["The bridge fell"], "created_at": [NOON]}))
    assert "The calendar is empty" in render_page(calendar)
