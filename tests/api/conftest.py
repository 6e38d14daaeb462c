import numpy as np
import polars as pl
import pytest
from made_up import posts_of, topical_texts

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS


@pytest.fixture(scope="session")
def planted():
    """Three topics with their own words, peaking at hours 20, 50 and 80 with a deviation of 4."""
    generator = np.random.default_rng(0)
    topics = np.repeat(range(3), 150)
    hours = generator.normal(20 + 30 * topics, 4)
    order = np.argsort(hours)
    texts = [text.replace("| ", "") for text in topical_texts(topics[order], generator, own_share=0.95)]
    shares = generator.poisson(np.array([1, 5, 25])[topics[order]])
    return posts_of(texts, hours[order], shares=shares, planted=topics[order])


@pytest.fixture(scope="session")
def planted_fit(planted):
    return ts.fit(ts.models.gdtm, ts.Corpus.from_posts(planted, group_duplicates=False), 3)


@pytest.fixture(scope="session")
def demo():
    return ts.read_posts(DEMO_POSTS)


@pytest.fixture(scope="session")
def early_fit(demo):
    """The demo as far as the morning of its second day."""
    corpus = ts.Corpus.from_posts(demo[:300], covariates=["source"])
    return ts.fit(ts.models.gdtm, corpus, seed=3, inference=ts.CollapsedGibbs(num_draws=40))


@pytest.fixture
def write(tmp_path):
    def write(name, posts: pl.DataFrame):
        posts.write_csv(tmp_path / name)
        return tmp_path / name

    return write
