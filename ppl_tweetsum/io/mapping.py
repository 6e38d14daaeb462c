"""Apply a platform's mapping to a piece of a table."""

import html
import html.entities
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io.account import outcome
from ppl_tweetsum.io.columns import Names, null_where
from ppl_tweetsum.io.handles import REPOST
from ppl_tweetsum.io.platforms import Platform
from ppl_tweetsum.io.platforms.base import MISSING
from ppl_tweetsum.io.withdrawals import notices_of_versions

# Where a row stands in its file, and whether it came with a page only because a result refers to it.
LINE, INCLUDED = "_line", "_included"
_IDENTIFIER = re.compile(r"(^|[ _.])(?i:id|id_str|author)$|[a-z]Id$")
_TYPES = {
    r"^-?(0|[1-9][0-9]{0,14})$": pl.Int64,
    r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]+)?$": pl.Float64,
    r"^(true|True|TRUE|false|False|FALSE)$": pl.Boolean,
}
INTERNAL = ("_time", "_zone", "_outcome", "_withdrawn", "_text_key", "_text_from", "_text")
_RESERVED = ("id", "created_at", "text", *INTERNAL)
# What Reddit shows in place of a title or body, and X in place of a withheld post.
_REMOVED = r"\[ ?(?i:deleted|removed)( by [^\]\n]*)? ?\]"
_PLACEHOLDER = (
    rf"^{_REMOVED}(\n|$)|\n{_REMOVED}$"
    r"|^(This (Tweet|Post|post) from @\w+|@?\w+['’]s account) (has been withheld|is temporarily unavailable)"
)
# Mastodon's "RE:" link to a quoted post, text that is struck out, and hints for pronunciation.
_NOT_SHOWN = (
    r"""<(p|span) class="[^"]*quote-inline[^"]*">.*?</a>|<del>.*?</del>|<s>.*?</s>|<r[tp]>.*?</r[tp]>"""
)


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


