from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import ReadOptions, load_posts, read_posts

EVENING = datetime(2024, 6, 13, 21, 5, tzinfo=UTC)
TWEET_ID = 1797555068728250369


def frame(times):
    return pl.DataFrame({"time": times, "text": [f"post {n}" for n in range(len(times))]})


def read_times(times, **options):
    return read_posts(frame(times), **options).sort(pl.col("id").cast(int))["created_at"].to_list()


@pytest.mark.parametrize(
    "written",
    [
        "2024-06-13T21:05:00Z",
        "2024-06-13t21:05:00.000000000z",
        " 2024-06-13 21:05 ",
        "2024-06-13 21:05:00 UTC",
        "2024-06-14T02:35:00+05:30",
        "2024-06-13 17:05:00-04",
        "2024-06-13T23:05:00.000+0200",
        "2024/6/13 21:05",
        "Thu Jun 13 21:05:00 +0000 2024",
        "Thu Jun 13 14:05:00 -0700 2024",
        "Thu, 13 Jun 2024 21:05:00 GMT",
        "Thu Jun 13 2024 23:05:00 GMT+0200 (Central European Summer Time)",
        "Thursday, June 13th, 2024 at 9:05 p.m.",
        "Jun 13, 2024 · 9:05 PM UTC",
        "9:05 PM - 13 Jun 2024",
        "13-Jun-2024 09:05PM",
        "13-Jun-24 21:05",
        "13.06.2024 21:05",
        "6/13/2024 9:05:00 PM",
        "6/13/24 21:05",
        "20240613210500",
        "1718312700",
        "1718312700.0",
        "1718312700000",
        "1718312700000000",
        "1718312700000000000",
        "45456.878472222",
        1718312700,
        1718312700000.0,
        datetime(2024, 6, 13, 21, 5),
        EVENING,
    ],
)
def test_spellings_of_one_instant(written):
    assert read_times([written]) == [EVENING]


@pytest.mark.parametrize(
    "written",
    [
        "soon",
        "2024",
        "2024-02-30",
        "2024-06-13 25:00",
        "2024-06-13 13:00 PM",
        "2024-06-13 09:05 CST",
        "1.7E+09",
    ],
)
def test_what_is_no_clear_time_names_its_row(written):
    with pytest.raises(InputError, match=r"row 2: .* cannot be read as a time"):
        read_times(["2024-06-13", written])


@pytest.mark.parametrize(
    "written", [["03/06/2024"], ["13/06/24"], ["24-06-03 09:05:00"], ["13/06/2024", "06/14/2024"]]
)
def test_day_and_month_are_never_guessed(written):
    with pytest.raises(InputError, match=r"day and month.*`date_format`"):
        read_times(written)


def test_one_clear_date_settles_the_file():
    assert read_times(["03/06/2024", "13/06/2024"])[0].month == 6
    assert read_times(["03/06/2024", "03/13/2024"])[0].month == 3
    assert read_times(["06/06/2024"])[0].month == 6


def test_a_given_format_is_not_overruled():
    assert read_times(["03/06/2024 09:05:00.5"], date_format="%d/%m/%Y %H:%M:%S.%f")[0] == datetime(
        2024, 6, 3, 9, 5, 0, 500_000, UTC
    )
    for written in (["03/06/2024", "06/13/2024"], ["06/13/2024"]):
        with pytest.raises(InputError, match="06/13/2024"):
            read_times(written, date_format="%d/%m/%Y")


def test_only_times_without_a_zone_follow_the_option():
    written = ["2024-06-13 23:05", "2024-06-13T21:05:00Z", "1718312700", "2024-06-13 16:05-05:00"]
    posts = read_posts(frame(written), timezone="Europe/Paris")
    assert posts["created_at"].to_list() == [EVENING] * 4
    assert posts["utc_offset"].to_list() == [None, None, None, -5 * 3600]


