from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from ppl_tweetsum.report.timescale import Bins, find_onset, find_peak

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


@pytest.mark.parametrize("days", [1, 3, 20, 80])
@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("America/New_York", datetime(2024, 11, 2, 17, 7, tzinfo=UTC)),
        ("America/Santiago", datetime(2024, 9, 7, 17, 7, tzinfo=UTC)),  # The next midnight never comes.
        ("Asia/Kathmandu", START),
    ],
)
def test_days_start_at_local_midnight_though_the_clocks_change(zone, start, days):
    times = pl.datetime_range(start, start + timedelta(days=days), "10m", eager=True).dt.convert_time_zone(
        zone
    )
    bins = Bins.around(times)
    by_day = (
        pl.DataFrame({"day": bins.edges[:-1].dt.date(), "posts": bins.counts(times)}).group_by("day").sum()
    )
    assert dict(by_day.rows()) == Counter(time.date() for time in times)


def onset_of(hours, watched_from=None):
    times = at_hours(hours)
    return find_onset(times, Bins.around(times), watched_from)


@pytest.mark.parametrize("seed", range(3))
def test_the_onset_is_where_posting_picks_up(seed):
    random = np.random.default_rng(seed)
    chatter, event = random.uniform(-48, 0, 50), random.exponential(10, 1000)
    # The event starts at a hundred posts an hour: half an hour holds fifty.
    for watched_from in (None, START - timedelta(days=9000)):
        assert abs(onset_of([*chatter, *event], watched_from) - START) < timedelta(minutes=30)


def test_without_a_rise_there_is_no_onset():
    full_flow = np.random.default_rng(0).exponential(10, 1000)
    assert onset_of(range(100)) is onset_of([0]) is onset_of(full_flow) is None
    assert onset_of(full_flow, START - timedelta(hours=5)) == at_hours(full_flow).min()


def test_a_rise_that_the_picture_does_not_show_is_no_onset():
    # The first half of the posts picks up from nothing to a trickle, which a burst then dwarfs.
    trickle, burst = np.linspace(20, 80, 300), np.linspace(90, 90.5, 280)
    assert onset_of([0, *trickle]) == START + timedelta(hours=20)
    assert onset_of([0, *trickle, *burst]) in (None, START + timedelta(hours=90))


def test_a_peak_is_the_highest_bar_if_it_has_a_few_posts_and_stands_out():
    assert find_peak(np.array([4, 0, 0, 5, 1])) == 3
    assert find_peak(np.array([1, 2, 1])) is find_peak(np.array([7, 7])) is None
