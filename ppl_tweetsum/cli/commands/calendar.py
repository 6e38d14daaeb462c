"""`tweetsum calendar`: the events in a stream, day by day."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from ppl_tweetsum.cli.options import Files, SpacyModel, reads_posts
from ppl_tweetsum.io import ReadOptions, output


@reads_posts
def command(
    files: Files,
    reading: ReadOptions,
    top: Annotated[int, typer.Option(metavar="N", help="The most entities to list for a day.")] = 10,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print the calendar.")] = "text",
    report: Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a web page.")] = None,
    spacy_model: SpacyModel = None,
) -> None:
    """Find the events in a stream: each day that posts refer to, with its top entities.

    Example: tweetsum calendar posts.csv --timezone America/New_York --top 5
    """
    from ppl_tweetsum.workflow.calendars import calendar

    if report:
        output.refuse_overwrite(report, files)
    found = calendar(files, top=top, spacy_model=spacy_model, **asdict(reading))
    sys.stdout.write(found.render(format))
    if report:
        from ppl_tweetsum.report import write_report

        write_report(found, report)
