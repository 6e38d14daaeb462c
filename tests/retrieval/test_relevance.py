from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from ppl_tweetsum import InputError
from ppl_tweetsum.retrieval import Stream, search_stream


def search(posts, query="maravel", **options):
    return search_stream(Stream(posts), [query], **options)


def f1(found):
    truth, selected = found.posts["kind"] == "event", found.posts["selected"]
    return 2 * (truth & selected).sum() / (truth.sum() + selected.sum())


def first_scores(*texts):
    """The scores of `texts` in a stream of one instant, whose matches speak of a bridge and a ferry."""
    matches = [f"quake bridge a{n}" for n in range(30)] + [f"quake ferry b{n}" for n in range(10)]
    others = [f"{word} c{n}" for word in ("lunch", "ferry") for n in range(30)]
    posts = pl.DataFrame({"text": [*texts, *matches, *others]})
    posts = posts.with_columns(created_at=datetime(2025, 1, 1, tzinfo=UTC))
    return search(posts, "quake", rounds=0).posts["score"].head(len(texts)).to_list()


def test_a_word_counts_by_how_much_of_its_use_is_the_events():
    only_there, shared, never_there = first_scores("bridge", "ferry", "lunch")
    assert only_there > shared > never_there


def test_a_post_does_not_vouch_for_its_own_words():
    # Every other post with "quake" is a match too. A word that only this match has adds nothing.
    plain, with_own_word = first_scores("quake", "quake zebra")
    assert with_own_word == pytest.approx(plain)


def test_an_unrelated_word_costs_a_post_less_than_a_telling_word_gains_it():
    neutral, telling, mixed = first_scores("zebra", "bridge", "bridge lunch")
    assert telling > mixed > neutral


def test_words_that_come_together_count_for_more_than_one_and_less_than_two():
    posts = [f"quake bridge river a{n}" for n in range(30)] + [f"lunch c{n}" for n in range(90)]
    posts = pl.DataFrame({"text": ["zebra", "bridge", "river", "bridge river", *posts]})
    posts = posts.with_columns(created_at=datetime(2025, 1, 1, tzinfo=UTC))
    neutral, one, _, both = search(posts, "quake", rounds=0).posts["score"].head(4)
    assert 1.1 < (both - neutral) / (one - neutral) < 1.9


@pytest.mark.parametrize("on_topic", [60, 300, 3000])
def test_the_cut_is_right_whether_the_event_is_rare_or_half_the_stream(planted, on_topic):
    found = search(planted(on_topic))
    assert found.settled
    assert f1(found) > 0.9 > 0.6 > f1(search(planted(on_topic), rounds=0))


def test_a_little_chatter_stays_out_of_a_stream_that_is_mostly_the_event(planted):
    posts = search(planted(400, chatter=60, keyword_share=0.7)).posts
    assert posts.filter(kind="chatter")["selected"].mean() < 0.1
    assert posts.filter(kind="event", matched=False)["selected"].mean() > 0.5


def test_rounds_do_not_drift_to_a_larger_event_that_shares_words(planted):
    found = search(planted(300, chatter=8000, rival=1200), rounds=200)
    assert found.posts.filter(kind="rival")["selected"].mean() < 0.05
    assert f1(found) > 0.85


def test_copies_of_an_unrelated_post_do_not_count_many_times(planted):
    posts = planted(300)
    spam = posts.filter(kind="event").head(1).with_columns(text=pl.lit("maravel casino bonus"))
    casino = posts.filter(kind="chatter").head(20).with_columns(pl.col("text") + " casino bonus")
    found = search(pl.concat([posts, *[spam] * 500, casino]))
    assert not found.posts.tail(20)["selected"].any()


def test_the_same_words_score_higher_while_the_event_is_discussed(planted):
    posts = planted(300)
    times = [datetime(2025, 3, day, 12, tzinfo=UTC) for day in (1, 2)]
    twins = pl.DataFrame({"id": "twin", "created_at": times, "text": "eventaaab", "kind": "event"})
    before, during = search(pl.concat([posts, twins])).posts["score"].tail(2)
    assert during > before + 1


def test_a_hashtag_is_found_by_a_word_inside_it(planted):
    posts = planted(1000)
    tagged = posts.filter(kind="event")[150:152].with_columns(
        text=pl.Series(["#PrayForMaravel", "#PrayForRain"])
    )
    with_stem, without = search(pl.concat([posts, tagged])).posts.tail(2).iter_rows(named=True)
    assert (with_stem["selected"], with_stem["evidence"]) == (True, ["maravel"])
    assert (without["selected"], without["evidence"]) == (False, [])


def test_the_account_of_rounds_adds_up(planted):
    found = search(planted(300))
    changes = np.cumsum([each.added - each.dropped for each in found.rounds])
    assert (found.counts["matched"] + changes).tolist() == [each.selected for each in found.rounds]
    assert found.rounds[-1].selected == len(found.event)
    stopped = search(planted(300), rounds=1)
    assert (stopped.rounds, stopped.settled) == (found.rounds[:1], False)


def test_a_query_with_three_matches_keeps_out_the_chatter(planted):
    posts = planted(300, keyword_share=0)
    three = pl.col("id").is_in(posts.filter(kind="event")["id"][:3].implode())
    found = search(posts.with_columns(pl.when(three).then(pl.col("text") + " maravel").otherwise("text")))
    assert found.counts["matched"] == 3
    assert set(found.event["kind"]) == {"event"}


@pytest.mark.parametrize("texts", [["the"], ["the", ""], ["the bridge", "the bridge"], ["the 🔥", "lunch"]])
def test_degenerate_streams_have_finite_scores(texts):
    found = search(pl.DataFrame({"created_at": datetime(2025, 1, 1, tzinfo=UTC), "text": texts}), "the")
    assert found.posts["score"].is_finite().all()
    assert found.event["text"].to_list() == [text for text in texts if text.startswith("the")]


def test_a_column_of_the_users_named_score_reaches_the_model_unchanged(planted):
    assert set(search(planted(60).with_columns(score=7)).event["score"]) == {7}


def test_a_query_that_matches_nothing_is_refused(planted):
    with pytest.raises(InputError, match="None of the 3,060 posts matches 'volcano'"):
        search(planted(60), "volcano")
