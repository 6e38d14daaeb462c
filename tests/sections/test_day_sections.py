"""`--by day`. The posts are model-written."""

from collections import Counter
from datetime import date
from zoneinfo import ZoneInfo

import polars as pl
import pytest

import ppl_tweetsum as ts

POSTS = {
    "landfall": ("04T01:10", "Storm Edda has made landfall near Varnley, the weather service says"),
    "order": ("04T01:40", "Mandatory evacuation ordered for the harbour district of Varnley, police say"),
    "three": ("04T02:30", "Storm Edda kills 3 people in Varnley, officials say"),
    "three2": ("04T02:50", "Officials confirm 3 people dead in Varnley after storm Edda"),
    "again": ("04T15:00", "Weather service: storm Edda made landfall close to Varnley"),
    "nine": ("04T16:00", "Storm Edda kills 9 people in Varnley, officials say"),
    "nine2": ("04T16:30", "Death toll from storm Edda in Varnley rises to 9"),
    "airport": ("04T18:00", "Varnley airport closed after its terminal roof collapsed, operator says"),
    "late": ("05T14:00", "Varnley: 3 people killed as storm Edda hits, say officials"),
    "lifted": ("05T16:00", "Mandatory evacuation lifted for the harbour district of Varnley, police say"),
    "chat": ("09T16:00", "lol i love my cat so much"),
}
ZONE = "America/New_York"


@pytest.fixture(scope="module")
def run():
    rows = [{"id": id, "created_at": f"2024-06-{time}Z", "text": text} for id, (time, text) in POSTS.items()]
    return ts.summarize(pl.DataFrame(rows), k=3, by="day", timezone=ZONE)


def ids_of(summary, section):
    return {line.id for line in summary.lines if line.section == section}


def test_a_fit_gives_the_same_days_again(run):
    again = run.evidence.summarize(k=3, by="day", timezone=ZONE, title="Edda")
    assert (again.sections, again.lines) == (run.sections, run.lines)
    assert again.render() == "Edda\n====\n" + run.render()


def test_days_are_local_and_hold_every_post(run):
    posts = run.posts_with_aspects()
    days = [time.astimezone(ZoneInfo(ZONE)).date() for time in posts["created_at"]]
    assert [run.sections[number].day for number in posts["section"]] == days
    assert {each.day: each.posts for each in run.sections} == Counter(days)
    assert (run.sections[0].title, run.sections[0].day) == ("Mon 03 Jun 2024", date(2024, 6, 3))


def test_a_day_tells_only_what_is_new(run):
    assert {"landfall", "order"} < ids_of(run, 0)
    assert (
        "airport" in ids_of(run, 1) and ids_of(run, 1) & {"nine", "nine2"} and "again" not in ids_of(run, 1)
    )
    assert ids_of(run, 2) == {"lifted"}


def test_a_day_without_news_is_listed_as_such(run):
    assert (
        not ids_of(run, 3)
        and "Sun 09 Jun 2024 (1 post)\n------------------------\nNothing new." in run.render()
    )


def test_what_a_later_day_overtook_is_marked_in_every_format(run):
    overtaken = {line.id: line.overtaken_by.id for line in run.lines if line.overtaken_by}
    assert overtaken.pop("order") == "lifted"
    ((old, new),) = overtaken.items()
    assert old in ("three", "three2") and new in ("nine", "nine2")
    for page in run.render(), run.render("markdown"), run._repr_html_():
        assert page.count("OVERTAKEN") == 2
    assert pl.read_csv(run.render("csv").encode())["overtaken_by"].count() == 2
    assert sum(line["overtaken_by"] is not None for line in run.to_dict()["summary"]) == 2


def test_k_and_pins_are_for_each_day(run):
    found = run.evidence.summarize(k=1, by="day", timezone=ZONE, pin=["chat", "again"])
    assert [line.section for line in found.lines] == [0, 1, 2, 3]
    assert (found.lines[1].id, found.lines[3].id) == ("again", "chat")
    assert "11:00  Weather service" in found.render() and "first reported 03 Jun 21:10" in found.render()


def test_a_focus_leaves_other_days_empty(run):
    found = run.evidence.summarize(k="auto", by="day", timezone=ZONE, focus="airport")
    assert [(line.id, line.section) for line in found.lines] == [("airport", 1)]


@pytest.mark.parametrize("options", [{"paper": True}, {"method": "sumbasic"}, {"method": "eventrank"}])
def test_rules_that_would_repeat_themselves_are_refused(options):
    with pytest.raises(ts.InputError, match="`by` day does not work with"):
        ts.Settings(by="day", **options)


def test_an_unknown_kind_of_section_is_refused():
    with pytest.raises(ts.InputError, match="day or event"):
        ts.Settings(by="week")
