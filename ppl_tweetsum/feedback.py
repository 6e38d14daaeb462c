"""Notes and progress bars. Both go to standard error, so that results stay clean."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

logger = logging.getLogger("ppl_tweetsum")

QUIET_SECONDS = 1.0

_Item = TypeVar("_Item")

# Stages nest, and run side by side, so they share one display while any is under way.
_display: Progress | None = None
_display_lock = threading.RLock()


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
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. A bar appears on a terminal once the work has lasted a second.

    Without a `total` the bar pulses, and nothing need advance it.
    """
    global _display
    with _display_lock:
        display = _display = _display or _new_display()
        task = display.add_task(description, total=total, visible=False)

    def show() -> None:
        with _display_lock:
            if display is _display and task in display.task_ids:
                display.update(task, visible=True)
                display.start()

    timer = threading.Timer(QUIET_SECONDS, show)
    timer.daemon = True
    try:
        if not display.disable:
            timer.start()
        yield lambda steps: display.advance(task, steps)
    finally:
        timer.cancel()
        with _display_lock:
            display.remove_task(task)
            if display is _display and not display.tasks:
                clear_progress()


def tracked(items: Collection[_Item], description: str) -> Iterator[_Item]:
    """Yield `items`, and show the `progress` through them."""
    with progress(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


def clear_progress() -> None:
    """Take the bars off the terminal, those of other threads too."""
    global _display
    with _display_lock:
        display, _display = _display, None
        if display and display.live.is_started:
            display.stop()


def _new_display() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
