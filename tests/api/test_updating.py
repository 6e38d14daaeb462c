import json
import re
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from made_up import planted_order, posts_of
from polars.testing import assert_frame_equal

import ppl_tweetsum as ts
from ppl_tweetsum.api import claiming, updating
from ppl_tweetsum.classifier import classify
from ppl_tweetsum.corpus.extending import joined_posts, rebuild
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.inference.results import carrying, warm_start
from ppl_tweetsum.io import History, load_posts
from ppl_tweetsum.io.history import identity_of
from ppl_tweetsum.store import records


def rows(*posts):
    ids, hours, texts = zip(*posts, strict=True)
    return posts_of(texts, hours).with_columns(id=pl.Series(ids))


@pytest.mark.parametrize(
    ("known", "given", "unseen"),
    [
        pytest.param([("901", 0, "a")], [("901", 0, "a"), ("902", 0, "a")], ["902"], id="real ids"),
        pytest.param(
            [("1", 0, "a"), ("2", 1, "b")], [("1", 1, "b"), ("2", 2, "c")], ["2#2"], id="row numbers"
        ),
        pytest.param([("1", 0, "a")], [("1", 0, "b")], ["1#2"], id="row numbers and dates without times"),
        pytest.param([("7", 0, "a")], [("1", 0, "a"), ("2", 0, "a")], ["2"], id="one more copy"),
        pytest.param([("1", 0, "a"), ("1#2", 1, "b")], [("1", 2, "c")], ["1#3"], id="a third file"),
        pytest.param(
            [("x1", 0, "a"), ("x2", 1, "b")], [("x1", 1, "b"), ("x2", 2, "c")], ["x2#2"], id="reused"
        ),
    ],
)
def test_unseen_posts(known, given, unseen):
    history = History(identity_of(rows(*known)))
    assert load_posts(rows(*given), None, history).posts["id"].to_list() == unseen


@pytest.mark.parametrize("options", [{}, {"unit": "noun_phrase", "clock": "real", "group_duplicates": False}])
def test_an_extended_corpus_is_a_fresh_one_with_only_new_texts_tagged(demo, options):
    class Counting(ts.Tagger):
        def tag(self, texts):
            self.asked = set(texts)
            return super().tag(texts)

        def words(self, texts):
            self.asked = set(texts)
            return super().words(texts)

    is_old = np.random.default_rng(0).random(len(demo)) < 0.7
    old = ts.Corpus.from_posts(demo.filter(is_old), tagger=Counting(), **options)
    extended = rebuild(old, joined_posts(old.posts, demo.filter(~is_old)))
    fresh = ts.Corpus.from_posts(extended.posts, **options)
    assert_frame_equal(extended.posts.sort("id"), demo.sort("id"))
    assert extended.posts["created_at"].is_sorted()
    assert old.tagger.asked == set(fresh.documents["text"]) - set(old.documents["text"])
    assert_frame_equal(extended.tokens, fresh.tokens)
    np.testing.assert_equal(extended.phrases, fresh.phrases)


def test_an_update_takes_in_new_words_and_keeps_topic_numbers(planted, planted_fit):
    later = planted.filter(planted=2).tail(40)
    later = later.with_columns(
        id="later" + pl.col("id"),
        text=pl.col("text") + " comet",
        created_at=pl.col("created_at").dt.offset_by("1h"),
    )
    updated = planted_fit.update(pl.concat([planted, later]).sort("created_at"))
    order = planted_order(planted_fit)
    assert len(updated.corpus.posts) == len(planted) + 40
    assert set(updated.corpus.posts.filter(updated.arrived)["id"]) == set(later["id"])
    assert (updated.post_topics.argmax(1) == order[updated.corpus.posts["planted"]]).mean() > 0.98
    assert updated.topic_words[:, updated.corpus.vocabulary.index("comet")].argmax() == order[2]
    assert updated.inference == planted_fit.inference
    assert updated.log_joint.size < planted_fit.log_joint.size / 4
    assert "short chain" in updated.diagnose().problems[-1]


