"""`tweetsum update`: carry a saved run on with new posts."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from ppl_tweetsum.cli.commands.summarize import (
    Device,
    Format,
    Related,
    Report,
    deliver,
    model_option,
    number_or_word,
)
from ppl_tweetsum.cli.options import Files, SpacyModel, reads_posts
from ppl_tweetsum.io import ReadOptions, output


@reads_posts
def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="What --save wrote. It is brought up to date.")
    ],
    files: Files,
    reading: ReadOptions,
    k: Annotated[
        str | None, typer.Option("-k", metavar="N|auto", help="The most lines. Default: as before.")
    ] = None,
    format: Format = "text",
    related: Related = 0,
    report: Report = None,
    method: Annotated[
        str | None, model_option("Your own model again, if the fit has one.", "FILE.py:FUNCTION")
    ] = None,
    inference: Annotated[
        Literal["gibbs", "variational"] | None,
        model_option("Run this engine in full, not the saved one briefly."),
    ] = None,
    device: Device = None,
    spacy_model: SpacyModel = None,
) -> None:
    """Add new posts to a saved run, and print its timeline with the new lines marked.

    The saved query and options apply, and posts that the run already has are ignored.

    Example: tweetsum update run later.csv
    """
    from ppl_tweetsum.workflow.runs import update

    if report:
        output.refuse_overwrite(report, [*files, folder / "fit.json"])
    summary = update(
        folder,
        files,
        number_or_word(k),
        method=method,
        inference=inference,
        spacy_model=spacy_model,
        device=device,
        **asdict(reading),
    )
    deliver(summary, format, related, report)
