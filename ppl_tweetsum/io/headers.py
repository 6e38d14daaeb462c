"""Find the header of a sheet or CSV file below its title rows, and drop empty rows."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.columns import choose_platform
from ppl_tweetsum.io.mapping import LINE
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.platforms import Platform

HEADER_ROWS = 30


class Header(NamedTuple):
    place: int
    names: list[str]
    platform: Platform


def unique_names(cells: Sequence[str | None]) -> list[str]:
    seen = Counter([LINE])
    names = []
    for number, cell in enumerate(cells, 1):
        name = (cell or "").strip() or f"column_{number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} (column {number})")
    return names


def find_header(rows: Sequence[Sequence[str | None]], options: ReadOptions) -> Header:
    """Return the first row that names the columns of posts. If none does, the error lists the widest."""
    widest = max(range(len(rows)), key=lambda place: sum(map(bool, rows[place])), default=0)
    for place, row in enumerate(rows):
        with suppress(InputError):
            return Header(place, names := unique_names(row), choose_platform(names, options))
    names = unique_names(rows[widest]) if rows else []
    return Header(widest, names, choose_platform(names, options))


def without_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    _, *cells = table.drop(LINE).get_columns()
    # Lengths are cheap, and rule out nearly every row.
    if any(not column.has_nulls() and column.str.len_bytes().min() for column in cells):
        return table
    return table.filter(pl.any_horizontal(pl.exclude(LINE).str.strip_chars().fill_null("") != ""))
