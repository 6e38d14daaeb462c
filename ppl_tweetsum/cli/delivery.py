"""Printing a summary, for the commands that make one."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ppl_tweetsum.io import output

if TYPE_CHECKING:
    from ppl_tweetsum.api.run import Run

Format = Annotated[Literal["text", "markdown", "json", "csv"], typer.Option(help="How to print the summary.")]
Related = Annotated[
    int, typer.Option(min=0, max=10, metavar="N", help="Show up to N further posts under each line.")
]
Ids = Annotated[
    bool, typer.Option("--ids", help="In text and Markdown, show each line's id, for --pin and --exclude.")
]
Posts = Annotated[
    Path | None,
    typer.Option(
        metavar="OUT.jsonl|.csv|.parquet", help="Also write every post of the event with its aspect."
    ),
]


def check_outputs(inputs: list[Path], report: Path | None, posts: Path | None) -> None:
    """Refuse, before any work is done, the files that `deliver` could not or must not write."""
    for path in filter(None, (report, posts)):
        output.check_output(path, inputs)
    if posts:
        output.table_writer(posts)


def fetch_for_labels(format: Format, report: Path | None, ids: bool, spacy_model: object) -> None:
    """Fetch the pipeline that will name the aspects, lest the command fail for want of it after its work."""
    if spacy_model is None and (format in ("json", "csv") or report or ids):
        from ppl_tweetsum.text.tagging.pipelines import default_pipeline

        default_pipeline()


def deliver(
    run: "Run",
    format: Format,
    report: Path | None,
    related: int = 0,
    ids: bool = False,
    posts: Path | None = None,
) -> None:
    """Print a summary, and write its report and its posts if they are wanted."""
    sys.stdout.write(run.render(format, related, ids=ids, wrap=sys.stdout.isatty()))
    if posts:
        output.table_writer(posts)(run.posts_with_aspects())
    if report:
        from ppl_tweetsum.report import write_report

        write_report(run, report)
