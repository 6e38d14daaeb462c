import sys
import threading

import pytest
from rich.progress import Progress

from ppl_tweetsum import feedback, runtime


@pytest.fixture
def shown(monkeypatch):
    """Make standard error a terminal that shows bars at once. Each one that appears releases the result."""
    appeared, start = threading.Semaphore(0), Progress.start
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(feedback, "QUIET_SECONDS", 0)
    monkeypatch.setattr(Progress, "start", lambda self: (start(self), self.refresh(), appeared.release()))
    return appeared


def test_stages_on_two_threads_share_the_terminal_and_leave_it_as_it_was(shown, capsys):
    def second():
        with feedback.progress("Second"):
            return shown.acquire(timeout=60)

    stderr = sys.stderr
    with feedback.progress("First", 2):
        assert shown.acquire(timeout=60) and runtime.in_background(second).result()
    out, err = capsys.readouterr()
    assert "First" in err and "Second" in err and not out
    hide_cursor, show_cursor = "\x1b[?25l", "\x1b[?25h"
    assert (err.count(hide_cursor), err.count(show_cursor)) == (1, 1)
    assert sys.stderr is stderr


def test_nothing_is_shown_off_a_terminal(shown, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with feedback.progress("First", 2) as advance:
        advance(1)
    assert tuple(capsys.readouterr()) == ("", "")
