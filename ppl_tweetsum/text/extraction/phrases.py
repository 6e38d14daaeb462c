"""Everything that is extracted from each post, as one table."""

import polars as pl

from ppl_tweetsum.text.extraction.dates import find_dates
from ppl_tweetsum.text.extraction.entities import find_entities
from ppl_tweetsum.text.extraction.events import find_events
from ppl_tweetsum.text.extraction.spans import join_spans
from ppl_tweetsum.text.rows import distinct
from ppl_tweetsum.text.tagging.tagger import Tagger


def distinct_texts(posts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the first post of each distinct text, and all the posts with their row in that as `text`."""
    first, number = distinct(posts["text"])
    return posts[first], posts.with_columns(text=pl.Series(number, dtype=pl.UInt32))


def extract_phrases(posts: pl.DataFrame, tagger: Tagger, timezone: str | None = None) -> pl.DataFrame:
    """Return a row per post: `id`, and lists of its `noun_phrases`, `entities`, `events` and `dates`."""
    first, posts = distinct_texts(posts)
    tokens = tagger.tag(first["text"])
    table = posts.select("id", "text", post=pl.row_index())
    for name, found in {
        "noun_phrases": join_spans(tokens, pl.col("noun_phrase")),
        "entities": find_entities(tokens, tagger.nlp.vocab),
        "events": find_events(tokens),
    }.items():
        lists = found.group_by("text").agg(pl.col("phrase").alias(name))
        table = table.join(lists, "text", "left", maintain_order="left")
    dates = find_dates(tokens, posts, timezone).group_by("post").agg(dates="date")
    table = table.join(dates, "post", "left", maintain_order="left")
    return table.select("id", pl.exclude("id", "text", "post").fill_null([]))
