import itertools
import random
import string

import polars as pl
import pytest

from ppl_tweetsum.text import group_texts

LONG = (
    "Harbour police have closed both ends of the old bridge while divers check the piers, and they ask "
    "drivers to use the northern ring road until engineers report on Friday morning"
)
TOLL = "Officials say the death toll in the mill fire has risen to"
WORDS = ["".join(letters) for letters in itertools.product("bcdfg", "aeiou", string.ascii_lowercase, "xz")]


def groups(*texts):
    return group_texts(pl.Series(texts, dtype=pl.String)).tolist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (LONG, f"RT @desk: {LONG}"),
        (LONG, f"Wow. {LONG.upper()} http://t.co/a via @desk #bridge"),
        (LONG, f"{LONG[:60]}…"),
        (LONG, f"{LONG[:63]}... http://t.co/a"),
        (LONG, f"{LONG[:55]} htt…"),
        (f"{TOLL} three", f"{TOLL} 3"),
        (f"{TOLL} 1,000", f"{TOLL} 1000"),
        ("😢", "RT @desk: 😢"),
    ],
)
def test_copies_group(first, second):
    assert groups(first, "Something else", second) == groups(second, "Something else", first) == [0, 1, 0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"{TOLL} 3", f"{TOLL} 5"),
        (f"{TOLL} three", f"{TOLL} fifteen"),
        (f"{TOLL} 50 people", f"{TOLL} 5..."),
        (f"{LONG}: 3 dead, 5 hurt", f"{LONG}: 5 dead, 3 hurt"),
        (LONG, LONG.replace("have closed", "have not closed")),
        (LONG, "Harbour police have…"),
        ("😢", "🔥"),
        ("http://t.co/a", "http://t.co/b"),
        ("38", "39"),
    ],
)
def test_different_posts_stay_apart(first, second):
    assert groups(first, second) == [0, 1]


def test_numbered_bot_variants_group_and_a_rising_toll_does_not():
    bots = [f"@user{i} Win a free phone today, enter code {i * 7} now http://t.co/{i}" for i in range(2000)]
    tolls = [f"{TOLL} {toll} http://t.co/{copy}" for toll in range(100) for copy in range(3)]
    assert groups(*bots, *tolls) == [0] * 2000 + [1 + toll for toll in range(100) for _ in range(3)]


def test_small_changes_do_not_chain():
    found = groups(*(" ".join(WORDS[i : i + 12]) for i in range(300)))
    spans = (
        pl.DataFrame({"group": found})
        .with_row_index()
        .group_by("group")
        .agg(pl.col("index").max() - pl.col("index").min())
    )
    # Windows of 12 words have a Jaccard index of 0.7 or more up to two steps from their leader.
    assert 0 < spans["index"].max() <= 4


def test_planted_families_are_recovered():
    rng = random.Random(0)
    originals = [rng.sample(WORDS, 15) for _ in range(300)]
    edits = [[*words[1:], rng.choice(WORDS)] for words in originals for _ in range(2)]
    expected = [*range(300), *(family for family in range(300) for _ in range(2))]
    assert groups(*map(" ".join, originals + edits)) == expected


def test_no_texts_and_empty_ones():
    assert groups() == []
    assert groups("", None, "fire") == [0, 0, 1]
