from datetime import timedelta

import numpy as np
import pytest
from made_up import START, corpus_of, topical_texts
from scipy import stats

import ppl_tweetsum as ts
from ppl_tweetsum.inference.results.comparison import paired_differences


def test_errors_are_those_of_a_paired_t_test_and_of_two_means_over_seeds():
    generator = np.random.default_rng(0)
    difficulty = generator.normal(-20, 10, 50)
    worse, better = (difficulty + gain + generator.normal(size=(3, 50)) for gain in (0, 1))
    table = paired_differences({"worse": worse, "better": better, "once": worse[:1]}, np.full(50, 4))
    row = table.row(0, named=True)
    paired, by_seed = (
        stats.ttest_rel(worse.mean(0), better.mean(0)),
        stats.ttest_ind(worse.mean(1), better.mean(1)),
    )
    assert row["difference"] == pytest.approx((worse - better).mean() / 4)
    assert row["difference"] / row["document_error"] == pytest.approx(paired.statistic)
    assert row["difference"] / row["seed_error"] == pytest.approx(by_seed.statistic)
    assert row["error"] ** 2 == pytest.approx(row["document_error"] ** 2 + row["seed_error"] ** 2)
    assert table.row(1)[2:] == (0, 0, 0, 0)
    assert table["seed_error"][2] is None


def test_a_split_by_time_holds_out_the_latest_posts():
    hours = np.random.default_rng(0).permutation(10)
    training, held = corpus_of([f"a w{hour}" for hour in hours], hours, n=hours).split(0.3, by="time")
    assert training.posts["created_at"].max() == START + timedelta(hours=6)
    assert held.covariates["n"].tolist() == [7, 8, 9]
    assert sorted(training.vocabulary) == ["a", *(f"w{hour}" for hour in range(7))]
    assert held.posts["id"].gather(held.documents["post"]).equals(held.documents["id"])


@pytest.mark.slow
def test_the_planted_number_of_topics_beats_too_few():
    generator = np.random.default_rng(0)
    training, held = corpus_of(topical_texts(generator.integers(3, size=600), generator)).split(by="time")
    engine = ts.CollapsedGibbs(5, 10)
    fits = {
        f"{count} topics": [
            ts.fit(ts.models.dtm, training, count, inference=engine, seed=seed) for seed in (0, 1)
        ]
        for count in (1, 3)
    }
    table = ts.compare(fits, held)
    assert table["model"].to_list() == ["3 topics", "1 topics"]
    assert table["held_out"][1] == pytest.approx(np.log(1 / 36), abs=0.03)
    assert table["difference"][1] < -5 * table["error"][1] < 0
    by_document = fits["3 topics"][0].held_out_by_document(held)
    assert by_document["id"].to_list() == [str(number) for number in range(480, 600)]
    assert by_document["words"].to_list() == [3] * 120
