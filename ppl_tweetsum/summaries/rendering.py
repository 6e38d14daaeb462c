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
from ppl_tweetsum.summaries.timeline import Change, Figure, Line, Timeline

Format = Literal["text", "markdown", "json", "csv"]

WIDTH = 80
MOST_VALUES = 4


def _heading(summary: Timeline) -> str:
    counts = summary.counts
    return (
        f"{counted(len(summary.lines), 'line')} from {counted(counts['posts'], 'post')}"
        f" ({counts['distinct']:,} distinct). Times are UTC."
    )


def _days(summary: Timeline) -> list[tuple[str, list[Line]]]:
    by_day = groupby(summary.lines, lambda line: f"{line.first_reported:%a %d %b %Y}")
    return [(day, list(lines)) for day, lines in by_day]


def _time_beside(time: datetime, line: Line) -> str:
    return f"{time:%H:%M}" if time.date() == line.first_reported.date() else f"{time:%d %b %H:%M}"


def backing(line: Line) -> str:
    """Say how many posts are for a line and how many against, and if it rests on a single one."""
    parts = [counted(n, noun) for n, noun in ((line.support, "post"), (line.reposts, "repost")) if n]
    if line.support == 1:
        parts[0] = "1 post only"
    return ", ".join(parts + [f"{line.disputed:,} saying otherwise"] * bool(line.disputed))


def _evidence(line: Line) -> str:
    parts = ["NEW"] * bool(line.new) + [backing(line)]
    if f"{line.first_reported:%Y-%m-%d %H:%M}" != f"{line.created_at:%Y-%m-%d %H:%M}":
        parts.append(f"this one at {_time_beside(line.created_at, line)}")
    return ", ".join([*parts, f"id {line.id}"])


def _facts(summary: Timeline, line: Line) -> list[str]:
    later = line.overtaken_by
    overtaken = [f"OVERTAKEN, {_time_beside(later.created_at, line)}: {later.text}"] if later else []
    return [*overtaken, _evidence(line), f"aspect {line.aspect}: {summary.label(line)}"]


def _others(line: Line, related: int) -> list[tuple[str, str]]:
    """List further posts under a line: + for one that agrees, and ≠ for one that does not."""
    return [
        (sign, f"{_time_beside(post.created_at, line)} {post.text}")
        for sign, posts in (("+", line.related), ("≠", line.disputing))
        for post in posts[:related]
    ]


def course(figure: Figure) -> str:
    """Write the values that a figure had before the one that stands."""
    earlier = [each.value for each in figure.history[:-1]]
    return " → ".join(
        earlier if len(earlier) <= MOST_VALUES else [earlier[0], "…", *earlier[1 - MOST_VALUES :]]
    )


def _figure_rows(summary: Timeline) -> list[tuple[str, str, str, str, str]]:
    return [("Figure", "Stands at", "Since", "Posts", "Earlier")] * bool(summary.figures) + [
        (
            figure.name,
            figure.standing.value,
            f"{figure.standing.first_post.created_at:%d %b %H:%M}",
            "1 only" if figure.standing.posts == 1 else f"{figure.standing.posts:,}",
            course(figure),
        )
        for figure in summary.figures
    ]


def change_text(change: Change) -> str:
    """Say what became of a line of the last summary."""
    if change.corrected_by:
        return f"Corrected: {change.text} Now: {change.corrected_by.text}"
    return f"Dropped: {change.text}" if change.text else f"Withdrawn: the post with id {change.id}"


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
            rows += ["", wrapped(line.text, f"{line.first_reported:%H:%M}  ")]
            rows += [wrapped(fact, "       | ") for fact in _facts(summary, line)]
            rows += [wrapped(text, f"       {sign} ") for sign, text in _others(line, related)]
    if summary.figures:
        rows += ["", *output.aligned_rows(_figure_rows(summary))]
    if summary.changes:
        rows += [
            "",
            "Since the last summary",
            *(wrapped(change_text(each), "  - ") for each in summary.changes),
        ]
    return "\n".join(rows) + "\n"


def as_markdown(summary: Timeline, related: int) -> str:
    rows, plain = [_heading(summary)], output.markdown_text
    for day, lines in _days(summary):
        rows += ["", f"## {day}", ""]
        for line in lines:
            rows.append(f"- **{line.first_reported:%H:%M}** {plain(line.text)}\\")
            rows.append(f"  *{plain('; '.join(_facts(summary, line)))}*")
            rows += [f"  - {'≠ ' * (sign == '≠')}{plain(text)}" for sign, text in _others(line, related)]
    if summary.figures:
        head, *body = (f"| {' | '.join(map(plain, row))} |" for row in _figure_rows(summary))
        rows += ["", "## Figures", "", head, "|---" * 5 + "|", *body]
    if summary.changes:
        rows += [
            "",
            "## Since the last summary",
            "",
            *(f"- {plain(change_text(x))}" for x in summary.changes),
        ]
    return "\n".join(rows) + "\n"


def as_html(summary: Timeline) -> str:
    lines = "".join(
        f"<dt>{line.first_reported:%a %d %b %Y, %H:%M}</dt>"
        f"<dd>{html.escape(line.text)}<br><small>{html.escape('; '.join(_facts(summary, line)))}</small></dd>"
        for line in summary.lines
    )
    rows = "".join(
        f"<tr>{''.join(f'<td>{html.escape(x)}</td>' for x in row)}</tr>" for row in _figure_rows(summary)
    )
    changes = "".join(f"<p>{html.escape(change_text(each))}</p>" for each in summary.changes)
    # The classes keep Jupyter from typesetting what lies between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{_heading(summary)}</p><dl>{lines}</dl>'
        f"<table>{rows}</table>{changes}</div>"
    )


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
