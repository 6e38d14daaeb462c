"""The days that a post refers to: "jan 16", "16/1", "tmrw", "2nite", "last night", "on Wednesday".

Each form of expression is one pattern, matched over all posts at once and resolved against the day on which
the post was written. Only single days count: "next week" and "in March" are not dates.
"""

from collections.abc import Callable

import polars as pl

from ppl_tweetsum.text.extraction.spans import TOKEN_AND_SPACE
from ppl_tweetsum.text.words import LINK, MENTION

MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
WEEKDAY = "(?:mon|tues|wednes|wens|thurs|fri|satur|sun)day|tues|weds|thurs?|fri"
SHORT_WEEKDAY = "mon|tue|wed|thu|sat|sun"  # Other words too ("sat down"), so they need a cue.
DAYS_AHEAD = {
    "day before yesterday": -2,
    "yesterday|yday|last ?ni(?:ght|te)": -1,
    "(?:to|2)(?:da+y+|ni+ght+|nite)|tnite|this (?:morning|afternoon|evening)": 0,
    "(?:to|2)mm?[oa]rr?o+w*|(?:to|2)moz|(?:t|2)mr+w?|tmw|tomo": 1,
    "day after tomorrow": 2,
}
RELATIVE_DAY = "|".join(DAYS_AHEAD)

_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTH.split("|"), 1)}
_WEEKDAY_NUMBERS = {"mo": 1, "tu": 2, "we": 3, "th": 4, "fr": 5, "sa": 6, "su": 7}
_UNITS = "one two three four five six seven eight nine".split()  # noqa: SIM905
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_COUNTS = {"a": 1} | {name: number for number, name in enumerate([*_UNITS, *_TEENS], 1)}
_COUNTS |= {
    tens + unit: 10 * first + second
    for first, tens in enumerate(_TENS, 2)
    for second, unit in enumerate(["", *_UNITS])
}
_COUNT = r"(?P<count>\d{{1,3}}|(?:{})(?:[ -]?(?:{units}))?|{}|{units}|a)".format(
    "|".join(_TENS), "|".join(_TEENS), units="|".join(_UNITS)
)
_DAYS = r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?: ?(?:-|–|&|&amp;|and) ?(?P<other_day>\d\d?)(?:st|nd|rd|th)?)?"
_YEAR = r"(?:19|20)\d\d"
_NOT_DATES = "|".join(
    [
        LINK,
        MENTION,
        r"[\d--0-9]",  # Digits of other scripts.
        r"\b\d\d?(?::\d\d)+|\b\d\d? ?[ap]m\b",  # Times of day.
        r"[$£€][\d.,]+|\b\d{1,3}(?:,\d{3})+\b|[\d.]+%|\b24/7\b",
        r"\b(?:an?|my|our) 2(?:day|night|nite)\b",  # "A 2day trip".
        rf"\b(?:every|each) (?:{WEEKDAY})\b",
    ]
)
_PAST = "_past"  # Appended to a weekday that a verb in the past tense governs.
_BEING = ["am", "is", "are", "be", "being", "'m", "'s", "'re", "’m", "’s", "’re"]
_AWAITED = ["due", "expected", "scheduled", "planned"]
_DAWN_HOUR = 5

_today, _year = pl.col("today"), pl.col("year")
_count = pl.col("count").str.replace("[ -]", "").replace(_COUNTS).cast(pl.Int32)


def find_dates(tokens: pl.DataFrame, posts: pl.DataFrame, timezone: str | None = None) -> pl.DataFrame:
    """Return a row (`post`, `date`) for each day that a post refers to, sorted.

    `posts` has `created_at`, `text` (its number in `tokens`) and perhaps `utc_offset`, in seconds. A post's
    day is taken in its own offset, else in `timezone`, else in UTC.
    """
    rest = _writing_days(posts, timezone).join(_wordings(tokens), on="text")
    found = []
    for pattern, resolve in _FORMS:
        whole = rf"\b(?:{pattern})\b"
        matches = (
            rest.filter(pl.col("wording").str.contains(whole))
            .with_columns(pl.col("wording").str.extract_all(whole))
            .explode("wording")
            .with_columns(pl.col("wording").str.extract_groups(whole).struct.unnest())
        )
        found += [matches.select("post", date=day, by_weekday=resolve is _weekday) for day in resolve()]
        rest = rest.with_columns(pl.col("wording").str.replace_all(whole, ";"))
    dates = pl.concat(found).drop_nulls()
    # In "Wednesday 16 January" the weekday only repeats the date, however far off that is.
    repeats = pl.col("by_weekday") & (~pl.col("by_weekday")).any().over("post", pl.col("date").dt.weekday())
    return dates.filter(~repeats).select("post", "date").unique().sort("post", "date")


