"""Parse times as people and platforms write them. Whatever could mean two things is refused."""

import re
from datetime import UTC, date, datetime

import polars as pl

from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io.columns import null_where
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.platforms.base import UTC_TIME
from ppl_tweetsum.io.zones import BRACKETS, from_named_zone, localize

_RAW = pl.col("raw")

# What programs write, with its zone. `_written_times` reads these too, but far more slowly.
_COMMON = {
    "%Y-%m-%dT%H:%M:%SZ": "UTC",
    "%Y-%m-%dT%H:%M:%S%.fZ": "UTC",
    "%Y-%m-%dT%H:%M:%S%.f+00:00": "UTC",
    "%Y-%m-%d %H:%M:%S%.f+00:00": "UTC",
    "%a %b %d %H:%M:%S +0000 %Y": "UTC",
    "%Y-%m-%d %H:%M:%S%.f": None,
    "%Y-%m-%dT%H:%M:%S%.f": None,
}
_CLOCK = (
    r"(?:^|[T\s,])(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r"\s*(?:(?<half>[AP])\.?M\.?)?\s*(?<zone>Z|UTC|GMT)?"
    r"\s*(?:(?<sign>[+-])(?<zone_hour>[0-9]{1,2}):?(?<zone_minute>[0-9]{2})?\b)?"
)
_WEEKDAY = r"\b(MON|TUES?|WED(NES)?|THU(RS)?|FRI|SAT(UR)?|SUN)(DAY)?\b"
_FILLER = rf"{_WEEKDAY}|\b(AT|OF)\b"
_CLEAR_DATES = {
    "%Y %m %d": r"^\d{4} \d+ \d+$",
    "%d %B %Y": r"^\d+ \D+ \d{4}$",
    "%B %d %Y": r"^\D+ \d+ \d{4}$",
    "%d %B %y": r"^\d+ \D+ \d\d$",
}
_NUMERIC_DATE = r"^\d\d? \d\d? (\d\d|\d{4})$"
_SLICE = 200_000
_TWITTER_EPOCH_MS, _DISCORD_EPOCH_MS = 1_288_834_974_657, 1_420_070_400_000


def _formatted(format: str, zone: str) -> pl.Expr:
    times = _RAW.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    if any(code in format for code in ("%z", "%:z", "%#z", "%+")):
        return times
    return localize(times, "UTC" if "%s" in format else zone)


def _numeric_dates(days: pl.Series) -> pl.Series:
    """Parse dates like 03 06 2024, in the one order of day, month and year that fits them all."""
    short = days.str.contains(r" \d\d$")

    def read(long_format: str | None, short_format: str) -> pl.Series:
        dates = days.str.to_date(short_format, strict=False).set(~short, None)
        return dates.zip_with(short, days.str.to_date(long_format, strict=False)) if long_format else dates

    readings = [read("%d %m %Y", "%d %m %y"), read("%m %d %Y", "%m %d %y"), read(None, "%y %m %d")]
    readable = pl.select(pl.any_horizontal(dates.is_not_null() for dates in readings)).to_series()
    fitting = [dates for dates in readings if dates.count() == readable.sum()]
    if not fitting or not all(dates.equals(fitting[0]) for dates in fitting):
        example = days.filter(readable)[0].replace(" ", "/")
        raise InputError(
            f"day and month cannot be told apart in dates like {example}. "
            f"Say how the times are written with {option('date_format')}, "
            "such as '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'."
        )
    return fitting[0]


def _dates(days: pl.Series) -> pl.Series:
    """Parse what is left of each time without its clock, once for each distinct value."""
    written = days.unique(maintain_order=True)
    words = written.str.replace_all(r"(\d)(ST|ND|RD|TH)\b", "$1").str.replace_all(_FILLER, " ")
    words = words.str.replace_all(r"[\s,./·-]+", " ").str.strip_chars().str.replace(r"\bSEPT\b", "SEP")
    dates = pl.Series(dtype=pl.Date).extend_constant(None, len(words))
    for format, shape in _CLEAR_DATES.items():
        dates = words.str.to_date(format, strict=False).zip_with(words.str.contains(shape), dates)
    numeric = words.str.contains(_NUMERIC_DATE).arg_true()
    return days.replace_strict(written, dates.scatter(numeric, _numeric_dates(words.gather(numeric))))


