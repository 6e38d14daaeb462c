"""Apply a platform's mapping to a piece of a table."""

import html
import html.entities
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.account import leave_out, outcome
from ppl_tweetsum.io.columns import Names, null_where
from ppl_tweetsum.io.handles import REPOST
from ppl_tweetsum.io.platforms import Platform

# Where a row stands in its file, and whether it came with a page only because a result refers to it.
LINE, INCLUDED = "_line", "_included"
_IDENTIFIER = re.compile(r"(^|[ _.])(?i:id|id_str|author)$|[a-z]Id$")
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]
_RESERVED = ("id", "created_at", "text", "_time", "_outcome", "_text_key", "_text_from", "_deletes")


class Piece(NamedTuple):
    """Consecutive records of one file, with the column `LINE`. Unless `typed`, numbers are still text."""

    table: pl.DataFrame
    platform: Platform
    typed: bool = False


def nested_paths(schema: Mapping[str, object], prefix: str = "") -> Iterator[str]:
    """Yield the names of the columns and of all the fields within them."""
    for name, dtype in schema.items():
        yield prefix + name
        if isinstance(dtype, pl.Struct):
            yield from nested_paths(dtype.to_schema(), f"{prefix}{name}.")


def _at_path(table: pl.DataFrame, names: Names, path: str) -> pl.Series | None:
    if name := names.find(path):
        return table[name]
    root, *steps = path.replace("[]", "").split(".")
    if not (name := names.find(root)):
        return None
    value = table[name]
    for step in steps:
        inner = getattr(value.dtype, "inner", value.dtype)
        if not (isinstance(inner, pl.Struct) and step in inner.to_schema()):
            return None
        value = value.struct[step] if value.dtype == pl.Struct else value.list.eval(pl.element().struct[step])
    return value


def _as_text(value: pl.Series | None, path: str, length: int) -> pl.Series:
    """Cast to text, or to a list of texts if the path has `[]`. Times stay, and empty values are null."""
    dtype = pl.List(pl.String) if "[]" in path else pl.String()
    if value is None or value.dtype.is_nested() != dtype.is_nested():
        return pl.Series(path, dtype=dtype).extend_constant(None, length)
    if value.dtype == pl.String:
        value = null_where(value, value.str.len_bytes() == 0)
    elif value.dtype.is_float():
        value = value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        return (value if value.dtype == pl.Datetime else value.cast(dtype)).alias(path)
    except pl.exceptions.PolarsError:
        raise InputError(f"the column {path!r} holds {value.dtype}. Convert it to text.") from None


def _unescape(texts: pl.Series) -> pl.Series:
    found = texts.str.extract_all(r"&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]*);").explode()
    entities = [
        name for name in found.drop_nulls().unique() if name[1] == "#" or name[1:] in html.entities.html5
    ]
    return texts.str.replace_many(entities, list(map(html.unescape, entities))) if entities else texts


def _tidy(texts: pl.Series, markup: str) -> pl.Series:
    """Undo the markup, and normalize line ends and accents."""
    texts = texts.rechunk()
    if markup == "html":
        texts = texts.str.replace_all(r"<br\s*/?>", "\n").str.replace_all(r"</p>\s*<p>", "\n\n")
        texts = texts.str.replace_all(r"<[^<>]*>", "")
    # Few texts need any of the rest, and finding them is far cheaper than treating all.
    rows = texts.str.contains_any(["&", "\r", "\0"]).arg_true()
    some = texts.gather(rows) if markup == "none" else _unescape(texts.gather(rows))
    texts.scatter(rows, some.str.replace_many(["\r\n", "\r", "\0"], ["\n", "\n", ""], leftmost=True))
    rows = (texts.str.len_chars() != texts.str.len_bytes()).arg_true()
    rows = rows.filter(texts.gather(rows).str.contains(r"[\p{M}\u1160-\u11ff]"))
    return texts.scatter(rows, texts.gather(rows).str.normalize("NFC")).str.strip_chars()


