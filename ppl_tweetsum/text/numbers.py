"""Texts as sequences of words, signs and numbers, in which a number has its value however it is written."""

import re

import numpy as np
import polars as pl
from text_to_num import alpha2digit

from ppl_tweetsum.io.handles import MENTION, REPOST
from ppl_tweetsum.text.languages import languages_of
from ppl_tweetsum.text.rows import Lists
from ppl_tweetsum.text.words import LINK, WORD, folded, read_words

SPELLED_LANGUAGES = ("en", "es", "pt", "it", "fr", "de", "nl")
"""Those in which numbers may be written as words."""
A_LINK, A_MENTION = "\x01", "\x02"

_DIGITS = r"[0-9]{1,3}(?: [0-9]00)+\b|[0-9]+(?:[.,][0-9]+)*"
# In digits, "3 million" has become "3 1000000". The converter leaves the Italian plurals as they are.
_MULTIPLE = r"(?i:k|m|bn| ?mila| milioni)\b| 10{2,9}\b"
_ORDINAL = r"(?:st|nd|rd|th|º|ª|ème|e)\b"
_PAIR = r"[0-9]{1,3} ?[-–x] ?[0-9]{1,3}\b"
_TOKEN = rf"[0-9]+(?::[0-9]+)+|{_PAIR}|(?:{_DIGITS})(?:{_MULTIPLE}|{_ORDINAL})?|{WORD}|\S"
# The converter would make 100 of "hundreds". It does not know "hundredsz".
_VAGUE = r"(?i)\b(hundreds|thousands|cientos|miles)\b"
_RELATIVES = ["es", "pt", "it", "fr"]
_DOZEN = "(?:dozen|docenas?|d[úu]zias?|dozzin[ae]|douzaines?)"
_HALF = "half[ -]a|(?:a )?half|media|meia|mezza|(?:1 |une )?demi"
_DOZENS = re.compile(rf"(?i)\b(?:(?P<half>{_HALF})|(?P<count>[0-9]{{1,2}})|a|un[ae]|uma)[ -]{_DOZEN}\b")
_SUFFIXES = {"k": "1000", "m": "1000000", "bn": "1000000000", "mila": "1000", "milioni": "1000000"}


def cut_with_numbers(texts: pl.Series) -> pl.DataFrame:
    """Return a row for each `token` of each `text`, with a number's `value`, and the `second` of a pair.

    `token` is an enum. A link and a mention are one sign each. A text that gives too little sign of its
    language is taken to be in the commonest language of the others.

    >>> numbers = cut_with_numbers(pl.Series(["Twenty-four of 1,200 hurt, 1.5 million watch the 2-1"]))
    >>> numbers.drop_nulls("value").select("value", "second").rows()
    [(24.0, None), (1200.0, None), (1500000.0, None), (2.0, 1.0)]
    """
    plain = texts.str.replace(REPOST, "").str.replace_all(LINK, A_LINK).str.replace_all(MENTION, A_MENTION)
    plain = plain.str.replace_all(_VAGUE, "${1}z").str.replace_all("&amp;", "&", literal=True)
    words = folded(read_words(texts))
    plain = _without_dozens(in_digits(plain.str.normalize("NFKC"), words, _languages(words)))
    tokens = Lists.of(plain.str.extract_all(_TOKEN))
    types = tokens.values.to_frame("token")
    numbers = _with_values(types.filter(pl.col("token").str.contains("^[0-9]")))
    types = types.join(numbers, "token", "left", maintain_order="left").cast(
        {"token": pl.Enum(tokens.values)}
    )
    return types[tokens.value].insert_column(0, pl.Series("text", tokens.owner, pl.UInt32))


def _languages(words: Lists) -> pl.Series:
    """Guess each text's language. The commonest fills the gaps, and wins a tie with a relative."""
    guessed = languages_of(words)
    commonest = str(guessed.drop_nulls().mode().min() or "en")
    if commonest in _RELATIVES:
        is_tie = guessed.is_in(_RELATIVES) & (languages_of(words, commonest) == commonest)
        guessed = guessed.set(is_tie.fill_null(False), commonest)
    return guessed.fill_null(commonest)


def _without_dozens(texts: pl.Series) -> pl.Series:
    """Multiply out "2 dozen", "a dozen" and "half a dozen". Bare "dozens" are no number."""

    def product(found: re.Match[str]) -> str:
        return str(6 if found["half"] else 12 * int(found["count"] or 1))

    rows = texts.str.contains(f"(?i){_DOZEN}").arg_true()
    multiplied = [_DOZENS.sub(product, text) for text in texts.gather(rows)]
    return texts.clone().scatter(rows, pl.Series(multiplied, dtype=pl.String))


def in_digits(texts: pl.Series, words: Lists, languages: pl.Series) -> pl.Series:
    """Write the numbers of `texts` in digits, given the `words` of each in lower case, and its language."""
    converted = texts.clone()
    for code in set(SPELLED_LANGUAGES).intersection(languages.unique()):
        is_in_language = (languages == code).to_numpy()
        used = np.zeros(len(words.values), bool)
        used[words.value[is_in_language[words.owner]]] = True
        # Few texts have a number word, so the converter is asked which those are. "o" is one only in a row.
        asked = words.values.filter(used).unique()
        numerals = [word for word in asked if alpha2digit(twice := f"{word} {word}", code, 0) != twice]
        rows = np.flatnonzero(words.counts(words.values.is_in(numerals)) * is_in_language)
        converted.scatter(rows, pl.Series([alpha2digit(x, code, 0) for x in texts[rows]], dtype=pl.String))
    return converted


def _with_values(numbers: pl.DataFrame) -> pl.DataFrame:
    pattern = rf"^(?<first>{_DIGITS})(?:(?<multiple>{_MULTIPLE})|{_ORDINAL}| ?[-–x] ?(?<second>[0-9]+))?$"
    first, multiple = pl.col("first"), pl.col("multiple").str.strip_chars().str.to_lowercase()
    # A mark before three digits sets thousands apart, whichever mark the writer's language uses.
    has_thousands = first.str.contains(r"^[1-9][0-9]{0,2}(?:[., ][0-9]{3})+$")
    digits = (
        pl.when(has_thousands).then(first.str.replace_all(r"\D", "")).otherwise(first.str.replace(",", "."))
    )
    return numbers.with_columns(pl.col("token").str.extract_groups(pattern).struct.unnest()).select(
        "token",
        value=(
            digits.cast(pl.Float64, strict=False) * multiple.replace(_SUFFIXES).cast(pl.Float64).fill_null(1)
        ).round(6),
        second=pl.col("second").cast(pl.Float64),
    )
