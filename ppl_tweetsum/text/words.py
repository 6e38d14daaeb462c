"""Cleaning, words and languages. Nothing here needs a tagger."""

from collections.abc import Callable

import numpy as np
import polars as pl

from ppl_tweetsum.io.handles import MENTION, REPOST
from ppl_tweetsum.text.languages import CHAT, common_stop_words, is_foreign_stop_word, languages_of
from ppl_tweetsum.text.rows import Lists, batches, distinct

# Python, and so spaCy, counts four control characters as white space too.
BLANK, INK = r"[\s\x1c-\x1f]", r"[^\s\x1c-\x1f]"
LINK = rf"(?i:https?:/|(?-u:\b)www\.|(?:[a-z0-9-]+\.)+(?:com|org|net|co|ly|me|be|gl)/){INK}*"
CUT_OFF = r"(?:…|\.\.\.)\s*(?:(?:ht\S*|[#@]\S*|via)\s*)*$"

_LETTER = r"[\p{L}--\p{Han}--\p{scx=Hiragana}--\p{scx=Katakana}]"
WORD = "|".join(
    [
        r"\d+(?i:st|nd|rd|th|(?:[.,:．：]\d+)*)",
        r"(?i:[a-z]*n['’]t|(?:[a-z]\.){2,})",
        rf"{_LETTER}(?:{_LETTER}|[\p{{M}}²³₀-₉\u200c\u200d--\ufe0f]|\d+(?:\.\d+)*)*",
        # Chinese and Japanese have no spaces. Most of their words are two ideographs or a run of katakana.
        r"[\p{Han}--的了是]{1,2}|[\p{Katakana}ーｰﾞﾟ]+|\p{Hiragana}+",
    ]
)
# Single letters, negated auxiliaries, and hiragana, which mostly spells particles and inflections.
_GRAMMAR = r"^[\p{Latin}\p{Cyrillic}\p{Greek}]$|n['’]t$|^\p{Hiragana}"
_CONTRACTED = r"(?i)^(?:[a-z]*n['’]t|(?:ai|are|ca|is|was|were|wo|do|does|did|ha[ds]|have|[a-z]+ould)nt)$"
# Longer stop words in capitals are emphasis: "PLEASE", "NEVER".
_ACRONYM = r"^\p{Lu}{2,3}$"


def clean(text: pl.Expr) -> pl.Expr:
    """Put the text on one line, without repost prefix, links and the `#` of hashtags.

    >>> pl.select(clean(pl.lit("RT @desk: Fire in #Leeds https://t.co/x"))).item()
    'Fire in Leeds'
    """
    return (
        text.str.replace_all(f"{REPOST}|{LINK}", " ")
        .str.replace_all(r"#(\p{L})", "$1")
        .str.replace_all(r"\s{2,}|[\s-- ]", " ")
        .str.strip_chars()
    )


def written_words(text: pl.Expr) -> pl.Expr:
    """List the words and numbers outside links and mentions, as they are written."""
    return text.str.replace_all(f"{LINK}|{MENTION}", " ").str.extract_all(WORD)


def all_words(text: pl.Expr) -> pl.Expr:
    """List `written_words` in lower case and Unicode's form NFKC, with the stop words."""
    return written_words(text).list.eval(_folded(pl.element()))


def read_words(texts: pl.Series) -> Lists:
    """Return the `written_words` of `texts`."""
    return Lists.of(pl.select(written_words(pl.lit(texts))).to_series())


def folded(written: Lists) -> Lists:
    """Spell `written` words as `all_words` does. Several of the values may then be the same."""
    return written._replace(values=pl.select(_folded(pl.lit(written.values))).to_series())


def guess_language(text: pl.Expr) -> pl.Expr:
    """Guess each text's two-letter language code. It is null where the text gives too little sign of one.

    >>> pl.select(guess_language(pl.lit("Sismo en la costa"))).item()
    'es'
    """
    return _in_batches(text, lambda texts: languages_of(folded(read_words(texts))), pl.String())


def content_words(text: pl.Expr, language: str = "en") -> pl.Expr:
    """List each text's words and numbers in order, less the stop words of English and of its own language.

    A text that gives too little sign of its own language is taken to be in `language`. An acronym that is
    spelled like a stop word counts, unless the text is written in capitals.

    >>> pl.select(content_words(pl.lit("The #IPO is priced at $38 in the US, says @desk"))).item().to_list()
    ['ipo', 'priced', '38', 'us', 'says']
    """

    def keep_content(texts: pl.Series) -> pl.Series:
        written = read_words(texts)
        kept = content_of(written, writing_styles(written, language), language).to_series()
        return pl.select(pl.when(texts.is_not_null()).then(kept)).to_series()

    return _in_batches(text, keep_content, pl.List(pl.String))


