"""Small corpora with known contents, made without spaCy."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from ppl_tweetsum.corpus import Corpus

START = datetime(2024, 6, 3, tzinfo=UTC)


class BarTagger:
    """Reads "a b | c" as the noun phrases "a b" and "c"."""

    spacy_model = None

    def words(self, texts):
        return self.tag(texts).drop("noun_phrase")

    def tag(self, texts):
        rows = [
            (number, phrase, word)
            for number, text in enumerate(texts)
            for phrase, words in enumerate(text.split("|"))
            for word in words.split()
        ]
        schema = {"text": pl.UInt32, "noun_phrase": pl.UInt32, "word": pl.String}
        return pl.DataFrame(rows, schema, orient="row")


def posts_of(texts, hours=None, **columns):
    hours = range(len(texts)) if hours is None else hours
    return pl.DataFrame(
        {
            "id": [str(number) for number in range(len(texts))],
            "created_at": [START + timedelta(hours=float(hour)) for hour in hours],
            "text": list(texts),
            "is_repost": [False] * len(texts),
            **columns,
        }
    )


def corpus_of(texts, hours=None, *, unit="post", clock="rank", **covariates):
    posts = posts_of(texts, hours, **covariates)
    return Corpus.from_posts(
        posts, unit=unit, clock=clock, covariates=list(covariates), group_duplicates=False, tagger=BarTagger()
    )


def ragged_corpus(num_posts=60, unit="phrase", seed=0):
    """Posts of one to three phrases from few words, so that words repeat. Some share an instant."""
    generator = np.random.default_rng(seed)

    def phrase():
        return " ".join(f"w{word}" for word in generator.integers(9, size=generator.integers(1, 5)))

    texts = [" | ".join(phrase() for _ in range(generator.integers(1, 4))) for _ in range(num_posts)]
    hours = np.sort(generator.integers(num_posts, size=num_posts))
    return corpus_of(texts, hours, unit=unit, shares=generator.poisson(3, num_posts))


def topical_texts(topics, generator, own_share=0.8):
    """Six words for each post: mostly from its topic's twelve, the others from any of three topics."""
    sources = np.where(
        generator.random((len(topics), 6)) < own_share,
        topics[:, None],
        generator.integers(3, size=(len(topics), 6)),
    )
    words = generator.integers(12, size=sources.shape)
    rows = [[f"{'abc'[s]}{w}" for s, w in zip(*row, strict=True)] for row in zip(sources, words, strict=True)]
    return [" | ".join(" ".join(row[place : place + 2]) for place in (0, 2, 4)) for row in rows]


def planted_order(posterior):
    """For each planted topic of `topical_texts`, the fitted topic that has most of its words."""
    letters = np.array([word[0] for word in posterior.corpus.vocabulary])
    return np.array([posterior.topic_words[:, letters == letter].sum(1).argmax() for letter in "abc"])
