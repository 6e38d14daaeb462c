"""Names for aspects, made of their noun phrases."""

import numpy as np
import polars as pl

PHRASES_PER_ASPECT = 10
LONGEST_PHRASE = 4


def _phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each document's noun phrases from first to last content word; its words, if the corpus has no phrase."""
    is_word = pl.col("word").is_not_null()
    tokens = tokens.with_row_index("position")
    if tokens.filter(is_word)["noun_phrase"].is_null().all():
        tokens = tokens.with_columns(noun_phrase="position")
    phrase = pl.struct("document", "noun_phrase").rle_id()
    word_position = pl.when(is_word).then("position")
    return (
        tokens.drop_nulls("noun_phrase")
        .with_columns(phrase=phrase)
        .filter(
            pl.col("position").is_between(
                word_position.min().over("phrase"), word_position.max().over("phrase")
            )
        )
        .group_by("phrase", maintain_order=True)
        .agg(
            pl.col("document").first(),
            text=pl.col("token") + pl.when("space").then(pl.lit(" ")).otherwise(pl.lit("")),
            length=is_word.sum(),
        )
        .filter(pl.col("length") <= LONGEST_PHRASE)
        .select(
            "document",
            "length",
            text=pl.col("text").list.join("").str.replace_all("#", "").str.strip_chars().str.to_lowercase(),
        )
        .filter(pl.col("text").str.contains(r"\p{L}"))
    )


def aspect_phrases(tokens: pl.DataFrame, document_aspects: np.ndarray) -> dict[int, list[str]]:
    """The phrases that set each aspect apart, best first.

    A phrase in n of an aspect's documents and N of all scores n · (n / N) · √(its words): frequent here,
    rare elsewhere, and specific. A phrase whose words a better one already has, or that adds to them, is left out.
    """
    phrases = _phrases(tokens)
    here = pl.col("documents")
    best = (
        phrases.with_columns(aspect=document_aspects[phrases["document"].to_numpy()])
        .group_by("aspect", "text")
        .agg(pl.col("length").max(), documents=pl.len())
        .with_columns(score=here * (here / here.sum().over("text")) * pl.col("length").sqrt())
        .sort("score", "text", descending=[True, False])
        .group_by("aspect")
        .agg(pl.col("text").head(3 * PHRASES_PER_ASPECT))
    )
    return {aspect: _without_repeats(texts)[:PHRASES_PER_ASPECT] for aspect, texts in best.iter_rows()}


def _without_repeats(phrases: list[str]) -> list[str]:
    kept: dict[str, set[str]] = {}
    for phrase in phrases:
        words = set(phrase.split())
        if not any(words <= other or other <= words for other in kept.values()):
            kept[phrase] = words
    return list(kept)
