"""What a calendar's page says, beyond the calendar itself."""

from datetime import date, timedelta
from typing import Any

from ppl_tweetsum.events.days import Calendar

MOST_LISTED = 1500
"""Posts under all the entries together, beyond their summaries."""


def calendar_content(calendar: Calendar) -> dict[str, Any]:
    """The variables of `calendar.html`. A month has only its weeks with an entry, Monday first."""
    months: dict[date, dict[date, list[date]]] = {}
    for day in calendar.days:
        monday = day.date - timedelta(days=day.date.weekday())
        weeks = months.setdefault(day.date.replace(day=1), {})
        weeks[monday] = [monday + timedelta(days=number) for number in range(7)]
    entries = [entry for day in calendar.days for entry in day.entities]
    room = MOST_LISTED // max(len(entries), 1)
    return {
        "calendar": calendar,
        "months": months,
        "entries": {day.date: day.entities for day in calendar.days},
        "posts": calendar.posts,
        "room": room,
        "zone": calendar.zone,
        "shown": [post.id for entry in entries for post in entry.summary + entry.sample[:room]],
    }
