"""The calendar's page, in a browser."""

from dataclasses import replace

import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.events.days import Day

NAMES = ["Los Angeles International Airport", "<img src=x onerror=alert(1)>", "Llanfairpwllgwyngyll"]


def test_the_calendar_puts_each_day_under_its_weekday(visit, calendar):
    with visit(calendar) as page:
        cells = page.locator("td.busy").all()
        for cell, day in zip(cells, calendar.days, strict=True):
            assert cell.evaluate("cell => cell.cellIndex") == day.date.weekday()
            assert cell.inner_text().split("\n")[:2] == [str(day.date.day), day.entities[0].name]
        chosen = [post.text for day in calendar.days for entry in day.entities for post in entry.summary]
        assert page.locator(".entry > .posts .post").all_inner_texts() == chosen


@pytest.fixture(scope="module")
def full_day(calendar):
    day = calendar.days[0]
    entries = [replace(day.entities[0], name=name, also=(NAMES[1],)) for name in NAMES + list("ABCDEFG")]
    return replace(calendar, days=(Day(day.date, tuple(entries)),))


@pytest.mark.parametrize("width", [320, 1200])
def test_a_full_day_shows_whole_names_and_how_many_more(visit, full_day, width):
    lies_within = """part => {
        const range = document.createRange();
        range.selectNodeContents(part);
        const text = range.getBoundingClientRect(), cell = part.closest("td").getBoundingClientRect();
        return text.width > 0 && text.left >= cell.left
            && text.right <= cell.right && text.bottom <= cell.bottom;
    }"""
    with visit(full_day, width) as page:
        parts = page.locator("td.busy span, td.busy small")
        assert parts.all_inner_texts() == [*NAMES, "+7"]
        assert all(part.evaluate(lies_within) for part in parts.all())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".entry .caption").first.inner_text() == f"With {NAMES[1]}"


def test_an_entry_opens_to_its_posts_in_local_time(visit, posts):
    calendar = ts.calendar(posts, timezone="Asia/Tokyo")
    entry = next(entry for day in calendar.days for entry in day.entities if entry.name == "Salt Lanterns")
    with visit(calendar, java_script_enabled=False) as page:
        sample = page.locator(".entry", has_text=f"Salt Lanterns {entry.posts} posts").locator(".sample")
        sample.locator("summary").click()
        texts = sample.locator(".post:visible").all_inner_texts()
        assert len(texts) > len(entry.summary) and all("salt lanterns" in text.lower() for text in texts)
        assert sample.locator("summary").inner_text().startswith(f"{len(texts)} of its {entry.posts} posts")
        assert sample.locator("time").first.get_attribute("datetime").endswith("+09:00")
        assert "Times are in Asia/Tokyo" in page.locator(".lede").inner_text()
