"""A flag for each field of `Settings`, and the arguments that commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from ppl_tweetsum.errors import flag
from ppl_tweetsum.settings import READING_OPTIONS, Prefer

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE", help="Files or folders of posts; - is standard input.", show_default=False
    ),
]
Report = Annotated[Path | None, typer.Option(metavar="OUT.html", help="Also write a web page.")]
Options = dict[str, Any]
"""The flags that were given, as keywords for the library."""

_Command = Callable[..., None]
_MODEL, _LINES, _READING = "Model", "Choosing lines", "Reading"


class Flag(NamedTuple):
    """How the command line spells a value of type `kind`, and the panel of `--help` that lists it."""

    kind: Any
    metavar: str | None
    help: str
    panel: str | None = None


_LENGTH = "N|auto"
FLAGS = {
    "query": Flag(
        list[str],
        "QUERY",
        'Words that a post must have: "facebook|fb ipo". Takes OR, "a phrase" and -word. May be repeated.',
    ),
    "k": Flag(str, _LENGTH, "The most lines; auto goes by how much news there is. Default: 10."),
    "by": Flag(str, "day|event", "A section for each day, or for each separate event. -k is then for each."),
    "title": Flag(str, "TEXT", "Head the text, the Markdown and the report with this."),
    "rounds": Flag(
        int, "N", "Most rounds of adding related posts; 0 keeps to the keywords. Default: 200, --paper 2."
    ),
    "spacy_model": Flag(str, "NAME", "An installed spaCy pipeline, or its folder."),
    "focus": Flag(str, "TEXT", 'Words or a question to keep to: "how many were hurt?".', _LINES),
    "prefer": Flag(Prefer, None, "Reports (the default), or what people think.", _LINES),
    "pin": Flag(list[str], "ID", "Make this post a line; --ids shows ids. May be repeated.", _LINES),
    "exclude": Flag(list[str], "ID", "Never show this post. May be repeated.", _LINES),
    "method": Flag(
        str,
        "NAME",
        "developments (the default), gdtm, dtm, np-lda, lda, sumbasic, eventrank, "
        "or your own FILE.py:FUNCTION.",
        _MODEL,
    ),
    "paper": Flag(bool, None, "Run Chua and Asur's method as published.", _MODEL),
    "inference": Flag(Literal["gibbs", "variational"], None, "How to fit the model. Default: gibbs.", _MODEL),
    "topics": Flag(
        str, _LENGTH, "How many topics to fit. Default: by the size of the event; k with --paper.", _MODEL
    ),
    "seed": Flag(int, "N", "The same seed gives the same topics. Default: 0.", _MODEL),
    "keep_duplicates": Flag(bool, None, "Count reposts and near-duplicates one by one.", _MODEL),
    "device": Flag(Literal["cpu", "gpu"], None, "Where to compute. Default: a GPU if JAX has one.", _MODEL),
    "text_column": Flag(str, "NAME", "The column that holds the text, if it has no usual name.", _READING),
    "time_column": Flag(str, "NAME", "The column that holds the time, if it has no usual name.", _READING),
    "id_column": Flag(str, "NAME", "The column that holds the id, if it has no usual name.", _READING),
    "date_format": Flag(str, "FORMAT", "How times are written, as for strptime: '%d/%m/%Y %H:%M'.", _READING),
    "timezone": Flag(
        str,
        "ZONE",
        "The zone to show, and that of times that name none and of 'tomorrow': Europe/Paris. Else UTC.",
        _READING,
    ),
    "encoding": Flag(str, "NAME", "For text that is not UTF-8, UTF-16 or Windows-1252: cp1251.", _READING),
    "since": Flag(
        str, "TIME", "Keep posts from this time on: 2024-06-03 or 2024-06-03T09:00+02:00.", _READING
    ),
    "until": Flag(str, "TIME", "Keep posts before this time.", _READING),
    "skip_bad_rows": Flag(
        bool, None, "Count unreadable rows and go on, instead of stopping at the first.", _READING
    ),
    "include_private": Flag(
        bool, None, "Also read private posts, which are then shown like any other.", _READING
    ),
}


def takes(
    *names: str, reading: bool = True, required: str | None = None, **other_help: str
) -> Callable[[_Command], _Command]:
    """Give a command these flags and the reading flags. It gets those that were given as `options`."""
    flags = {name: FLAGS[name] for name in (*names, *other_help, *READING_OPTIONS * reading)}
    flags |= {name: flags[name]._replace(help=text) for name, text in other_help.items()}

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def with_flags(**arguments: Any) -> None:
            given = {name: value for name in flags if (value := arguments.pop(name)) is not None}
            command(options={name: _parsed(flags[name], x) for name, x in given.items()}, **arguments)

        own = inspect.signature(command, eval_str=True).parameters
        parameters = [parameter for name, parameter in own.items() if name != "options"]
        parameters += [_parameter(name, spelling, name == required) for name, spelling in flags.items()]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return decorate


def _parameter(name: str, spelling: Flag, is_required: bool) -> inspect.Parameter:
    names = ["--query", flag(name)] if name == "query" else [flag(name)]
    option = typer.Option(
        *names, metavar=spelling.metavar, help=spelling.help, rich_help_panel=spelling.panel
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else None,
        annotation=Annotated[spelling.kind | None, option],
    )


def _parsed(spelling: Flag, value: Any) -> Any:
    """Turn a length that spells a number into one. The library judges anything else."""
    return int(value) if spelling.metavar == _LENGTH and value.removeprefix("-").isdecimal() else value
