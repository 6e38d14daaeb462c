"""`tweetsum summarize`: an event's timeline."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ppl_tweetsum.cli.commands.search import Queries, Rounds
from ppl_tweetsum.cli.options import Files, SpacyModel, reads_posts
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import ReadOptions, output

if TYPE_CHECKING:
    from ppl_tweetsum.summaries import Summary


def _lines_option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Choosing lines")


def model_option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Model")


Format = Annotated[Literal["text", "markdown", "json", "csv"], typer.Option(help="How to print the summary.")]
Related = Annotated[
    int, typer.Option(min=0, max=10, metavar="N", help="Show up to N further posts under each line.")
]
Device = Annotated[
    Literal["cpu", "gpu"] | None, model_option("Where to compute. Default: a GPU if JAX has one.")
]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a web page.")]


def number_or_word(given: str | None) -> Any:
    """An integer if `given` spells one. The library judges anything else."""
    return int(given) if given and given.removeprefix("-").isdecimal() else given


def deliver(summary: "Summary", format: Format, related: int, report: Path | None) -> None:
    """Print a summary, and write its report if one is wanted."""
    sys.stdout.write(summary.render(format, related))
    if report:
        from ppl_tweetsum.report import write_report

        write_report(summary, report)


@reads_posts
def command(
    files: Files,
    reading: ReadOptions,
    query: Queries = None,
    k: Annotated[
        str, typer.Option("-k", metavar="N|auto", help="The most lines; auto goes by how much news there is.")
    ] = "10",
    format: Format = "text",
    related: Related = 0,
    report: Report = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the fit, for tweetsum update.")
    ] = None,
    rounds: Rounds = None,
    focus: Annotated[str | None, _lines_option("Keep to posts with any of these words.", "TERMS")] = None,
    prefer: Annotated[
        Literal["facts", "opinions"], _lines_option("Reports, or what people think.")
    ] = "facts",
    pin: Annotated[list[str] | None, _lines_option("Make this post a line. May be repeated.", "ID")] = None,
    exclude: Annotated[
        list[str] | None, _lines_option("Never show this post. May be repeated.", "ID")
    ] = None,
    method: Annotated[
        str,
        model_option("gdtm, dtm, np-lda, lda, sumbasic, eventrank, or your own FILE.py:FUNCTION.", "NAME"),
    ] = "gdtm",
    paper: Annotated[
        bool,
        typer.Option("--paper", help="Run Chua and Asur's method as published.", rich_help_panel="Model"),
    ] = False,
    inference: Annotated[Literal["gibbs", "variational"], model_option("How to fit the model.")] = "gibbs",
    topics: Annotated[
        str | None, model_option("How many topics to fit. Default: 10, or k with --paper.", "N|auto")
    ] = None,
    seed: Annotated[int, model_option("The same seed gives the same summary.")] = 0,
    keep_duplicates: Annotated[
        bool,
        typer.Option(
            "--keep-duplicates", help="Count reposts and near-duplicates one by one.", rich_help_panel="Model"
        ),
    ] = False,
    device: Device = None,
    spacy_model: SpacyModel = None,
) -> None:
    """Print a short timeline of an event, made of the posts that tell what happened.

    Example: tweetsum summarize posts.csv -q "facebook|fb ipo" -k 8 --report ipo.html
    """
    from ppl_tweetsum.workflow.runs import save_run
    from ppl_tweetsum.workflow.storage import check_target
    from ppl_tweetsum.workflow.summarizing import WITHOUT_MODEL, summarize

    if save and method in WITHOUT_MODEL:
        raise InputError(f"--method {method} fits no model for --save to keep. Drop one of the two.")
    if save:
        check_target(save)
    if report:
        output.refuse_overwrite(report, files)
    summary = summarize(
        files,
        query,
        number_or_word(k),
        method=method,
        paper=paper,
        inference=inference,
        topics=number_or_word(topics),
        rounds=rounds,
        seed=seed,
        focus=focus,
        prefer=prefer,
        pin=pin or (),
        exclude=exclude or (),
        spacy_model=spacy_model,
        keep_duplicates=keep_duplicates,
        device=device,
        **asdict(reading),
    )
    if save:
        save_run(summary, save)
    deliver(summary, format, related, report)