def _writing_days(posts: pl.DataFrame, timezone: str | None) -> pl.DataFrame:
    created_at = pl.col("created_at")
    offset = pl.col("utc_offset") if "utc_offset" in posts.columns else pl.lit(None, pl.Int32)
    today = pl.coalesce(
        (created_at + pl.duration(seconds=offset)).dt.date(),
        created_at.dt.convert_time_zone(timezone or "UTC").dt.date(),
    )
    # Before dawn in UTC it is still the evening before in the Americas, and night in Europe and Africa. So
    # when no zone is known, "tomorrow" most likely means the day that has just begun.
    before_dawn = offset.is_null() & (timezone is None) & (created_at.dt.hour() < _DAWN_HOUR)
    # Midnight to the microsecond is a date that came without a time.
    before_dawn &= created_at != created_at.dt.truncate("1d")
    return posts.select("text", post=pl.row_index(), today=today, before_dawn=before_dawn)


def _wordings(tokens: pl.DataFrame) -> pl.DataFrame:
    """Lower-case each text, mark the tense on its weekdays, and blank what only looks like a date."""
    token, tag = pl.col("token"), pl.col("tag")
    is_weekday = token.str.contains(f"^#?(?:{WEEKDAY}|{SHORT_WEEKDAY})$")
    sentence = (token.shift().is_in([".", "!", "?"]) | (pl.col("text").diff() != 0)).fill_null(True).cum_sum()
    # "Police say" leaves the tense to what they say.
    is_finite = tag.is_in(["VBD", "VBP", "VBZ", "MD"]) & ~is_weekday & ~token.is_in(["say", "says"])
    # A participle is past, in "has died" as in a headline, but not in "is closed" or "will be closed".
    before = pl.when(tag != "RB").then(token).shift().forward_fill()
    is_participle = (tag == "VBN") & ~is_weekday & ~before.is_in(_BEING).fill_null(False) & (token != "got")
    tense = (
        pl.when(token.is_in(_AWAITED))
        .then(False)
        .when(is_finite | is_participle)
        .then(tag.is_in(["VBD", "VBN"]))
    )
    # "The victims of Wednesday's crash are named" looks back whatever its verb, but "will play in" does not.
    is_looking_back = token.shift().is_in(["after", "following", "from", "in", "of"]) & (
        tag.shift(-1) == "POS"
    )
    is_looking_back &= ~(tag.is_in(["MD", "TO"]) | (token == "ahead")).cum_max()
    # The last verb before gives the tense, else the first after.
    is_past = (is_looking_back | pl.coalesce(tense.forward_fill(), tense.backward_fill())).over("sentence")
    is_verb = (
        token.is_in(["may", "march"]) & tag.str.contains("MD|VB") & ~token.shift(-1).str.contains(r"^\d")
    )
    marked = (
        tokens.select("text", "space", "tag", token.str.to_lowercase())
        .with_columns(sentence=sentence)
        .with_columns(
            token=pl.when(is_weekday & is_past)
            .then(token + _PAST)
            .when(is_verb)
            .then(pl.lit(";"))
            .otherwise(token)
        )
    )
    wordings = marked.group_by("text").agg(wording=TOKEN_AND_SPACE.str.join(""))
    return wordings.with_columns(pl.col("wording").str.replace_all(_NOT_DATES, ";"))


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    """Build a date, or null where there is no such day."""
    return pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)


