import json
import math
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import optax
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ppl_tweetsum as ts
from ppl_tweetsum.corpus.phrases import LONGEST
from ppl_tweetsum.store import folders

SAVES = Path(__file__).with_name("saves")


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != folders.SAVE_LOCK}


def edit_manifest(folder, change):
    manifest = json.loads((folder / "fit.json").read_text())
    change(manifest)
    (folder / "fit.json").write_text(json.dumps(manifest))


def made_with(fit, function=None, **options):
    model = replace(fit.declared.model, function=function or fit.declared.model.function, options=options)
    return replace(fit, declared=replace(fit.declared, model=model))


@pytest.fixture
def saved(early_fit, tmp_path):
    early_fit.save(tmp_path / "run")
    return tmp_path / "run"


def test_a_loaded_fit_is_the_fit(early_fit, saved, demo):
    loaded = ts.load(saved)
    for name in ("post_topics", "topic_words", "log_joint", "samples", "seed", "inference", "versions"):
        np.testing.assert_equal(getattr(loaded, name), getattr(early_fit, name))
    assert_frame_equal(loaded.corpus.posts, demo[:300])
    assert_frame_equal(loaded.topic_times(), early_fit.topic_times())
    assert loaded.corpus.categories == early_fit.corpus.categories
    assert loaded.summarize().render("json") == early_fit.summarize().render("json")
    np.testing.assert_array_equal(loaded.transform(demo[300:]), early_fit.transform(demo[300:]))


def test_a_loaded_fit_of_developments_tells_the_same(demo, tmp_path):
    fit = ts.summarize(demo[:300]).evidence
    fit.save(tmp_path)
    loaded = ts.load(tmp_path)
    assert loaded.declared.model.function is ts.models.developments and loaded.corpus.merge_forms
    assert loaded.estimate.partitions.shape == (12, fit.corpus.num_phrases)
    np.testing.assert_array_equal(loaded.estimate.partitions, fit.estimate.partitions)
    assert loaded.summarize().to_dict(3) == fit.summarize().to_dict(3)
    np.testing.assert_equal(loaded.corpus.encode(demo[300:]).phrases, fit.corpus.encode(demo[300:]).phrases)


def test_saving_a_loaded_fit_gives_the_same_bytes(saved, tmp_path):
    ts.load(saved).save(tmp_path / "again")
    assert files_of(tmp_path / "again") == files_of(saved)
    assert {Path(name).suffix for name in files_of(saved)} == {".json", ".parquet", ".safetensors"}


def test_a_save_keeps_the_defaults_that_were_used(saved, monkeypatch):
    used = ts.models.gdtm.__kwdefaults__["tau"]
    monkeypatch.setitem(ts.models.gdtm.__kwdefaults__, "tau", 77.0)
    assert ts.load(saved).declared.model.options["tau"] == used


def test_a_save_keeps_its_phrases_though_a_release_cuts_others(early_fit, saved, monkeypatch):
    monkeypatch.setitem(LONGEST, "post", 5)
    loaded = ts.load(saved)
    np.testing.assert_equal(loaded.corpus.phrases, early_fit.corpus.phrases)
    np.testing.assert_array_equal(loaded.post_topics, early_fit.post_topics)


def test_options_keep_their_types(early_fit, tmp_path):
    def mine(corpus, num_topics, prior=print, **options): ...

    table = np.arange(6.0).reshape(2, 3).T
    options = {"table": table, "bound": -math.inf, "seeds": {"float": ("oil", ["é"]), 3: None}}
    made_with(early_fit, mine, **options).save(tmp_path)
    np.testing.assert_equal(ts.load(tmp_path).declared.model.options, options)
    assert isinstance(ts.load(tmp_path).declared.model.options["seeds"]["float"], tuple)
    with pytest.raises(ts.InputError, match="option 'prior', which holds a function"):
        made_with(early_fit, mine, prior=lambda: 0).save(tmp_path)


def test_shipped_extensions_come_back_by_name(early_fit, tmp_path):
    made_with(early_fit, ts.models.seeded, seeds={"spill": ["diesel"]}).save(tmp_path)
    assert ts.load(tmp_path).declared.model.function is ts.models.seeded


def test_a_model_of_ones_own_is_needed_only_for_other_posts(early_fit, demo, tmp_path):
    def gdtm(corpus, num_topics):
        return ts.models.gdtm(corpus, num_topics)

    made_with(early_fit, gdtm).save(tmp_path)
    bare = ts.load(tmp_path)
    assert bare.summarize().lines == early_fit.summarize().lines
    for needs_model in (bare.transform, bare.update):
        with pytest.raises(ts.InputError, match=r"again: load\(path, model=gdtm\)"):
            needs_model(demo[300:])
    whole = ts.load(tmp_path, model=gdtm)
    np.testing.assert_array_equal(whole.transform(demo[300:]), early_fit.transform(demo[300:]))
    with pytest.raises(ts.ModelError, match="no site 'mix'"):
        ts.load(tmp_path, model=ts.models.with_category).transform(demo[300:])


def test_a_model_that_lacks_the_saved_options_is_refused(saved):
    with pytest.raises(ts.ModelError, match="made with the model 'gdtm'"):
        ts.load(saved, model=ts.models.lda)


def test_an_optimizer_of_ones_own_is_asked_for_again(early_fit, demo, tmp_path):
    replace(early_fit, inference=ts.Variational(max_steps=7)).save(tmp_path)
    assert ts.load(tmp_path).inference == ts.Variational(max_steps=7)
    replace(early_fit, inference=ts.Variational(optax.sgd(0.1))).save(tmp_path)
    with pytest.raises(ts.InputError, match="optimizer or engine of your own"):
        ts.load(tmp_path).update(demo[300:])


