"""Cleaning, words and languages, as polars expressions. Nothing here needs a tagger."""

import polars as pl

from ppl_tweetsum.text.languages import STOP_WORDS, is_foreign_stop_word, languages_of

LINK = r"(?i:https?:/|(?-u:\b)www\.|(?:[a-z0-9-]+\.)+(?:com|org|net|co|ly|me|be|gl)/)\S*"
# Names on Bluesky and Mastodon end in a domain.
MENTION = r"@[A-Za-z0-9_]+(?:(?:@[A-Za-z0-9]+)?(?:[.-][A-Za-z0-9]+)*\.[a-z]{2,})?"
CUT_OFF = r"(?:…|\.\.\.)\s*(?:(?:ht\S*|[#@]\S*|via)\s*)*$"
REPOST = r"^(?:\s*(?:RT|MT) @\S+ ?)+"

_LETTER = r"[\p{L}--\p{Han}--\p{scx=Hiragana}--\p{scx=Katakana}]"
WORD = "|".join(
    [
        r"\d+(?i:st|nd|rd|th|(?:[.,:]\d+)*)",
        r"(?i:[a-z]*n['’]t|(?:[a-z]\.){2,})",
        rf"{_LETTER}(?:{_LETTER}|[\p{{M}}\u200c\u200d--\ufe0f]|\d+(?:\.\d+)*)*",
        # Chinese and Japanese have no spaces. Most of their words are two ideographs or a run of katakana.
        r"[\p{Han}--的了是]{1,2}|[\p{Katakana}ーｰﾞﾟ]+|\p{Hiragana}+",
    ]
)
# Single letters, negated auxiliaries, and hiragana, which mostly spells particles and inflections.
_GRAMMAR = r"^[\p{Latin}\p{Cyrillic}\p{Greek}]$|n['’]t$|^\p{Hiragana}"
_CLITICS = ["ll", "re", "ve"]


def clean(text: pl.Expr) -> pl.Expr:
    """The text on one line, without repost prefix, links and the `#` of hashtags.

    >>> pl.select(clean(pl.lit("RT @desk: Fire in #Leeds https://t.co/x"))).item()
    'Fire in Leeds'
    """
    return (
        text.str.replace_all(f"{REPOST}|{LINK}", " ")
        .str.replace_all(r"#(\p{L})", "$1")
        .str.replace_all(r"\s{2,}|[\s-- ]", " ")
        .str.strip_chars()
    )


def all_words(text: pl.Expr) -> pl.Expr:
    """The words and numbers outside links and mentions, in lower case and Unicode's form NFKC."""
    plain = text.str.replace_all(f"{LINK}|{MENTION}|™", " ")
    return plain.str.normalize("NFKC").str.to_lowercase().str.extract_all(WORD)


def candidate_words(text: pl.Expr) -> pl.Expr:
    """Those of `all_words` that are content words unless their own language makes them stop words."""
    return all_words(text).list.filter(_is_content(pl.element()))


def _is_content(word: pl.Expr) -> pl.Expr:
    return ~word.is_in([*STOP_WORDS, *_CLITICS]) & ~word.str.contains(_GRAMMAR)


def guess_language(text: pl.Expr) -> pl.Expr:
    """Each text's two-letter language code, or null where it gives too little sign of one.

    >>> pl.select(guess_language(pl.lit("Sismo en la costa"))).item()
    'es'
    """
    return all_words(text).map_batches(languages_of, pl.String, is_elementwise=True)


def content_words(text: pl.Expr) -> pl.Expr:
    """Each text's words and numbers in order, less the stop words of English and of its own language.

    >>> pl.select(content_words(pl.lit("The #IPO is priced at $38, says @desk"))).item().to_list()
    ['ipo', 'priced', '38', 'says']
    """
    return all_words(text).map_batches(_drop_stop_words, pl.List(pl.String), is_elementwise=True)


def _drop_stop_words(words: pl.Series) -> pl.Series:
    word, language = pl.col("word"), pl.col("language")
    rows = pl.DataFrame({"word": words, "language": languages_of(words)}).with_row_index("text")
    rows = rows.with_columns(word.list.filter(_is_content(pl.element())))
    foreign = rows.filter(language != "en").explode("word")
    is_stop = is_foreign_stop_word(foreign["word"], foreign["language"])
    kept = foreign.with_columns(pl.when(~is_stop).then(word)).group_by("text").agg(word.drop_nulls())
    return rows.update(kept, on="text")["word"]
