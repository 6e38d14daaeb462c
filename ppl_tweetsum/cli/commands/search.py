"""`tweetsum search`: the event's posts, with or without the keywords."""

import sys
from typing import Annotated, Literal

import polars as pl
import typer

from ppl_tweetsum import feedback
from ppl_tweetsum.cli.options import Files, reads_posts
from ppl_tweetsum.io import ReadOptions, output

_QUERY = typer.Option(
    "--query",
    "-q",
    metavar="QUERY",
    help='Words that a post must all have, with | between alternatives: "facebook|fb ipo". May be repeated.',
)
Queries = Annotated[list[str] | None, _QUERY]
Rounds = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Most rounds of adding related posts; 0 keeps to the keywords. Default: 50, --paper 2.",
    ),
]
_COLUMNS = ("id", "created_at", "text", "matched", "score", "selected", "evidence")


def _text(posts: pl.DataFrame) -> str:
    matched, selected = pl.col("matched"), pl.col("selected")
    fate = pl.when(matched).then(pl.lit("match")).when(selected).then(pl.lit("added")).otherwise(pl.lit("-"))
    return "".join(
        f"{time:%Y-%m-%d %H:%M} UTC  {fate:5} {score:+5.1f}  {output.terminal_text(text)}"
        + (f"  [{', '.join(words)}]\n" if words else "\n")
        for time, fate, score, text, words in posts.select(
            "created_at", fate, "score", "text", "evidence"
        ).iter_rows()
    )


def _csv(posts: pl.DataFrame) -> str:
    return output.csv_text(posts.with_columns(pl.col("evidence").list.join(" ")))


@reads_posts
def command(
    files: Files,
    reading: ReadOptions,
    query: Annotated[list[str], _QUERY],
    list_all: Annotated[
        bool, typer.Option("--all", help="List the posts that were not selected too.")
    ] = False,
    format: Annotated[Literal["text", "jsonl", "csv"], typer.Option(help="How to print the posts.")] = "text",
    rounds: Rounds = None,
    suggest: Annotated[
        bool | None,
        typer.Option(
            help="Fit topics, and name the new queries that they suggest. Default: with text output."
        ),
    ] = None,
    paper: Annotated[bool, typer.Option("--paper", help="Rank by perplexity, as published.")] = False,
    seed: Annotated[int, typer.Option(help="For the topic model.")] = 0,
    spacy_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="An installed spaCy pipeline, or its folder.")
    ] = None,
) -> None:
    """Print the posts that match a query, and the related posts that lack its keywords.

    Example: tweetsum search posts.csv -q "facebook|fb ipo" --format csv
    """
    from ppl_tweetsum.workflow.presets import Recipe
    from ppl_tweetsum.workflow.searching import find_event

    recipe = Recipe(paper=paper, seed=seed, spacy_model=spacy_model)
    found = find_event(files, query, reading, recipe=recipe, rounds=rounds, rank_all=list_all)
    posts = found.posts.select(_COLUMNS).filter(pl.col("selected") | list_all)
    posts = posts.with_columns(pl.col("score").round(4))
    sys.stdout.write({"text": _text, "jsonl": output.json_lines, "csv": _csv}[format](posts))
    if (format == "text" if suggest is None else suggest) and found.suggestions:
        queries = ", ".join(f'-q "{query}" (+{posts:,})' for query, posts in found.suggestions)
        sys.stdout.flush()
        feedback.note(f"Queries that the topics suggest, with the posts that each adds: {queries}")
