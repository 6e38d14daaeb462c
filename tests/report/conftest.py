"""Results of the demo stream, with markup in every post and id, and a link that is no web address."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.summaries.timeline import Change, Figure, Post, Revision


@pytest.fixture(scope="session")
def markup():
    return '</script><img src=x onerror="alert(1)"> &lt; {{7*7}}'


@pytest.fixture(scope="session")
def posts(markup):
    url = pl.when(pl.row_index() % 2 == 0).then('https://example.org/?a="&id=' + pl.col("id"))
    return ts.read_posts(DEMO_POSTS).with_columns(
        pl.col("text") + " " + markup, pl.col("id") + "<u>", url=url.otherwise(pl.lit("javascript:alert(1)"))
    )


@pytest.fixture(scope="session")
def topics(posts):
    return ts.summarize(posts, [DEMO_QUERY, "<u>nothing</u>"])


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
        support=2,
        reposts=0,
        related=(post("Agreed", 1),),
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
def eventrank(posts):
    return ts.summarize(posts, DEMO_QUERY, method="eventrank")


@pytest.fixture(scope="session")
def sumbasic(posts):
    return ts.summarize(posts, method="sumbasic")


@pytest.fixture(scope="session")
def calendar(posts):
    return ts.calendar(posts)
