"""`tweetsum calendar`: the events in a stream, day by day."""

import sys
from typing import Annotated, Literal

import typer

from ppl_tweetsum.cli.options import Files, Options, Report, takes
from ppl_tweetsum.io import output


@takes("spacy_model")
def command(
    files: Files,
    options: Options,
    top: Annotated[int, typer.Option(metavar="N", help="The most stories to list for a day.")] = 10,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print the calendar.")] = "text",
    report: Report = None,
) -> None:
    """Find the events in a stream: each day that posts refer to, with its top stories.

    Example: tweetsum calendar posts.csv --timezone America/New_York --top 5
    """
    from ppl_tweetsum.api.calendars import calendar

    if report:
        output.check_output(report, files)
    found = calendar(files, top=top, **options)
    sys.stdout.write(found.render(format))
    if report:
        from ppl_tweetsum.report import write_report

        write_report(found, report)
