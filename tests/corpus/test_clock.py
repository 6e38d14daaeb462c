import numpy as np
import pytest
from made_up import corpus_of, posts_of
from scipy.stats import rankdata

from ppl_tweetsum.corpus import Clock


def test_rank_time_averages_ties_and_ignores_how_far_a_stray_date_is():
    hours = [-476_000, 0, 1, 1, 1, 2, 9000]
    dates = posts_of("abcdefg", hours)["created_at"]
    assert Clock.from_dates(dates, "rank").read(dates) == pytest.approx((rankdata(hours) - 0.5) / 7 - 0.5)


@pytest.mark.parametrize("kind", ["rank", "real"])
def test_times_lead_back_to_their_dates(kind):
    dates = posts_of("abcd", [0, 0.001, 30, 5000])["created_at"]
    clock = Clock.from_dates(dates, kind)
    assert np.abs(clock.read(dates)).max() <= 1
    assert (clock.to_dates(clock.read(dates)) - dates).dt.total_milliseconds().abs().max() == 0


def test_a_second_survives_float32_among_posts_a_year_apart():
    corpus = corpus_of("abc", [0, 8760, 8760 + 1 / 3600], clock="real")
    assert corpus.phrases.gap[2] / corpus.clock.hour * 3600 == pytest.approx(1, rel=1e-3)
