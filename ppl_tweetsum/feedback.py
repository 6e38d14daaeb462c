"""Notes and progress bars. Both go to standard error, so that results stay clean."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import Progress

logger = logging.getLogger("ppl_tweetsum")

QUIET_SECONDS = 1.0


def counted(number: int, noun: str) -> str:
    """Write a number with its noun.

    >>> counted(1, "post"), counted(1200, "post")
    ('1 post', '1,200 posts')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def note(message: str) -> None:
    """Tell the user something about a run that went on all the same."""
    logger.warning(message)


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. A bar appears on a terminal once the work has lasted a second."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(description, total=total)
    started = time.monotonic()
    with ExitStack() as shown:

        def advance(steps: int) -> None:
            bar.advance(task, steps)
            if not (bar.disable or bar.live.is_started) and time.monotonic() - started > QUIET_SECONDS:
                shown.enter_context(bar)

        yield advance