def _clocks(raw: pl.Series) -> pl.DataFrame:
    """Split times into `seconds` since midnight (null if impossible), a stated `offset` and the `day`."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half, sign = pl.col("half"), pl.col("sign")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "P"))
    offset = (3600 * number("zone_hour") + 60 * number("zone_minute")).cast(pl.Int32)
    valid = (number("hour") < pl.when(half.is_null()).then(24).otherwise(13)) & (number("minute") < 60)
    valid &= (number("second") < 61) & (offset <= 14 * 3600)
    text = raw.str.to_uppercase()
    return (
        text.str.extract_groups(_CLOCK)
        .struct.unnest()
        .select(
            seconds=pl.when(valid).then(3600 * hour + 60 * number("minute") + number("second")),
            offset=pl.when(sign == "-")
            .then(-offset)
            .when(pl.coalesce(sign, "zone").is_not_null())
            .then(offset),
            day=text.str.replace(_CLOCK, " "),
        )
    )


def _written_times(raw: pl.Series, zone: str) -> pl.DataFrame:
    # In slices, because the parts of a clock take ten times the memory of the result.
    parts = pl.concat(_clocks(raw.slice(start, _SLICE)) for start in range(0, len(raw) + 1, _SLICE))
    offset = pl.col("offset")
    microseconds = (1e6 * (pl.col("seconds") - offset.fill_null(0))).round().cast(pl.Int64)
    wall = pl.col("day").cast(pl.Datetime("us")) + pl.duration(microseconds=microseconds)
    return parts.with_columns(day=_dates(parts["day"])).select(
        created_at=pl.when(offset.is_null()).then(localize(wall, zone)).otherwise(localize(wall, "UTC")),
        utc_offset=pl.when(offset != 0).then(offset),
    )


def _numbers(raw: pl.Series, zone: str) -> pl.Series:
    """Parse epoch times in the unit that their size shows, dates like 20240603, or a spreadsheet's days."""
    number = _RAW.cast(pl.Float64)
    table = raw.to_frame("raw")
    if table.select(number.is_between(25_569, 73_050).all()).item():
        unix_seconds = ((number - 25_569) * 86_400).round().cast(pl.Int64)
        return table.select(localize(pl.from_epoch(unix_seconds), zone)).to_series()
    microseconds = pl.when(number < 1e11).then(number * 1e6).when(number < 1e14).then(number * 1e3)
    epoch = microseconds.when(number < 1e17).then(number).otherwise(number / 1e3)
    epoch = epoch.round().cast(pl.Int64, strict=False).cast(UTC_TIME)
    compact = localize(_RAW.str.pad_end(14, "0").str.to_datetime("%Y%m%d%H%M%S", strict=False), zone)
    # A column of small numbers holds years or ranks, not seconds of 1970.
    time = pl.when(_RAW.str.contains(r"^(19|20)\d{6}(\d{4}|\d{6})?$")).then(compact).when(number.max() >= 1e8)
    return table.select(time.then(epoch)).to_series()


def _recognize(raw: pl.Series, zone: str) -> pl.DataFrame:
    table = raw.to_frame("raw")
    first = table.head(1)
    fits = (_formatted(format, own or zone) for format, own in _COMMON.items())
    common = next((times for times in fits if first.select(times.is_not_null().any()).item()), None)
    times = table.with_columns(created_at=pl.lit(None, UTC_TIME) if common is None else common)["created_at"]
    # %Y also takes the 24 of 24-06-03.
    rest = (_plausible(times).is_null() & raw.is_not_null()).arg_true()
    if rest.is_empty():
        return times.to_frame()
    text = raw.gather(rest).str.strip_chars()
    is_number = text.str.contains(r"^[0-9]+(\.[0-9]+)?$")
    numbers = _numbers(text.filter(is_number), zone)
    written = _written_times(text.filter(~is_number), zone)
    rows = rest.filter(~is_number)
    offsets = pl.Series("utc_offset", dtype=pl.Int32).extend_constant(None, len(raw))
    times = times.scatter(rest.filter(is_number), numbers).scatter(rows, written["created_at"])
    return pl.DataFrame([times, offsets.scatter(rows, written["utc_offset"])])


def _plausible(times: pl.Series) -> pl.Series:
    """Set to null the times outside the years 1900 to 2199, where a misread unit or year ends up."""
    inside = times.to_physical().is_between(-2_208_988_800 * 10**6, 7_258_118_400 * 10**6, closed="left")
    return null_where(times, ~inside)


