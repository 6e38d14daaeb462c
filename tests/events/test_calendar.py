import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency

import ppl_tweetsum as ts
from ppl_tweetsum.events.calendar import log_likelihood_ratio

MONDAY = "2024-06-03T12:00:00Z"
TEXTS = [
    "Madonna sings tomorrow at the old harbour",
    "Got cheap tickets for Madonna on June 4",
    "My brother drives us to see Madonna on Tuesday",
    "I first heard Madonna as a child",
    "Heavy rain in Lisbon tomorrow, bring boots",
    "Trams stop running in Lisbon on Friday",
    "Big street market in Lisbon this Friday",
    "Flying home from Lisbon tomorrow with too much luggage",
    "Lisbon has lovely custard tarts",
    "Dentist appointment tomorrow",
    "Nothing ever happens here",
]


def g_squared(table):
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


def entries(posts, **options):
    return {
        (str(day.date), entry.name): entry
        for day in ts.calendar(posts, **options).days
        for entry in day.entities
    }


@pytest.mark.parametrize(
    ("table", "sign"),
    [
        ([[10, 5], [20, 300]], 1),
        ([[7, 0], [0, 9]], 1),
        ([[1, 50], [60, 40]], -1),
        ([[9e4, 1e4], [2e4, 9e6]], 1),
    ],
)
def test_g_squared_matches_scipy(table, sign):
    table = np.array(table)
    score = log_likelihood_ratio(table[0, 0], table[0].sum(), table[:, 0].sum(), table.sum())
    assert score == pytest.approx(sign * g_squared(table))


def test_entities_are_listed_on_the_days_they_go_with():
    found = entries(pl.DataFrame({"created_at": MONDAY, "text": TEXTS}))
    # Lisbon is in two posts about Tuesday too, but that is fewer than chance would give.
    assert {key: (entry.posts, entry.score) for key, entry in found.items()} == {
        ("2024-06-04", "Madonna"): (3, round(g_squared([[3, 1], [3, 4]]), 2)),
        ("2024-06-07", "Lisbon"): (2, round(g_squared([[2, 3], [0, 6]]), 2)),
    }
    assert set() < {post.text for post in found["2024-06-04", "Madonna"].summary} <= set(TEXTS[:3])


def test_later_reposts_keep_the_day_and_add_no_score():
    posts = pl.DataFrame({"created_at": MONDAY, "text": TEXTS})
    reposts = pl.DataFrame({"created_at": "2024-06-05T12:00:00Z", "text": [f"RT @fan: {TEXTS[0]}"] * 50})
    before, after = entries(posts), entries(pl.concat([posts, reposts]))
    assert {key: entry.score for key, entry in after.items()} == {key: e.score for key, e in before.items()}
    assert after["2024-06-04", "Madonna"].posts == 53


QUIET = [f"Nothing happens here, {n} {word}" for n, word in enumerate("abcdefghijklmnopqrst")]


def test_the_names_of_one_story_make_one_entry():
    texts = [
        "Hurricane Sandy reaches New Jersey tomorrow",
        "Stock up on water, Hurricane Sandy comes tomorrow",
        "No school tomorrow thanks to Hurricane Sandy",
        "We have boarded the windows, so let Hurricane Sandy do her worst tomorrow",
        "Bloomberg shuts the subway tomorrow #HurricaneSandy",
        "Stay indoors tomorrow, says Bloomberg #HurricaneSandy",
        "Shelters open across New Jersey tomorrow for #hurricanesandy",
        "Madonna sings tomorrow at the old harbour",
        "Got cheap tickets for Madonna tomorrow",
        "My brother drives us to see Madonna tomorrow",
        "Either Madonna or Hurricane Sandy will ruin my plans tomorrow",
    ]
    found = entries(pl.DataFrame({"created_at": MONDAY, "text": texts + QUIET}), top=2)
    assert [(entry.name, set(entry.also), entry.posts) for entry in found.values()] == [
        ("Hurricane Sandy", {"New Jersey", "Bloomberg"}, 8),
        ("Madonna", set(), 4),
    ]


@pytest.mark.parametrize("cut", ["… http://t.co/abc", "...", ""])
def test_a_name_that_was_cut_off_is_no_entry(cut):
    texts = [
        f"The parade tomorrow is called off by the New York Fi{cut}",
        f"Nobody may swim in the harbour tomorrow, warns the New York Fi{cut}",
        "My uncle worked for the New York Fire Department",
        "Got cheap tickets tomorrow for Madonna...",
        "My brother drives us to see Madonna tomorrow",
    ]
    found = entries(pl.DataFrame({"created_at": MONDAY, "text": texts + QUIET}))
    assert [(entry.name, entry.also, entry.posts) for entry in found.values()] == [("Madonna", (), 2)]


def test_the_zone_decides_the_day_and_is_shown():
    texts = ["Madonna sings tonight at the old harbour", "Got cheap tickets for Madonna tonight", *QUIET]
    posts = pl.DataFrame({"created_at": "2024-11-04T01:00:00Z", "text": texts})
    calendar = ts.calendar(posts, timezone="America/New_York")
    (day,) = json.loads(calendar.render("json"))["days"]
    (entry,) = day["entities"]
    assert (day["date"], entry["summary"][0]["created_at"]) == ("2024-11-03", "2024-11-03T20:00:00-05:00")
    assert list(entry) == ["name", "score", "posts", "query", "since", "until", "summary", "also"]
    # The clocks went back on that day.
    options = "--since 2024-11-03T00:00-04:00 --until 2024-11-04T00:00-05:00 --timezone America/New_York"
    assert options in calendar.render()
    assert (
        len(ts.read_posts(posts, **dict(zip(["since", "until"], options.split()[1:4:2], strict=True)))) == 22
    )
