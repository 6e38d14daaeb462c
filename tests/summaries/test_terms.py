"""The sparse shortcuts of `Terms` against the same arithmetic on dense arrays."""

import numpy as np
import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.summaries import terms as module
from ppl_tweetsum.summaries.terms import Terms


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)


@pytest.fixture(scope="module")
def corpus():
    posts = ts.read_posts(DEMO_POSTS).head(150)
    # One text has no words, and one none with a known meaning.
    text = pl.row_index().replace_strict({3: "@desk", 7: "qzxv wkrrp"}, default=pl.col("text"))
    return ts.Corpus.from_posts(posts.with_columns(text=text))


def test_meanings_are_the_centred_sums_of_the_words(corpus, monkeypatch):
    monkeypatch.setattr(module, "BATCH", 40)
    terms = Terms.of(corpus)
    sums = unit(terms.vectors.toarray().astype(float) @ terms.term_meanings)
    assert (~sums.any(1)).sum() >= 2
    expected = unit(sums - sums.mean(0) / 2)
    np.testing.assert_allclose(terms.meanings(np.arange(len(sums))), expected, atol=1e-5)
    np.testing.assert_allclose(
        [*map(terms.meaning_cosines, range(20))], expected[:20] @ expected.T, atol=1e-5
    )


def test_looking_up_by_term_gives_the_dense_products(corpus):
    terms = Terms.of(corpus)
    vectors, has = terms.vectors.toarray(), terms.has.toarray()
    for document in range(20):
        own = np.flatnonzero(has[document])
        np.testing.assert_allclose(terms.cosines(document), vectors @ vectors[document], atol=1e-6)
        np.testing.assert_array_equal(terms.count(has[document]), has @ has[document])
        np.testing.assert_array_equal(terms.holders(own).toarray(), has[:, own].T)
