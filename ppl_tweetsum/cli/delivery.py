"""Printing a summary, for the commands that make one."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from ppl_tweetsum.api.run import Run

Format = Annotated[Literal["text", "markdown", "json", "csv"], typer.Option(help="How to print the summary.")]
Related = Annotated[
    int, typer.Option(min=0, max=10, metavar="N", help="Show up to N further posts under each line.")
]


def deliver(run: "Run", format: Format, related: int, report: Path | None) -> None:
    """Print a summary, and write its report if one is wanted."""
    sys.stdout.write(run.render(format, related))
    if report:
        from ppl_tweetsum.report import write_report

        write_report(run, report)
