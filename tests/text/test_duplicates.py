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
        (f"{LONG[:90]}…", f"{LONG[:60]}…"),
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
        (LONG, LONG.replace("have closed", "havent closed")),
        (LONG, LONG.replace("closed", "reopened")),
        (LONG, f"FALSE: {LONG}"),
        (f"{LONG} found #dead", f"{LONG} found #alive"),
        (f"{TOLL} 3, up from Friday", f"{TOLL} 3, down from Friday"),
        ("Tansy Rovers beat Weir United in the cup", "Weir United beat Tansy Rovers in the cup"),
        (
            "El puente sigue cerrado al tráfico desde el lunes",
            "El puente no sigue cerrado al tráfico desde el lunes",
        ),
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


def test_a_toll_that_is_revised_once_a_post_is_no_series():
    assert groups(*(f"{TOLL} {toll}" for toll in range(5, 390, 7))) == list(range(55))


def test_each_template_with_unrelated_numbers_counts_once_though_a_word_varies():
    rng = random.Random(0)
    templates = [rng.sample(WORDS, 15) for _ in range(20)]
    posts = [
        f"{' '.join(words)} {rng.choice(WORDS)} {rng.randrange(10**6)}"
        for words in templates
        for _ in range(80)
    ]
    assert groups(*posts) == [number for number in range(20) for _ in range(80)]


def test_a_flood_of_templated_posts_counts_once():
    rng = random.Random(0)
    flood = [f"Sensor {rng.randrange(10**4)} reads {rng.random():.3f} at the weir" for _ in range(50_000)]
    assert groups(LONG, *flood) == [0] + [1] * 50_000


def test_no_texts_and_empty_ones():
    assert groups() == []
    assert groups("", None, "fire") == [0, 0, 1]
