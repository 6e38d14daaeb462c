"""Which posts a page holds, and how large it gets."""

import json
import re
from dataclasses import replace

import polars as pl
from platform_records import retweet, tweet, write_lines, x_id

import ppl_tweetsum as ts
from ppl_tweetsum.report.page import render_page

LIMIT = 5_000_000


def data_of(page):
    return json.loads(re.search('<script type="application/json" id="data">(.*?)</script>', page)[1])


def test_a_page_holds_every_post_of_a_small_event_and_none_of_its_other_columns(topics, page_of):
    page = page_of(topics)
    data = data_of(page)
    held = [(id, data["wordings"][wording][0]) for _, wording, id, *_ in data["posts"]]
    assert held == topics.corpus.posts.select("id", "text").rows()
    assert "holds all the event's posts" in page and "javascript:alert" not in page


def test_a_large_event_fills_the_page_with_a_sample_and_says_so(crowded, page_of):
    page, posts = page_of(crowded), crowded.posts_with_aspects()
    data = data_of(page)
    assert 0.9 * LIMIT < len(page.encode()) < LIMIT
    assert f"a sample: {len(data['posts']):,} of the {len(posts):,} posts" in page
    held = posts.filter(pl.col("id").is_in([id for _, _, id, *_ in data["posts"]]))
    for group in (pl.col("aspect"), pl.col("created_at").dt.truncate("1h")):
        sizes = held.group_by(group).len()
        assert len(sizes) == len(posts.group_by(group).len()) and sizes["len"].min() >= 10


def test_very_many_long_lines_keep_the_page_small(sumbasic):
    lines = tuple(replace(sumbasic.lines[0], text='"' * 3000, support=n % 3 + 1) for n in range(450))
    page = render_page(replace(sumbasic, lines=lines))
    shown = page.count('<article class="line')
    assert len(page.encode()) < LIMIT and f"room for {shown} of the lines" in page
    assert shown > 100 and "1 post only" not in page


def test_deleted_and_private_posts_are_nowhere_in_the_file(tmp_path):
    secrets = ["Prewitt lit the mill fire", "Zabaglione saw the mill fire", "Tansy fled the mill fire"]
    rumour = tweet(3, secrets[2])
    records = [
        tweet(0, "The mill fire is out"),
        tweet(1, secrets[0]),
        tweet(2, secrets[1], "72", protected=True),
    ]
    records += [rumour, retweet(4, rumour), {"delete": {"status": {"id_str": x_id(1)}}}]
    path = write_lines(tmp_path / "posts.jsonl", records)
    page = render_page(ts.summarize(path, method="sumbasic"))
    assert "Tansy" in page and not re.search("Prewitt|Zabaglione|Private posts", page)
    page = render_page(ts.summarize(path, method="sumbasic", include_private=True))
    assert "Zabaglione" in page and "Private posts were read" in page


def test_a_fit_still_has_what_its_summary_excludes_but_the_page_does_not(topics, page_of):
    line = max(topics.lines, key=lambda line: line.reposts)
    copies = topics.corpus.posts.filter(topics.corpus.post_document == line.document)
    page = render_page(topics.evidence.summarize(exclude=[line.id]))
    start = line.text[:60]
    assert len(copies) > 1 and start in page_of(topics) and start not in page
    assert not {id for _, _, id, *_ in data_of(page)["posts"]} & set(copies["id"])