def test_the_chain_is_cut_in_proportion_to_what_is_new():
    chains = [warm_start.shortened(ts.CollapsedGibbs(20, 40), share) for share in (0, 0.5, 1)]
    assert [(chain.num_warmup, chain.num_draws) for chain in chains] == [(1, 4), (10, 20), (20, 40)]


def test_the_start_is_the_previous_fit(planted_fit):
    start = warm_start.warm_assignment(planted_fit, planted_fit.corpus, np.arange(450), seed=0)
    assert (start == planted_fit.post_topics.argmax(1)).mean() > 0.99


def test_topics_that_swapped_places_get_their_numbers_back(planted_fit):
    estimate, order = planted_fit.estimate, [1, 2, 0]
    swapped = estimate._replace(
        tallies=estimate.tallies[:, order],
        topic_words=estimate.topic_words[order],
        chains={name: draws[..., order] for name, draws in estimate.chains.items()},
    )
    np.testing.assert_equal(warm_start.renumbered(swapped, planted_fit.declared, planted_fit), estimate)


def test_options_follow_the_vocabulary_and_the_clock():
    posts = posts_of(["apples pears pears", "plums plums plums apples apples"], hours=[0, 500])
    old, new = (ts.Corpus.from_posts(part, clock="real") for part in (posts[:1], posts))
    assert (old.vocabulary, new.vocabulary) == (["pears", "apples"], ["apples", "plums", "pears"])
    options = {"beta": np.array([[1.0, 2.0], [4.0, 3.0]]), "half_life": 5 * old.clock.hour}
    carried = warm_start.carried_options(ts.models.dtm, options, old, new)
    assert carried["beta"].tolist() == [[2, 1, 1], [3, 3, 4]]
    assert carried["half_life"] == pytest.approx(np.diff(new.time)[0] / 100)


def test_an_update_without_new_posts_changes_nothing(early_fit, demo, caplog):
    same = early_fit.update(demo[100:200])
    assert same.estimate is early_fit.estimate
    assert "ignored: 100 of 100" in caplog.text
    assert {line.new for line in same.summarize().lines} == {False}
    assert {line.new for line in early_fit.summarize().lines} == {None}


FIRST_DAY = [
    "Fire crews are fighting a large blaze at the Quillmere paper mill, county officials say",
    "Large blaze at Quillmere paper mill, fire crews on scene, officials confirm",
    "Police closed Weir Road after the Quillmere mill fire spread to a warehouse",
    "Weir Road closed by police as Quillmere mill fire spreads to warehouse",
    "Officials say 5 people are dead in the Quillmere mill fire",
    "Quillmere mill fire: 5 dead, police say",
]
SECOND_DAY = [
    "County officials confirm that fire crews are fighting a large blaze at the paper mill in Quillmere",
    f"RT @desk: {FIRST_DAY[2]}",
    "Death toll in the Quillmere mill fire rises to 12, officials say",
    "Quillmere mill fire: 12 dead, police say",
    "Detectives arrested a former employee on suspicion of arson in Quillmere",
    "Former employee arrested on suspicion of arson, Quillmere detectives confirm",
]


@pytest.fixture
def two_days(tmp_path):
    """The first day's summary, which is saved in `tmp_path`, and the posts of both days."""
    posts = posts_of(FIRST_DAY + SECOND_DAY, range(12)).select("id", "created_at", "text")
    ts.save_run(first := ts.summarize(posts[:6], k=3), tmp_path)
    return first, posts


def subjects(lines):
    return sorted(re.search(r"blaze|Weir|\b5\b|12|arson", line.text)[0] for line in lines)


def test_an_update_marks_only_news_as_new_and_lists_the_corrected_line(two_days, tmp_path):
    first, posts = two_days
    assert subjects(first.lines) == ["5", "Weir", "blaze"]
    second = ts.update(tmp_path, posts, k=4)
    assert subjects(line for line in second.lines if line.new) == ["12", "arson"]
    assert subjects(line for line in second.lines if not line.new) == ["Weir", "blaze"]
    assert [(subjects([x]), subjects([x.corrected_by])) for x in second.changes] == [(["5"], ["12"])]
    third = ts.update(tmp_path, posts)
    assert third.changes == () and {line.new for line in third.lines} == {False}


