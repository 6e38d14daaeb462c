"""`tweetsum evaluate`: how methods score on your own labelled events."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ppl_tweetsum.cli.options import Options, takes
from ppl_tweetsum.io import output
from ppl_tweetsum.settings import Settings


@takes("spacy_model")
def command(
    events: Annotated[
        Path,
        typer.Argument(
            metavar="EVENTS_DIR",
            help="A folder per event, with `posts.jsonl` or `posts.csv`, `event.json` and `references/`.",
        ),
    ],
    options: Options,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="As for summarize, or paper:NAME for the published preset. May be repeated. "
            "Default: developments.",
        ),
    ] = None,
    k: Annotated[int, typer.Option("-k", help="The length of a summary.")] = 10,
    seeds: Annotated[int, typer.Option(help="How many times to run each method.")] = 3,
    baseline: Annotated[str, typer.Option(metavar="NAME", help="The method to compare with.")] = "random",
    format: Annotated[
        Literal["text", "csv", "json"], typer.Option(help="JSON adds every run's scores, and the curves.")
    ] = "text",
) -> None:
    """Score summaries, search and aspects against references and labels, beside a random baseline.

    Example: tweetsum evaluate events/ --method developments --method paper:gdtm --method sumbasic
    """
    from ppl_tweetsum.evaluation import evaluate
    from ppl_tweetsum.evaluation.results import BASELINE, check_baseline

    methods = method or ["developments"]
    check_baseline(baseline, [*methods, BASELINE])
    settings = Settings(**options)
    result = evaluate(events, methods, k=k, seeds=seeds, reading=settings, spacy_model=settings.spacy_model)
    if format == "json":
        tables = {"comparison": result.compare(baseline), "scores": result.scores, "curves": result.curves}
        sys.stdout.write(output.json_text({name: table.to_dicts() for name, table in tables.items()}))
    else:
        sys.stdout.write(
            result.render(baseline) if format == "text" else output.csv_text(result.compare(baseline))
        )
