"""Results of the demo stream, with markup in every post and id, and a link that is no web address."""

import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY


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
def eventrank(posts):
    return ts.summarize(posts, DEMO_QUERY, method="eventrank")


@pytest.fixture(scope="session")
def sumbasic(posts):
    return ts.summarize(posts, method="sumbasic")


@pytest.fixture(scope="session")
def calendar(posts):
    return ts.calendar(posts)
