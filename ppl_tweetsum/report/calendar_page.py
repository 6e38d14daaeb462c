"""What a calendar's page says, beyond the calendar itself."""

from datetime import date, timedelta
from typing import Any

from ppl_tweetsum.events.days import Calendar


def calendar_content(calendar: Calendar) -> dict[str, Any]:
    """The variables of `calendar.html`. A month has only its weeks with an entry, Monday first."""
    months: dict[date, dict[date, list[date]]] = {}
    for day in calendar.days:
        monday = day.date - timedelta(days=day.date.weekday())
        weeks = months.setdefault(day.date.replace(day=1), {})
        weeks[monday] = [monday + timedelta(days=number) for number in range(7)]
    return {
        "calendar": calendar,
        "months": months,
        "entries": {day.date: day.entities for day in calendar.days},
        "posts": calendar.posts,
        "shown": [post.id for day in calendar.days for entry in day.entities for post in entry.summary],
    }
