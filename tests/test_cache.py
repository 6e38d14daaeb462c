import os

import pytest
from jax._src.compilation_cache import compress_executable

from ppl_tweetsum import cache

PROGRAM = compress_executable(bytes(range(256)) * 4)


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    monkeypatch.setenv("TWEETSUM_CACHE", str(tmp_path / "cache"))
    return cache.compiled_folder()


def entries():
    return sorted(path.name.removesuffix("-cache") for path in cache.compiled_folder().glob("*-cache"))


def test_damaged_programs_are_removed_even_if_they_were_whole_once(compiled):
    for name, data in {"empty": b"", "cut": PROGRAM[:-9], "whole": PROGRAM, "later": PROGRAM}.items():
        (compiled / f"{name}-cache").write_bytes(data)
    assert entries() == ["later", "whole"]
    (compiled / "later-cache").write_bytes(b"")
    assert entries() == ["whole"]


def test_the_programs_used_longest_ago_make_room(compiled, monkeypatch):
    monkeypatch.setattr(cache, "COMPILED_BYTES", 2 * len(PROGRAM))
    for name, used in {"a": 3000, "b": 1000, "c": 2000}.items():
        (compiled / f"{name}-cache").write_bytes(PROGRAM)
        os.utime(compiled / f"{name}-cache", (used, 500))
    assert entries() == ["a", "c"]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_programs_that_others_could_have_written_are_not_run(compiled):
    (compiled / "planted-cache").write_bytes(PROGRAM)
    for folder in (compiled, compiled.parent):
        folder.chmod(0o777)
    assert entries() == []
    assert [folder.stat().st_mode & 0o022 for folder in (compiled, compiled.parent)] == [0, 0]
