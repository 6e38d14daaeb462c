import pytest

from ppl_tweetsum.evaluation.overlap import curve_area, ngram_curve, rouge, sim

REFERENCE = ["The ferry hit the harbour bridge", "Bridge closed"]


def test_sim_is_the_papers_weighted_count_with_clipping():
    # Unigrams: ferry, hit, harbour, and bridge twice of three times. Two bigrams, one trigram.
    posts = ["Ferries hitting a #harbour wall", "bridge bridge bridge"]
    assert sim(posts, REFERENCE) == pytest.approx(0.2 * 5 + 0.3 * 2 + 0.5 * 1)


def test_sim_counts_no_ngram_across_two_posts():
    assert sim(["ferry", "hit"], REFERENCE) == pytest.approx(0.4)


def test_rouge_is_the_f_measure_over_content_words_in_any_script():
    # 3 of our 4 words are among their 6, and 1 of our 3 pairs among their 5.
    scores = rouge(["A ferry hit @desk's yacht, closing https://t.co/bridge"], REFERENCE)
    assert scores == pytest.approx({"rouge1": 2 * 3 / 10, "rouge2": 2 * 1 / 8})
    assert rouge(["мост закрыт"], ["Мост открыт"])["rouge1"] == pytest.approx(0.5)


def test_rouge_counts_a_repeated_word_only_as_often_as_the_reference_has_it():
    # Words: 2 of 4 among 6, so F = 2 (1/2)(1/3) / (1/2 + 1/3). Pairs: 1 of 3 among 5, across their two lines.
    assert rouge(["bridge bridge", "bridge bridge"], REFERENCE) == pytest.approx(
        {"rouge1": 0.4, "rouge2": 0.25}
    )


def test_an_empty_summary_scores_nothing():
    assert (sim([], REFERENCE), rouge([], REFERENCE)["rouge1"]) == (0, 0)


def test_the_curve_counts_each_ngram_of_the_reference_once():
    curve = ngram_curve(["bridge closed", "lunch", "closed", "ferry"], REFERENCE)
    # The reference has 6 unigrams, 4 bigrams and 2 trigrams.
    first, second = 0.2 * 2 / 6 + 0.3 * 1 / 4, 0.2 * 3 / 6 + 0.3 * 1 / 4
    points = [(1, 0.7, first), (2, 0.7 / 2, first), (3, 0.7 / 3, first), (4, 0.9 / 4, second)]
    assert curve.rows() == list(map(pytest.approx, points))
    assert curve_area(curve) == pytest.approx(0.7 * first + 0.9 / 4 * (second - first))