def test_nothing_that_a_save_names_is_imported(saved, demo, tmp_path, monkeypatch):
    (tmp_path / "named_by_a_save.py").write_text("def model(corpus, num_topics, **options): ...")
    monkeypatch.syspath_prepend(tmp_path)
    edit_manifest(saved, lambda manifest: manifest["model"].update(name="named_by_a_save.model"))
    edit_manifest(saved, lambda manifest: manifest["corpus"].update(spacy_model="named_by_a_save"))
    with pytest.raises(ts.InputError, match="again with `spacy_model`"):
        ts.load(saved).update(demo[300:])
    assert "named_by_a_save" not in sys.modules


@pytest.mark.parametrize("part", ["fit.json", "posts-*", "tokens-*", "arrays-*"])
def test_a_truncated_or_incomplete_save_is_refused(saved, part):
    (path,) = saved.glob(part)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ts.InputError, match=f"{path.name} is cut short"):
        ts.load(saved)
    path.unlink()
    with pytest.raises(ts.InputError, match=path.name):
        ts.load(saved)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.pop("seed"), "damaged: 'seed' is missing"),
        (lambda manifest: manifest["model"].update(num_topics=4), "topics do not match"),
        (lambda manifest: manifest["files"].update(posts="../posts.parquet"), "no part of a save"),
    ],
)
def test_an_altered_manifest_is_refused(saved, change, message):
    edit_manifest(saved, change)
    with pytest.raises(ts.InputError, match=message):
        ts.load(saved)


def test_a_newer_save_is_neither_read_nor_replaced(early_fit, saved):
    edit_manifest(saved, lambda manifest: manifest.update(format=folders.FORMAT + 1))
    for action in (ts.load, early_fit.save):
        with pytest.raises(ts.InputError, match="Upgrade ppl_tweetsum"):
            action(saved)


@pytest.mark.parametrize("name", ["notes.txt", "fit.json"])
def test_what_is_not_a_save_is_left_alone(early_fit, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(ts.InputError, match=r"Cannot save|not a saved fit"):
            early_fit.save(target)
    assert files_of(tmp_path) == {name: b'{"mine": 1}'}


def test_a_new_save_replaces_the_old_files_and_no_others(planted_fit, saved, tmp_path):
    (saved / "report.html").write_text("mine")
    planted_fit.save(saved)
    planted_fit.save(tmp_path / "clean")
    assert files_of(saved) == files_of(tmp_path / "clean") | {"report.html": b"mine"}


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("writes", range(6))
def test_a_save_that_fails_at_any_write_leaves_the_old_one(planted_fit, saved, monkeypatch, writes, failure):
    before, outcomes = files_of(saved), iter([None] * writes)

    def flush(descriptor):
        if next(outcomes, failure):
            raise failure

    monkeypatch.setattr(folders.os, "fsync", flush)
    with pytest.raises((ts.InputError, KeyboardInterrupt)):
        planted_fit.save(saved)
    assert files_of(saved) == before


def test_a_column_that_parquet_cannot_hold_is_refused(early_fit, tmp_path):
    posts = early_fit.corpus.posts.with_columns(odd=pl.Series([object()] * 300, dtype=pl.Object))
    structure = replace(early_fit.declared.structure, corpus=replace(early_fit.corpus, posts=posts))
    with pytest.raises(ts.InputError, match=r"Cannot save.*Object"):
        replace(early_fit, declared=replace(early_fit.declared, structure=structure)).save(tmp_path)


def test_format_1_opens_whole_and_carries_on(demo, tmp_path):
    """Never make this save again: it stands for those that users have."""
    expected = json.loads((SAVES / "format1.json").read_text())
    fit = ts.load(SAVES / "format1")
    assert fit.corpus.posts["id"].to_list() == expected["ids"]
    assert fit.post_topics.argmax(1).tolist() == expected["topics"]
    assert fit.top_words(5) == expected["top_words"]
    assert fit.checkpoint.shown == expected["shown"]
    half_lives = fit.topic_times()["spread_hours"] * 0.1 * np.sqrt(2 * np.log(2))  # As the changelog says.
    np.testing.assert_allclose(half_lives, expected["half_life_hours"], rtol=1e-6)
    np.testing.assert_allclose(fit.perplexity(), expected["perplexity"], rtol=1e-3)
    assert len(fit.summarize(3).lines) == 3 and not fit.corpus.merge_forms
    summary = ts.update(shutil.copytree(SAVES / "format1", tmp_path / "run"), demo)
    assert len(summary.lines) == 3
    assert 200 < summary.counts["new"] < 300


def test_format_2_opens_whole_and_carries_on(demo, tmp_path):
    """Never make this save again. It has no tags, and the output of a classifier that may be outdated."""
    expected = json.loads((SAVES / "format2.json").read_text())
    fit = ts.load(SAVES / "format2")
    assert fit.corpus.posts["id"].to_list() == expected["ids"]
    assert fit.post_topics.argmax(1).tolist() == expected["topics"]
    assert fit.top_words(5) == expected["top_words"]
    assert fit.estimate.partitions[0].tolist() == expected["first_partition"]
    assert fit.checkpoint.shown == expected["shown"]
    assert len(fit.summarize(3).to_dict()["aspects"]) == fit.num_topics
    summary = ts.update(shutil.copytree(SAVES / "format2", tmp_path / "run"), demo)
    assert len(summary.lines) == 3
    assert 200 < summary.counts["new"] < 300
