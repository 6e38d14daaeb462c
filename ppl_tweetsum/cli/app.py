"""The entry point: it gathers the subcommands, and turns notes and errors into plain messages."""

import atexit
import errno
import functools
import gc
import io
import logging
import os
import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, metadata
from types import ModuleType
from typing import Annotated

import typer

from ppl_tweetsum import feedback, runtime
from ppl_tweetsum.cli import commands
from ppl_tweetsum.errors import InputError, worded_for_command


def _tell(message: str) -> None:
    from ppl_tweetsum.io.output import terminal_text  # It loads NumPy, which `run` must precede.

    # Messages quote file names and cells, which may hold control sequences.
    print(*map(terminal_text, message.split("\n")), sep="\n", file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _tell(record.getMessage())


_NOTES = _Notes()
_INTERRUPTED = 130


def _show_version(wanted: bool) -> None:
    if wanted:
        print("tweetsum", metadata.version("ppl_tweetsum"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Turn timestamped posts into a short timeline of an event.

    Example: tweetsum summarize posts.csv -q "facebook|fb ipo" -k 8
    """


def _runnable(module: ModuleType) -> Callable[..., None]:
    """Wrap the module's `command`. A module that sets `USES_JAX = False` starts sooner."""

    @functools.wraps(module.command)
    def prepared(**arguments: object) -> None:
        if getattr(module, "USES_JAX", True):
            runtime.use_all_cores()
        try:
            module.command(**arguments)
        finally:
            feedback.clear_progress()
        # Here Typer still catches a closed pipe; at exit nobody would.
        sys.stdout.flush()

    return prepared


def build_app() -> typer.Typer:
    """Build the command, with a subcommand for each module of `cli.commands`."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for found in pkgutil.iter_modules(commands.__path__):
        app.command(found.name)(_runnable(import_module(f"{commands.__name__}.{found.name}")))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run `tweetsum`, and exit with 2 on bad input."""
    # Unbuffered, as with `python -u`, it would drop in silence what a write leaves over on a full disk.
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    feedback.logger.addHandler(_NOTES)
    try:
        with worded_for_command():
            build_app()(arguments, prog_name="tweetsum")
    except InputError as error:
        _tell(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
            raise
        _tell(
            f"Error: the output or a temporary file is cut short: {error.strerror}. Make room and run again."
        )
        # Python would try to write the rest once more at exit.
        with suppress(OSError):
            sys.stdout.close()
        sys.exit(2)
    finally:
        feedback.logger.removeHandler(_NOTES)


def run() -> None:
    """Run `main` in a process that does nothing else."""
    # Our matrices are small, and between products OpenBLAS's threads spin on the cores that JAX needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # JAX and spaCy make a million lasting objects. Searching them for cycles, again and again and once more
    # at exit, would be a fifth of a short run.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    try:
        main()
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:  # Python would wait for the work of other threads.
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
