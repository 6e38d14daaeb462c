"""`tweetsum phrases`: what is extracted from each post."""

import sys
from typing import Annotated, Literal

import polars as pl
import typer

from ppl_tweetsum.cli.options import Files, SpacyModel, reads_posts
from ppl_tweetsum.io import ReadOptions, load_posts, output


def _text(phrases: pl.DataFrame, texts: pl.Series) -> str:
    lines = [
        pl.when(pl.col(name).list.len() > 0).then(
            f"{name.replace('_', ' ')}: " + pl.col(name).cast(pl.List(pl.String)).list.join(" | ")
        )
        for name in phrases.columns[1:]
    ]
    posts = phrases.select(pl.concat_list(pl.col("id") + " " + texts, *lines).list.drop_nulls()).to_series()
    return "".join("\n    ".join(map(output.terminal_text, post)) + "\n" for post in posts.to_list())


@reads_posts
def command(
    files: Files,
    reading: ReadOptions,
    format: Annotated[Literal["text", "jsonl"], typer.Option(help="How to print the phrases.")] = "text",
    spacy_model: SpacyModel = None,
) -> None:
    """Print each post's noun phrases, entities, event phrases and the dates it refers to.

    Example: tweetsum phrases posts.csv --timezone Europe/London --format jsonl
    """
    from ppl_tweetsum.text import Tagger
    from ppl_tweetsum.text.extraction import extract_phrases

    posts = load_posts(files, reading).posts
    phrases = extract_phrases(posts, Tagger(spacy_model), reading.timezone)
    sys.stdout.write(_text(phrases, posts["text"]) if format == "text" else output.json_lines(phrases))