def test_old_news_that_gets_a_line_is_not_new_and_a_line_that_goes_is_listed(two_days, tmp_path):
    first, posts = two_days
    shorter = ts.update(tmp_path, posts[:8], k=1)
    assert sorted(subjects(shorter.lines) + subjects(shorter.changes)) == subjects(first.lines)
    assert [change.corrected_by for change in shorter.changes] == [None, None]
    assert shorter.render("text").count("Dropped:") == 2
    assert [line.new for line in ts.update(tmp_path, posts[:8], k=3).lines] == [False] * 3


def test_the_command_carries_a_run_on(tweetsum, demo, write, tmp_path):
    # Without ids, and with names and a zone that only the first command is told.
    table = demo.select(
        said=pl.when("is_repost").then("RT @a: " + pl.col("text")).otherwise("text"),
        stamp=pl.col("created_at").dt.convert_time_zone("Asia/Tokyo").dt.replace_time_zone(None),
    )
    reading = ["--text-column", "said", "--time-column", "stamp", "--timezone", "Asia/Tokyo"]
    run, as_json = tmp_path / "run", ["--format", "json"]
    options = ["-q", DEMO_QUERY, "-k", 8, "--until", "2025-03-13", "--save", run]
    first = tweetsum("summarize", write("a.csv", table[:230]), *reading, *options, *as_json).json()
    second = tweetsum("update", run, write("b.csv", table[200:]), *as_json).json()

    posts = ts.load(run).corpus.posts
    ours = set(posts.select("created_at", "text").rows())
    at_once = ts.search(DEMO_POSTS, DEMO_QUERY).event.select("created_at", "text").rows()
    assert len(posts) == len(ours) == first["counts"]["posts"] + second["counts"]["new"]
    assert posts["id"].is_unique().all()
    assert len(ours & set(at_once)) / len(ours | set(at_once)) > 0.9
    assert len(second["summary"]) == 8
    cut, before = demo["created_at"][229], {line["id"] for line in first["summary"]}
    later = [line for line in second["summary"] if datetime.fromisoformat(line["first_reported"]) > cut]
    assert {line["new"] for line in later} == {True}
    assert all(line["created_at"].endswith("+09:00") for line in later)
    assert {line["new"] for line in second["summary"] if line["id"] in before} == {False}

    third = tweetsum("update", run, write("all.csv", table), *as_json).json()
    assert third["counts"]["new"] == 0
    assert third["summary"] == [line | {"new": False} for line in second["summary"]]
    assert len(ts.load(run).checkpoint.background) == len(demo) - len(posts)

    unrelated = table.tail(1).with_columns(said=pl.lit("Anyone for chess?"))
    assert tweetsum("update", run, write("c.csv", unrelated), *as_json).json()["counts"]["new"] == 0
    renamed = write("d.csv", table.rename({"said": "text", "stamp": "created_at"}))
    as_usual = ["--text-column", "", "--time-column", ""]
    assert tweetsum("update", run, renamed, *as_usual, *as_json).json()["counts"]["new"] == 0


def test_a_fit_saved_by_the_library_takes_every_post(early_fit, demo, tmp_path):
    early_fit.save(tmp_path)
    summary = ts.update(tmp_path, demo, k=15)
    assert (summary.counts["new"], summary.counts["posts"], len(summary.lines)) == (144, 444, 15)
    old_texts = set(demo["text"][:300])
    assert {line.new for line in summary.lines if line.text in old_texts} == {False}
    assert {line.new for line in summary.lines if line.first_reported > demo["created_at"][299]} == {True}
    assert ts.load(tmp_path).checkpoint.settings["k"] == 15


