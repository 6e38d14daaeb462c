"""A summary as text, Markdown, HTML, JSON or CSV. The first three are for people, and omit short links."""

import html
import textwrap
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from typing import Literal, NamedTuple

import polars as pl

from ppl_tweetsum.feedback import counted
from ppl_tweetsum.io import output
from ppl_tweetsum.io.short_links import without_short_links
from ppl_tweetsum.summaries.timeline import DAY, Change, Figure, Line, Timeline

Format = Literal["text", "markdown", "json", "csv"]

WIDTH = 80
MOST_VALUES = 4


class Layout(NamedTuple):
    """The options of `Summary.render`."""

    related: int = 0
    ids: bool = False
    wrap: bool = False


class _Heading(NamedTuple):
    level: int
    text: str


class _Entry(NamedTuple):
    """A line, with its `facts`, and `others` signed + if they agree with it and ≠ if not."""

    time: str
    text: str
    facts: list[str]
    others: list[tuple[str, str]]


class _Table(NamedTuple):
    level: int
    rows: list[tuple[str, str, str, str, str]]


class _Item(NamedTuple):
    text: str


_Block = str | _Heading | _Entry | _Table | _Item


def _blocks(summary: Timeline, layout: Layout) -> Iterator[_Block]:
    """Lay out what text, Markdown and HTML all say. A plain string is a paragraph."""
    if summary.title:
        yield _Heading(1, summary.title)
    if summary.focus:
        yield f"Focus: {summary.focus}"
    counts = summary.counts
    size = f"from {counted(counts['posts'], 'post')} ({counts['distinct']:,} distinct)."
    if summary.lines:
        yield f"{counted(len(summary.lines), 'line')} {size} Times are in {output.zone_name(summary.zone)}."
        # Whoever reads a pasted answer must learn that it is only a guess.
        yield from (note for note in summary.notes if summary.focus and repr(summary.focus) in note)
        yield from (
            _sections(summary, layout) if summary.sections else _days(summary, summary.lines, layout, 2)
        )
        yield from _figures(summary, None, 2)
    else:
        yield from (f"No lines {size}", *summary.notes)
    if summary.changes:
        yield _Heading(2, "Since the last summary")
        yield from (_Item(without_short_links(change_text(each, layout.ids))) for each in summary.changes)


def _sections(summary: Timeline, layout: Layout) -> Iterator[_Block]:
    for section in summary.sections:
        lines = [line for line in summary.lines if line.section == section.id]
        yield _Heading(2, f"{section.title} ({counted(section.posts, 'post')})")
        if not lines:
            yield "Nothing on the focus." if summary.focus else "Nothing new."
        elif section.day:
            yield from (_entry(summary, line, layout) for line in lines)
        else:
            yield from _days(summary, lines, layout, 3)
            yield from _figures(summary, section.id, 3)


def _days(summary: Timeline, lines: Sequence[Line], layout: Layout, level: int) -> Iterator[_Block]:
    for day, its_lines in groupby(lines, lambda line: f"{summary.time_of(line):{DAY}}"):
        yield _Heading(level, day)
        yield from (_entry(summary, line, layout) for line in its_lines)


def _figures(summary: Timeline, section: int | None, level: int) -> list[_Block]:
    rows = figure_rows([each for each in summary.figures if each.section == section], summary.zone)
    return [_Table(level, rows)] if rows else []


def _entry(summary: Timeline, line: Line, layout: Layout) -> _Entry:
    time = summary.time_of(line)

    def beside(other: datetime) -> str:
        other = other.astimezone(summary.zone)
        return f"{other:%H:%M}" if other.date() == time.date() else f"{other:%d %b %H:%M}"

    evidence = ["NEW"] * bool(line.new) + [backing(line)]
    for name, other in (("first reported", line.first_reported), ("this one at", line.created_at)):
        if beside(other) != beside(time):
            evidence.append(f"{name} {beside(other)}")
    facts = [", ".join(evidence + [f"id {line.id}"] * layout.ids)]
    if layout.ids:
        facts.append(f"aspect {line.aspect}: {summary.label(line)}")
    if later := line.overtaken_by:
        facts.insert(0, f"OVERTAKEN, {beside(later.created_at)}: {without_short_links(later.text)}")
    others = [
        (
            sign,
            f"{beside(post.created_at)} {without_short_links(post.text)}" + f" (id {post.id})" * layout.ids,
        )
        for sign, posts in (("+", line.related), ("≠", line.disputing))
        for post in posts[: layout.related]
    ]
    return _Entry(beside(time), without_short_links(line.text) or "(no text)", facts, others)


def backing(line: Line) -> str:
    """Say how many posts are for a line and how many against, and if it rests on a single one."""
    parts = [counted(n, noun) for n, noun in ((line.support, "post"), (line.reposts, "repost")) if n]
    if line.support == 1:
        parts[0] = "1 post only"
    return ", ".join(parts + [f"{line.disputed:,} saying otherwise"] * bool(line.disputed))


