"""Cut texts into tokens, running spaCy's tokenizer once on each distinct chunk between spaces."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ppl_tweetsum.text.rows import distinct, expand
from ppl_tweetsum.text.words import LINK, MENTION, candidate_words

if TYPE_CHECKING:
    from spacy.language import Language

PROSE, HASHTAG, HANDLE, URL, SPACE = range(5)
# spaCy's tokenizer takes quadratic time on a chunk; one longer than this stays a single token.
LONGEST_CHUNK = 200
ANY_HANDLE = "@user"
# Python, and so spaCy, counts four control characters as white space too.
_BLANK, _INK = r"[\s\x1c-\x1f]", r"[^\s\x1c-\x1f]"


def tokenize(nlp: "Language", texts: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tokens of the texts (`text`, `type`, `space`), and the table of types that `type` points into.

    A type has `token` as written, `kind`, its content `words`, and what the pipeline gets: the string
    `read` and the hash `norm`, together numbered as `form`. As in spaCy, white space other than one
    blank after a token is a token too.
    """
    chunks = texts.str.extract_all(f"{_INK}+ ?|{_BLANK}+").to_frame("chunk").with_row_index("text")
    chunks = chunks.explode("chunk").drop_nulls()
    first, spelling = distinct(chunks["chunk"])
    written = chunks["chunk"].gather(first)
    is_spaced = written.str.contains(f"{_INK} $")
    types = _tokenize_segments(nlp, _segments(written.str.replace(f"({_INK}) $", "$1")))
    chunk, type_ = expand(spelling, types["chunk"])
    space = is_spaced.gather(types["chunk"]) & types["chunk"].is_last_distinct()
    tokens = pl.DataFrame({"text": chunks["text"].gather(chunk), "type": type_, "space": space.gather(type_)})
    return tokens, types.drop("chunk")


def _segments(chunks: pl.Series) -> pl.DataFrame:
    """Cut chunks around links and mentions and before hashtags, which spaCy does not know."""
    chunk, segment = pl.col("written"), pl.col("segment")
    cut = chunk.str.replace_all(rf"({LINK}|{MENTION})|(#\p{{L}})", " $1 $2")
    kinds = {SPACE: f"^{_BLANK}", URL: f"^{LINK}", HANDLE: f"^{MENTION}", HASHTAG: r"^#\p{L}"}
    kind = pl.coalesce(*(pl.when(segment.str.contains(rule)).then(k) for k, rule in kinds.items()), PROSE)
    return (
        chunks.to_frame("written")
        .with_row_index("chunk")
        .select(
            "chunk",
            segment=pl.when(chunk.str.contains(f"^{_BLANK}"))
            .then(pl.concat_list(chunk))
            .otherwise(cut.str.extract_all(r"\S+")),
        )
        .explode("segment")
        .with_columns(kind=kind.cast(pl.UInt8))
    )


def _tokenize_segments(nlp: "Language", segments: pl.DataFrame) -> pl.DataFrame:
    kind, segment, token = pl.col("kind"), pl.col("segment"), pl.col("token")
    # One stand-in for all mentions, because names are many and say nothing of grammar.
    read = pl.when(kind <= HASHTAG).then(segment.str.slice(kind == HASHTAG)).otherwise(pl.lit(ANY_HANDLE))
    sources = segments.select(read).to_series()
    first, places = distinct(sources)
    pieces = _run_tokenizer(nlp, sources.gather(first))
    row, piece = expand(places, pieces["source"])
    is_first = pl.col("is_first")
    written = pl.when(kind > HASHTAG).then(segment).when(is_first & (kind == HASHTAG)).then("#" + token)
    return (
        segments[row]
        .hstack(pieces[piece])
        .filter((kind <= HASHTAG) | is_first)
        .select(
            "chunk",
            "kind",
            "form",
            "read",
            "norm",
            pl.when(kind <= HASHTAG).then("words").otherwise([]),
            token=written.otherwise(token),
        )
    )


def _run_tokenizer(nlp: "Language", segments: pl.Series) -> pl.DataFrame:
    """The tokens of each segment, in order; `source` is the segment's place."""
    sources = segments.to_frame("segment").with_row_index("source")
    is_long = pl.col("segment").str.len_chars() > LONGEST_CHUNK
    pieces = pl.from_numpy(
        _hashes(nlp, segments.str.head(LONGEST_CHUNK).to_list()), ["orth", "norm"], orient="row"
    )
    first, form = distinct(pieces.hash_rows())
    spellings = pl.Series([nlp.vocab.strings[orth] for orth in pieces["orth"].gather(first)])
    is_break = pl.col("read") == "\n"
    words = candidate_words(pl.col("token"))
    # spaCy cuts "won't" and "gonna" into pieces that look like words.
    has_words = candidate_words(pl.col("segment")).list.len() > 0
    return (
        pieces.with_columns(form=form, read=spellings.gather(form))
        .with_columns(source=is_break.cum_sum())
        .filter(~is_break)
        .join(sources.with_columns(has_words=has_words), on="source", maintain_order="left")
        .with_columns(is_first=pl.col("source").is_first_distinct())
        .filter(~is_long | pl.col("is_first"))
        .with_columns(token=pl.when(is_long).then("segment").otherwise("read"))
        .select(
            "source",
            "is_first",
            "form",
            "read",
            "norm",
            "token",
            words=pl.when("has_words").then(words).otherwise([]),
        )
    )


def _hashes(nlp: "Language", segments: list[str]) -> np.ndarray:
    """ORTH and NORM of the segments' tokens, with a line break after each segment."""
    from spacy.tokenizer import Tokenizer

    # Making a Doc costs more than tokenizing a word, so many segments share one. That takes the
    # rule-based tokenizer: those for Chinese and Japanese need not keep line breaks.
    step = 1000 if isinstance(nlp.tokenizer, Tokenizer) else 1
    docs = (nlp.tokenizer("\n".join(segments[i : i + step])) for i in range(0, len(segments), step))
    line_break = np.full((1, 2), nlp.vocab.strings.add("\n"), np.uint64)
    return np.concatenate([part for doc in docs for part in (doc.to_array(["ORTH", "NORM"]), line_break)])
