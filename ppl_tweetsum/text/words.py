"""Cleaning and words, as polars expressions."""

import polars as pl

from ppl_tweetsum.text.languages import STOP_WORDS

LINK = r"(?i:https?://|www\.|pic\.twitter\.com/)\S*"
MENTION = r"\B@\w+"
REPOST = r"^(?:\s*(?:RT|MT) @\w+:?)+"
WORD = r"\d+(?:[.,:]\d+)+|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"


def clean(text: pl.Expr) -> pl.Expr:
    """The text without repost prefix, links and `#` signs, on one line."""
    return (
        text.str.replace_all(f"{REPOST}|{LINK}", " ")
        .str.replace_all(r"\B#\b", "")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
    )


def content_words(text: pl.Expr) -> pl.Expr:
    """The lower-case words and numbers of each text, without stop words, mentions and links."""
    words = (
        text.str.replace_all(rf"{LINK}|{MENTION}|\w*n['’]t\b|['’](?:s|re|ve|ll|d|m)\b", " ")
        .str.to_lowercase()
        .str.extract_all(WORD)
    )
    word = pl.element()
    return words.list.filter(~word.is_in(sorted(STOP_WORDS)) & ~word.str.contains("^[a-z]$"))
