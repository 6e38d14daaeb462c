"""The words that a negation governs, in English, Spanish, Portuguese, Italian and French."""

import polars as pl

from ppl_tweetsum.text.rows import batches
from ppl_tweetsum.text.words import guess_language, plain_tokens

NEGATION = r"^(?i:no|not|n['’]t|nt|never|cannot|nunca|não|nao|non|pas|jamais)$"
_MAY_NEGATE = (
    r"(?i)(?:^|[^a-z])(?:no[tn]?|never|cannot|nunca|n[ãa]o|pas|jamais)(?:$|[^a-z])|n['’]?t(?:$|[^a-z])"
)
REACH = 4
"""How many tokens after a negation its word may stand."""


def negated_words(texts: pl.Series) -> pl.DataFrame:
    """Return a row (`document`, `word`) for the first content word after each negation in a clause."""
    negating = texts.str.contains(_MAY_NEGATE).arg_true()
    return pl.concat(_negated(texts, some) for _, some in batches(negating, "Reading negations"))


def _negated(texts: pl.Series, documents: pl.Series) -> pl.DataFrame:
    tokens = plain_tokens(texts.gather(documents))
    rows = tokens.select("token", "word", document=documents.gather(tokens["text"])).with_row_index()
    negations = rows.filter(pl.col("token").str.contains(NEGATION))
    # In Portuguese, "no" is "in the".
    language = pl.select(guess_language(pl.lit(texts.gather(negations["document"])))).to_series()
    negations = negations.remove((pl.col("token").str.to_lowercase() == "no") & language.eq_missing("pt"))
    after = negations.select(
        "document",
        start="index",
        index=pl.int_ranges(pl.col("index") + 1, pl.col("index") + 1 + REACH, dtype=pl.UInt32),
    )
    following = after.explode("index").join(rows, ["document", "index"], maintain_order="left")
    ends = following.filter(pl.col("word").is_not_null() | pl.col("token").str.contains(r"^[.,;:!?]"))
    return ends.unique("start", keep="first").select("document", "word").drop_nulls()