def test_changes_of_the_clocks():
    assert read_times(["2024-10-27 02:30"], timezone="Europe/Paris") == [
        datetime(2024, 10, 27, 0, 30, tzinfo=UTC)
    ]
    with pytest.raises(InputError, match="2024-03-31 02:30"):
        read_times(["2024-03-31 02:30"], timezone="Europe/Paris")


def test_a_post_dated_1970_is_read():
    assert read_times([0, 1718312700]) == [datetime(1970, 1, 1, tzinfo=UTC), EVENING]


def test_separate_columns_for_date_and_time():
    for day, clock in (("2024-06-13", "21:05:00"), (EVENING.date(), EVENING.time())):
        posts = read_posts(pl.DataFrame({"Date": [day], "Time": [clock], "Tweet": ["a"]}))
        assert posts["created_at"][0] == EVENING


@pytest.mark.parametrize(
    "table", [{"tweet_id": [TWEET_ID], "text": ["a"]}, {"id": [TWEET_ID], "text": ["a https://t.co/x"]}]
)
def test_times_come_from_tweet_ids(table):
    posts = read_posts(pl.DataFrame(table))
    assert posts["created_at"][0].replace(microsecond=0) == datetime(2024, 6, 3, 9, 5, tzinfo=UTC)
    with pytest.raises(InputError, match=r"columns found are: id, text.*`time_column`"):
        read_posts(pl.DataFrame({"id": [17], "text": ["a"]}))


def test_only_x_has_reached_the_ids_of_its_recent_posts():
    yesterday = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
    tweet = (int(yesterday.timestamp() * 1000) - 1288834974657) << 22
    assert read_posts(pl.DataFrame({"id": [tweet], "text": ["a"]}))["created_at"][0] == yesterday


@pytest.mark.parametrize(
    "id",
    [7376202630758400001, 112550000000000001, 1247113000000000001, 10161234567890123],
    ids=["TikTok", "Mastodon", "Discord", "Facebook"],
)
def test_other_long_ids_give_no_time(id):
    with pytest.raises(InputError, match="`time_column`"):
        read_posts(pl.DataFrame({"id": [id], "text": ["a"]}))
    posts = read_posts(pl.DataFrame({"id": [id], "text": ["a"], "create_time": [1718312700]}))
    assert posts["created_at"][0] == EVENING


@pytest.mark.parametrize(
    ("columns", "timezone"),
    [
        ({"time": "2024-06-13 21:05 (UTC)"}, "Asia/Tokyo"),
        ({"time": "2024-06-13 23:05 (UTC+2)"}, None),
        ({"time": "13 June 2024 (Thu) 14:05 (GMT-07:00)"}, None),
        ({"time": "2024-06-13T23:05:00[Europe/Paris]"}, None),
        ({"time": "2024-06-13T23:05:00+02:00[Europe/Paris]"}, None),
        ({"time": "2024-06-13 14:05 (PDT)"}, "America/Los_Angeles"),
        ({"time": "June 13, 2024 2:05 PM (Pacific Time)"}, "America/Los_Angeles"),
        ({"time": "2024-06-13 14:05", "Time Zone": "America/Los_Angeles"}, "Asia/Tokyo"),
        ({"time": datetime(2024, 6, 13, 14, 5), "tz": "America/Los_Angeles"}, None),
        ({"date": "2024-06-14", "time": "02:35:00", "timezone": "+0530"}, None),
        ({"time": "2024-06-13 16:05", "timezone": "(UTC-05:00) Bogota, Lima"}, None),
        ({"time": "2024-06-13 14:05", "utc_offset": -7}, None),
        ({"time": "2024-06-13 14:05", "utc_offset": -25200}, None),
        ({"time": "Thu Jun 13 21:05:00 +0000 2024", "time_zone": "Central Time (US & Canada)"}, None),
        ({"time": "1718312700", "timezone": "Europe/Paris"}, None),
        ({"time": "2024-06-13 23:05", "offset": "+02:00"}, None),
        ({"time": "2024-06-13 21:05", "zone": "North"}, None),
        ({"time": "2024-06-13 21:05", "timezone": "NA"}, None),
        ({"Date (UTC)": "2024-06-13 21:05"}, "Asia/Tokyo"),
        ({"created_utc": "2024-06-13 21:05"}, "Asia/Tokyo"),
        ({"Date": "2024-06-13", "Time (GMT+2)": "23:05"}, None),
    ],
    ids=str,
)
def test_a_zone_is_taken_wherever_it_is_named(columns, timezone):
    posts = read_posts(pl.DataFrame([columns | {"text": "a"}]), timezone=timezone)
    assert posts["created_at"][0] == EVENING


