"""`tweetsum phrases`: what is extracted from each post."""

import sys
from typing import Annotated, Literal

import polars as pl
import typer

from ppl_tweetsum.cli.options import Files, Options, takes
from ppl_tweetsum.io import load_posts, output
from ppl_tweetsum.settings import Settings


def _text(phrases: pl.DataFrame, texts: pl.Series) -> str:
    lines = [
        pl.when(pl.col(name).list.len() > 0).then(
            f"{name.replace('_', ' ')}: " + pl.col(name).cast(pl.List(pl.String)).list.join(" | ")
        )
        for name in phrases.columns[1:]
    ]
    posts = phrases.select(pl.concat_list(pl.col("id") + " " + texts, *lines).list.drop_nulls()).to_series()
    return "".join("\n    ".join(map(output.terminal_text, post)) + "\n" for post in posts.to_list())


@takes("spacy_model")
def command(
    files: Files,
    options: Options,
    format: Annotated[Literal["text", "jsonl"], typer.Option(help="How to print the phrases.")] = "text",
) -> None:
    """Print each post's noun phrases, entities, event phrases and the dates it refers to.

    Example: tweetsum phrases posts.csv --timezone Europe/London --format jsonl
    """
    from ppl_tweetsum.text import Tagger
    from ppl_tweetsum.text.extraction.phrases import extract_phrases

    settings = Settings(**options)
    posts = load_posts(files, settings).posts
    phrases = extract_phrases(posts, Tagger(settings.spacy_model), settings.timezone)
    sys.stdout.write(_text(phrases, posts["text"]) if format == "text" else output.json_lines(phrases))