def _in_batches(text: pl.Expr, work: Callable[[pl.Series], pl.Series], dtype: pl.DataType) -> pl.Expr:
    def on_all(texts: pl.Series) -> pl.Series:
        return pl.concat(work(batch) for _, batch in batches(texts, "Reading words"))

    return text.map_batches(on_all, dtype, is_elementwise=True)


def writing_styles(written: Lists, expected: str) -> pl.DataFrame:
    """Find what decides which of a text's `written_words` count: its `language`, and if it is `in_capitals`.

    A text is in capitals if it has no word with a small letter, or more long words without one.
    """
    small, capital = (written.counts(written.values.str.contains(x)) for x in (r"\p{Ll}", r"^\p{Lu}{4,}$"))
    language = languages_of(folded(written), expected)
    return pl.DataFrame({"language": language, "in_capitals": (small == 0) | (capital > small)})


def plain_tokens(texts: pl.Series, hashes: bool = False) -> pl.DataFrame:
    """Cut texts into words and signs without a tagger: a row for each `token`, with its `text` and `word`.

    A link or a mention is the sign @, and a contracted "not" stands alone. So does a #, with `hashes`.

    >>> plain_tokens(pl.Series(["#Leeds isn't shut, @desk"])).select("token", "word").rows()
    [('Leeds', 'leeds'), ("n't", None), ('shut', 'shut'), (',', None), ('@', None)]
    """
    plain = texts.str.replace_all(f"{LINK}|{MENTION}", " @ ")
    sign = r"\S" if hashes else r"[^\s#]"
    tokens = Lists.of(plain.str.extract_all(rf"['’][sS](?-u:\b)|{WORD}|{sign}"))
    is_word = tokens.values.str.contains(f"^(?:{WORD})")
    words = _in_counted_forms(tokens, writing_styles(tokens.keeping(is_word), "en"), "en")
    token = tokens.values.str.replace(_CONTRACTED, "n't").gather(tokens.value)
    word = pl.when(is_word.gather(tokens.value)).then(words.values.gather(words.value))
    return pl.select(text=pl.Series(tokens.owner, dtype=pl.UInt32), token=token, word=word)


def content_of(written: Lists, styles: pl.DataFrame, expected: str) -> Lists:
    """Keep the `written` words that count, in the form in which they do, given their `writing_styles`."""
    words = _in_counted_forms(written, styles, expected)
    return words.keeping(words.values.is_not_null())


def _in_counted_forms(written: Lists, styles: pl.DataFrame, expected: str) -> Lists:
    styles = styles.with_columns(pl.col("language").fill_null(expected))
    style = distinct(styles.hash_rows())[1]
    first, case = distinct(pl.Series(style[written.owner] * np.int64(len(written.values)) + written.value))
    cases = styles[written.owner[first]].with_columns(written=written.values.gather(written.value[first]))
    return written._replace(values=counted_forms(cases), value=case)


def counted_forms(words: pl.DataFrame) -> pl.Series:
    """Return the form in which each `written` word counts, or null, given its text's `writing_styles`."""
    written, word = pl.col("written"), pl.col("word")
    words = words.with_columns(word=_folded(written))
    is_content = ~is_stop_word(word) & ~is_foreign_stop_word(words["word"], words["language"])
    counts = is_content | (_may_be_acronym(written) & ~pl.col("in_capitals"))
    return words.select(pl.when(counts).then(word)).to_series()


def candidate_words(prose: pl.Expr) -> pl.Expr:
    """List, as written, the words of a piece without links or mentions that would count in some text."""
    word = pl.element()
    return prose.str.extract_all(WORD).list.filter(~is_stop_word(_folded(word)) | _may_be_acronym(word))


def bare(word: pl.Expr) -> pl.Expr:
    """Spell a word in lower case and without accents."""
    return word.str.to_lowercase().str.normalize("NFD").str.replace_all(r"\p{M}", "").str.replace("’", "'")


def stem(word: pl.Expr) -> pl.Expr:
    """Cut a word to the letters that its forms share, in any language with endings. A number stays whole."""
    return pl.when(word.str.contains(r"^\d")).then(word.str.replace_all(",", "")).otherwise(word.str.head(5))


def is_stop_word(word: pl.Expr) -> pl.Expr:
    """Tell whether a word in lower case is a stop word whatever the language of its text."""
    return word.is_in(common_stop_words()) | word.str.contains(_GRAMMAR)


def _may_be_acronym(written: pl.Expr) -> pl.Expr:
    return written.str.contains(_ACRONYM) & ~written.is_in([word.upper() for word in CHAT])


def _folded(written: pl.Expr) -> pl.Expr:
    return written.str.normalize("NFKC").str.to_lowercase()
