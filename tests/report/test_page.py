"""Writing the page, and what it says."""

import html
import re
import shlex
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import matplotlib
import numpy as np
import polars as pl
import pytest
from made_up import posts_of
from markupsafe import escape

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.page import render_page
from ppl_tweetsum.summaries.timeline import Section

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


def test_the_bytes_do_not_depend_on_matplotlibs_settings(topics, page_of):
    page = page_of(topics)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "timezone": "Asia/Tokyo"}):
        assert render_page(topics) == page
        assert matplotlib.rcParams["font.size"] == 30


def test_the_page_accounts_for_the_rows_and_the_search(topics, page_of):
    page, found = " ".join(page_of(topics).split()), topics.search.posts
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


def test_times_count_from_the_onset_as_they_are_printed(topics):
    onset = topics.corpus.posts.filter(pl.col("text").str.contains("what on earth was that noise"))[
        "created_at"
    ][0]
    minute = onset.replace(second=0)
    assert onset.second > 10
    times = [minute + timedelta(seconds=seconds) for seconds in (-50, 5, 3610, 7500)]
    lines = tuple(replace(line, first_reported=time) for line, time in zip(topics.lines, times, strict=False))
    page = render_page(replace(topics, lines=lines, evidence=None))
    shown = re.findall(r'class="when">\s*<time[^>]*>(.*?)</time>\s*<span>(.*?)<', page)
    assert shown == [("22:41", "−1 min"), ("22:42", "onset"), ("23:42", "+1 h"), ("00:47", "+2 h 5 min")]


def words(page, start, end):
    """The text of the page from the first tag that holds `start` up to `end`."""
    part = page.partition(start)[2].partition(">")[2].partition(end)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def test_the_page_names_the_event_and_keeps_local_time(topics, page_of):
    # The bridge falls on Tuesday at 05:42 UTC. A few close posts after the burst are not the onset.
    page = page_of(topics)
    assert words(page, "<h1", "</h1>").startswith("Halvern Bridge")
    assert words(page, 'class="lede"', "</p>").endswith(
        "Times are in America/Los_Angeles. Posting picked up on 10 Mar at 22:42 , the onset. "
        "The peak was 10 Mar, 23:00–00:00."
    )
    assert words(page, '<h3 class="day"', "</h3>") == "Monday 10 March 2025"


def test_a_line_stands_at_its_first_report(revised, page_of):
    page, first = page_of(revised), revised.lines[0]
    reported, written = (time.astimezone(revised.zone) for time in (first.first_reported, first.created_at))
    assert f'datetime="{reported.isoformat()}"' in page.split('class="when"')[1][:70]
    assert f"this one on {written:%d %b, %H:%M}" in words(page, 'id="line-A"', "</article>")


def test_a_line_shows_what_overtook_it_and_who_disagrees(revised, markup, page_of):
    page = page_of(revised)
    first, second = (words(page, f'id="line-{letter}"', "</article>") for letter in "AB")
    assert f"Overtaken {revised.lines[0].text}" in first
    assert f"Overtaken by this later post Reversed {markup}" in first
    assert ", 3 saying otherwise" in first and "Denied" not in words(page, "posts agreeing", "</ul>")
    listed = words(page, "posts disputing", "</ul>")
    assert (
        listed.startswith(f"Denied {markup}") and listed.count(markup) == 1 and listed.endswith("And 2 more.")
    )
    assert "1 post only" in second and "Overtaken" not in second and "otherwise" not in second
    assert "<u>" not in page and "<img src=x" not in page


def test_figures_and_changes_follow_the_timeline(revised, topics, markup, page_of):
    page = page_of(revised)
    firsts = (each.standing.first_post.created_at.astimezone(revised.zone) for each in revised.figures)
    toll, score = (f"{time:%d %b %H:%M}" for time in firsts)
    assert words(page, 'id="figures"', "</table>").endswith(
        f"Earlier {markup} 24 {toll} 1 only 5 → 1,127 score 3-2 {score} 1,200 1-0"
    )
    assert page.count('alt="The value that stood') == 2
    assert words(page, 'id="changes"', "</section>") == (
        f"Since the last summary Corrected: Wrong {markup} Now: Right {markup} Dropped: Minor {markup} "
        "Withdrawn: the post with id 3<u>"
    )
    assert "tweetsum summarize" not in page and 'id="changes"' not in page_of(topics)


