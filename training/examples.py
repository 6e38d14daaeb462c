"""The classifier's examples: public posts with our labels, and the model-written posts in `posts/`."""

import json
import random
import tomllib
from collections.abc import Iterator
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
FILLINGS = 20
"""How often each frame of templates.toml is filled."""
PLAIN_STORIES = {"en": 240, "es": 60, "pt": 60, "it": 60, "fr": 60}
SUBJECTS = {
    "town": ["Marlen", "Corvia", "Santa Elba", "Brenta", "Port Ossin"],
    "who": ["Ivo Brandt", "Luca Prato", "Denis Maro", "Sam Okafor", "Hugo Reis", "Keller", "Nico Vidal"],
    "area": ["Belcor", "Monte Sarro", "Tessin", "Val Doria", "Arvel", "Lindero", "San Telmo"],
}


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


def filled_templates() -> Iterator[dict[str, str]]:
    """Yield reports of figures, of which only the `numbers` are labelled."""
    draw = random.Random(0)
    for language, slots in tomllib.loads((HERE / "templates.toml").read_text("utf-8")).items():
        frames, measures = slots.pop("frames"), slots.pop("measures")
        for number, frame in enumerate(frames * FILLINGS):
            # Most real reports are of the dead.
            measure = draw.choice(["dead", draw.choice(list(measures))])
            second = draw.choice([name for name in measures if name != measure])
            new, old, other = draw.sample(range(2, draw.choice([9, 99, 400])), 3)
            choices = slots | measures[measure] | {"other_who": measures[second]["who"]}
            words = {slot: draw.choice(options) for slot, options in choices.items()}
            text = frame.format(new=new, old=old, other=other, **words)
            yield {
                "text": text[0].upper() + text[1:],
                "numbers": f"{new}={measure};{old}=aside;{other}={second}",
                "event": f"templates_{language}/{number}",
            }


def plain_stories() -> Iterator[pl.DataFrame]:
    """Yield stories from matters.toml, with repeats, late copies and second subjects. They have no kinds."""
    draw, languages = random.Random(0), tomllib.loads((HERE / "matters.toml").read_text("utf-8"))
    for number, language in enumerate(code for code, count in PLAIN_STORIES.items() for _ in range(count)):
        subjects = {slot: draw.sample(names, 2) for slot, names in SUBJECTS.items()}
        ours, theirs = ({slot: names[n] for slot, names in subjects.items()} for n in (0, 1))
        claims, reversals, asides = (x.split("|") for x in draw.choice(languages[language]["matters"]))
        told = [(text, "a", 1) for text in draw.sample(claims, draw.choice([1, 1, 2]))]
        late = [(f"{told[0][0]} - {ours['town']} News", "a", 1)] * (draw.random() < 0.2)
        told += [(text, "a", 2) for text in draw.sample(reversals, draw.choice([0, 1, 1, 1, 1, 2]))] + late
        others = [(text, None, None) for text in draw.sample(languages[language]["background"].split("|"), 6)]
        others[5:] = [(draw.choice(asides), None, None)]
        if draw.random() < 0.5:
            others[4] = (
                draw.choice(claims + reversals).format(**theirs | {"town": ours["town"]}),
                None,
                None,
            )
        for other in others[3:]:
            told.insert(draw.randint(0, len(told)), other)
        rows = [(f"plain/{number}", text.format(**ours), *labels) for text, *labels in others[:3] + told]
        columns = {"story": pl.String, "text": pl.String, "thread": pl.String, "stage": pl.Int8}
        yield pl.DataFrame(rows, columns, orient="row")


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
        pl.concat([*public, *written, pl.DataFrame(filled_templates()), stories], how="diagonal")
        .with_columns(
            **{name: grade > least for least, name in enumerate(GRADES)},
            # Chatter states no kind of news. Of grade 1 it is not known.
            **{kind: pl.when(grade == 0).then(False).otherwise(kinds.list.contains(kind)) for kind in KINDS},
            is_opinion=pl.coalesce("is_opinion", pl.when(grade >= 2).then(0)),
        )
        .select("text", "event", "story", "numbers", pl.col(POST_LABELS).cast(pl.Float32))
    )
