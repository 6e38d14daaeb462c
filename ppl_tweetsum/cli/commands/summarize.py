"""`tweetsum summarize`: an event's timeline."""

from pathlib import Path
from typing import Annotated

import typer

from ppl_tweetsum.cli.delivery import Format, Ids, Posts, Related, check_outputs, deliver, fetch_for_labels
from ppl_tweetsum.cli.options import FLAGS, Files, Options, Report, takes
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.settings import METHODS_WITHOUT_MODEL


@takes(*FLAGS)
def command(
    files: Files,
    options: Options,
    format: Format = "text",
    related: Related = 0,
    ids: Ids = False,
    report: Report = None,
    posts: Posts = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the fit, for tweetsum update.")
    ] = None,
) -> None:
    """Print a short timeline of an event, made of the posts that tell what happened.

    Example: tweetsum summarize posts.csv -q "facebook|fb ipo" -k 8 --report ipo.html
    """
    from ppl_tweetsum.api.summarizing import summarize
    from ppl_tweetsum.api.updating import save_run
    from ppl_tweetsum.store.folders import check_target

    if save and (method := options.get("method")) in METHODS_WITHOUT_MODEL:
        raise InputError(f"--method {method} fits no model for --save to keep. Drop one of the two.")
    if save:
        check_target(save)
    check_outputs(files, report, posts)
    fetch_for_labels(format, report, ids, options.get("spacy_model"))
    summary = summarize(files, **options)
    if save:
        save_run(summary, save)
    deliver(summary, format, report, related, ids, posts)
