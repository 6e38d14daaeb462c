"""What is deleted, edited or excluded leaves a save and all that is shown, and no update is lost."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from platform_records import retweet, tweet, write_lines, x_id

import ppl_tweetsum as ts
from ppl_tweetsum.api import summarizing, updating
from ppl_tweetsum.store import folders

NEWS = [
    "Fire crews are fighting a large blaze at the Quillmere paper mill, county officials say",
    "Large blaze at Quillmere paper mill, 60 fire crews on scene, officials confirm",
    "Police closed Weir Road after the Quillmere mill fire spread to a warehouse",
    "About 40 residents were evacuated to Tansy School after the Quillmere mill fire",
]
RUMOUR = tweet(7, "Odo Prewitt of Larch Lane started the Quillmere mill fire, neighbours say")
ASIDE = tweet(9, "My cat Zabaglione sleeps on the radiator again")
CHATTER = ["Nice weather for a walk by the canal", "Bakery queue is very long", "Bus was late once more"]
DAY = [*map(tweet, range(4), NEWS), RUMOUR, retweet(8, RUMOUR), ASIDE, *map(tweet, range(10, 13), CHATTER)]
OUT = tweet(20, "The Quillmere mill fire is out, crews say")


def deletion(n):
    return {"delete": {"status": {"id_str": x_id(n)}}}


def held_in(folder):
    """All the text of every file in the folder, in lower case."""
    parts = (
        pl.read_parquet(path).write_json().encode() if path.suffix == ".parquet" else path.read_bytes()
        for path in folder.iterdir()
    )
    return b"".join(parts).lower()


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    return ts.summarize(write_lines(tmp_path_factory.mktemp("day") / "day.jsonl", DAY), "quillmere")


@pytest.fixture
def run(first_run, tmp_path):
    ts.save_run(first_run, tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def given(tmp_path):
    return lambda *records: write_lines(tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl", records)


def by_library(folder, path):
    ts.load(folder).update(path).save(folder)


@pytest.mark.parametrize("update", [ts.update, by_library])
def test_a_deleted_post_leaves_every_file_of_the_save_and_stays_out(run, given, update):
    assert b"prewitt" in held_in(run) and b"zabaglione" in held_in(run)
    for path in (given(deletion(7), deletion(9)), given(*DAY, retweet(21, RUMOUR), OUT)):
        update(run, path)
        assert b"prewitt" not in held_in(run) and b"zabaglione" not in held_in(run)
    fit = ts.load(run)
    assert {*NEWS, OUT["text"]} <= set(fit.corpus.posts["text"])
    fresh = ts.Corpus.from_posts(fit.corpus.posts)
    assert fit.corpus.vocabulary == fresh.vocabulary
    assert fit.topic_words.shape[1] == fresh.num_words
    assert fit.corpus.clock.microseconds.tolist() == fresh.clock.microseconds.tolist()


def test_a_deletion_that_the_first_run_read_is_remembered(given, tmp_path):
    ts.save_run(ts.summarize(given(*DAY[:4], deletion(7)), "quillmere"), tmp_path / "run")
    assert ts.update(tmp_path / "run", given(*DAY)).counts["deleted"] == 2
    assert b"prewitt" not in held_in(tmp_path / "run")


def test_an_edit_replaces_the_saved_post_though_it_has_lost_the_keyword(run, given):
    edit = tweet(30, "Correction: 4 went to Tansy", edit_history={"edit_tweet_ids": [x_id(3), x_id(30)]})
    for path in (given(edit), given(*DAY)):
        assert edit["text"] in ts.update(run, path).corpus.posts["text"]
        assert b"40 residents" not in held_in(run)


def test_a_save_goes_when_all_its_posts_are_deleted(run, given):
    with pytest.raises(ts.InputError, match="so it was removed"):
        ts.update(run, given(*map(deletion, [0, 1, 2, 3, 7])))
    assert held_in(run) == b""


@pytest.mark.parametrize("steering", [{"pin": x_id(7)}, {"focus": "prewitt"}], ids=["pin", "focus"])
def test_no_preference_keeps_a_deleted_post_in_the_save(tweetsum, given, tmp_path, steering):
    ts.save_run(ts.summarize(given(*DAY), "quillmere", **steering), tmp_path / "run")
    assert tweetsum("update", tmp_path / "run", given(deletion(7))).code == 0
    assert b"larch" not in held_in(tmp_path / "run")


def test_a_deletion_reaches_a_save_of_the_first_release(tmp_path):
    run = shutil.copytree(Path(__file__).with_name("saves") / "format1", tmp_path / "run")
    old = ts.load(run)
    post, aside = (
        old.corpus.posts.filter(id=old.checkpoint.shown[0])["text"][0],
        old.checkpoint.background["text"][0],
    )
    notices = [{"delete": {"status": {"id_str": id}}} for id in (old.checkpoint.shown[0], "1")]
    ts.update(run, write_lines(tmp_path / "later.jsonl", notices))
    new = ts.load(run)
    assert post not in new.corpus.posts["text"] and aside not in new.checkpoint.background["text"]


def test_an_excluded_post_and_its_copies_show_nowhere_even_after_updates(tweetsum, given, tmp_path):
    copy = tweet(22, RUMOUR["text"].upper() + " #mill", user="5")
    shown = ["--format", "json", "--related", 10, "--report", tmp_path / "out.html"]
    commands = [
        ["summarize", given(*DAY), "-q", "quillmere", "--exclude", x_id(7), "--save", tmp_path / "run"],
        ["update", tmp_path / "run", given(copy, retweet(23, RUMOUR), OUT)],
        ["update", tmp_path / "run", given(*DAY, copy), "--exclude", x_id(2)],
    ]
    for command in commands:
        result = tweetsum(*command, *shown)
        everything = (result.out + result.err + (tmp_path / "out.html").read_text("utf-8")).lower()
        assert result.code == 0 and "blaze" in everything and "prewitt" not in everything
    assert "weir" not in everything
    assert not {"prewitt", "weir"} & set(ts.load(tmp_path / "run").corpus.vocabulary)
    ts.update(tmp_path / "run", given(deletion(2)))
    assert b"weir" not in held_in(tmp_path / "run")


def test_an_exclusion_takes_what_repeats_the_post_and_leaves_what_may_correct_it(given):
    text = RUMOUR["text"]
    repeats = [
        f"BREAKING: {text}",
        f"{text} #mill so sad",
        f"RT @a: {text} via @b",
        text[:-16],
        text[:58] + "…",
    ]
    others = [text.replace("started", "never started"), text.replace("started", "fought"), "https://t.co/x"]
    records = [*DAY, *map(tweet, range(30, 40), repeats + others)]
    kept = ts.summarize(given(*records), exclude=x_id(7)).corpus.posts["text"]
    assert sorted(kept) == sorted([*NEWS, ASIDE["text"], *CHATTER, *others])
    afterwards = ts.summarize(given(*DAY, *records[-8:-3])).evidence.summarize(20, exclude=x_id(7))
    shown = afterwards.render("json", related=10).lower()
    assert "blaze" in shown and "prewitt" not in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "77"}, "77: there is no such post"),
        ({"exclude": x_id(7), "pin": x_id(8)}, "name the same post"),
    ],
)
def test_an_exclusion_that_cannot_be_meant_is_refused(given, options, message):
    with pytest.raises(ts.InputError, match=message):
        ts.summarize(given(*DAY), **options)


@pytest.mark.parametrize("ids", ["id", pl.lit("1.79756E+18"), pl.lit(None)], ids=["kept", "rounded", "lost"])
def test_a_file_that_a_spreadsheet_saved_again_adds_nothing(tmp_path, ids):
    posts = pl.DataFrame({"id": map(x_id, range(4)), "text": NEWS}).with_columns(
        created_at=pl.format("2024-06-13T09:0{}:37Z", pl.int_range(4))
    )
    ts.save_run(ts.summarize(posts), tmp_path)
    again = posts.with_columns(id=ids, created_at=pl.format("6/13/2024 9:0{}", pl.int_range(4)))
    counts = ts.update(tmp_path, again).counts
    assert (counts["new"], counts["known"], counts["posts"]) == (0, 4, 4)


def test_two_updates_at_once_both_land(run, given, monkeypatch):
    """Each update stops after loading until the other has loaded too, or has said that it is waiting."""
    both, load = threading.Barrier(2), updating.load

    def meet(*_):
        if not both.broken:
            both.wait(60)
            both.abort()

    def load_and_meet(*arguments, **options):
        fit = load(*arguments, **options)
        with suppress(threading.BrokenBarrierError):
            meet()
        return fit

    monkeypatch.setattr(updating, "load", load_and_meet)
    monkeypatch.setattr(folders, "note", lambda _: load_and_meet(run))
    later = [OUT, tweet(21, "Quillmere council opens an inquiry into the mill fire")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(ts.update, [run, run], [given(post) for post in later]))
    assert {post["text"] for post in later} <= set(ts.load(run).corpus.posts["text"])


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_what_a_killed_writer_leaves_is_removed_and_blocks_nobody(run, given, tmp_path):
    script = """
