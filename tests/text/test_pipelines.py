import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.text.tagging import pipelines

UNPACK = f"""
import pathlib, sys
folder = pathlib.Path(sys.argv[2], "site-packages", "{pipelines.DEFAULT}", "{pipelines.RELEASE}")
folder.mkdir(parents=True)
(folder / "meta.json").write_text("whole")
"""
SUCCEED = f"{UNPACK}print('{pipelines.SHA256}')"


def kept_in(cache):
    return [path for path in cache.iterdir() if path.suffix != ".lock"]


@pytest.fixture
def download(monkeypatch, tmp_path, tmp_path_factory):
    """An empty cache, no installed pipeline, and a way to say what the child process does."""
    monkeypatch.setenv("TWEETSUM_CACHE", str(tmp_path))
    (sample := tmp_path_factory.mktemp("sample")).joinpath("meta.json").write_text("whole")
    monkeypatch.setattr(pipelines, "CONTENTS_SHA256", pipelines.contents_hash(sample))
    monkeypatch.setattr(pipelines, "find_spec", lambda name: None)
    return lambda code: monkeypatch.setattr(pipelines, "DOWNLOAD", [sys.executable, "-c", code])


def test_runs_that_start_together_share_one_copy_and_later_runs_fetch_nothing(download, tmp_path):
    download(SUCCEED)
    with ThreadPoolExecutor(3) as pool:
        (folder,) = set(pool.map(lambda _: pipelines.default_pipeline(), range(3)))
    assert kept_in(tmp_path) == [folder]
    download("raise SystemExit(1)")
    assert (pipelines.default_pipeline() / "meta.json").read_text() == "whole"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise OSError('no route')", "no route"),
        (f"{UNPACK}print('0' * 64)", "wrong hash"),
        (f"{UNPACK}sys.exit(9)", "exit status 9"),
    ],
)
def test_a_failed_fetch_names_the_option_and_leaves_nothing(download, tmp_path, code, cause):
    download(code)
    with pytest.raises(InputError, match=f"{cause}.*`spacy_model`"):
        pipelines.default_pipeline()
    assert not kept_in(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [Path.unlink, lambda path: path.write_text(""), lambda path: path.write_text("whale")],
    ids=["missing", "empty", "altered"],
)
def test_a_damaged_copy_and_a_killed_fetch_are_replaced(download, tmp_path, caplog, damage):
    download(SUCCEED)
    damage(pipelines.default_pipeline() / "meta.json")
    (tmp_path / f"{pipelines.RELEASE}.part-killed").mkdir()
    assert ((folder := pipelines.default_pipeline()) / "meta.json").read_text() == "whole"
    assert kept_in(tmp_path) == [folder] and "damaged copy" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_the_owner_can_write_the_cache(download, tmp_path):
    download(f"import os; os.umask(0)\n{SUCCEED}")
    tmp_path.chmod(0o777)
    pipelines.default_pipeline()
    assert not [path for path in (tmp_path, *tmp_path.rglob("*")) if path.stat().st_mode & 0o022]


def test_a_cache_that_cannot_be_written(download, monkeypatch, tmp_path):
    download(SUCCEED)
    (tmp_path / "file").touch()
    monkeypatch.setenv("TWEETSUM_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="TWEETSUM_CACHE"):
        pipelines.default_pipeline()


def test_an_unknown_pipeline_names_the_option():
    with pytest.raises(InputError, match=r"(?s)'no_such_pipeline'.*`spacy_model`"):
        pipelines.load_pipeline("no_such_pipeline")


def test_a_command_that_will_show_labels_fails_before_it_saves(download, tweetsum, tmp_path):
    download("raise OSError('no route')")
    refused = tweetsum("summarize", DEMO_POSTS, "--format", "json", "--save", tmp_path / "run")
    assert refused.code == 2 and "no route" in refused.err and "Rows read" not in refused.err
    assert not (tmp_path / "run").exists()
