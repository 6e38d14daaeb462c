"""Texts to a table of tagged tokens."""

from pathlib import Path

import polars as pl

from ppl_tweetsum.text.grammar import number_noun_phrases
from ppl_tweetsum.text.pipelines import load_pipeline
from ppl_tweetsum.text.words import clean, content_words

SCHEMA = {"source": pl.String, "token": pl.String, "space": pl.Boolean} | dict.fromkeys(
    ["tag", "pos", "lemma"], pl.String
)


class Tagger:
    """Tags texts, each distinct one once."""

    def __init__(self, spacy_model: str | Path | None = None) -> None:
        self.nlp = load_pipeline(spacy_model)
        self.seen: dict[str, list[tuple]] = {}

    def tag(self, texts: pl.Series) -> pl.DataFrame:
        cleaned = pl.select(clean(pl.lit(texts)).fill_null("")).to_series().to_list()
        new = [text for text in dict.fromkeys(cleaned) if text not in self.seen]
        for text, doc in zip(new, self.nlp.pipe(new), strict=True):
            self.seen[text] = [(t.text, bool(t.whitespace_), t.tag_, t.pos_, t.lemma_) for t in doc]
        rows = [(index, *token) for index, text in enumerate(cleaned) for token in self.seen[text]]
        schema = {"text": pl.UInt32} | {k: v for k, v in SCHEMA.items() if k != "source"}
        token = pl.col("token")
        tokens = pl.DataFrame(rows, schema, orient="row").with_columns(
            word=content_words(token).list.first(),
            pos=pl.when(token.str.contains(r"^@|^\W+$")).then(pl.lit("X")).otherwise("pos"),
        )
        return tokens.with_columns(number_noun_phrases(tokens))
