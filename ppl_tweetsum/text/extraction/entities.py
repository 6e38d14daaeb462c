"""Named entities, untyped, from the tagger's proper nouns.

Capitals say little in posts: people shout, write headlines and leave names in lower case. So each candidate
is also judged by its word vector, which says whether the word is usually a name.
"""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from jaxtyping import Float

from ppl_tweetsum.text.extraction.dates import MONTH, RELATIVE_DAY, SHORT_WEEKDAY, WEEKDAY
from ppl_tweetsum.text.extraction.spans import join_spans

if TYPE_CHECKING:
    from spacy.vocab import Vocab

# The mean vectors of these two lists are the ends of the line in `name_likeness`.
NAMES = """
    michael sarah david emma ahmed maria kevin priya johnson garcia murphy chen reagan putin merkel beyonce
    rihanna eminem messi paris texas tokyo brazil kenya india seattle ohio sydney egypt toronto liverpool
    europe french mexican russian buddhist microsoft samsung toyota nike netflix youtube starbucks walmart
    nintendo spotify cnn bbc nasa fbi nato nba lakers yankees chelsea batman
"""
COMMON_WORDS = """
    people house money music video photo news story game team school job party dinner coffee weather morning
    weekend birthday friend mother baby girl doctor manager president police company market price review
    guide design health body car phone shirt dog city street river fire love happy free new best great crazy
    live watch win check update breaking thanks please sorry hello lol omg lmao haha wtf smh tbh idk ugh wow
    yay dude bro damn shit gonna ppl pls pic tv dvd pm
"""
LEANS_TO_NAME, NAME_LIKE = 0.15, 0.6
HEADLINE_CAPITALS = 0.4  # Above this share of capitalised words, a text's capitals mean nothing.
MOST_WORDS = 4

_DRAWN_OUT = "|".join(3 * letter for letter in "abcdefghjklmnopqrstuvwxyz")  # "yesss", but not "III".
_TIME_ZONE = r"(?:gmt|utc)(?:[+-][\d:]+)?|(?:[ecmp]|a[ecw]|ak|nz)[sd]t|[bhijk]st|[ce]es?t"
_TIME_WORD = rf"(?:{MONTH}|(?:{WEEKDAY})s?|{SHORT_WEEKDAY}|{RELATIVE_DAY}|{_TIME_ZONE})\.?"
_NO_NAME = rf"^(?:{_TIME_WORD}|.)$|^#|{_DRAWN_OUT}"


def name_likeness(words: pl.Series, vocab: "Vocab") -> pl.Series:
    """Place each word on the line from common words (−1) to names (1). A word without a vector gets null."""

    def unit_vectors(words: list[str]) -> Float[np.ndarray, "word vector"]:
        vectors = np.reshape([vocab.get_vector(word) for word in words], (len(words), vocab.vectors_length))
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    name, common = (unit_vectors(pole.split()).mean(axis=0) for pole in (NAMES, COMMON_WORDS))
    vectors, axis = unit_vectors(words.to_list()), name - common
    place = (2 * vectors - name - common) @ axis / max(axis @ axis, 1e-9)
    return pl.Series(np.where(vectors.any(axis=1), place, np.nan), nan_to_null=True)


def find_entities(tokens: pl.DataFrame, vocab: "Vocab") -> pl.DataFrame:
    """Return each mention of an entity: `text`, `phrase` as written, and `key`, the phrase in lower case.

    A word is part of a name if two of its capital, its tag and its vector say so. A run of such words is an
    entity if one of them is usually a name or is unknown, or if its capitals stand out in the sentence.
    """
    token, pos, likeness, in_name = pl.col("token"), pl.col("pos"), pl.col("likeness"), pl.col("in_name")
    is_last = pl.col("text").is_last_distinct()
    tokens = _judge_words(tokens, vocab).with_columns(
        capital_share=pl.col("capital")
        .filter(token.str.contains(r"^\p{L}{2}") & (pos != "X"))
        .mean()
        .over("text"),
        opens=(is_last | pos.is_in(["X", "PUNCT", "SYM", "SPACE"])).shift(fill_value=True),
    )
    is_tight = ~pl.col("space") & ~pl.col("space").shift()
    is_link = (token.is_in(["-", "/", "."]) & is_tight) | token.is_in(["'s", "’s"])
    joins = is_link & (in_name & ~is_last).shift() & in_name.shift(-1) & ~is_last
    is_unknown = likeness.is_null() & token.str.contains(r"^\p{Lu}\p{Ll}+$")
    stands_alone = ~pl.col("opens") & token.str.contains(r"^\p{Lu}\p{Ll}")
    spans = join_spans(
        tokens.with_columns(is_name=(likeness > LEANS_TO_NAME) | is_unknown, stands_alone=stands_alone),
        pl.when(in_name | joins).then(0),
        words=in_name.sum(),
        has_name=pl.col("is_name").any(),
        stands_out=(pl.col("capital_share").first() < HEADLINE_CAPITALS)
        & ((pl.len() > 1) | pl.col("stands_alone").first()),
    )
    entities = spans.filter(pl.col("has_name") | pl.col("stands_out"), pl.col("words") <= MOST_WORDS)
    return entities.select("text", "phrase", key=pl.col("phrase").str.to_lowercase())


def _judge_words(tokens: pl.DataFrame, vocab: "Vocab") -> pl.DataFrame:
    """Add whether each token has a `capital`, its `likeness` to a name, and whether it is `in_name`."""
    token, capital, is_proper = pl.col("token"), pl.col("capital"), pl.col("pos") == "PROPN"
    tokens = tokens.select("text", "token", "space", "pos", capital=token.str.contains(r"^\p{L}?\p{Lu}"))
    tokens = tokens.with_columns(
        word=pl.when(capital | is_proper, pl.col("pos") != "X").then(token.str.to_lowercase())
    )
    words = tokens["word"].drop_nulls().unique(maintain_order=True)
    words = words.filter(~words.str.contains(_NO_NAME))
    known = words.to_frame().with_columns(likeness=name_likeness(words, vocab), eligible=True)
    votes = pl.sum_horizontal(capital, is_proper, pl.col("likeness") > NAME_LIKE)
    return tokens.join(known, "word", "left", maintain_order="left").with_columns(
        in_name=pl.col("eligible").is_not_null() & (votes >= 2)
    )
