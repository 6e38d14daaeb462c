"""The classifier's examples: public posts with our labels, and the model-written posts in `posts/`."""

import json
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl

import ppl_tweetsum as ts
from ppl_tweetsum.classifier.labels import GRADES, KINDS, POST_LABELS
from ppl_tweetsum.evaluation.facts import stated_facts

HERE = Path(__file__).parent
COLUMNS = {
    "grade": pl.Int8,
    "kinds": pl.String,
    "is_opinion": pl.Int8,
    "is_tentative": pl.Int8,
    "numbers": pl.String,
}
STORY_COLUMNS = {"thread": pl.String, "stage": pl.Int8, "grade": pl.Int8, "numbers": pl.String}
FACT_POSTS = 700
"""Posts without a grade that each event with a facts.json adds."""


def digest(text: str) -> str:
    """Return the key of a post's labels, from which the post cannot be read."""
    return sha256(text.encode()).hexdigest()[:12]


def read_labels(path: Path, key: str) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", quote_char=None, schema={key: pl.String, **COLUMNS})


def public_examples(folder: Path, labels: pl.DataFrame) -> pl.DataFrame:
    """Return the labelled posts of an event, and a sample of its others if it has a facts.json."""
    posts = ts.read_posts(folder / "posts.jsonl.gz").unique("text", keep="first", maintain_order=True)
    posts = posts.with_columns(digest=pl.Series(map(digest, posts["text"])), is_fact=pl.lit(None, pl.Int8))
    posts = posts.join(labels, "digest", "left", maintain_order="left")
    is_labelled = pl.col("grade").is_not_null() | pl.col("numbers").is_not_null()
    examples = posts.filter(is_labelled)
    if (folder / "facts.json").exists():
        facts = json.loads((folder / "facts.json").read_bytes())["facts"]
        others = posts.remove(is_labelled)
        examples = pl.concat([examples, others.sample(min(FACT_POSTS, len(others)), seed=0)])
        examples = examples.with_columns(is_fact=stated_facts(examples, facts).any(1).astype(np.int8))
    return examples.select("text", *COLUMNS, "is_fact", event=pl.lit(str(folder)))


def read_pairs() -> pl.DataFrame:
    schema = {
        "old": pl.String,
        "new": pl.String,
        "old_value": pl.Float64,
        "new_value": pl.Float64,
        "label": pl.Int64,
    }
    return pl.read_csv(HERE / "pairs.tsv", separator="\t", schema=schema)


def read_stories() -> pl.DataFrame:
    """Return the posts of the model-written stories, in order, with their `story`, `thread` and `stage`."""
    rows = pl.concat(
        pl.read_csv(path, separator="\t", quote_char=None, schema_overrides=STORY_COLUMNS).with_columns(
            story=pl.format(path.stem + "/{}", "story")
        )
        for path in sorted(HERE.glob("stories/*.tsv"))
    )
    return rows.with_columns(pl.col("kinds").fill_null(""))


def read_examples(data: Path) -> pl.DataFrame:
    """Return a row for each example: `text`, `event`, `numbers`, and the `POST_LABELS`, null if not known."""
    labels = read_labels(HERE / "labels.tsv", "digest")
    public = [public_examples(path.parent, labels) for path in sorted(data.glob("*/*/posts.jsonl.gz"))]
    # A written post gives nothing of a real event away, so each counts as an event of its own.
    written = [
        read_labels(path, "text").with_columns(event=pl.format(path.stem + "/{}", pl.row_index()))
        for path in sorted(HERE.glob("posts/*.tsv"))
    ]
    is_figure = pl.col("thread").str.contains("[n-z]")
    stories = read_stories().with_columns(
        event="story", revises=(is_figure & (pl.col("stage") > 1)).fill_null(False)
    )
    grade, kinds = pl.col("grade"), pl.col("kinds").str.split(" ")
    return (
        pl.concat([*public, *written, stories], how="diagonal")
        .with_columns(
            **{name: grade > least for least, name in enumerate(GRADES)},
            # Chatter states no kind of news. Of grade 1 it is not known.
            **{kind: pl.when(grade == 0).then(False).otherwise(kinds.list.contains(kind)) for kind in KINDS},
            is_opinion=pl.coalesce("is_opinion", pl.when(grade >= 2).then(0)),
        )
        .select("text", "event", "story", "numbers", pl.col(POST_LABELS).cast(pl.Float32))
    )
