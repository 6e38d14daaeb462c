"""`tweetsum update`: carry a saved run on with new posts."""

from pathlib import Path
from typing import Annotated

import typer

from ppl_tweetsum.cli.delivery import Format, Ids, Posts, Related, check_outputs, deliver, fetch_for_labels
from ppl_tweetsum.cli.options import Files, Options, Report, takes


@takes(
    "by",
    "title",
    "device",
    "spacy_model",
    exclude="Also take this post out, and never show it. May be repeated.",
    k="The most lines. Default: as before.",
    method="Your own FILE.py:FUNCTION again, if the fit has one.",
    inference="Run this engine in full, in place of the saved one.",
)
def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="What --save wrote. It is brought up to date.")
    ],
    files: Files,
    options: Options,
    format: Format = "text",
    related: Related = 0,
    ids: Ids = False,
    report: Report = None,
    posts: Posts = None,
) -> None:
    """Add new posts to a saved run, and print its timeline with the new lines marked.

    The saved query and options apply, and posts that the run already has are ignored. Posts that
    the files delete or edit leave the save.

    Example: tweetsum update run later.csv
    """
    from ppl_tweetsum.api.updating import update

    check_outputs([*files, folder / "fit.json", *folder.glob("*-*.parquet")], report, posts)
    fetch_for_labels(format, report, ids, options.get("spacy_model"))
    deliver(update(folder, files, **options), format, report, related, ids, posts)
