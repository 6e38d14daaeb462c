import itertools
import math
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from made_up import START, planted_order, posts_of

import ppl_tweetsum as ts
from ppl_tweetsum.inference.engines.estimate import Estimate
from ppl_tweetsum.inference.results import diagnostics
from ppl_tweetsum.inference.results.topic_count import choose_num_topics


def with_draws(fit, log_joint=None, converged=None, **chains):
    log_joint = np.zeros(next(iter(chains.values())).shape[:2]) if log_joint is None else log_joint
    return replace(
        fit, estimate=fit.estimate._replace(chains=chains, log_joint=log_joint, converged=converged)
    )


class Replaying:
    """An engine that returns the estimate it was given."""

    def __init__(self, fit):
        self.estimate = fit.estimate

    def run(self, declared, seed, start=None):
        return self.estimate


def test_effective_sample_size_matches_that_of_an_autoregression(planted_fit):
    draws = np.random.default_rng(0).normal(size=(4, 4000, 3))
    for step in range(1, 4000):
        draws[:, step] += np.array([0, 0.5, 0.8]) * draws[:, step - 1]
    checked = with_draws(planted_fit, peak=draws, constant=np.ones((4, 4000))).diagnose()
    assert checked.table["site"].to_list() == ["peak[0]", "peak[1]", "peak[2]"]
    np.testing.assert_allclose(checked.table["ess"], 16000 * np.array([1, 1 / 3, 1 / 9]), rtol=0.15)
    assert checked.problems == ()


def test_chains_that_disagree_are_reported_at_once(planted_fit, caplog):
    draws = np.random.default_rng(0).normal(size=(2, 200, 3))
    draws[1, :, 2] += 3
    ts.fit(ts.models.gdtm, planted_fit.corpus, 3, inference=Replaying(with_draws(planted_fit, peak=draws)))
    assert "The chains disagree on 1 of 3 quantities, most on peak[2]" in caplog.text


def test_one_short_chain_is_doubted_only_when_intervals_are_asked_for(planted_fit, caplog):
    drifting = with_draws(planted_fit, peak=np.linspace(0, 0.3, 120).reshape(1, 40, 3))
    fit = ts.fit(ts.models.gdtm, planted_fit.corpus, 3, inference=Replaying(drifting))
    assert "unreliable" not in caplog.text + repr(fit)
    fit.topic_times()
    assert "intervals are unreliable" in caplog.text


def test_one_wandering_topic_leaves_the_others_settled(planted_fit, caplog, tmp_path):
    draws = np.random.default_rng(0).normal(0, 0.01, (1, 200, 3))
    draws[0, :, 1] += np.linspace(0, 0.3, 200)
    with_draws(planted_fit, peak=draws).save(tmp_path)
    assert ts.load(tmp_path).topic_times()["settled"].to_list() == [True, False, True]
    assert "unreliable for topic 1." in caplog.text


def test_a_chain_that_never_moved_is_reported(planted_fit):
    assert "rejected every move" in with_draws(planted_fit, peak=np.ones((1, 50, 3))).diagnose().problems[0]


def test_the_default_chain_runs_until_it_has_settled_or_says_that_it_has_not(
    planted_fit, caplog, monkeypatch
):
    assert planted_fit.log_joint.shape == (1, 100)
    assert planted_fit.diagnose().by_topic["settled"].all()
    # Eight draws can never be worth forty.
    monkeypatch.setattr("ppl_tweetsum.inference.engines.gibbs.ROUNDS", (8, 120, 160))
    assert ts.fit(ts.models.gdtm, planted_fit.corpus, 3).log_joint.shape == (1, 120)
    assert "unreliable" not in caplog.text
    monkeypatch.setattr("ppl_tweetsum.inference.engines.gibbs.ROUNDS", (6, 8))
    assert ts.fit(ts.models.gdtm, planted_fit.corpus, 3).log_joint.shape == (1, 8)
    assert "unreliable" in caplog.text


