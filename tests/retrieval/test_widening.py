"""A query that finds one side of an event keeps the others, and no other event. The posts are generated."""

import logging
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp

import ppl_tweetsum as ts
from ppl_tweetsum.retrieval import Stream, search_stream
from ppl_tweetsum.retrieval.table import Table
from ppl_tweetsum.retrieval.widening import FLOOR, WEIGHTS, Widening, name_shares

SIDES = {
    "blast": "blast smoke windows sirens debris loud",
    "hunt": "suspect police search arrest lockdown cordon",
    "vigil": "vigil candles silence mourn flowers square",
    "funds": "donate fund charity blankets volunteers shelter",
}


def event(kind, names, seed, start_day=0, size=600):
    """Posts on four sides of a disaster. Most have one of its `names`, and only a tenth are on the blast."""
    rng = np.random.default_rng(seed)
    rows = []
    for side in rng.choice(list(SIDES), size, p=[0.1, 0.3, 0.3, 0.3]):
        words = [*rng.choice(SIDES[side].split(), 3, replace=False), f"w{rng.integers(500)}"]
        words += [name for name, rate in zip(names, (0.75, 0.3), strict=True) if rng.random() < rate]
        time = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(start_day + rng.exponential())
        rows.append((time, " ".join(words), kind, side))
    return pl.DataFrame(rows, ["created_at", "text", "kind", "side"], orient="row")


OURS = event("ours", ["Maravel", "#Tollgate"], seed=0)


def search(*parts, query="maravel blast", **options):
    posts = pl.concat(parts, how="diagonal").sort("created_at")
    return search_stream(Stream(posts), [query], **options).posts


def share_selected(posts, **columns):
    return posts.filter(**columns)["selected"].mean()


@pytest.mark.parametrize("query", ["maravel blast", "candles", "tollgate"])
def test_a_file_of_one_event_is_kept_under_a_query_for_a_part_of_it(query):
    posts = search(OURS, query=query)
    assert posts["matched"].mean() < 0.35 and posts["selected"].mean() > 0.9


def test_a_script_without_capitals_has_names_too():
    posts = search(event("ours", ["مارافيل", "البوابة"], seed=0), query="مارافيل blast")
    assert posts["selected"].mean() > 0.9


def test_a_narrow_query_reaches_the_other_sides_and_not_the_chatter(planted):
    posts = search(OURS, planted(0, chatter=600))
    assert share_selected(posts, kind="ours") > 0.9 and share_selected(posts, kind="chatter") < 0.02


@pytest.mark.parametrize("start_day", [2, 300])
def test_a_like_event_under_other_names_stays_out(start_day):
    posts = search(OURS, event("other", ["Quenby", "#Harbour"], seed=1, start_day=start_day))
    assert share_selected(posts, kind="ours") > 0.75 and share_selected(posts, kind="other") < 0.1


def test_another_years_event_of_another_kind_at_the_same_place_stays_out():
    other = event("other", ["Maravel", "#Harbour"], seed=1, start_day=400)
    posts = search(OURS, other.with_columns(pl.col("text").str.replace_all(r"\b([a-z]+)\b", "x$1")))
    assert share_selected(posts, kind="ours") > 0.75 and share_selected(posts, kind="other") < 0.1


def test_an_excluded_word_and_no_rounds_still_hold():
    posts = search(OURS, query="maravel blast -donate")
    has_word = posts["text"].str.contains("donate")
    assert not posts.filter(has_word)["selected"].any() and share_selected(posts, side="hunt") > 0.9
    posts = search(OURS, rounds=0)
    assert posts["selected"].equals(posts["matched"])


def test_a_blocks_features_are_what_they_are_said_to_be():
    posts = OURS.unique("text", maintain_order=True).head(190)
    inside = (posts["side"] == "hunt").to_numpy()
    table = Table.of(Stream(posts), inside, np.zeros_like(inside))
    blocks = Widening(table).blocks(inside)
    row = table.vocabulary[blocks.words].to_list().index("tollgate")
    found = dict(zip(WEIGHTS, blocks.features[row], strict=True))

    words = [set(text.lower().replace("#", "").split()) for text in posts["text"]]
    block = [n for n in np.flatnonzero(~inside) if "tollgate" in words[n]]
    assert blocks.posts[[row]].nonzero()[1].tolist() == block
    shared = np.mean([len(words[a] & words[b]) - 1 for a in block for b in block])
    times = posts["created_at"].dt.epoch().to_numpy()
    assert found["coherence"] == pytest.approx(np.log(shared + FLOOR))
    assert found["same_time"] == pytest.approx(np.log(1 - ks_2samp(times[block], times[inside])[0] + FLOOR))


def test_a_name_is_a_word_that_is_mostly_written_as_one():
    texts = pl.Series(
        [f"{start} hits Leeds on Monday, {n} #yorks" for n in range(49) for start in ("Flood", "a flood")]
    )
    shares = name_shares(texts, pl.Series(["leeds", "yorks", "flood", "hits", "monday", "absent"]))
    assert shares == pytest.approx([0.98, 0.98, 0.49, 0, 0, 0])


def test_the_note_tells_what_is_left_out(caplog):
    rain = pl.DataFrame(
        {"created_at": OURS["created_at"][:200], "text": [f"fucking rain x{n}" for n in range(200)]}
    )
    with caplog.at_level(logging.INFO, "ppl_tweetsum"):
        found = ts.search(pl.concat([OURS, rain], how="diagonal"), "maravel blast")
    left = len(found.posts) - len(found.event)
    assert 200 <= left < 260
    assert f"Left out: {left} of {len(found.posts)}. Their commonest words: rain," in caplog.text
    assert "fucking" not in caplog.text