def course(figure: Figure) -> str:
    """Write the values that a figure had before the one that stands."""
    earlier = [each.value for each in figure.history[:-1]]
    return " → ".join(
        earlier if len(earlier) <= MOST_VALUES else [earlier[0], "…", *earlier[1 - MOST_VALUES :]]
    )


def figure_rows(figures: Sequence[Figure], zone: tzinfo = UTC) -> list[tuple[str, str, str, str, str]]:
    """Return the table of figures, with its header. Without figures it has no row at all."""
    return [("Figure", "Stands at", "Since", "Posts", "Earlier")] * bool(figures) + [
        (
            figure.name,
            figure.standing.value,
            f"{figure.standing.first_post.created_at.astimezone(zone):%d %b %H:%M}",
            "1 only" if figure.standing.posts == 1 else f"{figure.standing.posts:,}",
            course(figure),
        )
        for figure in figures
    ]


def change_text(change: Change, ids: bool = True) -> str:
    """Say what became of a line of the last summary. A withdrawn one can be named only by its id."""
    if change.corrected_by:
        return f"Corrected: {change.text} Now: {change.corrected_by.text}"
    if change.text:
        return f"Dropped: {change.text}"
    return f"Withdrawn: the post with id {change.id}" if ids else "Withdrawn: a deleted or excluded post"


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


def as_text(summary: Timeline, layout: Layout) -> str:
    def row(text: str, margin: str = "") -> str:
        return wrapped(text, margin) if layout.wrap else margin + output.terminal_text(text)

    rows: list[str] = []
    for block in _blocks(summary, layout):
        match block:
            case _Heading(level, text):
                rule = {1: "=", 2: "-" * bool(summary.sections)}.get(level)
                rows += [
                    "",
                    row(text),
                    *([rule * min(len(output.terminal_text(text)), WIDTH)] if rule else []),
                ]
            case _Entry(time, text, facts, others):
                rows += ["", row(text, f"{time}  "), *(row(fact, "       | ") for fact in facts)]
                rows += [row(other, f"       {sign} ") for sign, other in others]
            case _Table(_, cells):
                rows += ["", *output.aligned_rows(cells)]
            case _Item(text):
                rows.append(row(text, "  - "))
            case _:
                rows.append(row(block))
    return "\n".join(rows).lstrip("\n") + "\n"


def as_markdown(summary: Timeline, layout: Layout) -> str:
    rows: list[str] = []
    plain = output.markdown_text
    for block in _blocks(summary, layout):
        match block:
            case _Heading(level, text):
                rows += [*[""] * any(rows[-1:]), f"{'#' * level} {plain(text)}", ""]
            case _Entry(time, text, facts, others):
                # Two spaces break the line. A backslash would show where Markdown is pasted as it is.
                rows += [f"- **{time}** {plain(text)}  ", f"  *{plain('; '.join(facts))}*"]
                rows += [f"  - {'≠ ' * (sign == '≠')}{plain(other)}" for sign, other in others]
            case _Table(level, cells):
                head, *body = (f"| {' | '.join(map(plain, row))} |" for row in cells)
                rows += ["", f"{'#' * level} Figures", "", head, "|---" * len(cells[0]) + "|", *body]
            case _Item(text):
                rows.append(f"- {plain(text)}")
            case _:
                rows += [plain(block), ""]
    return "\n".join(rows).rstrip("\n") + "\n"


def as_html(summary: Timeline) -> str:
    parts, plain = [], html.escape
    for block in _blocks(summary, Layout(ids=True)):
        match block:
            case _Heading(level, text):
                parts.append(f"<h{level + 2}>{plain(text)}</h{level + 2}>")
            case _Entry(time, text, facts):
                parts.append(
                    f"<p><b>{time}</b> {plain(text)}<br><small>{plain('; '.join(facts))}</small></p>"
                )
            case _Table(_, cells):
                rows = ("".join(f"<td>{plain(cell)}</td>" for cell in row) for row in cells)
                parts.append(f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>")
            case _Item(text) | str(text):
                parts.append(f"<p>{plain(text)}</p>")
    # The classes keep Jupyter from typesetting what lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def as_json(summary: Timeline, layout: Layout) -> str:
    return output.json_text(summary.to_dict(layout.related))


def as_csv(summary: Timeline, layout: Layout) -> str:
    columns = {
        f"related_{rank + 1}": [
            line.related[rank].text if rank < len(line.related) else None for line in summary.lines
        ]
        for rank in range(layout.related)
    }
    further = [pl.Series(name, texts, pl.String) for name, texts in columns.items()]
    return output.csv_text(summary.to_polars().with_columns(further))


RENDERERS: dict[Format, Callable[[Timeline, Layout], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "json": as_json,
    "csv": as_csv,
}
