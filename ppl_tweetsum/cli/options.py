"""The options that commands share, written once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from ppl_tweetsum.io import ReadOptions

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE", help="Files or folders of posts; - is standard input.", show_default=False
    ),
]
SpacyModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="An installed spaCy pipeline, or its folder.")
]

_HELP = {
    "text_column": ("NAME", "The column that holds the text, if it has no usual name."),
    "time_column": ("NAME", "The column that holds the time, if it has no usual name."),
    "id_column": ("NAME", "The column that holds the id, if it has no usual name."),
    "date_format": ("FORMAT", "How times are written, as for strptime: '%d/%m/%Y %H:%M'."),
    "timezone": (
        "ZONE",
        "The zone of times that name none, and of words like 'tomorrow': Europe/Paris. Else UTC.",
    ),
    "encoding": ("NAME", "For text that is not UTF-8, UTF-16 or Windows-1252: cp1251."),
    "since": ("TIME", "Keep posts from this time on: 2024-06-03 or 2024-06-03T09:00+02:00."),
    "until": ("TIME", "Keep posts before this time."),
    "skip_bad_rows": (None, "Count unreadable rows and go on, instead of stopping at the first."),
}


def _parameter(name: str, default: Any) -> inspect.Parameter:
    metavar, description = _HELP[name]
    flag = "--" + name.replace("_", "-")
    option = typer.Option(flag, metavar=metavar, help=description, rich_help_panel="Reading")
    annotation = Annotated[str | None, option] if metavar else Annotated[bool, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def reads_posts(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options. It receives them as its parameter `reading: ReadOptions`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        reading = ReadOptions(**{name: arguments.pop(name) for name in _HELP})
        command(reading=reading, **arguments)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "reading"]
    parameters += [_parameter(field.name, field.default) for field in fields(ReadOptions)]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options
