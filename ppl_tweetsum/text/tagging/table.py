"""The token table of posts: what the pipeline gets to read, and what becomes of the rest."""

from typing import TYPE_CHECKING

import polars as pl

from ppl_tweetsum.text.languages import CHAT
from ppl_tweetsum.text.rows import distinct, expand
from ppl_tweetsum.text.tagging.annotate import ANNOTATIONS, annotate
from ppl_tweetsum.text.tagging.grammar import LETTERS, letters, number_noun_phrases
from ppl_tweetsum.text.tagging.tokens import HANDLE, HASHTAG, PROSE, SPACE, cut_at_words, tokenize
from ppl_tweetsum.text.words import candidate_words, counted_forms, is_stop_word

if TYPE_CHECKING:
    from spacy.language import Language

EMOTICON = r"^(?:</?3+|[:;=]-?[DPpOo3]+|[xX]D+)$"
ENTRY_COLUMNS = ["token", *ANNOTATIONS, "word"]

_TOKEN, _KIND, _POS, _WORD = pl.col("token"), pl.col("kind"), pl.col("pos"), pl.col("word")
_IS_ALPHANUMERIC = _TOKEN.str.contains(r"[\p{L}\p{N}]") & ~_TOKEN.str.contains(EMOTICON)


def token_table(nlp: "Language", texts: pl.Series, styles: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows of `Tagger.tag` as `text`, `entry`, `space` and `noun_phrase`, and the entries.

    An entry holds the `ENTRY_COLUMNS`, which many rows share. `styles` holds the texts' `writing_styles`.
    Texts in another language than the pipeline's are not shown to it.
    """
    tokens, types = tokenize(nlp, texts)
    types = types.with_columns(is_alphanumeric=_IS_ALPHANUMERIC)
    in_sentence = _in_sentence(tokens, types)
    is_read = in_sentence & (styles["language"] == nlp.meta["lang"]).gather(tokens["text"])
    before_break = (types["kind"] == SPACE).gather(tokens["type"]).shift(-1, fill_value=False)
    read = tokens.with_columns(pl.col("space") | before_break).filter(is_read)
    annotations, annotation = annotate(nlp, read, types)

    # Strings are worked on once for each distinct case of these five.
    cases = tokens.select(
        "type",
        in_sentence=in_sentence,
        annotation=pl.lit(pl.Series(annotation)).gather(pl.when(is_read).then(is_read.cum_sum() - 1)),
        language=styles["language"].cast(pl.Categorical).gather(tokens["text"]),
        in_capitals=styles["in_capitals"].gather(tokens["text"]),
    )
    first, case = distinct(cases.hash_rows())
    cases = cases[first]
    cases = cases.hstack(types.drop("form", "read", "norm")[cases["type"]])
    cases = cases.hstack(annotations.select(pl.all().gather(cases["annotation"])))
    cases = cases.select("token", "tag", "lemma", "words", *styles.columns, pos=_checked_pos())
    entries = _describe(_cut_into_words(cases))

    row, entry = expand(case, entries["case"])
    space = tokens["space"].gather(row) & entries["case"].is_last_distinct().gather(entry)
    rows = pl.DataFrame({"text": tokens["text"].gather(row), "entry": entry, "space": space})
    noun_phrase = number_noun_phrases(rows["text"], letters(entries)[entry])
    return rows.with_columns(noun_phrase), entries.select(ENTRY_COLUMNS)


def _in_sentence(tokens: pl.DataFrame, types: pl.DataFrame) -> pl.Series:
    """Return false for links, white space, "RT", "@name:", and the hashtags that trail a post."""
    is_mark = _TOKEN.is_in(["RT", "MT"])
    is_word = (_KIND == PROSE) & pl.col("is_alphanumeric") & ~is_mark
    is_stop = is_word & pl.col("words").list.eval(is_stop_word(pl.element().str.to_lowercase())).list.all()
    flags = types.select("kind", is_mark=is_mark, is_colon=_TOKEN == ":", is_word=is_word, is_stop=is_stop)

    def after(condition: pl.Expr) -> pl.Expr:
        return (condition.shift(1) & (pl.col("text") == pl.col("text").shift(1))).fill_null(False)

    ends_credit = pl.col("is_colon") & after(_KIND == HANDLE)
    credit = pl.col("is_mark") | ends_credit | ends_credit.shift(-1, fill_value=False)
    no_word_follows = pl.when("is_word").then("text").backward_fill().ne_missing(pl.col("text"))
    # After a stop word, as in "Fire in #Leeds", the sentence needs its hashtag.
    trails = (_KIND == HASHTAG) & no_word_follows & ~after(pl.col("is_stop"))
    return tokens.hstack(flags[tokens["type"]]).select((_KIND <= HANDLE) & ~credit & ~trails).to_series()


def _checked_pos() -> pl.Expr:
    """Correct `pos`: taggers trained on edited prose take mentions, emoji and chat words for nouns."""
    is_symbol = ~pl.col("is_alphanumeric") & _POS.is_in(["NOUN", "PROPN", "ADJ", "NUM", "VERB"])
    is_chat = _TOKEN.str.to_lowercase().is_in(CHAT) & _POS.is_in(list(LETTERS))
    is_other = ~pl.col("in_sentence") | (_KIND == HANDLE) | is_chat
    return _first_true(SPACE=_KIND == SPACE, X=is_other, SYM=is_symbol).fill_null(_POS)


def _first_true(**conditions: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in conditions.items())


def _cut_into_words(cases: pl.DataFrame) -> pl.DataFrame:
    """Add `word`. A token of several, such as "COVID-19" or a Chinese clause, becomes several rows."""
    cases = cases.with_row_index("case")
    is_cut = pl.col("words").list.len() > 1
    pieces = (
        cases.filter(is_cut)
        .with_columns(cut_at_words(_TOKEN), lemma=pl.lit(None, pl.String))
        .explode("token")
        .with_columns(words=candidate_words(_TOKEN))
    )
    entries = pl.concat([cases.remove(is_cut), pieces]).sort("case", maintain_order=True)
    entries = entries.with_columns(written=pl.col("words").list.first())
    return entries.with_columns(word=counted_forms(entries))


def _describe(entries: pl.DataFrame) -> pl.DataFrame:
    """Fill in what no tagger said. There, content words pass for nouns, so that a run of them is a phrase."""
    is_number, is_capital = _WORD.str.contains(r"^\d"), _TOKEN.str.contains(r"^#?\p{Lu}")
    guessed_pos = _first_true(X=_WORD.is_null(), NUM=is_number, PROPN=is_capital, NOUN=pl.lit(True))
    return entries.with_columns(
        pl.col("tag").fill_null("XX"), _POS.fill_null(guessed_pos), pl.coalesce("lemma", "word", "token")
    )