class _Fields:
    """Evaluates expressions over paths in one table. Each object is taken apart once."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table, self.names = table, Names(table.columns)
        self.within: dict[str, dict[str, pl.Series]] = {}

    def at(self, path: str) -> pl.Series | None:
        """Return the values at a path, or None if no record has one."""
        parent, _, step = path.rpartition(".")
        value: pl.Series | None
        if name := self.names.find(path):
            value = self.table.get_column(name)
        elif parent:
            if parent not in self.within:
                self.within[parent] = _take_apart(self.at(parent))
            value = self.within[parent].get(step.removesuffix("[]"))
        else:
            return None
        return value if value is not None and value.null_count() < len(value) else None

    def evaluate(self, parts: Mapping[str, pl.Expr | None]) -> pl.DataFrame:
        """Evaluate those expressions for which the table has any value."""
        roots = {name: part.meta.root_names() for name, part in parts.items() if part is not None}
        found = {path: self.at(path) for paths in roots.values() for path in paths}
        usable = [
            name for name, paths in roots.items() if not paths or any(found[x] is not None for x in paths)
        ]
        paths = dict.fromkeys(path for name in usable for path in roots[name])
        values = [self.table[LINE], *(_as_text(found[path], path, len(self.table)) for path in paths)]
        return pl.DataFrame(values).select(LINE, **{name: parts[name] for name in usable})


def _take_apart(value: pl.Series | None) -> dict[str, pl.Series]:
    """Return the fields of objects, or of lists of objects, by name."""
    if value is None:
        return {}
    if isinstance(dtype := value.dtype, pl.List) and isinstance(dtype.inner, pl.Struct):
        fields = (pl.first().list.eval(pl.element().struct[x.name]).alias(x.name) for x in dtype.inner.fields)
        return value.to_frame().select(fields).to_dict()
    return value.struct.unnest().to_dict() if isinstance(dtype, pl.Struct) else {}


def _as_text(value: pl.Series | None, path: str, length: int) -> pl.Series:
    """Cast to text, or to a list of texts if the path has `[]`. Times stay, and empty values are null."""
    dtype = pl.List(pl.String) if "[]" in path else pl.String()
    if value is not None and value.dtype == pl.List(dtype):
        # A frame has real lists where a file's are read as their JSON text.
        joined = pl.element().list.join(",")
        value = value.list.eval(joined) if "[]" in path else value.list.join(",")
    if value is None or value.dtype.is_nested() != dtype.is_nested():
        return pl.Series(path, dtype=dtype).clear(length)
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
        texts = texts.str.replace_all(_NOT_SHOWN, "")
        texts = texts.str.replace_all(r"</li>\s*<li\b[^<>]*>", "\n")
        texts = texts.str.replace_all(r"(\s*</?(p|div|blockquote|pre|[uo]l|h\d|li)\b[^<>]*>\s*)+", "\n\n")
        texts = texts.str.replace_all(r"<br\s*/?>", "\n")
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
    head = [value for value in column.head(50) if value and value not in MISSING]
    for pattern, dtype in _TYPES.items():
        # The head alone rules out most columns of text.
        if all(re.match(pattern, value) for value in head):
            values = null_where(column, column.is_in(MISSING))
            if values.count() and values.str.contains(pattern).all():
                return values.str.to_lowercase() == "true" if dtype == pl.Boolean else values.cast(dtype)
    return column


def _other_columns(piece: Piece, details: pl.DataFrame) -> list[pl.Series]:
    """Return the details, and every column that is not the source of the id, time, text or versions."""
    table, platform, typed = piece
    names = Names(table.columns)
    parts = [
        part for part in (platform.id, platform.time, platform.text, platform.versions) if part is not None
    ]
    sources = [names.find(path) for part in parts for path in part.meta.root_names()]
    others = table.drop(LINE, INCLUDED, "is_repost", *filter(None, sources), *details.columns, strict=False)
    others = others.rename({name: f"{name}_in_file" for name in _RESERVED}, strict=False)
    # In a file of text, what is nested or empty is there only because the mapping asked for it.
    texts = [*details, *([] if typed else others.drop(cs.nested()))]
    return [*(_infer_type(column) for column in texts if column.count()), *(others if typed else [])]


def _parts(fields: _Fields, platform: Platform) -> pl.DataFrame:
    """Evaluate the mapping. The result has `id` and `text` even if the table has neither."""
    parts = {
        "id": platform.id,
        "_time": platform.time,
        "text": platform.text,
        "is_repost": platform.is_repost,
        "is_post": platform.is_post,
        "is_deleted": platform.is_deleted,
        "is_private": platform.is_private,
        "versions": platform.versions,
        "_zone": platform.zone,
        "_text_from": platform.text_from,
        "_text_key": platform.text_key,
    }
    rows = fields.evaluate(parts)
    return rows.with_columns(
        (pl.col(name) if name in rows else pl.lit(None)).cast(pl.String).alias(name)
        for name in ("id", "text")
    )


def _notices(fields: _Fields, platform: Platform) -> Iterator[pl.DataFrame]:
    """Yield the notices that the records give, for each kind of event that is among them."""
    subjects = fields.evaluate({str(n): event.subject for n, event in enumerate(platform.events)})
    for subject in subjects.drop(LINE):
        if subject.count():
            cause, counted_as, about, _, at, active = platform.events[int(subject.name)]
            found = fields.evaluate({"at": at}).with_columns(subject.alias(about)).drop_nulls(about)
            yield found.with_columns(cause=pl.lit(cause), outcome=pl.lit(counted_as), active=active)


def _is_placeholder(texts: pl.Series) -> pl.Series:
    # The ends alone rule out nearly every text.
    found = texts.str.ends_with("]") | texts.str.starts_with("[") | texts.str.ends_with("more.")
    rows = found.arg_true()
    return found.scatter(rows, texts.gather(rows).str.contains(_PLACEHOLDER))


def _is_last_version(rows: pl.DataFrame, included: pl.Series) -> pl.Expr:
    """Test whether a record is the last version of a result that an edit has replaced."""
    if "versions" not in rows:
        return pl.lit(False)
    last = pl.col("versions").str.extract(r"\d\D+(\d+)\D*$")
    is_repost = rows["is_repost"].fill_null(False) if "is_repost" in rows else False
    return pl.col("id").is_in(last.filter((last != pl.col("id")) & ~(included | is_repost)).implode())


def map_piece(piece: Piece, include_private: bool) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """Return a row for each record, and the notices among the records.

    A row has `LINE`, `id`, `text`, `is_repost`, some of `INTERNAL`, and the file's other columns.
    """
    table, platform, _ = piece
    rows = _parts(fields := _Fields(table), platform)

    def flag(name: str) -> pl.Expr:
        return pl.col(name).fill_null(False) if name in rows else pl.lit(name == "is_post")

    is_post = flag("is_post") & pl.any_horizontal(
        cs.by_name("id", "_time", "text", require_all=False).is_not_null()
    )
    if INCLUDED in table:
        is_post &= ~table[INCLUDED] | _is_last_version(rows, table[INCLUDED])
    text = _tidy(rows["text"].fill_null(""), platform.markup)
    unprefixed = text.str.replace(REPOST, "")
    is_placeholder = _is_placeholder(unprefixed)
    notices = [*_notices(fields, platform), *map(notices_of_versions, rows.select(cs.matches("^versions$")))]
    rows = rows.with_columns(
        text=unprefixed.set(is_placeholder, "") if is_placeholder.any() else unprefixed,
        is_repost=flag("is_repost") | (unprefixed.str.len_bytes() < text.str.len_bytes()),
        _outcome=pl.when(is_post).then(outcome("kept")).otherwise(outcome("not_posts")),
        _withdrawn=pl.when(flag("is_deleted") | is_placeholder)
        .then(pl.lit("deleted"))
        .when(flag("is_private") & (not include_private))
        .then(pl.lit("private")),
    )
    others = _other_columns(piece, fields.evaluate(platform.details).drop(LINE))
    return rows.drop("is_post", "is_deleted", "is_private", "versions", strict=False).hstack(others), notices