def test_a_half_life_that_the_model_fixes_is_not_reported(planted_fit):
    assert "half_life_hours" not in planted_fit.topic_times().columns
    assert with_draws(planted_fit, decay=np.ones((1, 9, 3))).topic_times().columns == ["topic"]


def test_a_chain_stopped_too_soon_is_reported_and_a_default_one_is_not(planted_fit, early_fit, caplog):
    assert early_fit.diagnose(sites=()).problems == planted_fit.diagnose(sites=()).problems == ()
    rising = with_draws(planted_fit, -1000.0 * 0.5 ** np.arange(8)[None])
    fit = ts.fit(ts.models.gdtm, planted_fit.corpus, 3, inference=Replaying(rising))
    for shown in (caplog.text, repr(fit), fit._repr_html_()):
        assert "still finding better topics" in shown


def test_too_few_draws_and_an_unconverged_guide_are_problems(planted_fit):
    peak = np.zeros((1, 3, 3))
    assert "Fewer than 4 draws" in with_draws(planted_fit, peak=peak).diagnose().problems[0]
    assert "max_steps" in with_draws(planted_fit, converged=False, peak=peak).diagnose().problems[0]
    assert with_draws(planted_fit, converged=True, peak=peak).diagnose().problems == ()


def test_coherence_is_the_mean_npmi_of_the_top_words(early_fit):
    words = early_fit.corpus.tokens.group_by("document").agg("word")["word"].to_list()
    total = early_fit.corpus.num_documents

    def share(*wanted):
        return sum(set(wanted) <= set(document) for document in words) / total

    def npmi(a, b):
        both = share(a, b)
        return math.log(both / share(a) / share(b)) / -math.log(both) if both else -1

    expected = [
        np.mean([npmi(*pair) for pair in itertools.combinations(top, 2)]) for top in early_fit.top_words(4)
    ]
    np.testing.assert_allclose(early_fit.coherence(4), expected, atol=1e-9)


def test_planted_topics_are_more_stable_than_spare_ones(planted_fit):
    spare = ts.fit(ts.models.gdtm, planted_fit.corpus, 10, inference=ts.CollapsedGibbs(20, 40)).stability(2)
    assert planted_fit.stability(2).min() > 0.95 > spare.max()


def test_agreement_is_the_jaccard_index_of_matched_topics(planted_fit):
    def fit_with(topics, order):
        tables = {"tallies": np.eye(3)[topics][:, order], "topic_words": planted_fit.topic_words[order]}
        return replace(planted_fit, estimate=planted_fit.estimate._replace(**tables))

    topics = np.repeat(range(3), 150)
    moved = np.where(np.arange(450) < 50, 1, topics)
    found = diagnostics.agreement(fit_with(topics, [0, 1, 2]), fit_with(moved, [2, 0, 1]))
    np.testing.assert_allclose(found, [100 / 150, 150 / 200, 1])


@pytest.mark.parametrize("clock", ["rank", "real"])
def test_times_are_in_dates_and_hours_on_either_clock(planted, clock):
    # On an even stream both clocks are proportional to the date, so the answer is known.
    corpus = ts.Corpus.from_posts(posts_of(planted["text"][:401], np.arange(401) / 4), clock=clock)
    hour = np.ptp(corpus.time) / 100
    centre = corpus.clock.read(pl.Series([START + timedelta(hours=30)]))
    ramp = np.linspace(-1, 1, 101).reshape(1, 101, 1) * np.ones(3)
    sites = {
        "peak": centre + 10 * hour * ramp,
        "spread": (5 + ramp) * hour,
        "decay": math.log(2) / (2 + ramp / 100) / hour,
    }
    estimate = Estimate(np.ones((corpus.num_phrases, 3)), None, sites, np.zeros((1, 101)), True)
    engine = Replaying(ts.Fit(None, estimate, None, 0))
    times = ts.fit(ts.models.gdtm, corpus, 3, inference=engine).topic_times(level=0.8).row(0, named=True)
    peaks = [(times[name] - START) / timedelta(hours=1) for name in ("peak_low", "peak", "peak_high")]
    np.testing.assert_allclose(peaks, [22, 30, 38], atol=0.01)
    spreads = [times[name] for name in ("spread_hours_low", "spread_hours", "spread_hours_high")]
    np.testing.assert_allclose([*spreads, times["half_life_hours"]], [4.2, 5, 5.8, 2], rtol=0.02)


