"""Names for aspects, made of the noun phrases of their reports."""

import numpy as np
import polars as pl
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.text.extraction.spans import TOKEN_AND_SPACE
from ppl_tweetsum.text.obscenities import are_obscene

PHRASES_PER_ASPECT = 10
LONGEST_PHRASE = 4
EVERYWHERE = 0.9
"""A word of this share of the documents names nothing, if there are at least `FEWEST_TO_TELL`."""
FEWEST_TO_TELL = 5
REPORTS_READ = 200
"""An aspect is named after this many of its reports, the likeliest."""
LEAST_NEWS = 0.3


def aspect_phrases(
    corpus: Corpus, document_aspects: Int[np.ndarray, " document"], news: Float[np.ndarray, " document"]
) -> dict[int, list[str]]:
    """Return the phrases that set each aspect's reports apart, best first. Chatter has no say.

    A phrase whose reports weigh n in an aspect and N in all scores n · (n / N) · √(its words): frequent
    here, rare elsewhere, and specific.
    """
    documents = pl.DataFrame({"aspect": document_aspects, "news": news}).with_row_index("document")
    reports = documents.filter(pl.col("news") > min(LEAST_NEWS, news.max() / 2)).filter(
        pl.col("news").rank("ordinal", descending=True).over("aspect") <= REPORTS_READ
    )
    phrases = _phrases(corpus.tokens_of(reports["document"].to_numpy()), _everywhere(corpus))
    uses = pl.col("uses")
    best = (
        phrases.unique(["document", "text"])
        .join(reports, "document")
        .group_by("aspect", "text")
        # In whole numbers, whose sum does not depend on the order of adding.
        .agg(pl.col("length").max(), uses=(100 * pl.col("news")).cast(pl.Int64).sum() + 1)
        .with_columns(score=uses * (uses / uses.sum().over("text")) * pl.col("length").sqrt())
        .sort("score", "text", descending=[True, False])
        .group_by("aspect")
        .agg(pl.col("text").head(3 * PHRASES_PER_ASPECT))
    )
    return {aspect: _without_repeats(texts)[:PHRASES_PER_ASPECT] for aspect, texts in best.iter_rows()}


def _everywhere(corpus: Corpus) -> list[str]:
    least, words = max(EVERYWHERE * corpus.num_documents, FEWEST_TO_TELL), corpus.content_words
    frequent = words["word"].value_counts().filter(pl.col("count") >= least)
    words = words.join(frequent, "word", "semi")
    return words.unique().group_by("word").len().filter(pl.col("len") >= least)["word"].to_list()


def _phrases(tokens: pl.DataFrame, left_out: list[str]) -> pl.DataFrame:
    """Find the short noun phrases, from their first word to their last; single words, if there are none.

    Tokens that hyphens join stay together: "90-metre section". Obscene phrases are left out.
    """
    is_word, phrase = pl.col("word").is_not_null(), pl.col("phrase")
    if tokens.filter(is_word)["noun_phrase"].is_null().all():
        tokens = tokens.with_columns(noun_phrase=pl.row_index())
    is_tight = ~pl.col("space") & ~pl.col("document").is_last_distinct()
    is_hyphen = (pl.col("token") == "-") & is_tight & is_tight.shift(fill_value=False)
    tokens = tokens.with_columns(compound=(~is_hyphen & ~is_hyphen.shift(fill_value=False)).cum_sum())
    tokens = tokens.with_columns(
        pl.col("noun_phrase").max().over("compound"), in_word=is_word.any().over("compound")
    )
    noun_phrase = pl.when(~pl.col("word").is_in(left_out).fill_null(False)).then("noun_phrase")
    with_word = pl.when("in_word").then(phrase)
    phrases = (
        tokens.with_columns(noun_phrase=noun_phrase)
        .with_columns(
            is_word=is_word, text=TOKEN_AND_SPACE, phrase=pl.struct("document", "noun_phrase").rle_id()
        )
        .drop_nulls("noun_phrase")
        .filter(phrase == with_word.forward_fill(), phrase == with_word.backward_fill())
        .group_by("phrase")
        .agg(pl.col("document").first(), "text", length=pl.col("is_word").sum())
        .with_columns(pl.col("text").list.join(""))
        .filter(pl.col("length") <= LONGEST_PHRASE, pl.col("text").str.contains(r"\p{L}"))
    )
    texts = tokens.group_by("document", maintain_order=True).agg(text=TOKEN_AND_SPACE.str.join(""))["text"]
    return phrases.remove(are_obscene(phrases["text"], texts)).with_columns(
        pl.col("text").str.replace_all("#", "").str.strip_chars().str.strip_chars("-").str.to_lowercase()
    )


def _without_repeats(phrases: list[str]) -> list[str]:
    """Drop each phrase that shares most words with an earlier one, or most of that one's, plurals aside."""
    kept: dict[str, set[str]] = {}
    for phrase in phrases:
        words = {word.removesuffix("s") for word in phrase.split()}
        if all(2 * len(words & other) <= min(len(words), len(other)) for other in kept.values()):
            kept[phrase] = words
    return list(kept)
