"""The words of a focus, as they occur in the documents."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, option

COMMON_WORDS, SHARED_LETTERS = 3000, 3


class Keywords(NamedTuple):
    """A focus's content words, in any of their forms.

    Attributes:
        documents: For each word, the documents that have it.
        share: The share of the words that each document has, each weighted by its rarity.
        is_list: Whether they are alternatives, as in "ferry diesel", and no phrase, as "power outages" is.
            Bare words are, if commas part them, or if the event uses each but not side by side.
    """

    documents: list[Int[np.ndarray, " some"]]
    share: Float[np.ndarray, " document"]
    is_list: bool

    @classmethod
    def of(cls, corpus: Corpus, focus: str) -> "Keywords":
        word, lemma = pl.col("word"), pl.col("lemma").str.to_lowercase()
        # A capital can make the tagger take a word for a name, which it does not inflect.
        asked = corpus.tagger.tag(pl.Series([focus, focus.lower()]))
        forms = asked.drop_nulls("word").group_by(word, maintain_order=True).agg(lemma).rows()
        if not forms:
            raise InputError(
                f"{option('focus')} {focus!r} has no word that tells posts apart. Name what you ask about."
            )
        likely = _likely_documents(corpus, [form for written, lemmas in forms for form in (written, *lemmas)])
        tokens = corpus.tokens_of(likely).drop_nulls("word").select("document", word, lemma)
        # A gap between documents keeps one's last word from standing beside the next one's first.
        tokens = tokens.with_columns(place=pl.row_index().cast(pl.Int64) + pl.col("document"))
        uses = [
            tokens.filter(word.is_in([written, *lemmas]) | lemma.is_in([written, *lemmas]))
            for written, lemmas in forms
        ]
        documents = [np.unique(each["document"]) for each in uses]
        rarity = np.log((corpus.num_documents + 1) / np.maximum(list(map(len, documents)), 1))
        share = np.zeros(corpus.num_documents)
        for having, weight in zip(documents, rarity / rarity.sum(), strict=True):
            share[having] += weight
        others = set(asked.filter(word.is_null(), text=0)["token"].str.strip_chars()) - {""}
        are_apart = any(not _are_neighbours(*pair) for pair in pairwise(each["place"] for each in uses))
        return cls(documents, share, others == {","} or (not others and are_apart and all(map(len, uses))))

    @property
    def has_all(self) -> Bool[np.ndarray, " document"]:
        return np.isclose(self.share, 1)


def _likely_documents(corpus: Corpus, forms: list[str]) -> Int[np.ndarray, " some"]:
    """Return the documents that may have a form of these words, so that no other need be tagged.

    A regular form begins as its word does. An irregular one is a common word, and is tagged by itself.
    """
    word, uses = pl.col("word"), corpus.content_words
    words = uses["word"].value_counts().sort("count", "word", descending=True)
    common = words["word"].head(COMMON_WORDS)
    irregular = corpus.tagger.tag(common).filter(pl.col("lemma").str.to_lowercase().is_in(forms))["text"]
    # The last letter may change, as in "cry" and "cried".
    starts = (word.str.starts_with(form[: min(max(len(form) - 1, 2), SHARED_LETTERS)]) for form in forms)
    likely = pl.concat([words.filter(pl.any_horizontal(starts))["word"], common.gather(irregular)])
    return uses.filter(word.is_in(likely.implode()))["document"].to_numpy()


def _are_neighbours(places: pl.Series, others: pl.Series) -> bool:
    return bool(np.isin(np.concatenate([places - 1, places + 1]), others).any())
