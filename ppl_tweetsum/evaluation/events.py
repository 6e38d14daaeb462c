"""Event folders: `posts.*`, and optionally `event.json` and `references/*.txt`."""

import json
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import ReadOptions, load_posts
from ppl_tweetsum.retrieval import as_queries

EXTRACTIVE = "extractive"
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class Reference(NamedTuple):
    """A summary to compare with. A `kind` that starts with "extractive" holds posts that people chose."""

    kind: str
    lines: list[str]


class Event(NamedTuple):
    """A labelled event. `posts` may have `on_topic` (Boolean) and `aspect`, null where not labelled."""

    posts: pl.DataFrame
    queries: tuple[str, ...]
    references: list[Reference]


def find_events(root: Path) -> list[Path]:
    """List the event folders at or below `root`."""
    folders = sorted({path.parent for path in root.rglob("posts.*")})
    if not folders:
        raise InputError(
            f"{root} holds no event. Give a folder of folders, each with posts.jsonl or posts.csv."
        )
    return folders


def read_event(folder: Path, options: ReadOptions | None = None) -> Event:
    """Read one event folder."""
    posts = load_posts(sorted(folder.glob("posts.*")), options).posts
    if "on_topic" in posts:
        posts = posts.with_columns(_as_truth(posts["on_topic"], folder))
    queries, kinds = _read_description(folder / "event.json")
    references = [
        Reference(kinds.get(path.name, path.stem), _read_lines(path))
        for path in sorted(folder.glob("references/*.txt"))
    ]
    if len({each.kind for each in references}) < len(references):
        raise InputError(f"{folder}: two references are of one kind. Name them apart in event.json.")
    return Event(posts, queries, references)


def _as_truth(labels: pl.Series, folder: Path) -> pl.Series:
    written = labels.cast(pl.String).str.to_lowercase().replace("", None)
    unknown = written.filter(~written.is_in(list(_TRUTH)))
    if len(unknown):
        raise InputError(f"{folder}: on_topic is {unknown[0]!r} for a post. Write true or false, or 1 or 0.")
    return written.replace_strict(_TRUTH, return_dtype=pl.Boolean)


def _read_description(path: Path) -> tuple[tuple[str, ...], dict[str, str]]:
    if not path.exists():
        return (), {}
    try:
        description = json.loads(path.read_bytes())
        kinds = {name: str(kind) for name, kind in description.get("references", {}).items()}
        return as_queries(description.get("query")), kinds
    except (ValueError, TypeError, AttributeError) as error:
        example = '{"query": ["boston marathon"], "references": {"1.txt": "extractive"}}'
        raise InputError(f"{path} cannot be used ({error}). Write it like {example}.") from None


def _read_lines(path: Path) -> list[str]:
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not lines:
        raise InputError(f"{path} is empty. Write a sentence or post on each line, or remove the file.")
    return lines
