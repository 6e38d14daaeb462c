"""What a page's scripts read: its charts, and as many of the event's posts as there is room for."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import polars as pl

from ppl_tweetsum.report.activity import MOST_NAMED, Activity
from ppl_tweetsum.report.canvas import LONGEST_POST, NARROW, WIDE, label
from ppl_tweetsum.report.originals import with_origins
from ppl_tweetsum.report.stacks import Stack
from ppl_tweetsum.report.time_charts import badges_per_row
from ppl_tweetsum.report.timescale import STEPS, duration

KEPT_OF_EACH = 10
"""A sample has this many posts of every line, aspect, section and bin, before it has any others."""
LEAST_BYTES_PER_POST = 25
# Posts from one platform differ only in their ids, so an address is stored with this in the id's place.
ID = "<id>"


def page_data(
    activity: Activity, lines: Collection[int], charts: Mapping[str, Stack], most_bytes: int
) -> tuple[str, int]:
    """Return JSON of at most `most_bytes` that can stand in a script element, and how many posts it holds.

    `lines` are the numbers of those on the page.
    """
    summary, posts = activity.summary, _in_order_of_keeping(activity)
    sizes = posts.filter(pl.col("line").is_in(list(lines))).group_by("line").len().sort("line")
    fixed = {
        "zone": summary.zone.key,
        "total": len(posts),
        "steps": {int(step.total_seconds()): duration(step) for step in STEPS},
        "charts": {name: _chart(stack) for name, stack in charts.items()},
        "groups": {
            "aspect": {
                x.id: (label(x.label, 80), activity.sizes[x.id]) for x in activity.ranked[:MOST_NAMED]
            },
            "section": {x.id: (label(x.title, 80), x.posts) for x in summary.sections if x.posts},
            "line": {n: (label(summary.lines[n].text, 60), size) for n, size in sizes.iter_rows()},
        },
    }
    text = pl.col("text")
    cost = LEAST_BYTES_PER_POST + text.str.head(LONGEST_POST).str.len_bytes() * text.is_first_distinct()
    count = len(posts.filter(cost.cast(pl.Int64).cum_sum() <= most_bytes))
    while True:
        data = _json(fixed | _tables(posts.head(count)))
        size = len(data.encode())
        if size <= most_bytes or not count:
            return data, count
        count = int(0.99 * count * most_bytes / size)


def _json(value: object) -> str:
    # Without "<", nothing can end the script element.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _in_order_of_keeping(activity: Activity) -> pl.DataFrame:
    """Shuffle the posts, but put first those without which something on the page would lead nowhere."""
    posts = (
        with_origins(activity.posts)
        .with_row_index()
        .with_columns(bin=activity.bins.numbers(activity.posts["created_at"]))
    )
    posts = posts[np.random.default_rng(0).permutation(len(posts))]
    phrases = pl.Series([phrase for aspect in activity.aspects for phrase in aspect.phrases], dtype=pl.String)
    written = pl.col("text").str.to_lowercase().str.replace_all("#", "", literal=True)
    with_phrase = posts.select(
        "index", "aspect", phrase=written.str.extract_many(phrases.implode(), overlapping=True)
    )
    firsts = with_phrase.explode("phrase").drop_nulls().unique(["aspect", "phrase"], keep="first")["index"]
    ranks = [pl.int_range(pl.len()).over(group) for group in ("line", "aspect", "section", "bin")]
    rank = pl.when(pl.col("index").is_in(firsts.implode())).then(0).otherwise(pl.min_horizontal(ranks))
    return posts.sort(rank.clip(0, KEPT_OF_EACH), maintain_order=True)


def _tables(posts: pl.DataFrame) -> dict[str, Any]:
    """Lay the posts out in time order, with each wording and each form of address once."""
    posts = posts.sort("index").select(
        pl.col("created_at").dt.epoch("s").diff().fill_null(pl.col("created_at").dt.epoch("s")),
        pl.struct("text", "aspect", "line"),
        "id",
        "author",
        "url",
        pl.col("is_repost").cast(int),
        "section",
    )
    wordings: dict[tuple[str, int, int], int] = {}
    addresses: dict[str, int] = {}
    rows = [
        (
            seconds,
            wordings.setdefault(tuple(wording.values()), len(wordings)),
            label(id, 200),
            label(author or "", 80),
            addresses.setdefault((url or "").replace(id or ID, ID), len(addresses)),
            *rest,
        )
        for seconds, wording, id, author, url, *rest in posts.iter_rows()
    ]
    shown = [(label(text, LONGEST_POST), *rest) for text, *rest in wordings]
    return {"posts": rows, "wordings": shown, "addresses": list(addresses)}


def _chart(stack: Stack) -> dict[str, Any]:
    def badges(width: float) -> list[dict[str, Any]]:
        return [
            {"name": mark.name, "colour": mark.colour, "aspect": mark.aspect, "row": row}
            | {"place": round(place, 4), "moved": round(moved, 4)}
            for mark, row, place, moved in stack.badges(badges_per_row(width))
        ]

    return {
        "edges": stack.bins.edges.dt.epoch("s").to_list(),
        "step": int(stack.bins.step.total_seconds()),
        "layers": [layer._asdict() | {"counts": layer.counts.astype(int).tolist()} for layer in stack.layers],
        "badges": {"wide": badges(WIDE), "narrow": badges(NARROW)},
        "height": round(96 * stack.height),
        "section": stack.section,
    }
