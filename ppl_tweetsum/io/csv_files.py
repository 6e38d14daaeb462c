"""Read CSV and TSV. Polars parses a block if it can; if not, the `csv` module finds the rows at fault."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Literal, NamedTuple

import polars as pl
import polars.selectors as cs

from ppl_tweetsum.io.account import InputLog
from ppl_tweetsum.io.columns import is_our_table
from ppl_tweetsum.io.headers import HEADER_ROWS, Header, find_header, without_empty_rows
from ppl_tweetsum.io.mapping import LINE, Piece
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.streams import HEAD_BYTES, Block, count_byte, not_utf8

# How a cell starts that a spreadsheet would run, with any apostrophes that already stand before it.
FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
_SEPARATORS = ",;\t|"


class _Dialect(NamedTuple):
    separator: str
    quoted: bool
    padded: bool

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.separator, quoting=quoting, skipinitialspace=True, strict=True
        )


def _sniff(data: bytes, options: ReadOptions) -> tuple[_Dialect, Header]:
    lines = data[:HEAD_BYTES].decode(errors="replace").replace("\r", "").split("\n")
    starts = [line[: csv.field_size_limit()] for line in lines[:HEADER_ROWS]]
    rows = [
        next(csv.reader([line], delimiter=mark, skipinitialspace=True))
        for line in starts
        for mark in _SEPARATORS
    ]
    header = find_header(rows, options)
    line, mark = divmod(header.place, len(_SEPARATORS))
    separator = _SEPARATORS[mark]
    dialect = _Dialect(separator, quoted=True, padded=f"{separator} " in lines[line])
    # Tab-separated files often quote nothing, so that a text may start with a quotation mark.
    body = list(filter(None, lines[line:-1]))
    if separator != "," and all(text.count(separator) == len(header.names) - 1 for text in body):
        try:
            dialect = dialect._replace(quoted=len(list(dialect.reader(body))) == len(body))
        except csv.Error:
            dialect = dialect._replace(quoted=False)
    return dialect, header._replace(place=line)


def _parse_quickly(block: Block, dialect: _Dialect, names: list[str]) -> pl.DataFrame:
    table = pl.read_csv(
        block.data,
        has_header=False,
        separator=dialect.separator,
        quote_char='"' if dialect.quoted else None,
        schema=dict.fromkeys(names, pl.String),
        missing_columns="insert",
    )
    line = block.lines.start + pl.int_range(pl.len())
    if len(table) != len(block.lines):
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        line += breaks.cum_sum() - breaks
    return table.with_columns(line.alias(LINE))


def _parse_carefully(
    block: Block, dialect: _Dialect, names: list[str], log: InputLog, final: bool
) -> tuple[pl.DataFrame, Block]:
    """Return a block's rows, and the lines of a last row that continues in the next block."""
    lines = io.BytesIO(block.data).readlines()
    rows: list[list] = []
    start = end = 0

    def following() -> Iterator[str]:
        nonlocal end
        for end in range(start + 1, len(lines) + 1):
            yield lines[end - 1].decode()

    reader = dialect.reader(following())
    while start < len(lines):
        try:
            cells = [cell.strip() or None for cell in next(reader)]
            if any(cells[len(names) :]):
                cause = f"it has {len(cells)} cells, not {len(names)}; a text may lack its quotes"
                log.report_unparsed_line(block.lines[start], cause)
            elif any(cells):
                rows.append([*islice(chain(cells, [None] * len(names)), len(names)), block.lines[start]])
            start = end
        except (csv.Error, UnicodeDecodeError) as error:
            if not final and end == len(lines) and "end of data" in str(error):
                break
            log.report_unparsed_line(block.lines[start], _cause(error))
            # The lines that an open quote has swallowed get their own chance.
            start += 1
            reader = dialect.reader(following())
    table = pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String) | {LINE: pl.Int64}, orient="row")
    return table, Block(b"".join(lines[start:]), block.lines[start:])


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return not_utf8()
    if "field limit" in str(error):
        return f"a cell has over {csv.field_size_limit():,} characters, or a quote is never closed"
    return f"a quote is not closed, or one inside a text is not doubled ({error})"


def _whole_rows(block: Block) -> tuple[Block, Block]:
    """Split off the last few lines if they leave a quote open, as a text with line breaks does."""
    data, end, quotes = block.data, len(block.data), count_byte(block.data, b'"')
    for kept in range(len(block.lines), max(len(block.lines) - 200, 0), -1):
        if quotes % 2 == 0:
            return Block(data[:end], block.lines[:kept]), Block(data[end:], block.lines[kept:])
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(b'"', start, end)
        end = start
    return block, Block(b"", block.lines[:0])


def read_separated(blocks: Iterator[Block], options: ReadOptions, log: InputLog) -> Iterator[Piece]:
    first = next(blocks)
    dialect, (place, names, platform) = _sniff(first.data, options)
    body = Block(b"".join(first.data.split(b"\n", place + 1)[place + 1 :]), first.lines[place + 1 :])
    rest = Block(b"", range(0))

    def piece(table: pl.DataFrame) -> Piece:
        if is_our_table(names):  # Take off the apostrophe that `csv_text` puts before a formula.
            table = table.with_columns(cs.string().str.replace(f"^'({FORMULA})", "$1"))
        return Piece(without_empty_rows(table), platform)

    for block in chain([body], blocks):
        block = Block(rest.data + block.data, range(block.lines.start - len(rest.lines), block.lines.stop))
        table = None
        # Polars fills up empty lines, which under a wide header could take any amount of memory.
        if not dialect.padded and len(block.lines) * len(names) < 4 * len(block.data):
            with suppress(pl.exceptions.PolarsError):
                whole, rest = _whole_rows(block)
                table = _parse_quickly(whole, dialect, names)
        if table is None:
            table, rest = _parse_carefully(block, dialect, names, log, final=False)
        yield piece(table)
    if rest.data:
        table, _ = _parse_carefully(rest, dialect, names, log, final=True)
        yield piece(table)