def _nearer(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    second_wins = first.is_null() | ((second - _today).abs() < (first - _today).abs())
    return pl.when(second_wins).then(second).otherwise(first)


def _in_stated_or_nearest_year(month: pl.Expr, day: pl.Expr, year: pl.Expr = _year) -> pl.Expr:
    this_year = _today.dt.year()
    stated = year.str.strip_chars("'’").cast(pl.Int32)
    stated += pl.when(stated < 100).then((this_year - stated + 50) // 100 * 100).otherwise(0)
    before, during, after = (_date(stated.fill_null(this_year + step), month, day) for step in (-1, 0, 1))
    return _nearer(_nearer(during, after), before)


def _iso() -> list[pl.Expr]:
    return [_date(pl.col("year"), pl.col("month"), pl.col("day"))]


def _named_month() -> list[pl.Expr]:
    month = pl.col("month").str.head(3).replace_strict(_MONTH_NUMBERS)
    day, other_day = pl.col("day").cast(pl.Int32), pl.col("other_day").cast(pl.Int32)
    return [_in_stated_or_nearest_year(month, d) for d in (day, pl.when(other_day > day).then(other_day))]


def _short_year() -> list[pl.Expr]:
    """Read "16 Jan 13". If the last number is an unlikely year, either number may be the day."""
    month, day = pl.col("month").str.head(3).replace_strict(_MONTH_NUMBERS), pl.col("day")
    stated = _in_stated_or_nearest_year(month, day)
    is_year = (
        ~pl.col("mark").str.ends_with(" ")
        | ((stated.dt.year() - _today.dt.year()).abs() <= 1)
        | (_year > "31")
    )
    first, second = (_in_stated_or_nearest_year(month, x, pl.lit(None, pl.String)) for x in (day, _year))
    return [pl.when(is_year).then(stated).otherwise(_nearer(first, second))]


def _numeric() -> list[pl.Expr]:
    """Read day and month in either order, whichever lies nearer to the post."""
    first, second = pl.col("first"), pl.col("second")
    # "1/2" and "8/10" are fractions and scores, unless something about them says otherwise.
    is_date = (
        pl.any_horizontal(pl.col("cue", "year").is_not_null())
        | pl.col("wording").str.contains(r"\b(?:0\d|1[3-9]|[23]\d)\b")
    ) & (pl.col("year").is_not_null() | (pl.col("separator") == "/"))
    either = _nearer(_in_stated_or_nearest_year(first, second), _in_stated_or_nearest_year(second, first))
    return [pl.when(is_date).then(either)]


def _relative() -> list[pl.Expr]:
    ahead = pl.coalesce(
        pl.when(pl.col("word").str.contains(f"^(?:{words})$")).then(days)
        for words, days in DAYS_AHEAD.items()
    )
    ahead -= (pl.col("before_dawn") & (ahead > 0)).cast(pl.Int32)
    return [_today + pl.duration(weeks=_count.fill_null(0), days=ahead)]


def _counted() -> list[pl.Expr]:
    sign = pl.when(pl.col("wording").str.ends_with("ago")).then(-1).otherwise(1)
    return [_today + pl.duration(days=sign * _count)]


def _weekday() -> list[pl.Expr]:
    cue = pl.col("cue")
    gap = pl.col("weekday").str.head(2).replace_strict(_WEEKDAY_NUMBERS) - _today.dt.weekday()
    ahead = (
        pl.when(cue.is_in(["last", "past"]))
        .then(gap % 7 - 7)
        .when(cue == "next")
        .then(gap + 7)
        .when(cue.is_in(["for", "to", "coming", "until", "till"]))
        .then(gap % 7)
        .when((cue == "since") | pl.col("wording").str.contains(_PAST))
        .then(-(-gap % 7))
        .otherwise(gap % 7)
    )
    return [_today + pl.duration(days=ahead)]


_CUE = "last|past|next|this|coming|on|since|until|till|for|by"
# In order of precedence: what one form has matched, later ones do not see.
_FORMS: list[tuple[str, Callable[[], list[pl.Expr]]]] = [
    (rf"(?P<year>{_YEAR})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _iso),
    (
        rf"(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of |[ /-])?(?P<month>{MONTH})"
        r"(?P<mark>[.,]?[ /-]?['’]?)(?P<year>\d\d)",
        _short_year,
    ),
    (rf"(?P<month>{MONTH})\.? ?(?:the )?{_DAYS}(?:,? ?(?P<year>{_YEAR}|['’]\d\d))?", _named_month),
    (rf"{_DAYS}(?: of |[ -])?(?P<month>{MONTH})(?:[.,]?[ -]?(?P<year>{_YEAR}))?", _named_month),
    (
        rf"(?P<cue>(?:on|until|till|due|{WEEKDAY}|{SHORT_WEEKDAY})(?:{_PAST})?[.,]? )?"
        rf"(?P<first>\d\d?)(?P<separator>[-/.])(?P<second>\d\d?)(?:[-/.](?P<year>{_YEAR}|\d\d))?",
        _numeric,
    ),
    (f"{_COUNT} ?days? ago", _counted),
    (f"in {_COUNT} ?days", _counted),
    ("2(?:day|night|nite)s", list),  # A length of time, and so no day.
    (f"(?:{_COUNT} weeks? from )?(?P<word>{RELATIVE_DAY})s?", _relative),
    (f"(?:(?P<cue>{_CUE}|to) )?(?P<weekday>{WEEKDAY})(?:{_PAST})?", _weekday),
    (f"(?P<cue>{_CUE}) (?P<weekday>{SHORT_WEEKDAY})(?:{_PAST})?", _weekday),
    (f"(?P<cue>)(?P<weekday>{SHORT_WEEKDAY})(?:{_PAST})?\\.? (?:night|morning|afternoon|evening)", _weekday),
]
