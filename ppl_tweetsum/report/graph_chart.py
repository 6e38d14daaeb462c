"""The picture of EventRank's graph."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from ppl_tweetsum.events.graph import EventGraph
from ppl_tweetsum.report.canvas import FAINT, Picture, label, picture, styled
from ppl_tweetsum.report.stacks import line_letter
from ppl_tweetsum.summaries.timeline import Line

MOST_NODES = 40
MOST_MARKED = 20
TURNS_PER_MINOR_NODE = 3
EDGES_PER_NODE = 5
ROW = 0.2


def marked_nodes(graph: EventGraph, lines: Sequence[Line]) -> dict[int, list[int]]:
    """Give each of the first lines to a node that its post mentions, and return each node's lines.

    A line takes a node that no other has if it can, then one of its own aspect, then the highest.
    """
    partition, marked = graph.nodes["partition"].to_numpy(), dict[int, list[int]]()
    for number, line in enumerate(lines[:MOST_MARKED]):
        nodes = graph.mentions.matrix[[line.document]].indices.tolist()
        ranks = [
            (node not in marked, partition[node] == line.aspect, graph.scores[node], node) for node in nodes
        ]
        if ranks:
            marked.setdefault(max(ranks)[-1], []).append(number)
    return marked


def shown_nodes(graph: EventGraph, num_aspects: int, marked: Sequence[int] = ()) -> pl.DataFrame:
    """The nodes to draw, with their `node` numbers, grouped by `aspect`, −1 for the minor partitions.

    After the `marked` ones, the aspects take turns at giving their best node, so that small ones show too.
    """
    is_aspect = pl.col("partition").is_between(0, min(graph.num_focuses, num_aspects), "left")
    turn = pl.row_index().over("aspect") * pl.when(is_aspect).then(1).otherwise(TURNS_PER_MINOR_NODE)
    return (
        graph.nodes.with_row_index("node")
        .with_columns(aspect=pl.when(is_aspect).then("partition").otherwise(-1))
        .sort("score", "node", descending=[True, False])
        .sort(~pl.col("node").is_in(marked), turn, maintain_order=True)
        .head(MOST_NODES)
        .sort(~is_aspect, "aspect", -pl.col("score"), maintain_order=True)
    )


@styled()
def draw_graph(graph: EventGraph, lines: Sequence[Line], colours: Sequence[str], width: float) -> Picture:
    """Nodes in a ring, a row apart so that no names collide, each with its heaviest edges and its lines."""
    marked = marked_nodes(graph, lines)
    nodes = shown_nodes(graph, len(colours), list(marked))
    colours = [*colours, FAINT]  # The last is that of aspect −1.
    aspects = nodes["aspect"].to_numpy()
    rows = (len(nodes) + 1) // 2
    margin = 0.9 + 0.1 * width
    figure, axes = picture(width, ROW * rows, left=margin, right=margin, top=0.1, bottom=0.1)
    axes.set(xlim=(-1.05, 1.05), ylim=(-1, 1))
    axes.set_axis_off()

    down = 1 - (2 * np.arange(rows) + 1) / rows
    y = np.concatenate([down, -down])[: len(nodes)]
    x = np.where(np.arange(len(nodes)) < rows, -1, 1) * np.sqrt(1 - 0.8 * y**2)
    points, numbers = np.column_stack([x, y]), nodes["node"].to_numpy()

    edges = graph.edges[numbers][:, numbers].toarray()
    is_heavy = np.argsort(-edges, axis=1, kind="stable").argsort(axis=1) < EDGES_PER_NODE
    ends = np.argwhere(np.triu(edges * (is_heavy | is_heavy.T)))
    weights = edges[*ends.T]
    curves = [_chord(*pair) for pair in points[ends]]
    shades = [colours[a] if a == b else FAINT for a, b in aspects[ends]]
    widths = 0.3 + 2.5 * np.sqrt(weights / weights.max(initial=1))
    axes.add_collection(
        PathCollection(curves, facecolors="none", edgecolors=shades, linewidths=widths, alpha=0.6),
        autolim=False,
    )

    scores = nodes["score"].to_numpy()
    areas = 15 + 130 * scores / scores.max(initial=1)
    axes.scatter(
        x, y, areas, [colours[aspect] for aspect in aspects], edgecolors="white", clip_on=False, zorder=3
    )
    is_first = nodes["aspect"].is_first_distinct() & (nodes["aspect"] >= 0)
    for point, node, leads in zip(points, nodes.iter_rows(named=True), is_first, strict=True):
        side = np.sign(point[0])
        axes.annotate(
            label(f"[{node['aspect']}] " * leads + node["name"], int(13 * margin)),
            point,
            (8 * side, 0),
            textcoords="offset points",
            ha="right" if side < 0 else "left",
            va="center_baseline",
            size=8,
            style="normal" if node["is_entity"] else "italic",
            weight="bold" if leads else "normal",
        )
        if node["node"] in marked:
            axes.annotate(
                " ".join(map(line_letter, marked[node["node"]])),
                point,
                (-10 * side, 0),
                textcoords="offset points",
                ha="left" if side < 0 else "right",
                va="center",
                size=7.5,
                weight="bold",
                bbox={
                    "boxstyle": "round,pad=0.2",
                    "facecolor": "white",
                    "edgecolor": colours[node["aspect"]],
                },
            )
    return figure


def _chord(start: np.ndarray, end: np.ndarray) -> Path:
    """A curve that bends towards the centre, the more the further apart its ends are."""
    bend = (start + end) / 2 * (0.85 - 0.4 * np.linalg.norm(end - start))
    return Path([start, bend, end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
