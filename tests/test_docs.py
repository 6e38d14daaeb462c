"""The examples of the README and the docs run, on files made from the demo stream."""

import gzip
import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# It needs a cluster; tests/api/test_cluster.py runs the same calls.
NOT_HERE = "jax.distributed.initialize"


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages and NOT_HERE not in code]


def commands(page):
    """Each `tweetsum` line, with the lines that the page shows it printing after a `$` prompt."""
    for block in blocks(page, "", "sh", "console"):
        lines = block.splitlines()
        for number, line in enumerate(lines):
            if found := re.match(r"(\$ )?tweetsum ([^>]*)", line):
                yield shlex.split(found[2], comments=True), lines[number + 1 :] if found[1] else []


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posts = ts.read_posts(DEMO_POSTS)
    # The pages' queries look for Facebook's IPO.
    posts.with_columns(pl.col("text").str.replace("Halvern Bridge", "Halvern Facebook IPO")).write_csv(
        "posts.csv"
    )
    posts[:300].write_csv("monday.csv")
    posts[300:].write_csv("tuesday.csv")
    Path("tuesday.jsonl.gz").write_bytes(gzip.compress(posts[300:].write_ndjson().encode()))
    Path("events/bridge/references").mkdir(parents=True)
    posts.write_csv("events/bridge/posts.csv")
    Path("events/bridge/references/1.txt").write_text("A ship struck the Halvern Bridge, injuring 27 people.")
    Path("events/bridge/event.json").write_text(json.dumps({"references": {"1.txt": "news"}}))
    Path("tests").symlink_to(ROOT / "tests")


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name)
def test_python_examples_raise_no_error(page, example_files):
    names = {"ts": ts}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if any(commands(p))], ids=lambda page: page.name)
def test_commands_succeed_and_print_what_is_shown(page, example_files, tweetsum):
    for arguments, shown in commands(page):
        run = tweetsum(*arguments)
        assert run.code == 0, (arguments, run.err)
        assert set(shown) <= set((run.err + run.out).splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
