"""A pipeline's tag, part of speech and lemma for given tokens: by JAX where it can be, else by spaCy."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from jaxtyping import Int, UInt64

from ppl_tweetsum import feedback
from ppl_tweetsum.text.rows import distinct
from ppl_tweetsum.text.tagging.pipelines import component

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.pipeline import AttributeRuler, Lemmatizer
    from spacy.tokens import Doc

ANNOTATIONS = ["tag", "pos", "lemma"]
# A table of `ANNOTATIONS`, and each token's row in it.
Annotations = tuple[pl.DataFrame, Int[np.ndarray, " token"]]


def runs_in_jax(nlp: "Language") -> bool:
    """Tell whether this is one of the pipelines whose layers and rules the JAX path follows."""
    return (
        f"{nlp.meta['lang']}_{nlp.meta['name']}" in ("en_core_web_md", "en_core_web_lg")
        and nlp.meta["version"].startswith("3.8.")
        and nlp.pipe_names == ["tok2vec", "tagger", "attribute_ruler", "lemmatizer"]
    )


def annotate(nlp: "Language", tokens: pl.DataFrame, types: pl.DataFrame) -> Annotations:
    """Find the tag, part of speech and lemma of `tokens`. They and `types` are as from `tokenize`."""
    if tokens.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(ANNOTATIONS, pl.String)), np.zeros(0, np.int32)
    return (_annotate_in_jax if runs_in_jax(nlp) else _annotate_in_spacy)(nlp, tokens, types)


def _annotate_in_spacy(nlp: "Language", tokens: pl.DataFrame, types: pl.DataFrame) -> Annotations:
    texts = tokens.partition_by("text")
    found = []
    with feedback.progress("Tagging", len(texts)) as advance:
        for doc in nlp.pipe(_doc(nlp, text, types) for text in texts):
            found.append(doc.to_array(["TAG", "POS", "LEMMA"]))
            advance(1)
    hashes, rows = np.unique(np.concatenate(found), axis=0, return_inverse=True)
    return _strings_of(nlp, hashes), rows


def _annotate_in_jax(nlp: "Language", tokens: pl.DataFrame, types: pl.DataFrame) -> Annotations:
    from ppl_tweetsum.text.tagging.network import predict_tags

    form = types["form"].gather(tokens["type"])
    first, spaced_form = distinct(form * 2 + tokens["space"])
    tags = predict_tags(nlp, _doc(nlp, tokens[first], types), spaced_form, tokens["text"].to_numpy())
    labels = np.array([nlp.vocab.strings.add(tag) for tag in component(nlp, "tagger").labels], np.uint64)
    # Part of speech and lemma follow from word and tag, so they are found once for each such pair.
    first, pair = distinct(form.cast(pl.Int64) * len(labels) + tags)
    pairs = tokens[first].with_columns(tag=labels[tags[first]])
    return _apply_rules(nlp, pairs, types), pair


def _apply_rules(nlp: "Language", pairs: pl.DataFrame, types: pl.DataFrame) -> pl.DataFrame:
    """Run the attribute ruler and the lemmatizer, each only where it can make a difference."""
    ruler, named = _one_word_rules(nlp)
    lemmatizer = _lemmatizer(nlp)
    written = types["read"].gather(pairs["type"])
    lower = written.str.to_lowercase()
    # To the ruler, all words of one tag are alike, except those that a rule names.
    cases = pairs.select(
        pl.concat_str("tag", pl.when(lower.str.contains(named)).then(lower), ignore_nulls=True)
    )
    first, case = distinct(cases.to_series())
    ruled = ruler(_doc(nlp, pairs[first], types).from_array(["TAG"], pairs["tag"].to_numpy()[first]))
    attributes: list[int | str] = ["TAG", "POS", "LEMMA", "MORPH"]
    hashes = ruled.to_array(attributes)[case]
    is_inflected = ~np.array([t.pos_ == "PROPN" or lemmatizer.is_base_form(t) for t in ruled])[case]
    inflected = _doc(nlp, pairs.filter(is_inflected), types).from_array(attributes, hashes[is_inflected])
    hashes[is_inflected] = lemmatizer(inflected).to_array(attributes)
    uninflected = pl.when(pl.col("pos") == "PROPN").then(written).otherwise(lower)
    return _strings_of(nlp, hashes).with_columns(pl.col("lemma").fill_null(uninflected))


@cache
def _lemmatizer(nlp: "Language") -> "Lemmatizer":
    """Return the lemmatizer with its lists of known lemmas hashed, since spaCy searches them one by one."""
    lemmatizer = component(nlp, "lemmatizer")
    index = lemmatizer.lookups.get_table("lemma_index")
    index.update({pos: dict.fromkeys(lemmas) for pos, lemmas in index.items()})
    return lemmatizer


@cache
def _one_word_rules(nlp: "Language") -> tuple["AttributeRuler", str]:
    """Return the ruler's rules for single tokens, and a regular expression for the words that they name.

    The few others only mend lemmas such as those of "gon na", or need a parse.
    """
    from spacy.pipeline import AttributeRuler

    every_rule = component(nlp, "attribute_ruler").patterns
    rules = [rule for rule in every_rule if max(map(len, rule["patterns"])) == 1]
    ruler = AttributeRuler(nlp.vocab)
    ruler.add_patterns(rules)
    tests = [token["LOWER"] for rule in rules for (token,) in rule["patterns"] if "LOWER" in token]
    tests = [{"IN": [test]} if isinstance(test, str) else test for test in tests]
    words = "|".join(pl.escape_regex(word) for test in tests for word in test.get("IN", []))
    return ruler, "|".join([f"^(?:{words})$", *(test["REGEX"] for test in tests if "REGEX" in test)])


def _doc(nlp: "Language", tokens: pl.DataFrame, types: pl.DataFrame) -> "Doc":
    from spacy.tokens import Doc

    read, norm = types.select("read", "norm")[tokens["type"]]
    doc = Doc(nlp.vocab, read.to_list(), tokens["space"].to_list())
    return doc.from_array(["NORM"], norm.to_numpy(writable=True))  # type: ignore[arg-type]


def _strings_of(nlp: "Language", hashes: UInt64[np.ndarray, "token attribute"]) -> pl.DataFrame:
    keys, places = np.unique(hashes[:, : len(ANNOTATIONS)], return_inverse=True)
    strings = pl.Series([nlp.vocab.strings[key] or None for key in keys.tolist()], dtype=pl.String)
    return pl.DataFrame({name: strings.gather(places[:, i]) for i, name in enumerate(ANNOTATIONS)})
