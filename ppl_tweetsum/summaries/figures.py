"""Figures that posts report, and the later figures that revise them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ppl_tweetsum.summaries.terms import IS_TERM, incidence

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

REACH = 2  # Content words on each side of a number.
MEASURE_SHARE = 0.2  # A word says what is counted if this share of its uses is near a number.
LARGEST_COMMON_NUMBER = 12  # Up to here, one number often counts several things.
MOST_FIGURES = 2000

_SPELLED = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {name: str(value) for value, name in enumerate(_SPELLED.split(), 2)}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_NOT_MEASURES = ["people", "ppl", "persons", *_SCALES]
_TIME_UNITS = r"^(?:[ap]\.?m\.?|second|min(?:ute)?|h(?:ou)?r|day|week|month|y(?:ea)?r)s?$"


@dataclass(frozen=True)
class Figures:
    """The most reported figures. A figure is a number with what it counts, such as "41 injured".

    Attributes:
        reports: [document, figure]: 1 where the document reports the figure.
        first: [figure]: the first document to report it.
        latest: [figure]: the figure that finally replaced it; itself, if it stands.
    """

    reports: sparse.csr_array
    first: np.ndarray
    latest: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus) -> Figures:
        """Find the figures, and what each counts: the measure word that goes with it most."""
        posts = corpus.documents.select(pl.col("posts") + pl.col("reposts")).to_series().to_numpy()
        near = _with_measures(_numbers_and_words(corpus.tokens))
        if near.is_empty():
            return cls(sparse.csr_array((len(posts), 0)), np.zeros(0, int), np.zeros(0, int))
        near = near.with_columns(figure=_figure_of_each(near), posts=posts[near["document"]])
        figures = (
            near.unique(["figure", "word", "document"])
            .group_by("figure", "word")
            .agg(pl.col("value", "weight").first(), pl.col("posts").sum())
            .sort(pl.col("posts") * pl.col("weight"), "figure", "word", descending=True)
            .group_by("figure", maintain_order=True)
            .agg(pl.col("value", "word").first(), confirmed=pl.col("word").filter(pl.col("posts") > 1))
            .head(MOST_FIGURES)
        )
        reports = incidence(near["document"].to_numpy(), near["figure"].to_numpy(), len(posts))
        reports = reports[:, figures["figure"].to_numpy()]
        return cls(reports, *_revisions(figures, reports.tocsc(), posts))


def _numbers_and_words(tokens: pl.DataFrame) -> pl.DataFrame:
    """A row per quantity (`value`) or other content word (`word`), with the number of its clause."""
    token, following = pl.col("lower"), pl.col("lower").shift(-1)
    breaks = token.str.contains(r"^[.,;:!?|()\n]+$") | (pl.col("document").diff() != 0)
    parts = token.replace(_NUMBERS).str.extract_groups(r"^([0-9][0-9,]*(?:\.[0-9]+)?)(k|m|bn)?$")
    number = parts.struct[0].str.replace_all(",", "").cast(pl.Float64)
    scale = pl.coalesce(parts.struct[1], following).replace_strict(_SCALES, default=1.0)
    # "Route 16", "3 days", "2013" and "19-year-old" are not running counts.
    is_label = ~breaks & pl.col("tag").shift().is_in(["NN", "NNP"]) & (pl.col("pos").shift(-1) != "ADJ")
    is_time = following.str.contains(_TIME_UNITS) | token.str.contains(r"^(?:19|20)\d\d$")
    is_compound = ~pl.col("space") & following.is_in(["-", "/", ":"])
    is_word = IS_TERM & ~token.is_in(_NOT_MEASURES) & (pl.col("tag") != "CD")
    return (
        tokens.with_columns(lower=pl.col("token").str.to_lowercase())
        .select(
            "document",
            clause=breaks.cum_sum(),
            value=pl.when(~(is_label | is_time | is_compound).fill_null(False)).then(number * scale),
            word=pl.when(is_word).then(pl.col("lemma").str.to_lowercase()).rank("dense"),
        )
        .filter(pl.col("value").is_not_null() | pl.col("word").is_not_null())
    )


def _with_measures(rows: pl.DataFrame) -> pl.DataFrame:
    """A row per mention of a quantity and word near it in its clause that may say what is counted.

    `weight` is the share of the word's uses that are near a quantity, so the event's own name counts little.
    """
    rows = rows.with_row_index("mention").with_columns(uses=pl.len().over("word"))
    near = pl.concat(
        rows.with_columns(pl.col("word", "uses").shift(step))
        .filter(pl.col("clause") == pl.col("clause").shift(step))
        .drop_nulls()
        for step in range(-REACH, REACH + 1)
        if step
    )
    # One use is left out, so that a word seen once does not look like a measure.
    weight = (pl.len().over("word") - 1) / pl.col("uses")
    return near.with_columns(weight=weight).filter(pl.col("weight") >= MEASURE_SHARE, pl.col("value") != 1)


def _figure_of_each(near: pl.DataFrame) -> np.ndarray:
    """Mentions of one number are one figure; those of a small number only if they share a word."""
    sense = pl.when(pl.col("value") <= LARGEST_COMMON_NUMBER).then("word")
    mention, claim = near.select(pl.col("mention").rank("dense"), pl.struct("value", sense).rank("dense")) - 1
    claims = incidence(mention.to_numpy(), claim.to_numpy())
    return connected_components(sparse.block_array([[None, claims], [claims.T, None]]))[1][mention]


def _revisions(
    figures: pl.DataFrame, reports: sparse.csc_array, posts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each figure's first document, and its last revision.

    A figure is replaced by one that two posts give with its measure word, that was first reported later, and
    that has been reported at least as often since. A figure from a single post yields even to an earlier one.
    A fall to a small number, or to under a tenth, is taken for another count and not for a correction.
    """
    first, counts, values = reports.indices[reports.indptr[:-1]], posts @ reports, figures["value"].to_numpy()
    is_single = (figures["confirmed"].list.len() == 0).to_numpy()
    latest = np.arange(len(first))
    for figure in np.lexsort((-first, is_single)).tolist():
        documents = reports.indices[reports.indptr[figure] : reports.indptr[figure + 1]]
        since = counts[figure] - np.r_[0, posts[documents].cumsum()][np.searchsorted(documents, first)]
        revises = (
            figures["confirmed"].list.contains(figures["word"][figure]).to_numpy()
            & (latest == np.arange(len(first)))
            & (is_single[figure] | ((first > first[figure]) & (counts >= since)))
            & (values > min(values[figure], max(values[figure] / 10, LARGEST_COMMON_NUMBER)))
        )
        if revises.any():
            latest[figure] = np.where(revises, first, -1).argmax()
    return first, latest
