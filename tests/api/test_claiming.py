"""Claims are read beside the fit or, for a very large corpus, after it."""

import ppl_tweetsum as ts
from ppl_tweetsum import runtime
from ppl_tweetsum.api import claiming
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY


def test_reading_after_the_fit_gives_the_same_summary(monkeypatch):
    started, in_background = [], runtime.in_background

    def recording(work):
        started.append(getattr(work, "__name__", None))
        return in_background(work)

    monkeypatch.setattr(runtime, "in_background", recording)
    beside = ts.summarize(DEMO_POSTS, DEMO_QUERY)
    monkeypatch.setattr(claiming, "MOST_SIDE_BY_SIDE", 0)
    assert ts.summarize(DEMO_POSTS, DEMO_QUERY).render() == beside.render()
    assert started.count("read") == 1
