"""EventRank, dates and the calendar on the clusters of Xu et al. (2013), which all refer to one day.

    python benchmarks/eventrank.py CLUSTERS_FOLDER BACKGROUND_FILE...

A cluster is a folder with `posts.jsonl.gz`, its `keywords` in `event.json`, and the authors' summaries in
`systems/`. For the calendar, the clusters are mixed with the background posts.
"""

import argparse
import json
import logging
from datetime import date
from pathlib import Path

import polars as pl

import ppl_tweetsum as ts
from ppl_tweetsum.evaluation.overlap import rouge
from ppl_tweetsum.text.extraction.phrases import extract_phrases

DAY = date(2013, 1, 16)


def compare_summaries(cluster: Path) -> dict[str, str | float]:
    theirs, their_sumbasic = (
        (cluster / "systems" / name).read_text("utf-8").splitlines()
        for name in ("eventrank_flexible.txt", "sumbasic.txt")
    )
    ours, our_sumbasic = (
        [line.text for line in ts.summarize(cluster / "posts.jsonl.gz", k="auto", method=method).lines]
        for method in ("eventrank", "sumbasic")
    )
    return {
        "cluster": cluster.name,
        "eventrank": rouge(ours, theirs)["rouge1"],
        "sumbasic": rouge(our_sumbasic, theirs)["rouge1"],
        "their sumbasic": rouge(their_sumbasic, theirs)["rouge1"],
        "lines": len(ours),
        "their lines": len(theirs),
        "lines apart": abs(len(ours) - len(theirs)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clusters", type=Path)
    parser.add_argument("background", type=Path, nargs="+")
    arguments = parser.parse_args()
    logging.getLogger("ppl_tweetsum").setLevel(logging.ERROR)
    files, tagger = sorted(arguments.clusters.glob("*/posts.jsonl.gz")), ts.Tagger()

    table = pl.DataFrame([compare_summaries(file.parent) for file in files])
    with pl.Config(tbl_rows=-1, float_precision=3):
        print("ROUGE-1 F against the authors' flexible EventRank", table, table.mean(), sep="\n")

    posts = ts.read_posts(files)
    for timezone in (None, "UTC", "America/Los_Angeles"):
        share = extract_phrases(posts, tagger, timezone)["dates"].list.contains(DAY).mean()
        print(f"Of {len(posts):,} posts, with timezone {timezone}: {share:.1%} refer to {DAY}")

    keywords = {
        word for file in files for word in json.loads(file.with_name("event.json").read_text())["keywords"]
    }
    (day,) = (day for day in ts.calendar([*files, *arguments.background]).days if day.date == DAY)
    names = [entry.query for entry in day.entities]
    print(
        f"{len(keywords.intersection(names))} of that day's top {len(names)} are clusters' entities: {names}"
    )


if __name__ == "__main__":
    main()
