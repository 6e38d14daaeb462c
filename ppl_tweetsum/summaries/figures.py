"""Figures that posts report, and the later figures that revise them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ppl_tweetsum.summaries.terms import IS_TERM, Terms, incidence, with_distinct

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

REACH = 2  # Content words on each side of a number.
MEASURE_SHARE = 0.2  # A word may say what is counted if this share of its uses is near a number.
NAMING_SHARE = 0.5  # With this share, it speaks of the quantity even without a number.
LARGEST_COMMON_NUMBER = 12  # Up to here, one number often counts several things.
MOST_FIGURES = 2000

_SPELLED = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {name: str(value) for value, name in enumerate(_SPELLED.split(), 2)}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_NOT_MEASURES = ["people", "ppl", "persons", *_SCALES]
_TIME_UNITS = r"^(?:[ap]\.?m\.?|second|min(?:ute)?|h(?:ou)?r|day|week|month|y(?:ea)?r)s?$"


@dataclass(frozen=True)
class Figures:
    """The quantities of an event. A figure, such as "41 injured", is one value of a quantity.

    Attributes:
        gives_latest: [document, quantity]: 1 where the document has the quantity's latest figure.
        gives_outdated: [document, quantity]: 1 where it has another of its figures, and not the latest.
        speaks_of: [document, quantity]: 1 where it has any of them, or a word that names the quantity.
        revised_at: [quantity]: the first document with its latest figure.
    """

    gives_latest: sparse.csr_array
    gives_outdated: sparse.csr_array
    speaks_of: sparse.csr_array
    revised_at: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, terms: Terms) -> Figures:
        """Find the most reported figures, and put those that replace one another together."""
        posts = (corpus.documents["posts"] + corpus.documents["reposts"]).to_numpy()
        rows = _numbers_and_words(corpus.tokens, terms)
        near = _with_measures(rows)
        if near.is_empty():
            none = sparse.csr_array((len(posts), 0))
            return cls(none, none, none, np.zeros(0, int))
        near = near.with_columns(figure=_figure_of_each(near), posts=posts[near["document"]])
        figures = _describe(near)
        reports = incidence(near["document"], near["figure"], len(posts))[:, figures["figure"].to_numpy()]
        first, latest = _revisions(figures, reports.tocsc(), posts)
        standing, quantity = np.unique(latest, return_inverse=True)

        gives_latest = reports[:, standing]
        gives_any = (reports @ incidence(np.arange(len(quantity)), quantity)).sign()
        # A word names the most reported of the quantities that it goes with.
        names = figures.select(word="names", quantity=quantity).explode("word").drop_nulls()
        naming = rows.join(names.unique("word", keep="first"), "word")
        named = sparse.csr_array(
            (np.ones(len(naming)), (naming["document"], naming["quantity"])), gives_any.shape
        )
        return cls(gives_latest, gives_any - gives_latest, (gives_any + named).sign(), first[standing])

    def misleads(self, is_said: np.ndarray) -> np.ndarray:
        """Whether each document, beside the latest figures `is_said`, would leave an old figure standing.

        An outdated figure is safe only if the latest one is said too, and came after it.
        """
        document, quantity = self.gives_outdated.nonzero()
        is_corrected = is_said[quantity] & (document < self.revised_at[quantity])
        return np.bincount(document[~is_corrected], minlength=self.gives_outdated.shape[0]) > 0


def _numbers_and_words(tokens: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """A row per number (`value`) or other term (`word`), with the number of its clause."""
    token = pl.col("token").str.to_lowercase()
    parts = token.replace(_NUMBERS).str.extract_groups(r"^([0-9][0-9,]*(?:\.[0-9]+)?)(k|m|bn)?$").struct
    is_year = token.str.contains(r"^(?:19|20)\d\d$")
    number = parts[0].str.replace_all(",", "").cast(pl.Float64) * parts[1].replace_strict(
        _SCALES, default=1.0
    )
    tokens = with_distinct(
        tokens,
        "token",
        number=pl.when(~is_year).then(number),
        scale=token.replace_strict(_SCALES, default=1.0),
        is_time=token.str.contains(_TIME_UNITS),
        joins=token.is_in(["-", "/", ":"]),
        breaks=token.str.contains(r"^[.,;:!?|()\n]+$"),
        may_measure=~token.is_in(_NOT_MEASURES),
    )
    opens = (pl.col("document").diff() != 0).fill_null(True)
    # "Route 16", "3 days" and "19-year-old" are not running counts.
    is_label = ~opens & pl.col("tag").is_in(["NN", "NNP"]).shift() & (pl.col("pos") != "ADJ").shift(-1)
    is_other = is_label | pl.col("is_time").shift(-1) | (~pl.col("space") & pl.col("joins").shift(-1))
    term = pl.lit(pl.Series(terms.term)).gather(pl.when(IS_TERM).then(IS_TERM.cum_sum() - 1))
    return tokens.select(
        "document",
        clause=(opens | pl.col("breaks")).cum_sum(),
        value=pl.when(~is_other.fill_null(False)).then(
            pl.col("number") * pl.col("scale").shift(-1, fill_value=1)
        ),
        word=pl.when(pl.col("may_measure") & (pl.col("tag") != "CD")).then(term),
    ).filter(pl.col("value").is_not_null() | pl.col("word").is_not_null())


def _with_measures(rows: pl.DataFrame) -> pl.DataFrame:
    """A row per mention of a number and word near it in its clause that may say what is counted.

    `share` is the share of the word's uses that are near a number, so the event's own name drops out.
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
    share = (pl.len().over("word") - 1) / pl.col("uses")
    return near.with_columns(share=share).filter(pl.col("share") >= MEASURE_SHARE, pl.col("value") != 1)


