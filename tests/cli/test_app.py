import gzip
import os
import pkgutil
import subprocess
import sys
from importlib import metadata

import pytest

from ppl_tweetsum.cli import commands
from ppl_tweetsum.cli.commands import read

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]
POSTS = (
    "id,date,text,label\n2,2024-06-04,=café \x1b[2J,x\n1,2024-06-03 09:05+02:00,RT @desk: tea,y\n".encode()
)
MAIN = "from ppl_tweetsum.cli.app import main; main()"


@pytest.mark.parametrize("name", ["", *NAMES])
def test_every_help_has_an_example(tweetsum, name):
    run = tweetsum(*name.split(), "--help")
    assert run.code == 0
    assert f"tweetsum {name}" in run.out.partition("Example")[2]


def test_version(tweetsum):
    assert tweetsum("--version").out == f"tweetsum {metadata.version('ppl_tweetsum')}\n"


def test_read_prints_each_format_and_accounts_for_its_rows(tweetsum):
    run = tweetsum("read", "-", "--format", "jsonl", stdin=gzip.compress(POSTS))
    assert run.json_lines() == [
        {"id": "1", "created_at": "2024-06-03T07:05:00+00:00", "text": "tea", "is_repost": True},
        {"id": "2", "created_at": "2024-06-04T00:00:00+00:00", "text": "=café \x1b[2J", "is_repost": False},
    ]
    assert run.err == "Rows read: 2 (2 kept as posts).\n"
    assert tweetsum("read", "-", "--format", "jsonl", stdin=run.out.encode()).out == run.out
    assert tweetsum("read", "-", stdin=POSTS).out == (
        "2024-06-03 07:05 UTC  [repost] tea\n2024-06-04 00:00 UTC  =café [2J\n"
    )
    assert tweetsum("read", "-", "--format", "csv", "--since", "2024-06-04", stdin=POSTS).out == (
        "id,created_at,text,is_repost\n2,2024-06-04T00:00:00+00:00,'=café [2J,false\n"
    )


def test_bad_input_gives_one_safe_line_and_exit_2(tweetsum):
    run = tweetsum("read", "-", stdin=b"when,wh\x1b[2Jat\n1,2\n")
    assert (run.code, run.out) == (2, "")
    assert run.err.startswith("Error: standard input: no column")
    assert run.err[:-1].isprintable()


def test_ctrl_c_is_quiet(tweetsum, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(read, "load_posts", interrupt)
    assert tweetsum("read", "-") == (130, "", "")


@pytest.mark.slow
def test_help_and_read_import_neither_jax_nor_spacy():
    script = f"""
import sys
from contextlib import suppress
from ppl_tweetsum.cli.app import main
for arguments in [["--help"], ["read", "-"], *([name, "--help"] for name in {NAMES})]:
    with suppress(SystemExit):
        main(arguments)
print("imported:", sorted({{"jax", "spacy"}} & set(sys.modules)))
"""
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-c", script], input=POSTS, capture_output=True, env=ascii_locale)
    assert done.stdout.endswith(b"imported: []\n"), done.stderr
    assert "café".encode() in done.stdout


@pytest.mark.slow
def test_a_closed_pipe_is_quiet():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", MAIN, "read", "-"], **pipes) as process:
        process.stdout.close()
        process.stdin.write(POSTS)
        process.stdin.close()
        assert process.stderr.read() == b"Rows read: 2 (2 kept as posts).\n"


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_an_error(tmp_path, unbuffered):
    script = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40)); {MAIN}"
    with (tmp_path / "out.txt").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-B", "-c", script, "read", "-"],
            input=POSTS,
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    assert (done.returncode, (tmp_path / "out.txt").stat().st_size) == (2, 40)
    assert done.stderr.splitlines()[-1].startswith(b"Error: the output")
