"""How each document is written: as a report, as a personal remark, or as something to skip.

The cues are grammar and the habits of the medium. None belongs to a kind of event.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from ppl_tweetsum.summaries.terms import IS_TERM
from ppl_tweetsum.text import guess_language
from ppl_tweetsum.text.words import LINK, MENTION

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus

Prefer = Literal["facts", "opinions"]

MARK_WEIGHT = 0.4
LONGEST_WORD_RUN = 8
FEWEST_WORDS = 5

_FIRST_OR_SECOND_PERSON = ["i", "im", "me", "my", "mine", "myself", "you", "your", "yours", "u", "ur"]
_APPEAL = r"(?i)pray|\b(?:donat|condolence|thoughts (?:are|and|go|with|&)|please\b|pl[sz]\b|rip\b)"
_POINTER = r"(?i)\b(?:photos?|pics?|pictures?|images?|videos?|footage|gallery|live|updates|here|read|watch)\b"
_PROMOTION = r"(?i)\b(?:follow (?:me|us|back)|click|subscribe|giveaway|promo|(?:buy|order|shop) now|(?:rt|retweet) (?:to|if|for))\b|\d% off\b"
_CUT_OFF = r"(?:…|\.\.\.)\s*(?:(?:ht\S*|[#@]\S*|via)\s*)*$"


@dataclass(frozen=True)
class Voice:
    """Arrays with an entry for each document.

    Attributes:
        weight: How near it is to the kind of post that is wanted, from 0 to 1.
        faults: How many reasons there are to skip it.
        is_appeal: Whether it is a prayer or an appeal.
        is_cut_off: Whether its end is missing.
    """

    weight: np.ndarray
    faults: np.ndarray
    is_appeal: np.ndarray
    is_cut_off: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, prefer: Prefer) -> Voice:
        """Read the cues. Each mark of the unwanted kind of writing multiplies the weight by `MARK_WEIGHT`."""
        cues = _cues(corpus)
        personal, faults = pl.col("personal"), pl.col("faults")
        if prefer == "facts":
            unwanted = personal + pl.col("is_appeal") + 0.5 * ~pl.col("has_quantity")
        else:
            unwanted = 4 * ~pl.col("has_stance") + 2 * pl.col("is_appeal") + pl.col("has_link")
        marks = unwanted + pl.col("fragmentary") + 2 * faults
        columns = cues.select(MARK_WEIGHT**marks, faults, "is_appeal", "is_cut_off")
        return cls(*(column.to_numpy() for column in columns))


def _grammar(tokens: pl.DataFrame) -> pl.DataFrame:
    """Counts and flags from each document's tags."""
    token, tag, pos = pl.col("token").str.to_lowercase(), pl.col("tag"), pl.col("pos")
    starts = pl.col("document").diff().fill_null(1) != 0
    ends_run = starts | ~(IS_TERM | token.is_in([",", "|", "/"]))
    flags = {
        "speaker": token.is_in(_FIRST_OR_SECOND_PERSON),
        "plural_speaker": token.is_in(["we", "our"]),
        "pronoun": tag == "PRP",
        "points": token.is_in(["this", "these", "here"]),
        "commands": (tag == "VB") & (starts | tag.shift().is_in([".", ":", "UH"])),
        "exclaims": token.str.contains(r"!|\p{Emoji_Presentation}"),
        "interjects": tag == "UH",
        "judges": token.is_in(["should", "must", "think", "believe", "feel", "love", "hate", "so", "too"]),
        "has_quantity": (tag == "CD") & pos.shift(-1).is_in(["NOUN", "ADJ", "VERB", "NUM"]),
        # Untagged text is in another language, and gets the benefit of the doubt.
        "has_clause": (
            pos.is_in(["VERB", "AUX", "ADJ"]) & pos.shift().is_in(["NOUN", "PROPN", "PRON", "NUM"])
        )
        | (IS_TERM & (tag == "XX")),
    }
    run = (IS_TERM & pl.col("space")).cum_sum()
    return (
        tokens.select(
            "document",
            **flags,
            words=IS_TERM,
            tags=token.str.contains(r"^[#@]\w"),
            run=run - pl.when(ends_run).then(run.shift(fill_value=0)).forward_fill(),
        )
        .group_by("document")
        .agg(pl.col(*flags).any(), pl.col("words", "tags").sum().cast(pl.Int32), pl.col("run").max())
    )


def _cues(corpus: Corpus) -> pl.DataFrame:
    text, prose, words, language = pl.col("text"), pl.col("prose"), pl.col("words"), pl.col("language")
    has_link, has_clause = text.str.contains(LINK), pl.col("has_clause")
    faults = {
        "reply": text.str.contains(f"^{MENTION}"),
        "question": prose.str.contains(r"[?？]\W*(?:#\w+\s*)*$") & ~prose.str.contains(r"\w[.!] "),
        "teaser": has_link & ((words < FEWEST_WORDS - 1) | (prose.str.contains(_POINTER) & ~has_clause)),
        "spam": prose.str.contains(_PROMOTION) | (pl.col("tags") > pl.max_horizontal(words, 3)),
        "keyword list": pl.col("run") > LONGEST_WORD_RUN,
        "other language": language != language.drop_nulls().mode().min(),
        "wordless": words == 0,
    }
    # Automatic feeds and shouting: most characters are capitals, digits or signs.
    is_coded = prose.str.count_matches(r"[\p{Lu}\d\p{P}\p{S}]") > 0.35 * prose.str.count_matches(r"\S")
    return (
        corpus.documents.select("text")
        .with_row_index("document")
        .join(_grammar(corpus.tokens), "document", how="left", maintain_order="left")
        .with_columns(pl.col(pl.Boolean).fill_null(False), pl.col("words", "tags", "run").fill_null(0))
        .with_columns(prose=text.str.replace_all(f"{LINK}|{MENTION}", ""), language=guess_language(text))
        .select(
            "has_quantity",
            has_link=has_link,
            has_stance=pl.col("judges") | (pl.col("speaker") & has_clause),
            personal=2 * pl.col("speaker")
            + pl.sum_horizontal("plural_speaker", "pronoun", "points", "commands", "exclaims", "interjects"),
            fragmentary=pl.sum_horizontal(
                is_coded, ~has_clause, words < FEWEST_WORDS, has_link & prose.str.contains(_POINTER)
            ),
            faults=pl.sum_horizontal(faults.values()),
            is_appeal=prose.str.replace_all(r"#\w+", "").str.contains(_APPEAL),
            is_cut_off=text.str.contains(_CUT_OFF),
        )
    )
