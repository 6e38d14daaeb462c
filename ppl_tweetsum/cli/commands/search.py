"""`tweetsum search`: the event's posts, with or without the keywords."""

import sys
from typing import Annotated, Literal

import polars as pl
import polars.selectors as cs
import typer

from ppl_tweetsum import feedback
from ppl_tweetsum.cli.options import Files, Options, takes
from ppl_tweetsum.io import POST_COLUMNS, output
from ppl_tweetsum.settings import Settings

_COLUMNS = (*POST_COLUMNS, "matched", "score", "selected", "evidence")


def _text(posts: pl.DataFrame) -> str:
    matched, selected = pl.col("matched"), pl.col("selected")
    outcome = (
        pl.when(matched).then(pl.lit("match")).when(selected).then(pl.lit("added")).otherwise(pl.lit("-"))
    )
    return "".join(
        f"{time:%Y-%m-%d %H:%M %Z}  {outcome:5} {score:+5.1f}  {output.terminal_text(text)}"
        + (f"  [{', '.join(words)}]\n" if words else "\n")
        for time, outcome, score, text, words in posts.select(
            "created_at", outcome, "score", "text", "evidence"
        ).iter_rows()
    )


def _csv(posts: pl.DataFrame) -> str:
    return output.csv_text(posts.with_columns(pl.col("evidence").list.join(" ")))


@takes("query", "rounds", "seed", "spacy_model", required="query", paper="Rank by perplexity, as published.")
def command(
    files: Files,
    options: Options,
    list_all: Annotated[
        bool, typer.Option("--all", help="List the posts that were not selected too.")
    ] = False,
    format: Annotated[Literal["text", "jsonl", "csv"], typer.Option(help="How to print the posts.")] = "text",
    suggest: Annotated[
        bool | None,
        typer.Option(
            help="Fit topics, and name the new queries that they suggest. Default: with text output."
        ),
    ] = None,
) -> None:
    """Print the posts that match a query, and the related posts that lack its keywords.

    Example: tweetsum search posts.csv -q "facebook|fb ipo" --format csv
    """
    from ppl_tweetsum.api.methods import Method
    from ppl_tweetsum.api.searching import find_event

    found = find_event(files, Method(Settings(**options)), rank_all=list_all)
    posts = found.posts.select(cs.by_name(_COLUMNS, require_all=False)).filter(pl.col("selected") | list_all)
    posts = output.in_zone(posts, found.settings.zone).with_columns(pl.col("score").round(4))
    sys.stdout.write({"text": _text, "jsonl": output.json_lines, "csv": _csv}[format](posts))
    if (format == "text" if suggest is None else suggest) and found.suggestions:
        queries = ", ".join(f'-q "{query}" (+{posts:,})' for query, posts in found.suggestions)
        sys.stdout.flush()
        feedback.note(f"Queries that the topics suggest, with the posts that each adds: {queries}")
