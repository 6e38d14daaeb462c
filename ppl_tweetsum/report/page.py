"""One self-contained page of bounded size: nothing to fetch, and every post escaped by the template."""

import hashlib
import os
from base64 import b64encode
from datetime import UTC, date, datetime
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from ppl_tweetsum.api.run import Run
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.events.days import Calendar
from ppl_tweetsum.feedback import counted, progress
from ppl_tweetsum.io.output import terminal_text, write_whole, zone_name
from ppl_tweetsum.io.short_links import without_short_links
from ppl_tweetsum.report.calendar_page import calendar_content
from ppl_tweetsum.report.canvas import FAINT, INK, LONGEST_POST, MUTED, label
from ppl_tweetsum.report.originals import with_origins
from ppl_tweetsum.report.page_data import page_data
from ppl_tweetsum.report.stacks import line_letter
from ppl_tweetsum.report.summary_page import SummaryPage
from ppl_tweetsum.report.timescale import duration, minutes_after
from ppl_tweetsum.summaries.rendering import backing, change_text, figure_rows

MOST_BYTES = 4_900_000
MOST_WITHOUT_DATA = 3_900_000
"""Bytes for all but the posts that only scripts show, which get the rest."""
FIRST_ROOM = 4096
LOOKS = {"ink": INK, "muted": MUTED, "faint": FAINT}
SCRIPTS = ("posts.js", "charts.js", "explorer.js", "brief.js")


def write_report(result: Run | Calendar, path: str | os.PathLike[str]) -> None:
    """Write the page of a summary or a calendar. A file at `path` is replaced whole, or not at all."""
    with progress("Writing the report"):
        write_whole(path, render_page(result).encode(errors="replace"))


def render_page(result: Run | Calendar) -> str:
    if isinstance(result, Run):
        return _summary_page(SummaryPage(result))
    if isinstance(result, Calendar):
        return _render("calendar", calendar_content(result))
    raise InputError(f"A report is of a Summary or a Calendar, not a {type(result).__name__}.")


def _summary_page(page: SummaryPage) -> str:
    """Quote as many posts as leave room for the data, and then fill the page with that."""
    own = "".join(_templates().get_template(name).render(LOOKS) + "\n" for name in SCRIPTS)
    scripts = [*_chart_library(), own] if page.charts else [own]
    room = FIRST_ROOM
    while True:
        content: dict[str, Any] = page.content(room) | {"scripts": scripts, "data": "", "held": 0}
        size = len(_render("summary", content).encode(errors="replace"))
        if size <= MOST_WITHOUT_DATA or not room:
            break
        room = int(0.8 * min(room, len(content["shown"])) * MOST_WITHOUT_DATA / size)
    data, held = page_data(page.activity, content["evidence"], page.charts, MOST_BYTES - size)
    return _render("summary", content | {"data": data, "held": held})


@cache
def _chart_library() -> list[str]:
    """Read BokehJS out of Bokeh's package, which is never imported because that is slow."""
    files = [f"bokeh/server/static/js/{name}.min.js" for name in ("bokeh", "bokeh-api")]
    return [Path(str(distribution("bokeh").locate_file(file))).read_text("utf-8") for file in files]


def _render(name: str, content: dict[str, Any]) -> str:
    templates = _templates()
    looks = LOOKS | {"colours": content.get("colours", ())}
    css = "\n".join(templates.get_template(f"{sheet}.css").render(looks) for sheet in ("style", name))
    shown = with_origins(content["posts"]).filter(pl.col("id").is_in(content["shown"]))
    return templates.get_template(f"{name}.html").render(
        {"scripts": (), "zone": UTC} | content,
        origins=shown.select("id", "url", "author", "is_repost").rows_by_key("id", named=True, unique=True),
        css=css,
        version=version("ppl_tweetsum"),
    )


def _digest(source: str) -> str:
    """Name a script or a style sheet as a content security policy does."""
    return "sha256-" + b64encode(hashlib.sha256(source.encode()).digest()).decode()


@pass_context
def _local(context: Context, time: date, pattern: str | None = None) -> str:
    """Write a day, or a time in the page's zone; as ISO 8601 without a `pattern`."""
    time = time.astimezone(context["zone"]) if isinstance(time, datetime) else time
    return format(time, pattern) if pattern else time.isoformat()


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"figure_rows": figure_rows, "longest_post": LONGEST_POST}
    templates.filters |= {
        "backing": backing,
        "change_text": change_text,
        "counted": counted,
        "digest": _digest,
        "duration": duration,
        "grouped": "{:,}".format,
        "letter": line_letter,
        "minutes_after": minutes_after,
        "plain": terminal_text,
        "shortened": label,
        "time": _local,
        "without_short_links": without_short_links,
        "zone_name": zone_name,
    }
    return templates
