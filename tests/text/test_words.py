import subprocess
import sys

import polars as pl
import pytest

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.text import Tagger, clean, content_words, group_texts, guess_language, rows
from ppl_tweetsum.text.languages import common_stop_words
from ppl_tweetsum.text.negation import negated_words


def of(function, text):
    return pl.DataFrame({"text": [text]}).select(function(pl.col("text"))).to_series().to_list()[0]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("RT @a: RT @b: Fire in #Leeds\n\nhttps://t.co/x now", "Fire in Leeds now"),
        ("RT @ann.bsky.social: Fire", "Fire"),
        ("We are #1, see pic.twitter.com/a or bit.ly/b", "We are #1, see or"),
        ("awww.so sad, @desk", "awww.so sad, @desk"),
    ],
)
def test_clean(text, cleaned):
    assert of(clean, text) == cleaned


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Priced at $38, up 7.4% on 10,000 orders at 9:30", "priced 38 7.4 10,000 orders 9:30"),
        ("Three dead on the 3rd floor; H1N1 in the U.S.", "three dead 3rd floor h1n1 u.s."),
        ("Leith's mayor won't resign, they're told", "leith mayor resign told"),
        ("@desk @ann.bsky.social @bo@mastodon.social #Flood http://x.co/#top", "flood"),
        ("MIT officer shot, EU says", "mit officer shot eu says"),
        ("The US and WHO told us who does IT", "us who told it"),
        ("BREAKING: US hit", "breaking us hit"),
        ("WHO TOLD US THE NEWS http://t.co/x @desk", "told news"),
        ("PLEASE HELP US FIND THIS DOG via @desk", "help find dog"),
        ("OMG PLEASE read this, LOL", "read"),
        ("Eu acho que a EU não ajuda", "acho eu ajuda"),
        ("ＦＩＲＥ 𝐚𝐥𝐞𝐫𝐭 cafe\u0301", "fire alert café"),
        ("El tren descarriló cerca de la estación", "tren descarriló estación"),
        ("Der Zug ist mit hoher Geschwindigkeit entgleist", "zug hoher geschwindigkeit entgleist"),
        ("Метеорит упал в озеро", "метеорит упал озеро"),
        ("दिल्ली में भूकंप", "दिल्ली भूकंप"),
        ("東京で地震速報がありました。マグニチュード7", "東京 地震 速報 マグニチュード 7"),
        ("地震 7", "地震 7"),
        ("😢 !!!", ""),
    ],
)
def test_content_words(text, words):
    assert of(content_words, text) == words.split()


def test_guess_language():
    examples = {
        "The train left the rails": "en",
        "Floods in Rio de Janeiro": "en",
        "Rio de Janeiro floods": None,
        "3 die in crash": "en",
        "El tren descarriló cerca de la estación": "es",
        "O trem descarrilou e não há mortos": "pt",
        "Le train a déraillé dans la nuit": "fr",
        "Il treno è deragliato nella notte": "it",
        "Baha na sa mga kalsada": "tl",
        "Метеорит упал": "ru",
        "Це сталося після вибуху, але є поранені": "uk",
        "Video of the метеорит": "en",
        "地震がありました": "ja",
        "四川发生地震": "zh",
        "http://t.co/the/and": None,
    }
    guessed = pl.select(guess_language(pl.lit(pl.Series(list(examples))))).to_series()
    assert dict(zip(examples, guessed, strict=True)) == examples


@pytest.mark.parametrize("function", [clean, content_words, guess_language])
def test_null_and_no_texts(function):
    texts = pl.DataFrame({"text": [None, "fire in the hall"]})
    assert texts.select(function(pl.col("text"))).to_series().is_null().to_list() == [True, False]
    assert texts.clear().select(function(pl.col("text"))).is_empty()


def test_reading_words_loads_neither_spacy_nor_jax():
    code = "import sys, polars, ppl_tweetsum.text as text; text.Tagger().words(polars.Series(['The fire']));"
    code += "print([m for m in ('spacy', 'jax') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_batches_change_no_word_and_no_group(monkeypatch):
    texts = pl.read_ndjson(DEMO_POSTS)["text"].head(150)

    def read():
        words = pl.select(content_words(pl.lit(texts))).to_series().to_list()
        return words, Tagger().words(texts).rows(), group_texts(texts).tolist(), negated_words(texts).rows()

    at_once = read()
    monkeypatch.setattr(rows, "BATCH", 7)
    assert read() == at_once and all(at_once)


def test_negated_words():
    texts = [
        "The bridge ISN'T closed",
        "Knots hold",
        "We cant cross. No, ferries run",
        "Fogo no porto e não há mortos",
    ]
    assert negated_words(pl.Series(texts)).rows() == [(0, "closed"), (2, "cross"), (3, "mortos")]


def test_the_stop_words_are_spacys():
    from spacy.lang.en.stop_words import STOP_WORDS

    assert {"whereupon", "n’t"} < STOP_WORDS & set(common_stop_words())
