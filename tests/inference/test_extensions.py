"""The shipped extensions recover what was planted without them, under both engines."""

import math
from functools import cache

import numpy as np
import polars as pl
import pytest
from made_up import BarTagger, corpus_of, planted_order, posts_of, topical_texts
from scipy import stats
from scipy.special import softmax

import ppl_tweetsum as ts
from ppl_tweetsum import models

pytestmark = pytest.mark.slow
both_engines = pytest.mark.parametrize("engine", ["gibbs", "variational"])

# By predictor, which is an age and then the regions "north" and "south" against "east", and by topic.
EFFECTS = np.array([[1.5, -0.5, -1.0], [-1.0, 1.0, 0.0], [0.0, -0.8, 0.8]])


def assert_recovers(draws, truth, most_error):
    assert (np.abs(draws.mean(0) - truth) < 4 * draws.std(0)).all()
    assert (draws.std(0) < most_error).all()


def draw_topics(chances, generator):
    return (chances.cumsum(1) < generator.random((len(chances), 1))).sum(1)


@cache
def with_prevalence():
    generator = np.random.default_rng(0)
    age, region = generator.normal(size=1500), generator.integers(3, size=1500)
    topics = draw_topics(softmax(np.column_stack([age, region == 1, region == 2]) @ EFFECTS, 1), generator)
    return corpus_of(
        topical_texts(topics, generator), age=age, region=np.array(["east", "north", "south"])[region]
    )


@both_engines
def test_prevalence(engine):
    fit = ts.fit(models.prevalence, with_prevalence(), 3, columns=["age", "region"], inference=engine)
    assert_recovers(fit.samples["effect"][:, :, planted_order(fit)], EFFECTS, 0.2)


def test_a_simulated_assignment_follows_the_prevalence():
    corpus, given = with_prevalence(), {"baseline": [0.0, 0.0], "effect": [[-100.0, 100.0]]}
    replica = ts.simulate(models.prevalence, corpus, 2, columns=["age"], given=given)
    assert (replica.sites["assignment"] == (corpus.covariates["age"] > 0)).mean() > 0.99


@both_engines
def test_author_topics(engine):
    generator = np.random.default_rng(0)
    interests, authors = generator.dirichlet([2, 2, 2], 40), generator.integers(40, size=2400)
    texts = topical_texts(topics := draw_topics(interests[authors], generator), generator)
    fit = ts.fit(
        models.author_topics, corpus_of(texts, author=[f"{x:02}" for x in authors]), 3, inference=engine
    )
    # The words all but give the topics away, and given those the posterior is Dirichlet.
    counts = 1 + np.bincount(3 * authors + topics).reshape(40, 3)
    exact = stats.beta(counts, counts.sum(1, keepdims=True) - counts)
    draws = fit.samples["interests"][:, :, planted_order(fit)]
    assert (np.abs(draws.mean(0) - exact.mean()) < 2 * exact.std()).all()
    assert (draws.std(0) < 0.1).all()
    assert np.median(draws.std(0) / exact.std()) == pytest.approx(1, abs=0.15)


@both_engines
def test_background_words(engine):
    generator = np.random.default_rng(0)

    def post():
        # The model's own story: α is 0.1 for a topic, and so 0.2 for a background of two fifths.
        sources = generator.choice(list("zabc"), 12, p=generator.dirichlet([0.2, 0.1, 0.1, 0.1]))
        return " ".join(f"{source}{generator.integers(12)}" for source in sources)

    fit = ts.fit(models.background_words, corpus_of([post() for _ in range(340)]), 4, inference=engine)
    assert_recovers(fit.samples["background_share"], 0.4, 0.04)
    assert {word[0] for word in fit.top_words(12)[0]} == {"z"}


@both_engines
def test_learned_beta(engine):
    generator = np.random.default_rng(0)
    topic_words = generator.dirichlet(np.full(60, 0.6), 4)
    words = [generator.choice(60, 20, p=topic_words[topic]) for topic in generator.integers(4, size=600)]
    corpus = corpus_of([" ".join(f"w{word}" for word in row) for row in words])
    fit = ts.fit(models.learned_beta, corpus, 4, inference=engine)
    assert_recovers(np.log(fit.samples["beta"]), math.log(0.6), 0.15)


@both_engines
def test_learned_tau(engine):
    generator, half_life = np.random.default_rng(0), 0.0005
    in_topic, in_all, topics = np.zeros(3), 0.0, []
    for _ in range(2400):
        in_topic, in_all = (mass * 0.5 ** (1 / 2400 / half_life) for mass in (in_topic, in_all))
        weights = 0.1 + in_topic / (1 + in_all)
        topics.append(generator.choice(3, p=weights / weights.sum()))
        in_topic[topics[-1]] += 6
        in_all += 6
    fit = ts.fit(
        models.learned_tau, corpus_of(topical_texts(np.array(topics), generator, 1)), 3, inference=engine
    )
    # Every topic is spread evenly over a clock of length 1, whose deviation is √(1/12).
    assert_recovers(np.log(fit.samples["tau"]), math.log(half_life / math.sqrt(2 * math.log(2) / 12)), 0.3)
    np.testing.assert_allclose(fit.topic_times()["half_life_hours"], 2400 * half_life, rtol=0.5)


@both_engines
def test_an_embedding_finds_topics_that_the_words_do_not(engine):
    generator = np.random.default_rng(0)
    centres, groups = generator.normal(0, 0.03, (3, 384)), generator.integers(3, size=300)
    vectors = centres[groups] + generator.normal(0, 0.04, (300, 384))
    texts = [" ".join(f"w{word}" for word in row) for row in generator.integers(40, size=(300, 6))]
    engine = ts.CollapsedGibbs(10, 40, 1) if engine == "gibbs" else engine
    fit = ts.fit(models.with_embedding, corpus_of(texts, embedding=vectors.tolist()), 3, inference=engine)
    order = [fit.post_topics[groups == group].mean(0).argmax() for group in range(3)]
    draws, errors = fit.samples["centre"][:, order], 0.04 / np.sqrt(np.bincount(groups))[:, None]
    assert np.abs((draws.mean(0) - centres) / errors).max() < 4.5  # The largest of 1,152 errors.
    assert (draws.std(0) / errors).mean() == pytest.approx(1, abs=0.2)
    assert_recovers(fit.samples["noise"], 0.04, 0.0003)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([[1.0, 2.0], [1.0]], "one length.*'1'"),
        ([[1.0], None], "one length.*'1'"),
        ([[1.0], [None]], "no number.*'1'"),
        ([["a"], ["b"]], "lists of other"),
    ],
)
def test_a_list_column_that_is_no_vector_is_refused(column, message):
    with pytest.raises(ts.InputError, match=message):
        ts.Corpus.from_posts(posts_of(["a", "b"], v=pl.Series(column)), covariates=["v"], tagger=BarTagger())
