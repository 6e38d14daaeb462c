"""How a post is written, whatever it states."""

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.text.words import CUT_OFF, LINK, MENTION

# What an editor wants that the labelled facts do not show, in the units of a line's score.
WANTED_WEIGHT, CUT_OFF_COST, LENGTH_COST = 0.2, 0.05, 0.5
OUTDATED_COST, COPY_WORTH, MOST_COPIES = 0.5, 0.15, 8
USUAL_WORDS = 40
LIST_SHARE, SHORT_LIST, LONGEST_HEADLINE = 0.65, 6, 12


def are_lists(corpus: Corpus) -> Bool[np.ndarray, " document"]:
    """Tell which texts are mostly hashtags or commas, or run on without any grammar or punctuation.

    They have all the event's words, which misleads the classifier, and say nothing.
    """
    texts = corpus.documents["text"]
    words = texts.str.count_matches(r"\S+").to_numpy()
    parted = texts.str.count_matches(r"#\S+|\S+,\s").to_numpy()
    content = np.bincount(corpus.content_words["document"], minlength=len(texts))
    is_bare = (content >= words) & ~texts.str.contains(r"[^\p{L}\p{N}\s#]").to_numpy()
    is_list = ((parted > LIST_SHARE * words) & (words > SHORT_LIST)) | (is_bare & (words > LONGEST_HEADLINE))
    return is_list & ~is_list.all()


def style_scores(
    texts: pl.Series,
    wanted: Float[np.ndarray, " candidate"],
    copies: Int[np.ndarray, " candidate"],
    is_outdated: Bool[np.ndarray, " candidate"],
) -> Float[np.ndarray, " candidate"]:
    """Favour whole, short reports that were passed on, and whose figures still stand."""
    words = texts.str.replace_all(f"{LINK}|{MENTION}", "").str.count_matches(r"\S+").to_numpy()
    return (
        WANTED_WEIGHT * np.log(wanted + 1e-6)
        + COPY_WORTH * np.log(copies.clip(1, MOST_COPIES))
        - OUTDATED_COST * is_outdated
        - CUT_OFF_COST * texts.str.contains(CUT_OFF).to_numpy()
        - LENGTH_COST * np.log(np.maximum(words / USUAL_WORDS, 1))
    )
