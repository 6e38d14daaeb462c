"""Local time, and text that can be pasted. The posts are model-written."""

import json
from dataclasses import replace

import polars as pl
import pytest
from markdown_it import MarkdownIt

import ppl_tweetsum as ts
from ppl_tweetsum.io.short_links import without_short_links
from ppl_tweetsum.summaries import build_summary
from ppl_tweetsum.summaries.timeline import Figure, Post, Revision

LANDFALL = "Storm Edda makes landfall near Varnley and kills 3 people, the weather service and the police say"
LATER = "Storm Edda kills 3 people after landfall near Varnley"
ROWS = [
    {"id": "p7001", "created_at": "2024-06-04T00:10:00Z", "text": f"{LANDFALL} https://t.co/aB3dE5"},
    {
        "id": "p7002",
        "created_at": "2024-06-04T05:00:00Z",
        "text": f"{LATER} t.co/x",
    },
]


@pytest.fixture(scope="module")
def run():
    settings = ts.Settings(k=1, timezone="America/New_York", title="# Edda <b>\x1b[2J", focus="who *died*?")
    corpus = ts.Corpus.from_posts(ts.read_posts(pl.DataFrame(ROWS)))
    summary = build_summary(corpus, [0], None, settings)
    dead = Figure("dead", (Revision("3", Post.at(corpus.posts, 0), 2),))
    return ts.Run.of(replace(summary, figures=(dead,)), settings)


def test_a_monday_evening_is_shown_as_one_in_every_format(run):
    for page in run.render("text", 1), run.render("markdown", 1), run._repr_html_():
        assert "Mon 03 Jun 2024" in page and "Tue" not in page and "New_York" in page.replace("\\", "")
        assert "20:10" in page and "03 Jun 20:10" in page and "00:10" not in page
    assert "+ 04 Jun 01:00 Storm" in run.render("text", 1)
    for data in run.render("json", 1), run.render("csv"):
        assert "2024-06-03T20:10:00-04:00" in data and "+00:00" not in data
    assert run.posts_with_aspects()["created_at"].dt.hour().to_list() == [20, 1]


@pytest.mark.parametrize(
    ("format", "time"),
    [("text", "2024-06-03 20:10 EDT"), ("jsonl", "20:10:00-04:00"), ("csv", "20:10:00-04:00")],
)
def test_read_shows_local_time(tweetsum, format, time):
    posts = json.dumps(ROWS[0]).encode()
    assert (
        time in tweetsum("read", "-", "--timezone", "America/New_York", "--format", format, stdin=posts).out
    )


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_ids_and_short_links_are_left_to_json_and_csv(run, format):
    page = run.render(format, related=1)
    assert LANDFALL in page and not any(clutter in page for clutter in ("p700", "t.co", "aspect"))
    assert all(f"id {row['id']}" in run.render(format, related=1, ids=True) for row in ROWS)
    assert all(
        ROWS[0]["text"] in run.render(data) and "p7001" in run.render(data) for data in ("json", "csv")
    )


def test_the_title_and_focus_head_the_page_as_text(run):
    assert run.render().startswith("# Edda <b>[2J\n=============\nFocus: who *died*?\n1 line from 2 posts")
    page = MarkdownIt().render(run.render("markdown"))
    assert page.startswith("<h1># Edda &lt;b&gt;[2J</h1>\n<p>Focus: who *died*?</p>")
    assert "say<br />\n<em>2 posts</em>" in page


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_no_lines_are_explained_and_no_figures_stand_in_for_them(run, format):
    page = replace(run, lines=(), notes=("Nothing answers it.",)).render(format)
    assert "No lines from 2 posts" in page and page.endswith("Nothing answers it.\n") and "dead" not in page


def test_a_doubt_about_the_answer_is_pasted_with_it(run):
    doubt = f"No post clearly answers {run.focus!r}."
    page = replace(run, notes=(doubt, "The summary has 1 line, not 10.")).render()
    assert doubt in page and "not 10" not in page


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Roof down: http://t.co/Ab1 https://bit.ly/abc", "Roof down"),
        ("Roof down http://on.cnn.com/1a2B3c, police say", "Roof down, police say"),
        ("Roof down pic.twitter.com/abcDEF #Varnley", "Roof down #Varnley"),
        ("Roof down http://t.c…", "Roof down"),
        ("Roof down htt…", "Roof down"),
        ("Roof down http:/", "Roof down"),
        ("屋根が落ちたhttps://t.co/Ab1との報道", "屋根が落ちた との報道"),
        ("Give at https://redcross.org/Donate or varnley.gov/help", None),
        ("See https://example.org/news/2024/roof-down and https://example.org/plan2.pdf", None),
        ("Ask at market.co/stalls tonight…", None),
        ("https://t.co/Ab1", None),
    ],
)
def test_only_links_that_say_nothing_are_dropped(text, shown):
    assert without_short_links(text) == (shown or text)
