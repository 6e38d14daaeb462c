"""Read JSON Lines and JSON documents, in which each value is a post or a page of posts."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import polars as pl

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.account import InputLog
from ppl_tweetsum.io.columns import choose_platform
from ppl_tweetsum.io.envelopes import Record, find_opener, page_schema, unwrap_pages
from ppl_tweetsum.io.mapping import LINE, Piece
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.platforms import Platform
from ppl_tweetsum.io.streams import BLOCK_BYTES, Block, check_document_size, not_utf8

SAMPLE_RECORDS = 1000
_PAGE_KEYS = ("data", "feed", "posts", "statuses", "tweets", "items", "results", "messages")
_ARCHIVE_PREFIX = rb"window\.YTD\.[\w.]+ *="
# The first lines may be a comment, or the end of a record.
_JSON = re.compile(rb'\s*+(\{\s*["}]|\[\s*[{\[\]]|' + _ARCHIVE_PREFIX + rb'|([^\n]*\n){1,3}\{"\w+":)')
_DOCUMENT = re.compile(rb"\s*+(\[|" + _ARCHIVE_PREFIX + rb"|\{([^\n]*[{\[,])?[ \r]*\n)")
_BETWEEN_VALUES = re.compile(r"[\s,;\[\]]*")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_SCALAR = (str, int, float)
_TOO_DEEP = "the JSON is nested beyond the limit of about 1,000 levels"


def is_json(head: bytes) -> bool:
    return _JSON.match(head) is not None


def _lines_of_document(blocks: Iterable[Block]) -> Iterator[tuple[bytes, pl.Series]]:
    """Rewrite an array's items, or values that span lines, as JSON Lines with their line numbers."""
    data = bytearray()
    for block in blocks:
        data += block.data
        check_document_size(len(data))
    text = data.decode()
    del data
    position = re.search(r"[\[{]", text).start()  # type: ignore[union-attr]
    if text[position] == "[" and not text.rstrip("; \r\n\t").endswith("]"):
        raise InputError("the JSON array is not closed, so the file was probably cut off. Export it again.")
    values: list[str] = []
    lines: list[int] = []
    line, counted, flushed = 1, 0, 0
    while (start := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            position = _DECODER.raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}). Correct it.") from None
        except (RecursionError, ValueError):
            raise InputError(f"in line {line}, {_TOO_DEEP}, or a number is too long. Correct it.") from None
        values.append(text[start:position].replace("\n", " "))
        lines.append(line)
        if position - flushed > BLOCK_BYTES:
            yield "\n".join(values).encode() + b"\n", pl.Series(lines)
            values, lines, flushed = [], [], position
    if values:
        yield "\n".join(values).encode() + b"\n", pl.Series(lines)


def _load(line: bytes) -> Record:
    """Parse one record or raise `ValueError`. Python's NaN and half an emoji are tolerated."""
    try:
        record = _DECODER.decode(line.decode())
    except UnicodeDecodeError:
        raise ValueError(not_utf8()) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error.msg}, column {error.colno})") from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    return record


def _sample(data: bytes) -> list[Record]:
    records = []
    for line in islice(filter(bytes.strip, io.BytesIO(data)), SAMPLE_RECORDS):
        # `_rewritten` reports the lines that cannot be read.
        with suppress(ValueError):
            records.append(_load(line))
    return records


def _paths(records: list[Record], depth: int = 4) -> Iterator[str]:
    for key in dict.fromkeys(chain.from_iterable(records)):
        yield key
        if depth and (inner := [value for record in records if isinstance(value := record.get(key), dict)]):
            yield from (f"{key}.{path}" for path in _paths(inner, depth - 1))


def _schema(paths: Iterable[str]) -> dict[str, pl.DataType]:
    """Read each path as text, so that ids stay exact and no value can be of the wrong type."""
    below: dict[str, list[str]] = {}
    for path in paths:
        step, _, rest = path.partition(".")
        below.setdefault(step, []).extend([rest] if rest else [])
    schema: dict[str, pl.DataType] = {}
    for step, rest_paths in below.items():
        dtype = pl.Struct(_schema(rest_paths)) if rest_paths else pl.String()
        schema[step.removesuffix("[]")] = pl.List(dtype) if step.endswith("[]") else dtype
    return schema


