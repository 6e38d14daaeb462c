from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from ppl_tweetsum.text import Tagger
from ppl_tweetsum.text.extraction.dates import find_dates

TUESDAY = datetime(2013, 1, 15, 14, tzinfo=UTC)
CASES = {
    "Concert on jan 16": ["2013-01-16"],
    "Opens January 16th, 2014": ["2014-01-16"],
    "Doors at 8pm on the 3rd of Feb": ["2013-02-03"],
    "Fair on 15 & 16 March": ["2013-03-15", "2013-03-16"],
    "Sale Sept. 2 - 3pm start": ["2012-09-02"],
    "It ended on Dec 28": ["2012-12-28"],
    "Kickoff 16/1": ["2013-01-16"],
    "Kickoff 1/16": ["2013-01-16"],
    "Due 02/01/2013": ["2013-01-02"],
    "Born 25.12.99": ["1999-12-25"],
    "Released 2013-02-01": ["2013-02-01"],
    "exam tmrw": ["2013-01-16"],
    "party 2nite": ["2013-01-15"],
    "Tomorrow's paper": ["2013-01-16"],
    "It snowed last night": ["2013-01-14"],
    "the day after tomorrow": ["2013-01-17"],
    "We leave a week from tomorrow": ["2013-01-23"],
    "Back in 3 days, left two days ago": ["2013-01-13", "2013-01-18"],
    "We will meet on Wednesday": ["2013-01-16"],
    "We met on Wednesday": ["2013-01-09"],
    "She said on Tuesday that it is over": ["2013-01-15"],
    "It rained on Sunday. The match is on Friday.": ["2013-01-13", "2013-01-18"],
    "It was planned for Friday": ["2013-01-18"],
    "It has been shut since Friday": ["2013-01-11"],
    "last Tuesday": ["2013-01-08"],
    "next Wednesday": ["2013-01-23"],
    "See you on sat": ["2013-01-19"],
    "The vote is on Friday 1 March": ["2013-03-01"],
    "Police have arrested a man over the fire on Wednesday": ["2013-01-09"],
    "The man, arrested Wednesday, is in custody": ["2013-01-09"],
    "She is recovering after Wednesday's crash": ["2013-01-09"],
    "Two dead in Wednesday's crash": ["2013-01-09"],
    "On Wednesday, police say, a man was shot": ["2013-01-09"],
    "He will play in Wednesday's game": ["2013-01-16"],
    "School is closed on Wednesday": ["2013-01-16"],
    "Storm expected Wednesday": ["2013-01-16"],
    "Postponed until Wednesday": ["2013-01-16"],
    "Dated 16 Jan 13": ["2013-01-16"],
    "Dated 16-Jan-09 and Feb 3 '11": ["2009-01-16", "2011-02-03"],
    "Born 25 Dec 99": ["1999-12-25"],
    "On 14 Jan 20 people died": ["2013-01-14"],
    "The top 10 Jan 16": ["2013-01-16"],
    "It began eight days ago": ["2013-01-07"],
    "It began twenty-one days ago, or 100 days ago": ["2012-10-07", "2012-12-25"],
    "It began 2days ago and ends in 2days": ["2013-01-13", "2013-01-17"],
    "No power for 2days, away 2nights on a 2day trip": [],
    "Plans for 2day": ["2013-01-15"],
    "I sat in the sun": [],
    "5 may be missing": [],
    "Open 24/7, add 1/2 a cup, rated 8/10": [],
    "We won 3-1 and it cost $12.10": [],
    "In March 2,000 people left": [],
    "Feb 30 is no day": [],
    "Yoga every Monday": [],
    "@today https://example.org/2013/01/02/tomorrow": [],
    "jan ١٦, in ３ days": [],
    "": [],
}


def dates_of(texts, time=TUESDAY, timezone=None, **columns):
    posts = pl.DataFrame({"text": pl.int_range(len(texts), dtype=pl.UInt32, eager=True)})
    posts = posts.with_columns(created_at=time, **columns)
    found = find_dates(Tagger().tag(pl.Series(texts)), posts, timezone)
    return [[str(day) for day in found.filter(post=post)["date"]] for post in range(len(texts))]


def test_expressions_resolve_as_a_reader_would():
    assert dict(zip(CASES, dates_of(list(CASES)), strict=True)) == CASES


def test_every_day_of_a_leap_year_is_read_back_from_strftime():
    days = [date(2012, 1, 1) + timedelta(number) for number in range(366)]
    found = dates_of([f"It is on {day:%B %d}" for day in days], datetime(2012, 7, 2, 12, tzinfo=UTC))
    # 1 January is 183 days away on either side, and the post's own year wins a tie.
    assert found == [[str(day)] for day in days]


@pytest.mark.parametrize(
    ("hour", "timezone", "offset", "tomorrow"),
    [
        (20, None, None, "2013-01-16"),
        (20, "Asia/Tokyo", None, "2013-01-17"),
        (6, "America/Los_Angeles", None, "2013-01-15"),
        (20, "America/Los_Angeles", 9 * 3600, "2013-01-17"),
        (2, "UTC", None, "2013-01-16"),
        (2, None, 3600, "2013-01-16"),
        (2, None, None, "2013-01-15"),
        (0, None, None, "2013-01-16"),
    ],
)
def test_tomorrow_is_read_in_the_best_known_zone(hour, timezone, offset, tomorrow):
    found = dates_of(["tomorrow"], TUESDAY.replace(hour=hour), timezone, utc_offset=pl.lit(offset, pl.Int32))
    assert found == [[tomorrow]]
