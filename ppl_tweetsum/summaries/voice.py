"""How each document is written: as a report, as a personal remark, or as something to skip.

The cues are grammar and the habits of the medium. None belongs to a kind of event.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ppl_tweetsum.settings import Prefer
from ppl_tweetsum.summaries.terms import IS_TERM, with_distinct
from ppl_tweetsum.text import guess_language
from ppl_tweetsum.text.words import CUT_OFF, LINK, MENTION

if TYPE_CHECKING:
    from ppl_tweetsum.corpus import Corpus


MARK_WEIGHT = 0.4
LONGEST_WORD_RUN = 8
FEWEST_WORDS = 5

_WORDS = {
    "speaker": "i|im|me|my|mine|myself",
    "listener": "you|your|yours|u|ur",
    "plural_speaker": "we|our",
    "points": "this|these|here",
    "exclaims": r".*[!\p{Emoji_Presentation}].*|fuck.*|shit.*|damn|lol|lmao|omg|wtf",
    "judges": "should|must|think|believe|feel|love|hate|so|too|really",
    "muses": "if|like|everyone",
    "has_source": "sa(?:ys?|id)|(?:report|confirm|announc)(?:e?[sd]?|ing)|according|officials?|authorities",
    "names_media": "#?(?:(?:photo|pic|picture|image|video)s?|footage|gallery|live|updates|here|read|watch)",
    "appeals": "pray.*|condolences?|donate|please|pl[sz]|rip",
    "asks_help": "help|donations?",
}
_SYMPATHY = r"(?i)thoughts (?:are|and|go|with|&)"
_GUIDE = r"(?i)^\W*(?:how to|\d+ (?:ways|things|reasons|tips))\b"
_CHECK_IN = r"\s@ [\p{Lu}\d]"
_PROMOTION = (
    r"(?i)\b(?:follow (?:me|us|back)|click|subscribe|giveaway|promo|(?:buy|order|shop) now"
    r"|(?:rt|retweet) (?:to|if|for))\b|\d% off\b"
)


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
            unwanted = personal + pl.col("is_appeal") + ~pl.col("has_quantity") + 0.5 * ~pl.col("has_source")
        else:
            unwanted = 5 * ~pl.col("has_stance") + 2 * pl.col("is_appeal") + pl.col("has_link")
        marks = unwanted + pl.col("fragmentary") + 2 * faults
        columns = cues.select(MARK_WEIGHT**marks, faults, "is_appeal", "is_cut_off")
        return cls(*(column.to_numpy() for column in columns))


def _grammar(tokens: pl.DataFrame) -> pl.DataFrame:
    """Counts and flags from each document's words and tags."""
    token, tag, pos = pl.col("token").str.to_lowercase(), pl.col("tag"), pl.col("pos")
    by_word = {name: token.str.contains(f"^(?:{pattern})$") for name, pattern in _WORDS.items()}
    tokens = with_distinct(
        tokens, "token", **by_word, is_tag=token.str.contains(r"^[#@]\w"), lists=token.is_in([",", "|", "/"])
    )
    starts = pl.col("document").diff().fill_null(1) != 0
    by_tag = {
        "pronoun": tag == "PRP",
        "commands": (tag == "VB") & (starts | tag.is_in([".", ":", "UH"]).shift()),
        "wonders": tag.is_in(["WP", "WRB"]),
        "interjects": tag == "UH",
        "has_quantity": (tag == "CD") & ((tag == "NNS") | pos.is_in(["ADJ", "VERB"])).shift(-1),
        # Untagged text is in another language, and gets the benefit of the doubt.
        "has_clause": (IS_TERM & (tag == "XX"))
        | (pos.is_in(["VERB", "AUX", "ADJ"]) & pos.is_in(["NOUN", "PROPN", "PRON", "NUM"]).shift()),
    }
    # Content words in a row, with neither grammar nor a full stop between them.
    count = (IS_TERM & (pl.col("space") | pl.col("lists").shift(-1, fill_value=False))).cum_sum()
    run = (
        count - pl.when(starts | ~(IS_TERM | pl.col("lists"))).then(count.shift(fill_value=0)).forward_fill()
    )
    return (
        tokens.lazy()
        .with_columns(**by_tag, words=IS_TERM, run=run)
        .group_by("document")
        .agg(pl.col(*by_word, *by_tag).any(), pl.col("words", "is_tag").sum(), pl.col("run").max())
        .rename({"is_tag": "tags"})
        .collect()
    )


def _cues(corpus: Corpus) -> pl.DataFrame:
    """A row per document, with the columns that `Voice.of` weighs."""
    text, prose, words, language = pl.col("text"), pl.col("prose"), pl.col("words"), pl.col("language")
    has_link, has_clause = pl.col("has_link"), pl.col("has_clause")
    points_to_link = has_link & pl.col("names_media")
    is_reply = text.str.contains(f"^{MENTION}")
    is_question = prose.str.contains(r"[?？]\W*(?:#\w+\s*)*$") & ~prose.str.contains(r"\w[.!] ")
    says_little = (words < FEWEST_WORDS - 1) | prose.str.contains(_GUIDE)
    is_teaser = (has_link & says_little) | (points_to_link & ~has_clause)
    is_spam = prose.str.contains(_PROMOTION) | (pl.col("tags") > pl.max_horizontal(words, 3))
    is_word_list = pl.col("run") > LONGEST_WORD_RUN
    is_foreign = language != language.drop_nulls().mode().min()
    # Automatic feeds and shouting: over a third of the characters are capitals, digits or signs.
    packed = prose.str.replace_all(" ", "", literal=True)
    is_coded = (
        packed.str.replace_all(r"[\p{Ll}\p{Lo}\p{M}\s]+", "").str.len_chars() > 0.35 * packed.str.len_chars()
    )
    is_personal = pl.any_horizontal("speaker", "listener", text.str.contains(_CHECK_IN))
    pronouns = pl.sum_horizontal("plural_speaker", "pronoun", "points", "wonders")
    tone = pl.sum_horizontal("judges", "muses", "commands", "exclaims", "interjects")
    addresses = pl.any_horizontal("commands", "speaker", "listener", "plural_speaker")
    return (
        corpus.documents.lazy()
        .select("text", has_link=text.str.contains(LINK), language=guess_language(text))
        .with_row_index("document")
        .join(_grammar(corpus.tokens).lazy(), "document", how="left", maintain_order="left")
        .with_columns(pl.col(pl.Boolean).fill_null(False), pl.col("words", "tags", "run").fill_null(0))
        .with_columns(prose=text.str.replace_all(f"{LINK}|{MENTION}", ""))
        .select(
            "has_quantity",
            "has_source",
            "has_link",
            has_stance=pl.col("judges") | (pl.col("speaker") & has_clause),
            personal=2 * is_personal + pronouns + tone,
            fragmentary=pl.sum_horizontal(is_coded, ~has_clause, words < FEWEST_WORDS, points_to_link),
            faults=pl.sum_horizontal(
                is_reply, is_question, is_teaser, is_spam, is_word_list, is_foreign, words == 0
            ),
            is_appeal=pl.col("appeals") | prose.str.contains(_SYMPATHY) | (pl.col("asks_help") & addresses),
            is_cut_off=text.str.contains(CUT_OFF),
        )
        .collect()
    )
