"""Building and printing a summary. The posts are model-written."""

import csv
import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from made_up import posts_of
from markdown_it import MarkdownIt

from ppl_tweetsum import Corpus, Settings, Tagger, read_posts
from ppl_tweetsum.summaries import build_summary
from ppl_tweetsum.summaries.revisions import onset

HOSTILE = "=cmd() <script>alert(1)</script> **bold** [link](x) \x1b[2J the ferry\nsails at $5 or $6"
POSTS = [
    ("a", "01T08:00", "The old tram depot roof collapsed under snow"),
    ("b", "01T08:30", "Heavy snow has collapsed the roof of the old tram depot in Varnley, firefighters say"),
    ("c", "01T08:40", "RT @desk: The old tram depot roof collapsed under snow"),
    ("d", "01T08:50", "The old tram depot roof collapsed under snow https://example.org/1"),
    ("e", "01T12:00", "Repairs to the depot will cost 40 million, engineers estimate"),
    ("f", "02T09:00", "Repairs to the depot will cost 65 million, engineers estimate"),
    ("g", "02T10:00", HOSTILE),
]


def at(day_and_time):
    return datetime.fromisoformat(f"2024-02-{day_and_time}").replace(tzinfo=UTC)


@pytest.fixture(scope="module")
def corpus():
    rows = [{"id": id, "created_at": at(time), "text": text} for id, time, text in POSTS]
    return Corpus.from_posts(read_posts(pl.DataFrame(rows)))


@pytest.fixture(scope="module")
def summary(corpus):
    assert corpus.documents["id"].to_list() == list("abefg")
    return build_summary(corpus, [4, 1, 3], np.array([0, 0, 1, 1, 2]), Settings(k=3), num_aspects=4)


def test_lines_are_in_time_order_with_their_support(summary):
    found = [(x.id, x.aspect, x.support, x.reposts, x.first_reported) for x in summary.lines]
    # The estimate of 40 million neither supports nor antedates that of 65 million.
    assert found == [
        ("b", 0, 3, 1, at("01T08:00")),
        ("f", 1, 1, 0, at("02T09:00")),
        ("g", 2, 1, 0, at("02T10:00")),
    ]
    assert [post.id for post in summary.lines[0].related] == ["a"]
    assert summary.document_lines.tolist() == [0, 0, -1, 1, 2]
    assert summary.counts == {"posts": 7, "reposts": 1, "distinct": 5} and not summary.notes


def test_a_first_report_does_not_reach_across_a_long_silence():
    rows = np.array([0, 50, 52, 53, 55, 58])
    assert [onset(rows, 10, np.ones(6)), onset(rows[:1], 10, np.ones(1))] == [50, 0]


def test_aspects_have_phrases_peaks_and_sizes(summary):
    assert [aspect.posts for aspect in summary.aspects] == [4, 2, 1, 0]
    assert any("tram depot" in phrase for phrase in summary.aspects[0].phrases)
    assert "engineers" in summary.aspects[1].phrases
    assert [summary.aspects[0].peak, summary.aspects[3].peak] == [at("01T08:40"), None]


def test_a_peak_is_in_the_fullest_hour_though_most_posts_lie_thinly_elsewhere():
    thin = [f"01T{hour:02}:00" for hour in range(0, 16, 2)]
    times = [*thin, "05T09:50", "05T10:05", "05T10:20"]
    rows = [{"id": time, "created_at": at(time), "text": "The depot roof collapsed"} for time in times]
    corpus = Corpus.from_posts(read_posts(pl.DataFrame(rows)))
    assert build_summary(corpus, [0], np.array([0]), Settings(k=1)).aspects[0].peak == at("05T10:05")


def test_without_aspects_each_line_is_one(corpus, caplog):
    summary = build_summary(corpus, [3, 0], None, Settings(k=5))
    assert summary.document_aspects.tolist() == [0, 0, 1, 1, -1]
    assert "2 lines, not 5" in summary.notes[0] and summary.notes[0] in caplog.text


def test_an_excluded_post_is_not_listed_under_a_line(corpus):
    assert build_summary(corpus, [1], None, Settings(exclude=["d"])).lines[0].related == ()


def test_text_fits_a_terminal_and_controls_nothing(summary):
    text = summary.render("text", related=1, ids=True, wrap=True)
    assert max(map(len, text.split("\n"))) <= 80 and "\x1b" not in text
    assert "3 posts, 1 repost, this one at 08:30, id b" in text
    assert f"+ 08:00 {POSTS[0][2]}" in text and POSTS[0][2] not in str(summary)


def test_markdown_and_html_keep_posts_as_text(summary):
    for page in MarkdownIt().render(summary.render("markdown")), summary._repr_html_():
        assert "&lt;script&gt;alert(1)&lt;/script&gt; **bold** [link](x)" in page
        assert "<script" not in page and "<a " not in page


def test_json_keeps_posts_exactly(summary):
    found = json.loads(summary.render("json", related=1))
    assert found["summary"][2]["text"] == HOSTILE
    assert found["summary"][0]["related"] == [
        {"id": "a", "created_at": "2024-02-01T08:00:00+00:00", "text": POSTS[0][2]}
    ]
    assert set(found["aspects"][0]) == {"id", "label", "phrases", "peak", "posts"}


def test_csv_has_a_row_a_line_and_no_formula(summary):
    rows = list(csv.DictReader(io.StringIO(summary.render("csv", related=1))))
    assert [(row["id"], row["related_1"]) for row in rows] == [("b", POSTS[0][2]), ("f", ""), ("g", "")]
    assert rows[2]["text"].startswith("'=cmd")


def test_frames(summary):
    frame = summary.to_pandas()
    assert frame["support"].tolist() == summary.to_polars()["support"].to_list() == [3, 1, 1]
    assert frame["created_at"][0] == at("01T08:30") and "new" not in frame


def test_new_lines_are_marked_in_every_format(summary):
    marked = replace(summary, lines=tuple(replace(line, new=line.id == "f") for line in summary.lines))
    assert marked.render().count("NEW") == marked.render("markdown").count("NEW") == 1
    assert [line["new"] for line in marked.to_dict()["summary"]] == [False, True, False]
    assert marked.to_polars()["new"].to_list() == [False, True, False]


@pytest.mark.parametrize("format", ["text", "markdown", "json", "csv"])
def test_a_summary_without_lines_prints(corpus, format):
    assert "Varnley" not in build_summary(corpus, [], None, Settings()).render(format, related=1)


def test_only_the_names_of_aspects_need_the_tagger(monkeypatch):
    monkeypatch.setattr(Tagger, "tag", lambda *_: pytest.fail("Posts were tagged."))
    posts = posts_of(["The tram depot is on fire", "No one is hurt, police say", "A fire at the tram depot"])
    summary = build_summary(Corpus.from_posts(posts), [0, 1], np.array([0, 1, 0]), Settings(k=2))
    assert "No one is hurt" in summary.render() and len(summary.aspects) == 2
    monkeypatch.undo()
    assert summary.aspects[0].phrases[0] == "tram depot"
