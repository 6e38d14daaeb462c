"""Time zones that are named in brackets, in a column of their own or in a column's header."""

import re
from datetime import timedelta
from functools import cache
from zoneinfo import available_timezones

import polars as pl

BRACKETS = r"\s*[(\[]([^()\[\]]*)[)\]]"
_OFFSET = re.compile(r"\(?(?:UTC|GMT|Z)? ?(?:([+\-−])(\d\d?)(?::?(\d\d))?)?(?:\).*)?", re.IGNORECASE)
_known_zones = cache(available_timezones)


def in_header(name: str) -> str | None:
    """Return the zone that the name of a column of times gives, if any.

    >>> in_header("Date (PDT)"), in_header("created_utc"), in_header("Date (YYYY-MM-DD)")
    ('PDT', 'UTC', None)
    """
    if found := re.search(r"[(\[]((?:UTC|GMT).*|[A-Z]{1,4}T|[A-Z][a-z]+/[A-Z][a-z].*|.* Time)[)\]]", name):
        return found[1]
    return "UTC" if re.search(r"(?i)[ _](utc|gmt)$", name) else None


def _offset(name: str) -> timedelta | None:
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
        return offset if found[1] == "+" else -offset
    if re.fullmatch(r"[+-]?\d+(\.\d+)?", name):
        # Hours or seconds. Minutes are refused, because JavaScript gives them the opposite sign.
        number = float(name)
        return (
            timedelta(hours=number)
            if abs(number) <= 14
            else timedelta(seconds=number)
            if number % 1800 == 0
            else None
        )
    return None


def localize(times: pl.Expr, zone: str) -> pl.Expr:
    """Read times without a zone as those of `zone`, and convert them to UTC."""
    local = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return local.dt.convert_time_zone("UTC").dt.cast_time_unit("us")


def from_named_zone(wall: pl.Expr, name: str, given: str | None) -> pl.Expr:
    """Convert clock times in the zone `name` to UTC, or to null if that name is not clear.

    A name like CST or Pacific Time stands for several zones. It is read only as a name of the `given` one.
    """
    offset = _offset(name)
    if offset is not None and abs(offset) <= timedelta(hours=14):
        return localize(wall - offset, "UTC")
    if "/" in name and name in _known_zones():
        return localize(wall, name)
    times = localize(wall, given or "UTC")
    abbreviation = times.dt.convert_time_zone(given or "UTC").dt.to_string("%Z")
    is_short = re.fullmatch("[A-Za-z]{3,5}", name)
    fits = abbreviation == name.upper() if is_short else abbreviation.str.starts_with(name[0])
    return pl.when(fits, pl.lit(given is not None)).then(times)
