"""What rests on a topic model: the published loop, and suggested queries."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.retrieval import Stream, match_queries, search_stream


def test_the_published_loop_cuts_at_the_matches_median_and_refits_until_nothing_changes():
    posts = pl.DataFrame({"text": ["ferry a", "ferry b", "ferry c", "near", "nearer", "far", "wordless"]})
    perplexities = {
        3: [2, 4, 8, 3, 5, 9, np.inf],
        4: [2, 4, 8, 3, 3, 9, np.inf],
        5: [2, 4, 8, 2, 1, 16, np.inf],
    }
    fitted = []

    def fit(event):
        fitted.append(event["text"].to_list()[3:])
        corpus = SimpleNamespace(encode=lambda posts: SimpleNamespace(post_document=np.arange(len(posts))))
        return SimpleNamespace(corpus=corpus, perplexity=lambda _: perplexities[len(event)])

    found = search_stream(Stream(posts), ["ferry"], rounds=9, fit_topics=fit)
    assert len(found.event) == 5
    assert fitted == [[], ["near"], ["near", "nearer"]]
    assert (found.rounds, found.settled) == (((1, 0, 4), (1, 0, 5), (0, 0, 5)), True)
    scores = found.posts["score"].to_numpy()
    assert scores[:-1] == pytest.approx(np.log(4 / np.array(perplexities[5][:-1])))
    assert -np.inf < scores[-1] < scores[:-1].min()


def test_without_a_query_every_post_is_the_events():
    found = ts.search(DEMO_POSTS, None)
    assert found.event.equals(ts.read_posts(DEMO_POSTS))
    assert (found.rounds, found.suggestions) == ((), ())


def test_published_scores_are_the_perplexities_of_the_fit_to_the_matches():
    found = ts.search(DEMO_POSTS, DEMO_QUERY, paper=True, rounds=0)
    posterior = found.posterior
    perplexity = posterior.perplexity()[posterior.corpus.post_document]
    scores = found.posts.filter("matched")["score"].to_numpy()
    known = np.isfinite(perplexity)
    assert np.corrcoef(scores[known], np.log(perplexity[known]))[0, 1] < -0.95


def test_suggested_queries_find_the_posts_that_they_promise():
    found = ts.search(DEMO_POSTS, DEMO_QUERY)
    missing = found.posts.filter(pl.col("selected") & ~pl.col("matched"))
    assert found.suggestions
    for query, new_posts in found.suggestions:
        matches = match_queries(pl.col("text"), [query])
        assert len(missing.filter(matches)) == new_posts
        assert found.posts.filter(matches)["selected"].mean() >= 0.9
        missing = missing.filter(~matches)
