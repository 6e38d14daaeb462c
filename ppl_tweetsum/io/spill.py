"""Keep tables on disk while a long stream is read."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl

Stored = Callable[[], pl.DataFrame]
"""Returns a table that was put aside."""


def in_memory(table: pl.DataFrame) -> Stored:
    return lambda: table


@contextmanager
def on_disk() -> Iterator[Callable[[pl.DataFrame], Stored]]:
    """Yield a function that stores tables in a nameless file, which not even a kill leaves behind."""
    with tempfile.TemporaryFile(prefix="tweetsum-") as file:

        def store(table: pl.DataFrame) -> Stored:
            start = file.seek(0, 2)
            size = file.write(table.write_ipc(None, compression="lz4").getbuffer())

            def load() -> pl.DataFrame:
                file.seek(start)
                return pl.read_ipc(file.read(size))

            return load

        yield store
