"""The errors that are the user's to fix, and wording in the caller's terms: keywords or flags."""

from collections.abc import Iterator
from contextlib import contextmanager

_SHORT_FLAGS = {"k": "-k", "query": "-q"}
_in_command = False  # Not a context variable, which the readers' threads would not inherit.


class InputError(ValueError):
    """A file, query or option cannot be used. The message names the cause and the remedy."""


class ModelError(InputError):
    """A model would be fitted wrongly. The message names the site."""


@contextmanager
def worded_for_command() -> Iterator[None]:
    """Within this context, messages address a user of the `tweetsum` command."""
    global _in_command
    _in_command = True
    try:
        yield
    finally:
        _in_command = False


def in_callers_terms(*, python: str, command: str) -> str:
    """Return whichever of two wordings the caller can act on."""
    return command if _in_command else python


def flag(name: str) -> str:
    """Return the command's flag for a field of `Settings`."""
    return _SHORT_FLAGS.get(name, "--" + name.replace("_", "-"))


def option(name: str) -> str:
    """Return an option's name as the caller writes it.

    >>> with worded_for_command():
    ...     option("text_column")
    '--text-column'
    >>> option("text_column")
    '`text_column`'
    """
    return in_callers_terms(python=f"`{name}`", command=flag(name))


def where_ids_are() -> str:
    """Return the sentence that tells the caller where to find a post's id."""
    return in_callers_terms(
        python="Each of a summary's `lines` has its `id`.", command="--ids shows the id of each line."
    )
