"""`--by event`, on the demo's model-written posts beside a twin event that differs in names and figures."""

import re

import numpy as np
import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.api.fitting import summarize_fit
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.sections.separation import OTHER, find_events

TWIN = {"Halvern": "Tessaly", "halvern": "tessaly", "HALVERN": "TESSALY", "Bridge": "Viaduct"}
TWIN |= {"Orla Venn": "Mira Dask", "Skerrow Island": "Cobbet Point", "Port Maravel": "Lunmouth"}
TWIN |= {"27": "58", "41": "73"}
DEMO = ts.read_posts(DEMO_POSTS).select("id", "created_at", "text", "is_repost")
FIRST = DEMO.filter(pl.col("text").str.contains("Halvern"))
SECOND = FIRST.with_columns(id="t" + pl.col("id"), text=pl.col("text").str.replace_many(TWIN))[:-10]
BOTH = pl.concat([FIRST, SECOND]).sort("created_at", "id")


def events_of(posts):
    corpus = ts.Corpus.from_posts(posts)
    return find_events(corpus, np.full(corpus.num_documents, 0.1), seed=0)[corpus.post_document]


@pytest.fixture(scope="module")
def run():
    return ts.summarize(BOTH.with_columns(section=pl.lit("mine")), k=3, by="event")


def test_like_events_at_the_same_time_come_apart_and_are_named(run):
    assert "Halvern" in run.sections[0].title and "Tessaly" in run.sections[1].title
    posts = run.posts_with_aspects()
    assert (posts["section"] == posts["id"].str.starts_with("t")).mean() > 0.99
    assert [(each.id, each.posts) for each in run.sections] == list(enumerate(np.bincount(posts["section"])))
    assert set(posts["input_section"]) == {"mine"}


def test_each_event_has_its_own_lines_evidence_and_figures(run):
    found = run.to_dict(related=10)
    assert set(found["sections"][0]) == {"id", "title", "posts"}
    assert sorted(line["section"] for line in found["summary"]) == [0, 0, 0, 1, 1, 1]
    for line in found["summary"]:
        cited = [line, *line["related"], *line["disputing"]]
        assert {post["id"].startswith("t") for post in cited} == {line["section"] == 1}
    times = [line.first_reported for line in run.lines]
    assert times == sorted(times)
    assert [run.document_lines[line.document] for line in run.lines] == list(range(6))
    assert all(run.corpus.documents["id"][line.document] == line.id for line in run.lines)
    injured = {each["section"]: each["value"] for each in found["figures"] if each["name"] == "injured"}
    assert injured == {0: "27", 1: "58"}


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_each_event_is_printed_under_its_name(run, format):
    first, second = run.render(format).split(f"{run.sections[1].title} ({run.sections[1].posts} posts)")
    assert "Tessaly" not in first and "Halvern" not in second
    assert re.search(r"injured\W+27", first) and re.search(r"injured\W+58", second)


def test_a_pin_goes_to_its_event_and_a_focus_to_each(run):
    pin = SECOND["id"][-1]
    steered = run.evidence.summarize(k=1, by="event", pin=pin, focus="diesel")
    by_section = {line.section: line for line in steered.lines}
    assert len(steered.lines) == 2 and by_section[1].id == pin and "diesel" in by_section[0].text.lower()
    with pytest.raises(ts.InputError, match="no such post"):
        run.evidence.summarize(by="event", pin="nobody")


def test_the_papers_rule_serves_each_event(run):
    found = summarize_fit(run.evidence, ts.Settings(k=2, by="event", paper=True))
    assert (
        sorted((line.section, line.id.startswith("t")) for line in found.lines) == [(0, 0)] * 2 + [(1, 1)] * 2
    )


@pytest.mark.parametrize("method", ["sumbasic", "eventrank"])
def test_methods_without_topics_give_each_event_its_own_aspects(method):
    found = ts.summarize(BOTH, k=2, by="event", method=method)
    assert (
        sorted((line.section, line.id.startswith("t")) for line in found.lines) == [(0, 0)] * 2 + [(1, 1)] * 2
    )
    assert [aspect.id for aspect in found.aspects] == list(range(len(found.aspects)))
    posts = found.posts_with_aspects().filter(pl.col("aspect") >= 0)
    assert posts.group_by("aspect").agg(pl.col("section").n_unique())["section"].max() == 1
    assert all(posts.filter(id=line.id)["aspect"].item() == line.aspect for line in found.lines)


def test_an_update_keeps_the_sections_and_the_title(tweetsum, run, tmp_path):
    ts.save_run(run, tmp_path / "run")
    BOTH.write_parquet(known := tmp_path / "known.parquet")
    options = ["--format", "json", "--posts", tmp_path / "posts.csv"]
    found = tweetsum("update", tmp_path / "run", known, "--title", "Two bridges", *options).json()
    assert [(x["id"], x["section"], x["new"]) for x in found["summary"]] == [
        (line.id, line.section, False) for line in run.lines
    ]
    assert found["changes"] == []
    assert pl.read_csv(tmp_path / "posts.csv")["section"].to_list() == run.post_sections.tolist()
    saved = ts.load(tmp_path / "run").checkpoint.settings
    assert (saved.by, saved.title) == ("event", "Two bridges")
    assert "sections" not in tweetsum("update", tmp_path / "run", known, "--by", "", *options).json()


@pytest.mark.parametrize(
    "posts",
    [
        DEMO,
        DEMO.with_columns(pl.col("text").str.to_lowercase()),
        DEMO.with_columns(pl.col("text").str.to_uppercase()),
        FIRST[:20],
        FIRST[:1],
        FIRST[:30].with_columns(text=pl.lit("the")),
    ],
    ids=["demo", "lower case", "capitals", "few", "one post", "no words"],
)
def test_a_single_event_stays_one(posts):
    assert set(events_of(posts)) == {0}


def test_strays_among_several_events_are_no_event():
    prizes = ["cake", "hat", "mug", "pen", "kite", "drum", "bike", "lamp", "book", "vase", "scarf", "clock"]
    texts = [f"Win a {prize} at the Quendor Raffle" for prize in prizes]
    events = events_of(pl.concat([BOTH, FIRST[:12].with_columns(text=pl.Series(texts))]))
    assert set(events[-12:]) == {OTHER} and events.max() == 1 and (events[:-12] != OTHER).mean() > 0.99
