"""One self-contained page: no script, nothing to fetch, and every post escaped by the template."""

import hashlib
import os
from base64 import b64encode
from importlib.metadata import version

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from ppl_tweetsum.api.run import Run
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.events.days import Calendar
from ppl_tweetsum.feedback import counted
from ppl_tweetsum.io.output import iso_time, terminal_text, write_whole
from ppl_tweetsum.report.calendar_page import calendar_content
from ppl_tweetsum.report.canvas import FAINT, INK, MUTED, Picture, label
from ppl_tweetsum.report.summary_page import summary_content
from ppl_tweetsum.report.time_charts import line_letter
from ppl_tweetsum.report.timescale import duration
from ppl_tweetsum.summaries.rendering import backing, change_text, course


def write_report(result: Run | Calendar, path: str | os.PathLike[str]) -> None:
    """Write the page of a summary or a calendar. A file at `path` is replaced whole, or not at all."""
    write_whole(path, render_page(result).encode(errors="replace"))


def render_page(result: Run | Calendar) -> str:
    if isinstance(result, Run):
        template, content = "summary.html", summary_content(result)
    elif isinstance(result, Calendar):
        template, content = "calendar.html", calendar_content(result)
    else:
        raise InputError(f"A report is of a Summary or a Calendar, not a {type(result).__name__}.")
    templates = _templates()
    colours = content.get("colours", ())
    css = templates.get_template("style.css").render(colours=colours, ink=INK, muted=MUTED, faint=FAINT)
    return templates.get_template(template).render(
        content,
        links=_links(content["posts"], content["shown"]),
        css=css,
        css_hash=b64encode(hashlib.sha256(css.encode()).digest()).decode(),
        version=version("ppl_tweetsum"),
    )


def _links(posts: pl.DataFrame, ids: list[str]) -> dict[str, str]:
    """Where the originals are. The column is the user's, so anything but a web address is left out."""
    if posts.schema.get("url") != pl.String:
        return {}
    is_web = pl.col("url").str.contains(r"^(?i:https?)://[^\s\p{C}]+$")
    return dict(posts.filter(pl.col("id").is_in(ids), is_web).select("id", "url").rows())


def _data_uri(picture: Picture) -> str:
    return "data:image/svg+xml;base64," + b64encode(picture._repr_svg_().encode()).decode()


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "backing": backing,
        "change_text": change_text,
        "counted": counted,
        "course": course,
        "data_uri": _data_uri,
        "duration": duration,
        "grouped": "{:,}".format,
        "iso": iso_time,
        "letter": line_letter,
        "plain": terminal_text,
        "shortened": label,
        "time": format,
    }
    return templates
