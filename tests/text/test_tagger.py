import polars as pl
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.text import Tagger, clean, content_words, guess_language, rows
from ppl_tweetsum.text.languages import CHAT
from ppl_tweetsum.text.tagging import annotate, tagger
from ppl_tweetsum.text.tagging.grammar import LETTERS
from ppl_tweetsum.text.tagging.pipelines import default_pipeline

TEXT = pl.col("text")
SPELLING = (pl.col("token") + pl.when("space").then(pl.lit(" ")).otherwise(pl.lit(""))).str.join("")


@pytest.fixture(scope="module")
def posts():
    return pl.read_ndjson(DEMO_POSTS)["text"].unique(maintain_order=True)


def tag(*texts, spacy_model=None):
    return Tagger(spacy_model).tag(pl.Series(texts, dtype=pl.String))


def phrases(tokens):
    grouped = tokens.drop_nulls("noun_phrase").group_by("text", "noun_phrase", maintain_order=True)
    return grouped.agg(SPELLING.str.strip_chars())["token"].to_list()


@pytest.mark.parametrize("in_jax", [True, False])
def test_annotations_are_those_of_stock_spacy(posts, monkeypatch, in_jax):
    assert annotate.runs_in_jax(Tagger().nlp)
    monkeypatch.setattr(annotate, "runs_in_jax", lambda nlp: in_jax)
    # Words, numbers and stops alone, so that the pipeline reads every token as spaCy cuts it.
    plain = clean(TEXT).str.extract_all(r"[A-Z]?[a-z]+(?:'[st])?[.,]?|\d+").list.join(" ")
    texts = posts.to_frame().select(plain).filter(guess_language(TEXT) == "en")["text"]
    stock = spacy.load(default_pipeline(), exclude=["parser", "senter", "ner"])
    expected = [(t.text, t.tag_, t.pos_, t.lemma_) for doc in stock.pipe(texts) for t in doc]
    # The one departure: a chat word is no part of a noun phrase.
    expected = [
        (word, tag, "X" if word.lower() in CHAT and pos in LETTERS else pos, lemma)
        for word, tag, pos, lemma in expected
    ]
    assert len(expected) > 4096, "the texts must span several blocks"
    assert Tagger().tag(texts).select("token", "tag", "pos", "lemma").rows() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The new mayor of the city of Leith resigned", ["The new mayor of the city of Leith"]),
        ("She is afraid of the dog", ["the dog"]),
        ("They priced the shares at $38", ["the shares", "38"]),
        ("RT @desk: The #Leith bridge is closed http://t.co/a #news #traffic", ["The #Leith bridge"]),
        ("There is a fire in #Leeds #news", ["a fire", "#Leeds"]),
        ("They closed the bridge\nPolice are there", ["the bridge", "Police"]),
        ("@desk lol I love the bridge 😢 <3", ["the bridge"]),
        ("The COVID-19 vaccine works", ["The COVID-19 vaccine"]),
        ("Fuerte sismo en la costa del Pacífico", ["Fuerte sismo", "costa", "Pacífico"]),
        ("東京で地震速報がありました", ["東京", "地震速報"]),
    ],
)
def test_noun_phrases(text, expected):
    assert phrases(tag(text)) == expected


def test_phrases_end_with_their_text_and_are_numbered_within_it():
    tokens = tag("Police closed the bridge", "Police closed the road")
    assert tokens["noun_phrase"].to_list() == [0, None, 1, 1] * 2


def assert_words_are_the_content_words(texts, spacy_model=None, language="en"):
    found = dict(
        tag(*texts, spacy_model=spacy_model).group_by("text").agg(pl.col("word").drop_nulls()).rows()
    )
    expected = pl.DataFrame({"text": texts}, {"text": pl.String}).select(content_words(TEXT, language))
    assert [found.get(i, []) for i in range(len(texts))] == expected.to_series().to_list()
    untagged = Tagger(spacy_model).words(pl.Series(texts, dtype=pl.String))
    assert untagged.rows() == [(i, word) for i in range(len(texts)) for word in found.get(i, [])]


def test_words_are_the_content_words(posts):
    odd = [
        "Won't go at 1:30pm http://x.co/#top",
        "El tren está en la vía, dice la UN",
        "東京で地震。दिल्ली",
        "Shut on Wed, my id says: won't/can't open #http://x.co/a",
        "The US-led WHO team told us who left",
        "WHO TOLD US",
        "ＦＩＲＥ at CO₂ plant™, 1½ MH370m",
    ]
    assert_words_are_the_content_words([*posts, *odd])


PIECES = [*" \n\t\x1c\u00a0\x00\u0301#@.,'(-7aZ地で😢½", "RT ", "http://t.co/", "the ", "de la ", "x" * 201]
PIECES += ["Wed", "n't", "US", "www.", ".com", "km"]
ODD_TEXTS = st.lists(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), max_size=6)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(ODD_TEXTS)
def test_words_are_the_content_words_of_any_text(texts):
    assert_words_are_the_content_words(texts)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(ODD_TEXTS)
def test_tokens_spell_their_text(texts):
    spelled = dict(tag(*texts).group_by("text").agg(SPELLING).rows())
    assert [spelled.get(i, "") for i in range(len(texts))] == texts


def test_a_text_is_tagged_once_and_alike_in_any_company(posts, monkeypatch):
    texts = pl.Series([posts[3], None, *posts[:40], "", posts[3]])
    at_once = Tagger().tag(texts)
    tagged, token_table = [], tagger.token_table

    def counting(nlp, texts, styles):
        tagged.extend(texts)
        return token_table(nlp, texts, styles)

    monkeypatch.setattr(tagger, "token_table", counting)
    monkeypatch.setattr(rows, "BATCH", 16)
    remembering = Tagger()
    remembering.tag(posts[:20].reverse())
    assert_frame_equal(remembering.tag(texts), at_once)
    assert sorted(tagged) == sorted(posts[:40])


def test_a_mostly_foreign_run_says_so_once(caplog):
    spanish = [f"El tren {i} descarriló en la curva" for i in range(4)]
    one = Tagger()
    one.tag(pl.Series(["The train is late", "The bus is late", spanish[0]]))
    assert not caplog.messages
    one.tag(pl.Series(spanish[:3]))
    one.tag(pl.Series(spanish))
    (note,) = caplog.messages
    assert "'es'" in note
    assert "`spacy_model`" in note


def test_a_pipeline_of_another_language_and_architecture(tmp_path, caplog):
    nlp = spacy.blank("es")
    ruler = nlp.add_pipe("attribute_ruler")
    for word, pos in {"el": "DET", "tren": "NOUN", "descarriló": "VERB"}.items():
        ruler.add([[{"LOWER": word}]], {"POS": pos})
    nlp.to_disk(tmp_path)
    tokens = tag("El tren descarriló", spacy_model=tmp_path)
    assert phrases(tokens) == ["El tren"]
    assert tokens["word"].to_list() == [None, "tren", "descarriló"]
    assert_words_are_the_content_words(["Sismo sacude su costa", "Tren 7"], tmp_path, "es")
    assert not caplog.messages