def parse_times(raw: pl.Series, options: ReadOptions, zones: pl.Series | None = None) -> pl.DataFrame:
    """Parse one file's times into `created_at` (UTC, null if unreadable) and perhaps `utc_offset` (seconds).

    A time without an offset is in the zone that it names in brackets, else in its row of `zones`, else in
    that of `options`. If a zone was named, the result has it as `_zone`.

    >>> parse_times(pl.Series(["3 June 2024, 9:05 pm +02:00"]), ReadOptions())["created_at"][0].isoformat()
    '2024-06-03T19:05:00+00:00'
    """
    named = (
        pl.Series(dtype=pl.String).extend_constant(None, len(raw))
        if zones is None
        else zones.str.strip_chars()
    )
    has_brackets = raw.dtype == pl.String and raw.str.contains_any(["(", "["]).any()
    if has_brackets and not re.search(BRACKETS, options.date_format or ""):
        raw = raw.str.replace(rf"(?i)\s*\({_WEEKDAY}\)", "")
        named, raw = raw.str.extract(BRACKETS).fill_null(named), raw.str.replace(BRACKETS, "")
    all_utc = named.eq_missing("UTC").all()
    times = _in_zone(raw, options.date_format, "UTC" if all_utc else options.timezone or "UTC")
    if all_utc or not named.count():
        return times
    # The times that state no offset are those that move with the zone they are read in.
    wall, moved = (_in_zone(raw, options.date_format, zone)["created_at"] for zone in ("UTC", "Etc/GMT-1"))
    rows = pl.select(wall=wall.dt.replace_time_zone(None), _zone=null_where(named, wall == moved))
    parts = [
        part.with_columns(created_at=from_named_zone(pl.col("wall"), str(name), options.timezone))
        for (name,), part in rows.with_row_index().filter(pl.col("_zone") != "").group_by("_zone")
    ]
    if not parts:
        return times
    offset = (pl.col("wall") - pl.col("created_at").dt.replace_time_zone(None)).dt.total_seconds()
    zoned = pl.concat(parts).with_columns(utc_offset=pl.when(offset != 0).then(offset).cast(pl.Int32))
    times = pl.concat([times, zoned.clear().select("utc_offset", "_zone")], how="diagonal")
    return times.with_row_index().update(zoned, on="index", include_nulls=True).drop("index")


def _in_zone(raw: pl.Series, date_format: str | None, zone: str) -> pl.DataFrame:
    table = raw.to_frame("raw")
    if isinstance(raw.dtype, pl.Datetime):
        times = table.select(created_at=_RAW.cast(UTC_TIME) if raw.dtype.time_zone else localize(_RAW, zone))
    elif date_format is None:
        times = _recognize(raw, zone)
    else:
        format = date_format.replace(".%f", "%.f")
        try:
            times = table.select(_RAW.str.strip_chars()).select(created_at=_formatted(format, zone))
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{option('date_format')} {date_format!r} cannot be used: {cause}") from None
        # The format may be meant for another of the files.
        if _plausible(times["created_at"]).count() == 0 and raw.str.contains(r"^\d\d?[-/.]\d").not_().all():
            times = _recognize(raw, zone)
    return times.with_columns(_plausible(times["created_at"]))


def times_of_tweet_ids(ids: pl.Series, look_like_tweets: bool) -> pl.Series:
    """Return the times that the ids hold if they are those of tweets, and else nulls.

    Since November 2010, a tweet's id holds its millisecond above 22 other bits. Other platforms number posts
    in like ways, so unless the posts `look_like_tweets`, ids must be too high for Mastodon and Discord.
    """
    number = pl.first().cast(pl.Int64, strict=False)
    elapsed, now = pl.when(number >= 10**15).then(number // 2**22), datetime.now(UTC).timestamp() * 1000
    are_tweets = (elapsed.max() + _TWITTER_EPOCH_MS <= now) & (
        (elapsed.max() + _DISCORD_EPOCH_MS > now) | look_like_tweets
    )
    times = pl.when(are_tweets).then(1000 * (elapsed + _TWITTER_EPOCH_MS))
    return ids.to_frame().select(created_at=times.cast(UTC_TIME)).to_series()


def window(options: ReadOptions) -> tuple[datetime | None, datetime | None]:
    """Return the times that `since` and `until` stand for."""
    zone_only = ReadOptions(timezone=options.timezone)

    def bound(name: str, value: str | date | None) -> datetime | None:
        if value is None:
            return None
        try:
            time = parse_times(pl.Series([str(value)]), zone_only)[0, "created_at"]
        except InputError:
            time = None
        if time is None:
            raise InputError(
                f"{option(name)} {str(value)!r} is not a clear time. "
                "Write 2024-06-03 or 2024-06-03T09:00+02:00."
            )
        return time

    since, until = bound("since", options.since), bound("until", options.until)
    if since and until and since >= until:
        raise InputError(
            f"{option('since')} must be earlier than {option('until')}, "
            "which is the first time that is left out."
        )
    return since, until