def _parse_quickly(data: bytes, lines: pl.Series, schema: dict[str, pl.DataType]) -> pl.DataFrame | None:
    try:
        table = pl.read_ndjson(data, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if len(table) != len(lines):
        lines = lines.filter(pl.read_lines(data).to_series().str.contains(r"[^ \t\r]"))
    return table.with_columns(lines.alias(LINE))


def _rewritten(
    data: bytes, lines: pl.Series, log: InputLog, records_of: Callable[[Record], Iterable[Record]]
) -> tuple[bytes, pl.Series]:
    """Parse line by line, report those at fault, and write the `records_of` the others as strict JSON."""
    good: list[bytes] = []
    places: list[int] = []
    for place, line in enumerate(io.BytesIO(data)):
        if not line.strip():
            continue
        try:
            for record in records_of(_load(line)):
                good.append(json.dumps(record, ensure_ascii=False).encode(errors="ignore"))
                places.append(place)
        except ValueError as error:
            if line.endswith(b"\n") or not line.startswith(b"{") or lines[place] == 1:
                log.report_unparsed_line(lines[place], str(error))
            else:
                log.note(f"the last line, {lines[place]}, is cut off and was left out.")
                log.unparsed += 1
    return b"\n".join(good), lines.gather(places)


def _parse_leniently(data: bytes, lines: pl.Series, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    """Parse what `_rewritten` wrote. A value of an unexpected shape becomes null."""
    table = pl.read_ndjson(data, schema=schema, ignore_errors=True) if data else pl.DataFrame(schema=schema)
    return table.with_columns(lines.alias(LINE))


def _choose(sample: list[Record], options: ReadOptions) -> tuple[Platform, list[Record], str, bool]:
    """Return the mapping, a sample of posts, the key of a page's posts if any, and whether that is a list."""
    try:
        return choose_platform(_paths(sample), options), sample, "", False
    except InputError:
        for key in _PAGE_KEYS:
            pages = [page for value in sample if isinstance(page := value.get(key), list | dict)]
            items = chain.from_iterable(page if isinstance(page, list) else [page] for page in pages)
            if posts := [item for item in islice(items, SAMPLE_RECORDS) if isinstance(item, dict)]:
                # Only X's API sends `includes`, and a page need not have any other sign of it.
                sign = ["public_metrics.like_count"] * any("includes" in value for value in sample)
                return (
                    choose_platform([*_paths(posts), *sign], options),
                    posts,
                    key,
                    isinstance(pages[0], list),
                )
        raise


def _post_schema(platform: Platform, posts: list[Record]) -> dict[str, pl.DataType]:
    """Ask for what the mapping reads and for the top-level keys: of a platform, only the scalar ones."""
    single = {key for post in posts for key, value in post.items() if isinstance(value, _SCALAR)}
    keys = dict.fromkeys(key for post in posts for key in post if key in single or platform.is_plain)
    wanted = (
        path for path in platform.paths() if not {path, path.partition(".")[0].removesuffix("[]")} & single
    )
    return dict.fromkeys(keys, pl.String()) | _schema(wanted)


def read_json(blocks: Iterator[Block], options: ReadOptions, log: InputLog) -> Iterator[Piece]:
    first = next(blocks)
    blocks = chain([first], blocks)
    if _DOCUMENT.match(first.data):
        pieces = _lines_of_document(blocks)
    else:
        pieces = ((data, pl.Series(lines)) for data, lines in blocks)
    if (head := next(pieces, None)) is None:
        return
    if not (sample := _sample(head[0])):
        _rewritten(*head, log, lambda record: [record])
        raise InputError("it does not start with JSON objects. Remove what stands before the posts.")
    pieces = chain([head], pieces)
    if opener := next(filter(None, map(find_opener, sample)), None):
        pieces = (piece for piece in (_rewritten(*raw, log, opener) for raw in pieces) if piece[0])
        if (head := next(pieces, None)) is None:
            return
        sample, pieces = _sample(head[0]), chain([head], pieces)
    platform, posts, key, is_list = _choose(sample, options)
    schema = lenient_schema = _post_schema(platform, posts)
    if key:
        schema, lenient_schema = (page_schema(key, pl.Struct(schema), x) for x in (is_list, True))

    def as_listed(record: Record) -> list[Record]:
        # One file may have pages with a list of posts, and a stream's values with a single one.
        return [record | {key: [record[key]]} if key and isinstance(record.get(key), dict) else record]

    for data, lines in pieces:
        if (table := _parse_quickly(data, lines, schema)) is None:
            table = _parse_leniently(*_rewritten(data, lines, log, as_listed), lenient_schema)
        yield Piece(unwrap_pages(table, key) if key else table, platform)
