"""Names for aspects, made of their noun phrases."""

import numpy as np
import polars as pl

from ppl_tweetsum.text.extraction.spans import TOKEN_AND_SPACE

PHRASES_PER_ASPECT = 10
LONGEST_PHRASE = 4


def _phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    """The short noun phrases, without leading stop words; single words, if the corpus has no phrase."""
    is_word = pl.col("word").is_not_null()
    if tokens.filter(is_word)["noun_phrase"].is_null().all():
        tokens = tokens.with_columns(noun_phrase=pl.row_index())
    phrase = pl.col("phrase")
    return (
        tokens.drop_nulls("noun_phrase")
        .select(
            "document",
            is_word=is_word,
            text=TOKEN_AND_SPACE,
            phrase=pl.struct("document", "noun_phrase").rle_id(),
        )
        .filter(phrase == pl.when("is_word").then(phrase).forward_fill())
        .group_by("phrase")
        .agg(pl.col("document").first(), "text", length=pl.col("is_word").sum())
        .with_columns(
            pl.col("text").list.join("").str.replace_all("#", "").str.strip_chars().str.to_lowercase()
        )
        .filter(pl.col("length") <= LONGEST_PHRASE, pl.col("text").str.contains(r"\p{L}"))
    )


def aspect_phrases(tokens: pl.DataFrame, document_aspects: np.ndarray) -> dict[int, list[str]]:
    """The phrases that set each aspect apart, best first.

    A phrase used n times in an aspect and N times in all scores n · (n / N) · √(its words): frequent here,
    rare elsewhere, and specific.
    """
    phrases = _phrases(tokens)
    uses = pl.col("uses")
    best = (
        phrases.with_columns(aspect=document_aspects[phrases["document"].to_numpy()])
        .group_by("aspect", "text")
        .agg(pl.col("length").max(), uses=pl.len())
        .with_columns(score=uses * (uses / uses.sum().over("text")) * pl.col("length").sqrt())
        .sort("score", "text", descending=[True, False])
        .group_by("aspect")
        .agg(pl.col("text").head(3 * PHRASES_PER_ASPECT))
    )
    return {aspect: _without_repeats(texts)[:PHRASES_PER_ASPECT] for aspect, texts in best.iter_rows()}


def _without_repeats(phrases: list[str]) -> list[str]:
    """Drop each phrase that shares most words with an earlier one, or most of that one's, plurals aside."""
    kept: dict[str, set[str]] = {}
    for phrase in phrases:
        words = {word.removesuffix("s") for word in phrase.split()}
        if all(2 * len(words & other) <= min(len(words), len(other)) for other in kept.values()):
            kept[phrase] = words
    return list(kept)
