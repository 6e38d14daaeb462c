"""Results of the demo stream, with markup in every post, id and author, and a browser to see them in."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.report.page import render_page
from ppl_tweetsum.summaries.timeline import Change, Figure, Post, Revision, Section


@pytest.fixture(scope="session")
def markup():
    return '</script><img src=x onerror="alert(1)"> &lt; {{7*7}}'


@pytest.fixture(scope="session")
def posts(markup):
    """Every other post has an address on X, and the rest have one that would run a script."""
    url = pl.when(pl.row_index() % 2 == 0).then("https://x.com/desk/status/" + pl.col("id"))
    return ts.read_posts(DEMO_POSTS).with_columns(
        pl.col("text") + " " + markup,
        pl.col("id") + "<u>",
        url=url.otherwise(pl.lit("javascript:alert(1)")),
        author="<u>" + pl.col("source"),
    )


@pytest.fixture(scope="session")
def topics(posts):
    return ts.summarize(posts, [DEMO_QUERY, "<u>nothing</u>"], timezone="America/Los_Angeles")


@pytest.fixture(scope="session")
def gdtm(posts):
    return ts.summarize(posts, DEMO_QUERY, method="gdtm", topics=10)


@pytest.fixture(scope="session")
def revised(topics, markup):
    """An update with one of everything. The first line is disputed, overtaken and quoted a day late."""
    first, second = topics.lines[:2]

    def post(text, hours):
        return Post(f"{text}<u>", first.first_reported + timedelta(hours=hours), f"{text} {markup}")

    def figure(name, *values):
        return Figure(name, tuple(Revision(x, post(x, 5 * n), posts) for n, (x, posts) in enumerate(values)))

    first = replace(
        first,
        created_at=first.first_reported + timedelta(days=1),
        disputed=3,
        disputing=(post("Denied", 2),),
        overtaken_by=post("Reversed", 30),
    )
    second = replace(second, support=1, reposts=0, related=(), disputed=0, disputing=(), overtaken_by=None)
    return replace(
        topics,
        lines=(first, second),
        figures=(
            figure(markup, ("5", 4), ("1,127", 9), ("24", 1)),
            figure("score", ("1-0", 2), ("3-2", 1200)),
        ),
        changes=(
            Change("1", f"Wrong {markup}", post("Right", 3)),
            Change("2", f"Minor {markup}", None),
            Change("3<u>", None, None),
        ),
    )


@pytest.fixture(scope="session")
def events(revised, topics):
    """The demo cut into two events at its median time, each with a figure."""
    times = topics.corpus.posts["created_at"]
    is_late = (times > times.median()).to_numpy()
    return replace(
        topics,
        sections=(Section(0, "Early<u>", int((~is_late).sum())), Section(1, "Late<u>", int(is_late.sum()))),
        post_sections=is_late.astype(int),
        lines=tuple(replace(x, section=int(x.first_reported > times.median())) for x in topics.lines),
        figures=tuple(replace(figure, section=n) for n, figure in enumerate(revised.figures)),
    )


@pytest.fixture(scope="session")
def crowded(sumbasic):
    """More posts than a page can hold, in text that grows when it is escaped and encoded."""
    corpus, copies = sumbasic.corpus, 30
    posts = pl.concat([corpus.posts] * copies).with_columns(
        id=pl.when(pl.row_index() < len(corpus.posts)).then("id").otherwise(pl.row_index().cast(str)),
        text=pl.format("{} {} {}", "text", pl.row_index(), pl.lit("<🙏" * 40)),
    )
    corpus = replace(corpus, posts=posts, post_document=np.tile(corpus.post_document, copies))
    return replace(sumbasic, corpus=corpus, zone=ZoneInfo("Asia/Kathmandu"))


@pytest.fixture(scope="session")
def eventrank(posts):
    return ts.summarize(posts, DEMO_QUERY, method="eventrank")


@pytest.fixture(scope="session")
def sumbasic(posts):
    return ts.summarize(posts, method="sumbasic")


@pytest.fixture(scope="session")
def calendar(posts):
    return ts.calendar(posts)


@pytest.fixture(scope="session")
def page_of():
    """Render a result's page, once."""
    rendered = {}

    def render(result):
        if id(result) not in rendered:
            rendered[id(result)] = result, render_page(result)
        return rendered[id(result)][1]

    return render


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("These tests need Chromium on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def visit(browser, page_of, tmp_path_factory):
    """Open a result's report; on leaving, check that it fetched nothing and raised no complaint."""

    @contextmanager
    def opened(result, width=1200, **options):
        path = tmp_path_factory.mktemp("page") / "report.html"
        path.write_text(page_of(result), "utf-8")
        complaints, requests = [], []
        viewport = {"width": width, "height": 800}
        with browser.new_context(offline=True, viewport=viewport, **options) as context:
            page = context.new_page()
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda complaint: complaints.append(complaint))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            if options.get("java_script_enabled", True):
                page.locator("[data-chart]:not(.drawn)").last.wait_for(state="detached")
            yield page
        assert complaints == []
        assert requests == [path.as_uri()]

    return opened
