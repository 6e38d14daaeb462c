"""A summary as text, Markdown, HTML, JSON or CSV."""

import html
import textwrap
from collections.abc import Callable
from datetime import datetime
from itertools import groupby
from typing import Literal

import polars as pl

from ppl_tweetsum.feedback import counted
from ppl_tweetsum.io import output
from ppl_tweetsum.summaries.timeline import Line, Timeline

Format = Literal["text", "markdown", "json", "csv"]

WIDTH = 80


def _heading(summary: Timeline) -> str:
    counts = summary.counts
    return (
        f"{counted(len(summary.lines), 'line')} from {counted(counts['posts'], 'post')}"
        f" ({counts['distinct']:,} distinct). Times are UTC."
    )


def _days(summary: Timeline) -> list[tuple[str, list[Line]]]:
    by_day = groupby(summary.lines, lambda line: f"{line.created_at:%a %d %b %Y}")
    return [(day, list(lines)) for day, lines in by_day]


def _time_beside(time: datetime, line: Line) -> str:
    return f"{time:%H:%M}" if time.date() == line.created_at.date() else f"{time:%d %b %H:%M}"


def _evidence(line: Line) -> str:
    parts = ["NEW"] if line.new else []
    parts += [counted(n, noun) for n, noun in ((line.support, "post"), (line.reposts, "repost")) if n]
    if f"{line.first_reported:%Y-%m-%d %H:%M}" != f"{line.created_at:%Y-%m-%d %H:%M}":
        parts.append(f"first at {_time_beside(line.first_reported, line)}")
    return ", ".join([*parts, f"id {line.id}"])


def _aspect(summary: Timeline, line: Line) -> str:
    return f"aspect {line.aspect}: {summary.label(line)}"


def wrapped(text: str, margin: str) -> str:
    # Links and ids are never broken, so that they can be clicked and copied.
    return textwrap.fill(
        output.terminal_text(text) or "(no text)",
        WIDTH,
        initial_indent=margin,
        subsequent_indent=" " * len(margin),
        break_long_words=False,
        break_on_hyphens=False,
    )


def as_text(summary: Timeline, related: int) -> str:
    rows = [_heading(summary)]
    for day, lines in _days(summary):
        rows += ["", day]
        for line in lines:
            rows += ["", wrapped(line.text, f"{line.created_at:%H:%M}  ")]
            rows += [wrapped(fact, "       | ") for fact in (_evidence(line), _aspect(summary, line))]
            rows += [
                wrapped(f"{_time_beside(post.created_at, line)} {post.text}", "       + ")
                for post in line.related[:related]
            ]
    return "\n".join(rows) + "\n"


def as_markdown(summary: Timeline, related: int) -> str:
    rows = [_heading(summary)]
    for day, lines in _days(summary):
        rows += ["", f"## {day}", ""]
        for line in lines:
            rows.append(f"- **{line.created_at:%H:%M}** {output.markdown_text(line.text)}\\")
            rows.append(f"  *{output.markdown_text(f'{_evidence(line)}; {_aspect(summary, line)}')}*")
            rows += [
                f"  - {_time_beside(post.created_at, line)} {output.markdown_text(post.text)}"
                for post in line.related[:related]
            ]
    return "\n".join(rows) + "\n"


def as_html(summary: Timeline) -> str:
    rows = "".join(
        f"<dt>{line.created_at:%a %d %b %Y, %H:%M}</dt>"
        f"<dd>{html.escape(line.text)}<br><small>"
        f"{html.escape(_evidence(line))}; {html.escape(_aspect(summary, line))}</small></dd>"
        for line in summary.lines
    )
    # The classes keep Jupyter from typesetting what lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{_heading(summary)}</p><dl>{rows}</dl></div>'


def as_json(summary: Timeline, related: int) -> str:
    return output.json_text(summary.to_dict(related))


def as_csv(summary: Timeline, related: int) -> str:
    columns = {
        f"related_{rank + 1}": [
            line.related[rank].text if rank < len(line.related) else None for line in summary.lines
        ]
        for rank in range(related)
    }
    further = [pl.Series(name, texts, pl.String) for name, texts in columns.items()]
    return output.csv_text(summary.to_polars().with_columns(further))


RENDERERS: dict[Format, Callable[[Timeline, int], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "json": as_json,
    "csv": as_csv,
}