def test_fitted_times_are_the_planted_ones(planted_fit):
    times = planted_fit.topic_times()[planted_order(planted_fit)]
    np.testing.assert_allclose((times["peak"] - START).dt.total_minutes() / 60, [20, 50, 80], atol=1.5)
    np.testing.assert_allclose(times["spread_hours"], 4, rtol=0.35)


def test_a_model_has_the_times_that_it_declares(planted_fit):
    decaying = with_draws(planted_fit, decay=np.arange(1.0, 28).reshape(1, 9, 3)).to_polars()
    assert decaying.columns[-2:] == ["coherence", "half_life_hours"]
    assert decaying["half_life_hours"].is_finite().all()
    assert with_draws(planted_fit, np.zeros((1, 9))).topic_times().columns == ["topic"]


@pytest.mark.parametrize("count", [3, 10])
def test_auto_finds_the_planted_number_of_topics(count, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("ppl_tweetsum.inference.results.topic_count.CANDIDATES", (3, 10))
    generator = np.random.default_rng(0)
    topics, words = generator.integers(count, size=450), generator.integers(12, size=(450, 6))
    texts = [" ".join(f"t{topic}w{word}" for word in row) for topic, row in zip(topics, words, strict=True)]
    fit = ts.fit(ts.models.gdtm, ts.Corpus.from_posts(posts_of(texts), group_duplicates=False), "auto")
    assert fit.num_topics == count
    assert fit.topic_choice["chosen"].to_list() == [count == 3, count == 10]
    training, held = fit.corpus.split()
    assert fit.topic_choice["held_out"][0] == pytest.approx(
        ts.fit(ts.models.gdtm, training, 3, inference=ts.CollapsedGibbs(20, 40)).held_out_likelihood(held)
    )
    assert f"Chose {count} topics" in caplog.text
    fit.save(tmp_path)
    assert ts.load(tmp_path).topic_choice.equals(fit.topic_choice)


def test_auto_says_when_there_are_too_few_posts_to_choose(planted, caplog):
    assert choose_num_topics(None, ts.Corpus.from_posts(planted[:2]), 0) == (2, None)
    assert "too few distinct posts" in caplog.text


def test_the_tables_have_a_row_for_each_topic(planted_fit):
    table = planted_fit.to_pandas()
    assert table["posts"].tolist() == pytest.approx([150] * 3, abs=3)
    assert table["share"].sum() == pytest.approx(1)
    assert [words[0] for words in table["words"][planted_order(planted_fit)]] == ["a", "b", "c"]


def test_words_are_shown_as_text(planted_fit, monkeypatch):
    monkeypatch.setattr(ts.Fit, "top_words", lambda self, count: [["<b>\x1b[2J"]] * 3)
    assert "&lt;b&gt;" in planted_fit._repr_html_()
    assert "\x1b" not in repr(planted_fit)


def test_the_next_word_is_shown_in_place_of_an_obscenity(planted_fit, monkeypatch):
    ranked = ["fuck", *(f"w{number}" for number in range(9))]
    monkeypatch.setattr(ts.Fit, "top_words", lambda self, count: [ranked[:count]] * 3)
    shown = ", ".join(ranked[1:9])
    assert planted_fit.to_polars()["words"].to_list() == [shown] * 3
    assert f"%  {shown}\n" in repr(planted_fit) and f"<td>{shown}</td>" in planted_fit._repr_html_()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_arviz_gets_the_draws_by_chain_and_topic(planted_fit):
    data = planted_fit.to_arviz()
    assert data.posterior["peak"].dims == ("chain", "draw", "topic")
    np.testing.assert_array_equal(data.posterior["peak"][0], planted_fit.samples["peak"])
    np.testing.assert_array_equal(data.sample_stats["lp"], planted_fit.log_joint)
