"""Whether withdrawn claims are told as if they held, and whether the right figures stand.

    python benchmarks/corrections.py               on the model-written streams in corrections.jsonl
    python benchmarks/corrections.py DATA WEIGHTS  real events: the last figures, against training/courses.tsv

DATA and WEIGHTS are as for ablation.py. The short streams are summarized without a topic model.
"""

import json
import logging
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import ppl_tweetsum as ts
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.selection import select_lines

HERE = Path(__file__).parent
START = datetime(2024, 5, 1, tzinfo=UTC)


def faults(stream: dict, tagger: ts.Tagger) -> dict[str, bool]:
    times = [START + timedelta(hours=row) for row in range(len(stream["posts"]))]
    posts = ts.read_posts(pl.DataFrame({"created_at": times, "text": stream["posts"]}))
    corpus = ts.Corpus.from_posts(posts, merge_forms=True, tagger=tagger)
    claims, apart = Claims.of(corpus), Grouping(sparse.csr_array(np.eye(corpus.num_documents)), 1)
    lines, _ = select_lines(corpus, apart, claims, ts.Settings())
    unmarked = {line for line in lines if claims.overtaker(line, lines) is None}
    withdrawn, stands, true = (
        set(corpus.post_document[stream[name]].tolist()) for name in ("withdrawn", "stands", "true")
    )
    return {
        "withdrawn claim unmarked": bool(withdrawn & unmarked),
        "its replacement untold": bool(stands) and not stands & unmarked,
        "true claim taken as overtaken": any(claims.overtaker(each, lines) is not None for each in true),
    }


def score_streams(tagger: ts.Tagger) -> None:
    streams = map(json.loads, (HERE / "corrections.jsonl").read_text("utf-8").splitlines())
    table = pl.DataFrame(
        [{"part": x["part"], "kind": x["kind"], "streams": 1} | faults(x, tagger) for x in streams]
    )
    table = table.with_columns(right=~pl.any_horizontal(pl.col(pl.Boolean)))
    print(table.group_by("part", "kind").sum().sort("part", "kind"))


def score_figures(data: Path, weights: Path, tagger: ts.Tagger) -> None:
    labels = pl.read_csv(HERE.parent / "training/courses.tsv", separator="\t", infer_schema=False)
    files, rows = json.loads((weights / "weights.json").read_bytes()), []
    for (event,), last in labels.unique(["event", "measure"], keep="last", maintain_order=True).group_by(
        "event", maintain_order=True
    ):
        corpus = ts.Corpus.from_posts(
            ts.read_posts(data / event / "posts.jsonl.gz"), merge_forms=True, tagger=tagger
        )
        figures = Claims.of(corpus, weights=dict(np.load(weights / files[event]))).figures
        shown = {each.name: each.values[-1].number for each in figures.quantities[: figures.num_main]}
        for measure, values in (
            last.filter(pl.col("measure").is_in(list(shown))).select("measure", "values").rows()
        ):
            rows.append((measure, shown[measure] in map(float, values.split("/"))))
            print(event, measure, shown[measure], values, flush=True)
    table = pl.DataFrame(rows, ["measure", "right"], orient="row")
    print(table.group_by("measure").agg(pl.len(), pl.col("right").sum()).sort("measure"))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if len(sys.argv) == 3:
        score_figures(Path(sys.argv[1]), Path(sys.argv[2]), ts.Tagger())
    elif len(sys.argv) == 1:
        score_streams(ts.Tagger())
    else:
        sys.exit(__doc__)
