"""Keyword queries. Spaces separate the terms that a post must have, and `|` a term's alternatives."""

import re
from collections.abc import Sequence

import polars as pl

from ppl_tweetsum.errors import InputError

LONGEST_QUERY = 10_000

# A letter of a script that sets words apart. Korean has spaces, but joins particles to its nouns.
_UNSPACED = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_SPACED = r"[\w" + "".join(rf"--\p{{scx={script}}}" for script in _UNSPACED) + "]"
# Normalising would glue "TM" to a name, and the marks that build emoji count as letters.
_SIGNS = {"™": " ", "\ufe0f": "", "\u200d": ""}
# What lower-casing leaves of Unicode's case folding, Turkish i, and typographic quotes.
_VARIANTS = {"ß": "ss", "ς": "σ", "i\u0307": "i", "ı": "i", "’": "'", "‘": "'", "“": '"', "”": '"'}


def as_queries(query: str | Sequence[str] | None) -> tuple[str, ...]:
    """One query, several or none, as a tuple. Raises `InputError` for one that holds no keyword."""
    queries = (query,) if isinstance(query, str) else tuple(query or ())
    for each in queries:
        _terms(each)
    return queries


def match_queries(text: pl.Expr, queries: Sequence[str]) -> pl.Expr:
    """Whether a text has every term of at least one query, as a whole word, in any case, with or without `#`.

    >>> posts = pl.DataFrame({"text": ["#FB IPO today", "Facebook's IPO", "fbi ipo", "Facebook"]})
    >>> posts.select(match_queries(pl.col("text"), ["facebook|fb ipo"])).to_series().to_list()
    [True, True, False, False]
    """
    patterns = [list(map(_any_whole_word, _terms(query))) for query in queries]
    found = pl.any_horizontal(
        pl.all_horizontal(pl.field("text").str.contains(pattern) for pattern in query) for query in patterns
    )
    # As a struct's field, the text is folded once and not once per term.
    return pl.struct(text=_fold(text)).struct.with_fields(found=found).struct.field("found")


def _fold(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_SIGNS).str.normalize("NFKC").str.to_lowercase().str.replace_many(_VARIANTS)


def _terms(query: str) -> list[list[str]]:
    if not isinstance(query, str) or re.search("[\ud800-\udfff]", query):
        raise InputError(f"The query {query!r} is not text. Give a string, in UTF-8 on the command line.")
    if len(query) > LONGEST_QUERY:
        raise InputError(f"A query is over the limit of {LONGEST_QUERY:,} characters. Split it into several.")
    folded = re.sub(r"\s*\|\s*", "|", pl.select(_fold(pl.lit(query, pl.String))).item())
    terms = [[word.strip("\"'").lstrip("#") for word in term.split("|")] for term in folded.split()]
    terms = [words for term in terms if (words := list(filter(None, term)))]
    if not terms:
        raise InputError(f'The query {query!r} has no keyword. Write one such as "facebook|fb ipo".')
    return terms


def _any_whole_word(words: list[str]) -> str:
    """A pattern for any of the words. Where one starts or ends in a sign, like "c++", it needs no gap."""
    word = pl.col("word")
    # Words share their gaps, because each copy of that class is costly to compile.
    groups = pl.DataFrame({"word": words}).group_by(
        starts=word.str.contains(f"^{_SPACED}"), ends=word.str.contains(f"{_SPACED}$"), maintain_order=True
    )
    return "|".join(
        f"(?:^|[^{_SPACED}])" * starts + f"(?:{alternatives})" + f"(?:$|[^{_SPACED}])" * ends
        for starts, ends, alternatives in groups.agg(word.str.escape_regex().str.join("|")).iter_rows()
    )