def _infer_type(column: pl.Series) -> pl.Series:
    """Convert a column of text to numbers or truth values, if all its cells fit and no digit is lost."""
    if column.dtype != pl.String or _IDENTIFIER.search(column.name):
        return column
    values = null_where(column, column.is_in(_MISSING))
    for pattern, convert in (
        (r"^-?(0|[1-9][0-9]{0,14})$", lambda: values.cast(pl.Int64)),
        (r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]+)?$", lambda: values.cast(pl.Float64)),
        (r"^(true|True|TRUE|false|False|FALSE)$", lambda: values.str.to_lowercase() == "true"),
    ):
        # The head alone rules out most columns of text.
        if values.count() and all(part.str.contains(pattern).all() for part in (values.head(), values)):
            return convert()
    return column


def _other_columns(piece: Piece, details: pl.DataFrame) -> list[pl.Series]:
    """Return the details, and every column that is not the source of the id, time or text."""
    table, platform, typed = piece
    names = Names(table.columns)
    parts = [part for part in (platform.id, platform.time, platform.text) if part is not None]
    sources = [names.find(path) for part in parts for path in part.meta.root_names()]
    others = table.drop(LINE, INCLUDED, "is_repost", *filter(None, sources), *details.columns, strict=False)
    others = others.rename({name: f"{name}_in_file" for name in _RESERVED}, strict=False)
    # In a file of text, what is nested or empty is there only because the mapping asked for it.
    texts = [*details, *([] if typed else others.drop(cs.nested()))]
    return [*(_infer_type(column) for column in texts if column.count()), *(others if typed else [])]


def _evaluate(table: pl.DataFrame, parts: Mapping[str, pl.Expr | None]) -> pl.DataFrame:
    """Evaluate those expressions of a mapping for which the table has at least one column."""
    names = Names(table.columns)
    roots = {name: part.meta.root_names() for name, part in parts.items() if part is not None}
    found = {path: _at_path(table, names, path) for paths in roots.values() for path in paths}
    usable = [
        name for name, paths in roots.items() if not paths or any(found[path] is not None for path in paths)
    ]
    paths = dict.fromkeys(path for name in usable for path in roots[name])
    values = pl.DataFrame([table[LINE], *(_as_text(found[path], path, len(table)) for path in paths)])
    return values.select(LINE, **{name: parts[name] for name in usable})


def _parts(table: pl.DataFrame, platform: Platform) -> pl.DataFrame:
    """Evaluate the mapping. The result has `id` and `text` even if the table has neither."""
    if not platform.signature:
        # A plain table is asked for flags that it seldom has. Without their empty columns they cost nothing.
        table = pl.DataFrame([column for column in table if column.count()])
    parts = {
        "id": platform.id,
        "_time": platform.time,
        "text": platform.text,
        "is_repost": platform.is_repost,
        "is_post": platform.is_post,
        "is_deleted": platform.is_deleted,
        "_deletes": platform.deletes,
        "_text_from": platform.text_from,
        "_text_key": platform.id
        if platform.text_key is None and platform.text_from is not None
        else platform.text_key,
    }
    rows = _evaluate(table, parts)
    needed = ("id", "text", "_text_key") if "_text_from" in rows else ("id", "text")
    return rows.with_columns(
        (pl.col(name) if name in rows else pl.lit(None)).cast(pl.String).alias(name) for name in needed
    )


def map_piece(piece: Piece) -> pl.DataFrame:
    """Map each record to `LINE`, `_outcome`, `id`, the unparsed `_time`, `text`, `is_repost` and more."""
    table, platform, _ = piece
    rows = _parts(table, platform)

    def flag(name: str) -> pl.Expr:
        return pl.col(name).fill_null(False) if name in rows else pl.lit(name == "is_post")

    is_post = flag("is_post") & pl.any_horizontal(
        cs.by_name("id", "_time", "text", require_all=False).is_not_null()
    )
    if INCLUDED in table:
        is_post &= ~table[INCLUDED]
    text = _tidy(rows["text"].fill_null(""), platform.markup)
    unprefixed = text.str.replace(REPOST, "")
    rows = rows.with_columns(
        text=unprefixed,
        is_repost=flag("is_repost") | (unprefixed.str.len_bytes() < text.str.len_bytes()),
        _outcome=pl.when(is_post).then(outcome("kept")).otherwise(outcome("not_posts")),
    ).with_columns(leave_out("deleted", flag("is_deleted")))
    others = _other_columns(piece, _evaluate(table, platform.details).drop(LINE))
    return rows.drop("is_post", "is_deleted", strict=False).hstack(others)
