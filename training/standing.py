"""Examples for the network that picks, from a measure's reports so far, the value that stands."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from classifier import number_targets
from examples import HERE
from pairs import Judged, Stream

from ppl_tweetsum.classifier.classify import Stored
from ppl_tweetsum.classifier.labels import MEASURES
from ppl_tweetsum.summaries.credence import believed, with_cues
from ppl_tweetsum.summaries.quantities import sure_reports
from ppl_tweetsum.summaries.revisions import Duels, Reports, courses

CUTS, MOST_DUELS = 20, 12


def labelled_courses(stream: Stream) -> pl.DataFrame:
    """Return the `values` that stand for each `measure`, and `since` when."""
    if stream.event:
        labels = pl.read_csv(
            HERE / "courses.tsv", separator="\t", try_parse_dates=True, schema_overrides={"values": pl.String}
        )
        return labels.filter(event=stream.event).with_columns(
            pl.col("values").str.split("/").cast(pl.List(pl.Float64))
        )
    numbers = number_targets(stream.numbers, stream.texts)
    return (
        numbers.hstack(stream.texts[numbers["text"]].select("thread", "stage", since="created_at"))
        .filter(pl.col("thread") >= "n")
        .filter(pl.col("stage") == pl.col("stage").cum_max().over("target"))
        .select("since", measure=pl.col("target").cast(pl.String), values=pl.concat_list("value"))
    )


def standing_examples(stream: Stream, stored: Stored) -> Iterator[Judged]:
    """Cut the reports of each labelled measure at some places. Yield the duels that have one right value."""
    if (
        stream.is_planted
        or (
            labels := labelled_courses(stream).filter(pl.col("measure").is_in(set(MEASURES) - {"score"}))
        ).is_empty()
    ):
        return
    pairs = replace(stream.pairs, weights=stored)
    for rows in believed(with_cues(stream.numbers, pairs), pairs).partition_by("measure"):
        sure, reports = sure_reports(rows)
        for end in np.unique(np.linspace(len(sure), 1, CUTS).round().astype(int)).tolist():
            time = stream.texts["created_at"][sure["document"][end - 1]]
            stands = labels.filter(pl.col("since") <= time, measure=rows["measure"][0])["values"]
            so_far = Reports(*(part[:end] for part in reports))
            duels = Duels.of(so_far, courses(so_far))
            is_right = np.isin(
                [each.value.number for each in duels.contenders], stands[-1] if len(stands) else []
            )
            decided = np.flatnonzero(is_right[duels.earlier] != is_right[duels.later])[-MOST_DUELS:]
            yield Judged("standing", duels.features[decided], is_right[duels.later[decided]])
