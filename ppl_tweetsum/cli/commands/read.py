"""`tweetsum read`: show the posts as every other command sees them."""

import sys
from typing import Annotated, Literal

import polars as pl
import polars.selectors as cs
import typer

from ppl_tweetsum.cli.options import Files, Options, takes
from ppl_tweetsum.io import POST_COLUMNS, ReadOptions, load_posts, output

USES_JAX = False


def _text(posts: pl.DataFrame) -> str:
    return "".join(
        f"{time:%Y-%m-%d %H:%M %Z}  {'[repost] ' * is_repost}{output.terminal_text(text)}\n"
        for time, is_repost, text in posts.select("created_at", "is_repost", "text").iter_rows()
    )


@takes()
def command(
    files: Files,
    options: Options,
    format: Annotated[Literal["text", "jsonl", "csv"], typer.Option(help="How to print the posts.")] = "text",
) -> None:
    """Print the posts of any export as one table, in time order.

    Example: tweetsum read export.csv --since 2024-06-03 --format jsonl
    """
    reading = ReadOptions(**options)
    posts = load_posts(files, reading).posts.select(cs.by_name(POST_COLUMNS, require_all=False))
    posts = output.in_zone(posts, reading.zone)
    sys.stdout.write({"text": _text, "jsonl": output.json_lines, "csv": output.csv_text}[format](posts))
