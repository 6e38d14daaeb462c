"""Cut texts into tokens, running spaCy's tokenizer once on each distinct chunk between spaces."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from jaxtyping import UInt64

from ppl_tweetsum.text.rows import distinct, expand
from ppl_tweetsum.text.words import BLANK, INK, LINK, MENTION, WORD, candidate_words

if TYPE_CHECKING:
    from spacy.language import Language

PROSE, HASHTAG, HANDLE, URL, SPACE = range(5)
# spaCy's tokenizer takes quadratic time on a chunk; one longer than this is cut at its words.
LONGEST_CHUNK = 200
ANY_HANDLE = "@user"


def tokenize(nlp: "Language", texts: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the texts' tokens (`text`, `type`, `space`), and the table of types that `type` points into.

    A type has `token` as written, `kind`, its `candidate_words` as `words`, and what the pipeline gets: the
    string `read` and the hash `norm`, together numbered as `form`. As in spaCy, white space other than one
    blank after a token is a token too.
    """
    chunks = texts.str.extract_all(f"{INK}+ ?|{BLANK}+").to_frame("chunk").with_row_index("text")
    chunks = chunks.explode("chunk").drop_nulls()
    first, spelling = distinct(chunks["chunk"])
    written = chunks["chunk"].gather(first)
    is_spaced = written.str.contains(f"{INK} $")
    types = _tokenize_segments(nlp, _segments(written.str.replace(f"({INK}) $", "$1")))
    chunk, type_ = expand(spelling, types["chunk"])
    space = is_spaced.gather(types["chunk"]) & types["chunk"].is_last_distinct()
    tokens = pl.DataFrame({"text": chunks["text"].gather(chunk), "type": type_, "space": space.gather(type_)})
    return tokens, types.drop("chunk")


def cut_at_words(piece: pl.Expr) -> pl.Expr:
    """Cut a string without white space into its words, each with its `#`, and what lies between them."""
    return piece.str.replace_all(f"#?(?:{WORD})", " $0 ").str.extract_all(r"\S+")


def _segments(chunks: pl.Series) -> pl.DataFrame:
    """Cut chunks around links and mentions and before hashtags, which spaCy does not know."""
    chunk, segment = pl.col("written"), pl.col("segment")
    cut = chunk.str.replace_all(f"({LINK}|{MENTION})|(#)", " $1 $2").str.extract_all(r"\S+")
    kinds = {SPACE: f"^{BLANK}", URL: f"^{LINK}", HANDLE: f"^{MENTION}", HASHTAG: r"^#\p{L}"}
    kind = pl.coalesce(*(pl.when(segment.str.contains(rule)).then(k) for k, rule in kinds.items()), PROSE)
    parts = pl.when(chunk.str.contains(BLANK)).then(pl.concat_list(chunk)).otherwise(cut)
    segments = chunks.to_frame("written").with_row_index("chunk").select("chunk", segment=parts)
    return segments.explode("segment").with_columns(kind=kind.cast(pl.UInt8))


def _tokenize_segments(nlp: "Language", segments: pl.DataFrame) -> pl.DataFrame:
    kind, segment, is_first = pl.col("kind"), pl.col("segment"), pl.col("is_first")
    # One stand-in for all mentions, because names are many and say nothing of grammar.
    read = pl.when(kind <= HASHTAG).then(segment.str.slice(kind == HASHTAG)).otherwise(pl.lit(ANY_HANDLE))
    sources = segments.select(read).to_series()
    first, places = distinct(sources)
    pieces = _run_tokenizer(nlp, sources.gather(first))
    row, piece = expand(places, pieces["source"])
    has_hash = is_first & (kind == HASHTAG)
    token = pl.when(kind > HASHTAG).then(segment).when(has_hash).then("#" + pl.col("read")).otherwise("read")
    words = pl.when(kind <= HASHTAG).then("words").otherwise([])
    types = segments[row].hstack(pieces[piece]).filter((kind <= HASHTAG) | is_first)
    return types.select("chunk", "kind", "form", "read", "norm", words, token=token)


def _run_tokenizer(nlp: "Language", segments: pl.Series) -> pl.DataFrame:
    """Return the tokens of each segment in order, where `source` is the segment's place.

    spaCy cuts a segment, unless that changes its words, as reading "Wed" as "we'd" does.
    """
    segment, read, words = pl.col("segment"), pl.col("read"), pl.col("words")
    sources = segments.to_frame("segment").with_row_index("source").with_columns(own=candidate_words(segment))
    hashes = _hashes(nlp, segments.str.head(LONGEST_CHUNK).to_list())
    orths, spelling = np.unique(hashes[:, 0], return_inverse=True)
    spellings = pl.Series([nlp.vocab.strings[orth] for orth in orths.tolist()]).to_frame("read")
    # spaCy cuts "won't" and "gonna" into pieces that only look like words.
    has_words = pl.lit(sources["own"].list.len() > 0).gather("source")
    by_spacy = (
        spellings.with_columns(words=candidate_words(read))[spelling]
        .with_columns(norm=hashes[:, 1], source=(read == "\n").cum_sum())
        .filter(read != "\n")
        .with_columns(pl.when(has_words).then(words).otherwise([]))
    )
    found = by_spacy.group_by("source").agg(words.list.explode(keep_nulls=False))
    is_long = segment.str.len_chars() > LONGEST_CHUNK
    miscut = sources.join(found, "source", maintain_order="left").filter((words != pl.col("own")) | is_long)
    recut = miscut.select("source", read=cut_at_words(segment)).explode("read")
    norms = pl.Series([nlp.vocab[piece].norm for piece in recut["read"]], dtype=pl.UInt64)
    recut = recut.with_columns(words=candidate_words(read), norm=norms)
    kept = by_spacy.join(miscut, "source", "anti", maintain_order="left")
    pieces = pl.concat([kept, recut], how="diagonal").sort("source", maintain_order=True)
    _, form = distinct(pieces.select("read", "norm").hash_rows())
    return pieces.with_columns(form=form, is_first=pl.col("source").is_first_distinct())


def _hashes(nlp: "Language", segments: list[str]) -> UInt64[np.ndarray, "token 2"]:
    """Return ORTH and NORM of the segments' tokens, with a line break after each segment."""
    from spacy.tokenizer import Tokenizer

    # Making a Doc costs more than tokenizing a word, so many segments share one. That takes the
    # rule-based tokenizer: those for Chinese and Japanese need not keep line breaks.
    step = 1000 if isinstance(nlp.tokenizer, Tokenizer) else 1
    docs = (nlp.tokenizer("\n".join(segments[i : i + step])) for i in range(0, len(segments), step))
    line_break = np.full((1, 2), nlp.vocab.strings.add("\n"), np.uint64)
    return np.concatenate([part for doc in docs for part in (doc.to_array(["ORTH", "NORM"]), line_break)])