def _figure_of_each(near: pl.DataFrame) -> np.ndarray:
    """Mentions of one number are one figure; those of a small number only if they share a word."""
    sense = pl.when(pl.col("value") <= LARGEST_COMMON_NUMBER).then("word")
    ranks = near.select(pl.col("mention").rank("dense"), claim=pl.struct("value", sense).rank("dense"))
    claims = incidence(ranks["mention"], ranks["claim"])
    return connected_components(sparse.block_array([[None, claims], [claims.T, None]]))[1][ranks["mention"]]


def _describe(near: pl.DataFrame) -> pl.DataFrame:
    """A row per figure, most reported first, with its main measure `word`, and those of two posts."""
    word, is_confirmed = pl.col("word"), pl.col("posts") > 1
    return (
        near.unique(["figure", "word", "document"])
        .group_by("figure", "word")
        .agg(pl.col("value", "share").first(), pl.col("posts").sum())
        .sort(pl.col("posts") * pl.col("share"), "figure", "word", descending=True)
        .group_by("figure", maintain_order=True)
        .agg(
            pl.col("value", "word").first(),
            confirmed=word.filter(is_confirmed),
            names=word.filter(is_confirmed, pl.col("share") >= NAMING_SHARE),
        )
        .head(MOST_FIGURES)
    )


def _revisions(
    figures: pl.DataFrame, reports: sparse.csc_array, posts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each figure's first document, and the figure that finally replaces it (itself, if it stands).

    A figure is replaced by one that two posts give with its measure word, that was first reported later, and
    that has been reported at least as often since. A figure from a single post yields even to an earlier one.
    A fall to a small number, or to under a tenth, is taken for another count and not for a correction.
    """
    first, counts, values = reports.indices[reports.indptr[:-1]], posts @ reports, figures["value"].to_numpy()
    is_single = (figures["confirmed"].list.len() == 0).to_numpy()
    pairs = figures.with_row_index().explode("confirmed").drop_nulls("confirmed")
    owners, confirmed, measures = (
        pairs["index"].to_numpy(),
        pairs["confirmed"].to_numpy(),
        figures["word"].to_numpy(),
    )
    latest = np.arange(len(first))
    for figure in np.lexsort((-first, is_single)).tolist():
        documents = reports.indices[reports.indptr[figure] : reports.indptr[figure + 1]]
        others = owners[confirmed == measures[figure]]
        before = np.r_[0, posts[documents].cumsum()][np.searchsorted(documents, first[others])]
        displaces = (first[others] > first[figure]) & (counts[others] >= counts[figure] - before)
        floor = min(values[figure], max(values[figure] / 10, LARGEST_COMMON_NUMBER))
        revisions = others[
            (latest[others] == others) & (displaces | is_single[figure]) & (values[others] > floor)
        ]
        if len(revisions):
            latest[figure] = revisions[first[revisions].argmax()]
    return first, latest
