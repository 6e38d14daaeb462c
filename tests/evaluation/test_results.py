import numpy as np
import polars as pl
import pytest
from scipy import stats

from ppl_tweetsum import InputError
from ppl_tweetsum.evaluation import Evaluation


def evaluation(values):
    """`values` is [method, event, seed]."""
    rows = [
        (f"event{event}", ("ours", "random")[method], seed, "sim", value)
        for (method, event, seed), value in np.ndenumerate(values)
    ]
    return Evaluation(pl.DataFrame(rows, ["event", "method", "seed", "metric", "value"], orient="row"), None)


@pytest.mark.parametrize(("events", "averaged_axis"), [(5, 2), (1, 1)])
def test_the_interval_is_that_of_a_paired_t_test(events, averaged_axis):
    values = np.random.default_rng(0).normal(size=(2, events, 3))
    ours, theirs = values.mean(axis=averaged_axis)
    row = evaluation(values).compare().row(0, named=True)
    assert (row["method"], row["events"]) == ("ours", events)
    assert (row["mean"], row["difference"]) == pytest.approx((ours.mean(), (ours - theirs).mean()))
    assert (row["low"], row["high"]) == pytest.approx(
        tuple(stats.ttest_rel(ours, theirs).confidence_interval())
    )


def test_one_run_has_no_interval():
    lines = evaluation(np.array([[[0.5]], [[0.2]]])).render().splitlines()
    assert [line.split() for line in lines[1:]] == [
        ["sim", "ours", "1", "0.500", "+0.300"],
        ["sim", "random", "1", "0.200"],
    ]


def test_an_unknown_baseline_is_refused():
    with pytest.raises(InputError, match="Choose from ours, random"):
        evaluation(np.zeros((2, 1, 1))).compare("lda")
