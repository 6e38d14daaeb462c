"""A name for an event, out of the words of its posts."""

from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.text.obscenities import are_obscene
from ppl_tweetsum.text.words import stem

DOCUMENTS_READ = 3000
LONGEST = 3
LEAST_SHARE = 0.04
"""Each part of a name is in this share of the documents, and in two at least."""
SECOND_SHARE = 0.3
"""A second part is at least this common beside the first."""
CAPITALISED = 0.65
"""A word is a proper noun if it has a capital this often."""


class _Run(NamedTuple):
    """Nouns in a row, of which `proper` are proper nouns, and how many `documents` have them."""

    stems: list[str]
    written: str
    proper: int
    documents: int

    @property
    def has_one_kind(self) -> bool:
        return self.proper in (0, len(self.stems))


def event_name(corpus: Corpus, documents: Int[np.ndarray, " document"]) -> str | None:
    """Name what `documents` are about, as in "Boston Marathon bombing", or return None if they share little.

    The name is a common and long run of nouns, as it is most often written. A short run of only proper nouns,
    or of none, is joined by the best run of the other kind. Failing that, one word is joined by any other.
    """
    documents = documents[:: len(documents) // DOCUMENTS_READ + 1]
    found = _noun_runs(corpus.tokens_of(documents))
    found = found.filter(pl.col("documents") >= max(2, LEAST_SHARE * len(documents)))
    found = found.remove(are_obscene(found["written"], corpus.documents["text"].gather(documents)))
    if found.is_empty():
        return None
    best, *_ = runs = [_Run(*row) for row in found.select(_Run._fields).iter_rows()]
    others = [
        run
        for run in runs
        if run.documents >= SECOND_SHARE * best.documents
        and not any(one in other or other in one for one in best.stems for other in run.stems)
    ]
    fitting = [run for run in others if bool(run.proper) != bool(best.proper)] + others * (
        len(best.stems) == 1
    )
    parts = [best, *fitting[:1]] if best.has_one_kind and len(best.stems) < LONGEST else [best]
    stems = {each for run in parts for each in run.stems}
    as_people_join_them = [run for run in runs if set(run.stems) == stems][:1]
    name = " ".join(
        run.written for run in as_people_join_them or sorted(parts, key=lambda run: not run.proper)
    )
    return name[0].upper() + name[1:]


def _noun_runs(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return the fields of each `_Run` of up to `LONGEST` nouns, by documents times the square of length."""
    word, written = pl.col("word"), pl.col("written")
    nouns = (
        tokens.with_row_index("place")
        .filter(word.str.contains(r"^\p{L}"))
        .with_columns(
            written=pl.col("token").str.strip_chars_start("#"),
            stem=stem(word.str.replace(r"^(.{4})s$", "$1")),
        )
        .filter(pl.col("pos").is_in(["NOUN", "PROPN"]).mean().over(word) > 0.5)
        .with_columns(
            written.mode().max().over(word),
            is_proper=(written != written.str.to_lowercase()).mean().over(word) >= CAPITALISED,
        )
    )

    def runs_of(length: int) -> pl.DataFrame:
        def run(name: str) -> pl.Expr:
            return pl.concat_list(pl.col(name).shift(-step) for step in range(length))

        is_unbroken = (pl.col("place").shift(1 - length) == pl.col("place") + length - 1) & (
            run("document").list.n_unique() == 1
        )
        fields = {
            "stems": run("stem"),
            "written": run("written").list.join(" "),
            "proper": run("is_proper").list.sum(),
        }
        return nouns.select("document", **fields, is_unbroken=is_unbroken).filter("is_unbroken")

    return (
        pl.concat(map(runs_of, range(1, LONGEST + 1)))
        .sort(pl.len().over("written"), "written", descending=True)
        .group_by("stems")
        .agg(pl.col("written", "proper").first(), documents=pl.col("document").n_unique())
        .sort(pl.col("documents") * pl.col("stems").list.len() ** 2, "written", descending=True)
    )