def test_an_update_of_the_papers_method_stays_the_papers(demo, tmp_path):
    first = ts.summarize(demo[:300], DEMO_QUERY, k=3, paper=True, rounds=1)
    updating.save_run(first, tmp_path)
    summary = ts.update(tmp_path, demo[300:])
    corpus = summary.corpus
    assert (corpus.unit, corpus.clock.kind) == ("noun_phrase", "real")
    assert sorted(line.aspect for line in summary.lines) == [0, 1, 2]
    assert summary.counts["matched"] == ts.search(demo, DEMO_QUERY).counts["matched"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", "0"], "-k is 0"),
        (["--text-column", "absent"], "absent"),
        (["--method", "dtm"], "FILE.py:FUNCTION"),
        (["--report", "fit.json"], "could overwrite"),
    ],
)
def test_a_refused_update_leaves_the_save(tweetsum, early_fit, tmp_path, monkeypatch, arguments, message):
    early_fit.save(tmp_path)
    monkeypatch.chdir(tmp_path)
    before = json.loads((tmp_path / "fit.json").read_text())
    refused = tweetsum("update", ".", DEMO_POSTS, *arguments)
    assert (refused.code, refused.out) == (2, "")
    assert message in refused.err
    assert json.loads((tmp_path / "fit.json").read_text()) == before


def test_the_command_says_when_the_folder_is_no_save(tweetsum, tmp_path):
    for folder in (tmp_path, tmp_path / "absent", DEMO_POSTS):
        assert "is not a saved fit" in tweetsum("update", folder, DEMO_POSTS).err


def test_a_large_background_is_sampled_in_proportion(demo, monkeypatch):
    monkeypatch.setattr(updating, "BACKGROUND_POSTS", 20)
    found = ts.search(demo, DEMO_QUERY)
    sample = updating._background(found)
    assert len(sample) == 20
    assert sample["stands_for"].sum() == pytest.approx(len(demo) - len(found.event))


def test_an_update_classifies_only_new_texts_and_finds_what_a_fresh_reading_does(
    two_days, tmp_path, monkeypatch
):
    asked = []
    monkeypatch.setattr(claiming, "classify", lambda texts: asked.extend(texts) or classify(texts))
    fit = ts.update(tmp_path, two_days[1], exclude=[two_days[1]["id"][4]]).evidence
    texts = fit.corpus.documents["text"]
    assert set(asked) == set(texts) - set(FIRST_DAY) < set(texts)
    for kept, fresh in zip(ts.load(tmp_path).classified, classify(texts), strict=True):
        assert_frame_equal(kept, fresh, abs_tol=1e-5)


def test_what_another_classifier_said_is_not_used(two_days, tmp_path, monkeypatch):
    assert ts.load(tmp_path).classified is not None
    monkeypatch.setattr(records, "source_digest", lambda *folders: "another")
    assert ts.load(tmp_path).classified is None


def test_a_large_events_groupings_carry_on_and_a_new_development_gets_a_topic(planted, tmp_path, monkeypatch):
    monkeypatch.setattr(carrying, "FEWEST_DOCUMENTS", 0)
    early, late = planted.remove(planted=2), planted.filter(planted=2)
    ts.save_run(ts.summarize(early, topics=4), tmp_path)
    fit = ts.update(tmp_path, late[:30]).evidence
    assert ts.load(tmp_path).carried == pytest.approx(30 / 330)
    truth = fit.corpus.posts["planted"].to_numpy()[fit.corpus.documents["post"]]
    for draw in fit.estimate.partitions:
        table = np.histogram2d(draw, truth, [np.arange(5), np.arange(4)])[0]
        assert table.max(axis=1).sum() > 0.97 * len(truth)
        assert table[table.argmax(axis=1) == 2, 2].sum() >= 27
    assert fit.inference.num_warmup > 0

    monkeypatch.setattr(carrying, "MOST_CARRIED", 0.15)
    assert ts.update(tmp_path, late[:60]).evidence.carried == 0


def test_room_is_made_by_merging_the_topics_that_are_most_alike(planted):
    corpus = ts.Corpus.from_posts(planted, group_duplicates=False)
    truth = planted["planted"].to_numpy()
    # Topic 0 is for chatter, and topics 2 and 3 are halves of one.
    topics = np.select([truth == 0, truth == 1], [1, 2 + np.arange(len(truth)) % 2], 4)
    topics[-20:] = carrying.NEW
    start = carrying._with_new_topics(topics, corpus, 5)
    np.testing.assert_array_equal(start, np.select([topics == 3, topics == carrying.NEW], [2, 3], topics))
