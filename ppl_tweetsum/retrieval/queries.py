"""Keyword queries, written as in a search box.

From the weakest bond to the strongest: spaces join terms that a post must all have, `OR` alternatives, `AND`
terms again, and `|` alternatives again. `-` or `NOT` negates, brackets group, and quotes make a phrase.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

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


_LEVELS: tuple[tuple[str | None, Literal["all", "any"]], ...] = (
    (None, "all"),
    ("OR", "any"),
    ("AND", "all"),
    ("|", "any"),
)
_OPERATORS = ("OR", "AND", "|", ")")
# Brackets within a word, as in f(x), belong to it.
_INNER = r'\([^\s|()"]*\)'
_TOKEN = rf'"[^"]*"|\||-(?=[\w"(#@$])|(?:{_INNER}(?=[^\s|()"]))?[^\s|()"](?:[^\s|()"]|{_INNER})*|[()]'
_DEEPEST = 20


class _Group(NamedTuple):
    """Terms of which a text must have all, any or none. A term is a word, a phrase or another group."""

    needs: Literal["all", "any", "none"]
    terms: list["str | _Group"]


def as_queries(query: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return one query, several or none as a tuple. Raise `InputError` for one that cannot be used."""
    queries = (query,) if isinstance(query, str) else tuple(query or ())
    for each in queries:
        _parse(each)
    return queries


def match_queries(text: pl.Expr, queries: Sequence[str]) -> pl.Expr:
    """Test whether a text matches one of the queries, by whole words in any case, with or without `#`.

    >>> posts = pl.DataFrame({"text": ["#FB IPO today", "Facebook's IPO", "fbi ipo", "Facebook"]})
    >>> posts.select(match_queries(pl.col("text"), ["facebook|fb ipo"])).to_series().to_list()
    [True, True, False, False]
    """
    return _match(text, _Group("any", list(map(_parse, queries))))


def has_negated_term(text: pl.Expr, queries: Sequence[str]) -> pl.Expr:
    """Test whether a text has a term that one of the queries rules out, such as `spam` in `flood -spam`."""

    def ruled_out(term: str | _Group) -> Iterator[str | _Group]:
        if isinstance(term, _Group):
            yield from term.terms if term.needs == "none" else (x for y in term.terms for x in ruled_out(y))

    terms = [term for query in queries for term in ruled_out(_parse(query))]
    return _match(text, _Group("any", terms)) if terms else pl.repeat(False, pl.len())


def _match(text: pl.Expr, query: _Group) -> pl.Expr:
    def has(group: _Group) -> pl.Expr:
        words = [term for term in group.terms if isinstance(term, str)]
        alternatives = [[word] for word in words] if group.needs == "all" else [words] * bool(words)
        tests = [pl.field("text").str.contains(_any_whole_word(each)) for each in alternatives]
        tests += [has(term) for term in group.terms if isinstance(term, _Group)]
        if group.needs == "all":
            return pl.all_horizontal(tests)
        return pl.any_horizontal(tests) if group.needs == "any" else ~pl.any_horizontal(tests)

    # As a struct's field, the text is folded once and not once per term.
    return pl.struct(text=_fold(text)).struct.with_fields(found=has(query)).struct.field("found")


def _fold(text: pl.Expr) -> pl.Expr:
    # Normalising is slow, and does nothing to ASCII.
    other = pl.when(text.str.len_bytes() > text.str.len_chars()).then(text).str.replace_many(_SIGNS)
    folded = other.str.normalize("NFKC").str.to_lowercase().str.replace_many(_VARIANTS)
    return pl.coalesce(folded, text.str.to_lowercase())


def _parse(query: str) -> str | _Group:
    if not isinstance(query, str) or re.search("[\ud800-\udfff]", query):
        raise InputError(f"The query {query!r} is not text. Give a string, in UTF-8 on the command line.")
    if len(query) > LONGEST_QUERY:
        raise InputError(f"A query is over the limit of {LONGEST_QUERY:,} characters. Split it into several.")
    spelled = re.sub("[“”„＂]", '"', unicodedata.normalize("NFKC", query.replace("™", " ")))
    # A dash that stands alone negates nothing.
    tokens = re.findall(_TOKEN, re.sub(r"(?<!\S)-(?!\S)", " ", spelled))[::-1]

    def refusal(problem: str) -> InputError:
        return InputError(f'The query {query!r} {problem}. Write one such as "facebook|fb ipo".')

    def joined(level: int, depth: int) -> str | _Group | None:
        if level == len(_LEVELS):
            return single(depth)
        operator, needs = _LEVELS[level]
        terms = [joined(level + 1, depth)]
        while tokens and (tokens[-1] == operator if operator else tokens[-1] != ")"):
            if operator:
                tokens.pop()
            terms.append(joined(level + 1, depth))
        if None in terms and len(terms) > 1 and operator in ("OR", "AND"):
            raise refusal(f'has {operator} without a term on each side; the word is "{operator}" in quotes')
        found = [term for term in terms if term]
        return _Group(needs, found) if len(found) > 1 else next(iter(found), None)

    def single(depth: int) -> str | _Group | None:
        if depth > _DEEPEST:
            raise refusal(f"is nested over {_DEEPEST} deep")
        if not tokens or tokens[-1] in _OPERATORS:
            return None
        token = tokens.pop()
        if token in ("-", "NOT"):
            term = joined(len(_LEVELS) - 1, depth + 1)
            return term and _Group("none", [term])
        if token == "(":
            term = joined(0, depth + 1)
            if not tokens:
                raise refusal("has a bracket that is not closed; to look for one, put the term in quotes")
            tokens.pop()
            return term
        words = pl.select(_fold(pl.lit(token.strip('"'), pl.String))).item().split()
        return " ".join(filter(None, (word.strip("'").lstrip("#") for word in words))) or None

    parsed = joined(0, 0)
    if tokens:
        raise refusal("has a bracket that was not opened; to look for one, put the term in quotes")
    if parsed is None or _matches_anything(parsed):
        raise refusal("has no keyword" if parsed is None else "has no keyword that a post must have")
    return parsed


def _matches_anything(term: str | _Group) -> bool:
    """Tell whether even an empty text would match."""
    if isinstance(term, str):
        return False
    inner = map(_matches_anything, term.terms)
    return all(inner) if term.needs == "all" else any(inner) == (term.needs == "any")


def _any_whole_word(words: list[str]) -> str:
    """Make a pattern for any of the words or phrases. An end that is a sign, as in "c++", needs no gap."""
    word = pl.col("word")
    spelled = word.str.escape_regex().str.replace_all(" ", r"\W+", literal=True)
    # Words share their gaps, because each copy of that class is costly to compile.
    groups = pl.DataFrame({"word": words}).group_by(
        starts=word.str.contains(f"^{_SPACED}"), ends=word.str.contains(f"{_SPACED}$"), maintain_order=True
    )
    return "|".join(
        f"(?:^|[^{_SPACED}])" * starts + f"(?:{alternatives})" + f"(?:$|[^{_SPACED}])" * ends
        for starts, ends, alternatives in groups.agg(spelled.str.join("|")).iter_rows()
    )
