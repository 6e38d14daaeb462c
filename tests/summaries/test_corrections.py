"""Corrections, reversals and revised figures, through `summarize`. The posts are model-written."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.revisions import CUES, Duels, Reports, Value, courses

CASES = Path(__file__).with_name("cases")
START = datetime(2024, 5, 1, 9, tzinfo=UTC)
BACKGROUND = [
    "A passenger ferry capsized off Port Lanner this morning, the coastguard says",
    "Coastguard helicopters are searching the water near Port Lanner",
    "The transport minister ordered an inquiry into the Lanner ferry company",
]


def summarize(texts, **options):
    times = [START + timedelta(hours=row) for row in range(len(texts))]
    return ts.summarize(
        pl.DataFrame({"id": map(str, range(len(texts))), "created_at": times, "text": texts}), **options
    )


def pinned_in_the_demo(opening, footer=""):
    posts = ts.read_posts(DEMO_POSTS).with_columns(pl.col("text") + footer)
    id = posts.filter(pl.col("text").str.starts_with(opening))["id"][0]
    return next(line for line in ts.summarize(posts, DEMO_QUERY, pin=[id]).lines if line.id == id)


def standing(summary):
    return [line.text for line in summary.lines if line.overtaken_by is None]


def histories(summary):
    return {figure.name: [each.value for each in figure.history] for figure in summary.figures}


@pytest.mark.parametrize(
    ("name", "k", "stands", "withdrawn"),
    [
        ("found_alive", 10, "alive", "found dead"),
        ("found_alive", 4, "alive", "found dead"),
        ("reversal", 10, "lifted", "mandatory"),
        ("order", 10, "12 dead", " 3 dead"),
        ("toll_short", 10, "rises to 31", "rises to 2"),
        ("toll_series", 10, "rises to 383", "rises to 1"),
        ("final_toll", 10, "85 dead", "20 dead"),
        ("toll_down", 4, "24 dead", "91 dead"),
    ],
)
def test_only_the_last_word_stands(name, k, stands, withdrawn):
    summary = ts.summarize(CASES / f"{name}.csv", k=k)
    told = " ".join(standing(summary))
    assert stands in told and withdrawn not in told
    for line in summary.lines:
        agreeing = " ".join(post.text for post in (line, *line.related))
        assert not (stands in agreeing and withdrawn in agreeing)


def test_a_withdrawn_claim_is_marked_in_every_format_and_does_not_antedate_its_correction():
    summary = ts.summarize(CASES / "found_alive.csv")
    dead, alive = summary.lines[-2:]
    assert (dead.id, dead.support, dead.disputed) == ("7", 1, 2) and dead.overtaken_by.id == alive.id
    assert (alive.support, alive.first_reported.hour) == (2, 11)
    assert all("overtaken" in summary.render(format).lower() for format in ("text", "markdown"))
    assert json.loads(summary.render("json"))["summary"][-2]["overtaken_by"]["id"] == alive.id
    assert "1 post only" in summary.render()


@pytest.mark.parametrize(
    ("claim", "reversal"),
    [
        ("Police say the Lanner harbour road is closed", "Police say the Lanner harbour road has reopened"),
        (
            "Ferry captain Ivo Marsh is in custody, police say",
            "Ferry captain Ivo Marsh is not in custody, police say",
        ),
        (
            "Hallan muerto al marinero desaparecido Ivo Marsh",
            "Hallan vivo al marinero desaparecido Ivo Marsh",
        ),
    ],
)
def test_other_reversals(claim, reversal):
    told = standing(summarize([*BACKGROUND, claim, reversal]))
    assert reversal in told and claim not in told


def test_an_end_told_in_stop_words_is_no_support_for_the_beginning():
    end = "The Quillmere mill fire is out, crews say"
    summary = summarize([*pl.read_csv(CASES / "found_alive.csv")["text"][:6], end])
    last = summary.lines[-1]
    assert (last.text, last.support, last.first_reported) == (end, 1, last.created_at)


def test_a_wave_of_denials_in_other_words_withdraws_a_claim():
    claim = (
        "Detectives have arrested the owner of the Lanner ferry at his villa, a television station reports"
    )
    denials = [
        "Prosecutor's office statement: there has been no arrest in connection with the sinking",
        "Police chief says no arrest was made today, contrary to earlier accounts",
        "Interior ministry confirms no arrest so far as the inquiry goes on",
    ]
    told = standing(summarize([*BACKGROUND, claim, *denials]))
    assert claim not in told and set(denials) & set(told)


@pytest.mark.parametrize(
    "posts",
    [
        ["Three people were killed when the ferry sank", "The ferry death toll has risen to twelve"],
        ["Tres muertos en el naufragio del ferry", "Suben a doce los muertos en el naufragio del ferry"],
        ["Três mortos no naufrágio da balsa", "Sobe para doze o número de mortos no naufrágio da balsa"],
        ["Tre morti nel naufragio del traghetto", "Salgono a dodici i morti nel naufragio del traghetto"],
        ["Trois morts dans le naufrage du ferry", "Le bilan du naufrage du ferry monte à douze morts"],
    ],
    ids=["en", "es", "pt", "it", "fr"],
)
def test_a_toll_in_words_has_a_history(posts):
    assert histories(summarize(posts)) == {"dead": ["3", "12"]}


def test_a_late_copy_of_an_old_headline_revises_nothing():
    tolls = [
        f"Lanner ferry disaster: {count} dead, {source} says"
        for count, source in [(4, "mayor"), (19, "navy"), (4, "radio")]
    ]
    summary = summarize([*BACKGROUND, *tolls])
    assert histories(summary) == {"dead": ["4", "19"]}
    assert [text for text in standing(summary) if "dead" in text] == [tolls[1]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "The wreck has leaked 40 tonnes of diesel",
            "Salvors say the wreck has now leaked 260 tonnes of diesel",
        ),
        ("The ferry company will cut 300 jobs", "The ferry company now says it will cut 120 jobs"),
        (
            "El incendio del puerto ha quemado 30 hectáreas",
            "El incendio del puerto ya ha quemado 85 hectáreas",
        ),
    ],
)
def test_an_amount_without_a_measure_is_revised_too(old, new):
    told = standing(summarize([*BACKGROUND, old, new]))
    assert new in told and old not in told


@pytest.mark.parametrize(
    ("claim", "correction"),
    [
        ("The Lanner ferry was sunk by a bomb, sources say", "Police deny that a bomb sank the Lanner ferry"),
        ("Port Lanner dockers will strike on Monday", "Monday's strike by Port Lanner dockers is called off"),
        ("La préfecture ordonne l'évacuation de Lanner", "La préfecture lève l'ordre d'évacuation de Lanner"),
    ],
)
def test_denials_and_endings_without_an_opposite_word(claim, correction):
    told = standing(summarize([*BACKGROUND, claim, correction]))
    assert correction in told and claim not in told


def test_a_paraphrase_overtakes_nothing():
    again = "Passenger ferry capsizes near Port Lanner, according to the coastguard"
    summary = summarize([*BACKGROUND, again])
    assert standing(summary) == [line.text for line in summary.lines] and summary.lines[0].support == 2


def test_a_confirmation_overtakes_nothing():
    report = "Detectives arrested the captain of the Lanner ferry on suspicion of manslaughter"
    again = "Lanner ferry captain arrested on suspicion of manslaughter, detectives confirm"
    summary = summarize([*BACKGROUND, report, again])
    assert (summary.lines[-1].support, summary.lines[-1].overtaken_by, len(summary.lines)) == (2, None, 4)


@pytest.mark.parametrize("footer", ["", " | Coast Desk 24/7 news alert"])
def test_in_a_long_stream_an_ending_concerns_only_its_own_matter(footer):
    line = pinned_in_the_demo("Everyone known", footer)
    assert line.overtaken_by is None
    assert line.disputing
    assert all(re.search("missing|search|looking for|has died", post.text) for post in line.disputing)


def test_a_report_in_other_words_does_not_say_otherwise():
    line = pinned_in_the_demo("Central span of")
    assert (line.overtaken_by, line.disputing) == (None, ())


def test_one_stray_post_does_not_replace_a_toll_that_many_give():
    outlets = [
        "Radio",
        "Echo",
        "Post",
        "Herald",
        "Times",
        "Star",
        "Mail",
        "Wire",
        "Globe",
        "Sun",
        "Courier",
        "Observer",
        "Gazette",
        "Mirror",
    ]
    tolls = [f"{outlet}: 17 people killed in the Lanner ferry disaster" for outlet in outlets]
    stray = "At least 23 people killed in ferry accidents around the world so far this year"
    assert histories(summarize([*BACKGROUND, *tolls, stray]))["dead"] == ["17"]


def test_those_who_were_found_are_no_figure_of_the_missing():
    posts = [*BACKGROUND, "Seven passengers are missing from the Lanner ferry, the coastguard says"]
    assert histories(summarize(posts)) == {"missing": ["7"]}
    assert not histories(summarize([*posts, "The missing Lanner ferry passengers have all been found alive"]))


def test_a_plain_report_of_the_corrected_figure_agrees_with_the_correction():
    posts = [
        "41 people were injured in the Lanner ferry disaster, the hospital says",
        "Correction: 27 people were injured in the Lanner ferry disaster, not 41",
        "Health minister visits the 27 people injured in the Lanner ferry disaster",
    ]
    summary = summarize([*BACKGROUND, *posts], pin=["4"])
    (correction,) = (line for line in summary.lines if line.id == "4")
    assert [post.id for post in correction.disputing] == ["3"]


def test_a_score_is_a_figure():
    goals = [
        "GOAL! Lanner 1-0 Tansy, Marsh scores",
        "GOAL! Lanner 1-1 Tansy, Holt equalises",
        "Full time: Lanner 1-2 Tansy",
    ]
    summary = summarize(goals)
    assert histories(summary) == {"score": ["1-0", "1-1", "2-1"]}
    assert standing(summary) == goals


def test_ordinary_news_is_no_chatter_and_one_incident_does_not_revise_another():
    told = " ".join(standing(ts.summarize(CASES / "ordinary_news.csv", k=5)))
    assert all(word in told for word in ("coal", "Tornadoes", "worshippers", "regulator", "captured"))


def test_a_word_of_every_post_is_no_label():
    summary = summarize([f"{text} via Quillfeed" for text in pl.read_csv(CASES / "found_alive.csv")["text"]])
    labels = " ".join(phrase for aspect in summary.aspects for phrase in aspect.phrases)
    assert "quillfeed" not in labels and "tansy school" in labels


def claims_of(texts):
    times = [START + timedelta(hours=row) for row in range(len(texts))]
    posts = ts.read_posts(pl.DataFrame({"created_at": times, "text": texts}))
    return Claims.of(ts.Corpus.from_posts(posts, merge_forms=True))


@pytest.mark.parametrize(
    ("posts", "values"),
    [
        (
            [
                "Lanner ferry disaster leaves 60 dead",
                "Lanner ferry death toll lowered to 24 after double counting",
                "Lanner ferry disaster leaves 60 dead - Daily Post",
                "Lanner ferry disaster leaves 60 dead, agency reports",
            ],
            ["60", "24"],
        ),
        (
            [f"{count} ferry passengers are still missing, police say" for count in (45, 19, 2)],
            ["45", "19", "2"],
        ),
        (
            [
                "At least 41 people injured in the Lanner ferry disaster",
                "Hospital revises the Lanner ferry injury count down to 27",
                "CORRECTION: We reported 41 injured on the Lanner ferry. The hospital now says 27.",
            ],
            ["41", "27"],
        ),
        (
            [
                "GOAL! Lanner 1-0 Tansy, Marsh scores",
                "GOAL! Lanner 1-1 Tansy, Holt equalises",
                "Correction: no goal, Holt was offside. It is still Lanner 1-0 Tansy",
            ],
            ["1-0", "1-1", "1-0"],
        ),
    ],
    ids=["late copies after a fall", "the missing dwindle", "a correction quotes", "a goal is disallowed"],
)
def test_one_post_revises_a_figure_in_a_short_stream(posts, values):
    (quantity,) = claims_of([*BACKGROUND, *posts]).figures.quantities
    assert list(map(str, quantity.values)) == values


@pytest.mark.parametrize(
    ("claim", "reversal"),
    [
        ("Tsunami warning issued for Port Lanner", "Tsunami warning cancelled"),
        ("Trovato senza vita il marinaio Ivo Marsh", "Il marinaio Ivo Marsh è sopravvissuto"),
        ("Prefeitura ordena a evacuação de Lanner", "Prefeitura suspende a evacuação de Lanner"),
    ],
)
def test_a_reversal_overtakes_its_claim_and_a_late_copy_and_nothing_else(claim, reversal):
    claims = claims_of([*BACKGROUND, claim, reversal, f"{claim} - Daily Post"])
    assert [claims.overtaker(document, ()) for document in range(6)] == [None, None, None, 4, None, 4]


def test_one_persons_rescue_does_not_withdraw_anothers_death():
    claims = claims_of([*BACKGROUND, "Deckhand Ivo Marsh was found dead", "Cook Ada Holt was found alive"])
    assert claims.overtaker(3, ()) is None


def test_an_aftershock_does_not_revise_a_magnitude():
    posts = [
        "Magnitude 7.4 earthquake strikes off Port Lanner",
        "Port Lanner shaken by a 7.4 magnitude quake, seismologists say",
        "Magnitude 6.2 earthquake shakes Port Lanner on Sunday",
    ]
    claims = claims_of(posts)
    assert [list(map(str, each.values)) for each in claims.figures.quantities] == [["7.4"]]
    assert not claims.figures.outdated.count_nonzero()


@pytest.mark.parametrize(("last", "contends"), [([], True), ([4400], False), ([4400, 9000], True)])
def test_an_estimate_ends_when_only_later_values_are_reported(last, contends):
    values = [Value(x) for x in [9000] * 3 + [1800, 1800, 4400] + last]
    reports = Reports(values, np.ones(len(values)), np.zeros((len(values), len(CUES))))
    assert (Duels.of(reports, courses(reports)).contenders[0].value.number == 9000) == contends