import os, signal, sys, polars as pl
from ppl_tweetsum.io import spill
from ppl_tweetsum.store import folders
flushes = iter([None])
folders.os.fsync = lambda _: next(flushes, True) and os.kill(os.getpid(), signal.SIGKILL)
with spill.on_disk() as store:
    store(table := pl.DataFrame({"text": ["half a save"]}))
    folders.write(sys.argv[1], folders.Contents({}, {"posts": table}, {}))
"""
    (scratch := tmp_path / "scratch").mkdir()
    before = set(run.iterdir())
    killed = subprocess.run([sys.executable, "-c", script, run], env=os.environ | {"TMPDIR": str(scratch)})
    assert killed.returncode == -signal.SIGKILL and len(set(run.iterdir()) - before) == 2
    assert not [path for path in scratch.rglob("*") if path.is_file()]
    ts.update(run, given(OUT))
    listed = json.loads((run / "fit.json").read_text())["files"].values()
    assert {path.name for path in run.iterdir()} == {*listed, "fit.json", folders.SAVE_LOCK}


def test_a_reader_that_a_writer_overtakes_gets_the_new_save(run, given, monkeypatch):
    def overtaken(folder, name):
        monkeypatch.undo()
        ts.update(run, given(OUT))
        return folders._checked(folder, name)

    monkeypatch.setattr(folders, "_checked", overtaken)
    assert OUT["text"] in ts.load(run).corpus.posts["text"]


def test_a_save_inside_the_input_folder_is_not_read_as_posts(run, given, tmp_path):
    given(*DAY, OUT)
    assert len(ts.read_posts(tmp_path)) == len(DAY) + 1
    assert ts.update(run, tmp_path).counts["new"] == 1


@pytest.mark.parametrize("flag", ["--save", "--report"])
def test_a_target_that_cannot_be_written_is_refused_before_any_work(tweetsum, given, monkeypatch, flag):
    monkeypatch.setattr(summarizing, "summarize", lambda *_, **__: pytest.fail("the work began"))
    posts = given(*DAY)
    # Not even root can make a file under /proc.
    for target in (posts / "below" / "out", *["/proc/none/out"] * (sys.platform == "linux")):
        refused = tweetsum("summarize", posts, flag, target)
        assert refused.code == 2 and "Cannot" in refused.err and str(target) in refused.err
