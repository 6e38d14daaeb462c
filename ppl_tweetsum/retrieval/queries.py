"""Keyword queries. Spaces separate the terms that a post must have, and `|` a term's alternatives."""

import re
from collections.abc import Sequence

import polars as pl

from ppl_tweetsum.errors import InputError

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
    patterns = [["|".join(map(_whole_word, term)) for term in _terms(query)] for query in queries]
    found = pl.any_horizontal(
        pl.all_horizontal(pl.field("text").str.contains(pattern) for pattern in query) for query in patterns
    )
    # As a struct's field, the text is folded once and not once per term.
    return pl.struct(text=_fold(text)).struct.with_fields(found=found).struct.field("found")


def _fold(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_SIGNS).str.normalize("NFKC").str.to_lowercase().str.replace_many(_VARIANTS)


def _terms(query: str) -> list[list[str]]:
    folded = re.sub(r"\s*\|\s*", "|", pl.select(_fold(pl.lit(query, pl.String))).item() or "")
    terms = [[word.strip("\"'").lstrip("#") for word in term.split("|")] for term in folded.split()]
    terms = [words for term in terms if (words := list(filter(None, term)))]
    if not terms:
        raise InputError(f'The query {query!r} has no keyword. Write one such as -q "facebook|fb ipo".')
    return terms


def _whole_word(word: str) -> str:
    """A pattern for the word. Where it starts or ends in a sign, as "c++" does, that side needs no gap."""
    starts, ends = pl.Series([word[0], word[-1]]).str.contains(_SPACED)
    return f"(?:^|[^{_SPACED}])" * starts + pl.escape_regex(word) + f"(?:$|[^{_SPACED}])" * ends