@pytest.mark.parametrize(
    ("columns", "timezone", "named"),
    [
        ({"time": "2024-06-13 14:05 (PDT)"}, None, "PDT"),
        ({"time": "2024-06-13 14:05 (PDT)"}, "America/New_York", "PDT"),
        ({"time": "2024-06-13 14:05 (Pacific Time)"}, None, "Pacific Time"),
        ({"time": "2024-06-13 14:05", "timezone": "CST"}, None, "CST"),
        ({"time": "2024-06-13 14:05", "utc_offset": 420}, None, "420"),
        ({"Date (EST)": "2024-01-13 14:05"}, None, "EST"),
    ],
)
def test_an_unclear_zone_is_never_read_as_another(columns, timezone, named):
    with pytest.raises(InputError, match=f"zone '{named}'.*`timezone`"):
        read_posts(pl.DataFrame([columns | {"text": "a"}]), timezone=timezone)


def test_each_row_has_its_own_zone_and_all_settle_the_order_of_day_and_month():
    zones = ["Europe/Paris", "America/New_York", None]
    table = frame(["03/06/2024 23:05", "13/06/2024 17:05", "13/06/2024 21:05"]).with_columns(
        tz=pl.Series(zones)
    )
    assert read_posts(table).select("created_at", "utc_offset").rows() == [
        (EVENING.replace(day=3), 7200),
        (EVENING, -14400),
        (EVENING, None),
    ]


def test_the_window_holds_its_start_but_not_its_end():
    days = frame(["2024-06-02 21:59", "2024-06-02 22:00", "2024-06-03 21:59", "2024-06-03 22:00"])
    days = days.with_columns(pl.col("time") + "Z")
    posts, account = load_posts(
        days, ReadOptions(since="2024-06-03", until=date(2024, 6, 4), timezone="Europe/Paris")
    )
    assert (posts["id"].to_list(), account.outside_window) == (["2", "3"], 2)
    with pytest.raises(InputError, match="They run from 2024-06-02 21:59 to 2024-06-03 22:00"):
        read_posts(days, since="2025-01-01")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"since": "03/06/2024"}, "`since`"),
        ({"until": "later"}, "`until`"),
        ({"since": "2024-06-04", "until": "2024-06-03"}, "`since` must be earlier"),
        ({"timezone": "Mars/Olympus"}, "`timezone`"),
        ({"encoding": "klingon"}, "`encoding`"),
        ({"date_format": "%d/%m/%Y %Z"}, "cannot take %Z"),
        ({"date_format": "%H %Q"}, "`date_format`"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(InputError, match=named):
        read_times(["13/06/2024"], **options)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)),
            st.integers(-48, 56),
            st.sampled_from(
                ["%Y-%m-%dT%H:%M:%S%z", "%a %b %d %H:%M:%S %z %Y", "%d %B %Y, %I:%M:%S %p %z", None]
            ),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_mixed_spellings_and_offsets(cases):
    times = [
        time.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * zone))) for time, zone, _ in cases
    ]
    written = [
        time.strftime(case[2]) if case[2] else str(int(time.timestamp()))
        for time, case in zip(times, cases, strict=True)
    ]
    assert read_times(written) == times


def test_every_month_is_read_by_its_name_beside_an_ordinal():
    days = [datetime(2024, month, 1, tzinfo=timezone(timedelta(0))) for month in range(1, 13)]
    assert read_times([f"{day:%B} 1st, 2024" for day in days]) == days
