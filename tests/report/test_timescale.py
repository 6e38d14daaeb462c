from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from ppl_tweetsum.report.timescale import Bins, find_onset

START = datetime(2024, 5, 1, tzinfo=UTC)


def at_hours(hours):
    return pl.Series([START + timedelta(hours=float(hour)) for hour in hours])


@pytest.mark.parametrize("span", [0, 0.01, 5, 100, 3000, 200_000])
def test_bins_agree_with_a_histogram(span):
    times = at_hours(np.random.default_rng(0).uniform(0, span, 500))
    bins = Bins.around(times)
    expected, _ = np.histogram(times.dt.epoch(), bins.edges.dt.epoch())
    assert bins.total(times, np.ones((1, 500))).tolist() == [expected.tolist()]
    assert expected.sum() == 500 and len(expected) <= 101


def test_a_stray_date_is_left_out_and_a_second_burst_is_not():
    burst = np.linspace(0, 10, 20)
    assert Bins.around(at_hours([-400_000, *burst])).edges[0] == START
    assert Bins.around(at_hours([*burst, *burst + 8760])).edges[-1] > START + timedelta(hours=8770)


@pytest.mark.parametrize("seed", range(3))
def test_the_onset_is_where_posting_picks_up(seed):
    random = np.random.default_rng(seed)
    chatter, event = random.uniform(-48, 0, 50), random.exponential(10, 1000)
    # The event starts at a hundred posts an hour: half an hour holds fifty.
    assert abs(find_onset(at_hours([*chatter, *event])) - START) < timedelta(minutes=30)


def test_without_a_rise_the_onset_is_the_first_post():
    assert find_onset(at_hours(range(100))) == find_onset(at_hours([0])) == START