def test_each_event_has_its_chart_lines_and_figures(events, page_of):
    page = page_of(events)
    assert words(page, "<h1", "</h1>") == "Early<u>, Late<u>" and 'id="figures"' not in page
    for section, figure in zip(events.sections, events.figures, strict=True):
        part = page.partition(f'<section id="section-{section.id}"')[2].partition("</section>")[0]
        assert words(part, "<h2", "</h2>") == f"{section.title} {section.posts} posts"
        letters = [chr(ord("A") + n) for n, line in enumerate(events.lines) if line.section == section.id]
        assert re.findall(r'id="line-(\w)"', part) == letters != []
        assert f'data-chart="section-{section.id}"' in part
        assert re.findall('scope="row"><bdi>(.*?)<', part) == [str(escape(figure.name))]


def test_a_digest_has_every_day_even_an_empty_one():
    summary = ts.summarize(posts_of(["The bridge fell", "Ferry service starts"], [1, 49]), method="sumbasic")
    days = [Section(n, f"Day {n}", posts, date(2024, 6, 3 + n)) for n, posts in enumerate([1, 0, 1])]
    lines = (replace(summary.lines[0], section=0),)
    page = render_page(replace(summary, sections=tuple(days), post_sections=np.array([0, 2]), lines=lines))
    first, empty, quiet = (words(page, f'id="section-{n}"', "</section>") for n in range(3))
    assert first.startswith("Day 0 1 post A 01:00 The bridge fell")
    assert (empty, quiet) == ("Day 1 no posts", "Day 2 1 post Nothing new.")


def test_three_posts_get_no_chart_aspect_onset_or_peak():
    three = ts.summarize(
        posts_of(["The bridge fell", "Ferry service starts", "Diesel spills"]), method="sumbasic"
    )
    unused = [replace(three.aspects[0], id=n, posts=0, label="(no posts)") for n in range(3, 10)]
    page = render_page(replace(three, aspects=(*three.aspects, *unused)))
    assert not re.search("<img|no posts|onset|peak|half-life|talked about", page.partition("<script")[0])


def test_an_aspects_peak_is_its_fullest_hour(topics, page_of):
    posts, peaks = topics.posts_with_aspects(), 0
    for number in map(int, re.findall(r'id="aspect-(\d+)"', page_of(topics))):
        hours = Counter(f"{time:%d %b, %H}:00" for time in posts.filter(aspect=number)["created_at"])
        card = words(page_of(topics), f'id="aspect-{number}"', "</article>")
        (hour, most), *_ = hours.most_common()
        assert f"{hours.total()} posts" in card
        assert re.findall("peak (.*?)–", card) == [hour] * (most >= 3)
        peaks += most >= 3
    assert peaks > 3


def test_an_obscene_word_is_not_listed_as_the_searchs_own(topics):
    ranking = topics.search.ranking.with_columns(evidence=pl.lit(["bullshit", "harbour"]))
    search = replace(topics.search, ranking=ranking)
    shown = words(render_page(replace(topics, search=search, evidence=None)), 'id="search"', "</section>")
    assert "added for harbour" in shown and "bullshit" not in shown


def test_of_many_aspects_those_with_lines_get_the_first_cards_and_the_rest_are_named(posts):
    summary = ts.summarize(posts, method="sumbasic", k=40)
    sizes = [aspect.posts for aspect in summary.aspects]
    largest, *_ = by_size = sorted((n for n in range(40) if sizes[n] >= 3), key=lambda n: -sizes[n])
    lines = tuple(
        replace(line, aspect=n) for line, n in zip(summary.lines, (by_size[-1], largest), strict=False)
    )
    page = render_page(replace(summary, lines=lines))
    cards = list(map(int, re.findall(r'id="aspect-(\d+)"', page)))
    assert cards == [by_size[-1], *by_size[:19]]
    colours = dict(re.findall(r"aspect-(\d+) { --aspect: (#\w+)", page))
    assert len({colours[str(number)] for number in cards}) == len(colours) == 20
    assert sorted(cards + list(map(int, re.findall(r'<li class="aspect-(\d+)"', page)))) == list(range(40))


def test_only_the_default_models_first_aspect_is_called_chatter(topics, gdtm):
    note = "chatter, of no one development"
    aspects = np.where(topics.document_aspects == topics.lines[0].aspect, 0, topics.document_aspects)
    page = render_page(replace(topics, document_aspects=aspects))
    assert note in words(page, 'id="aspect-0"', "</article>") and page.count(note) == 1
    assert Activity(gdtm).chatter is None


def test_an_empty_calendar_says_so():
    calendar = ts.calendar(pl.DataFrame({"text": ["The bridge fell"], "created_at": [NOON]}))
    assert "The calendar is empty" in render_page(calendar)
