import polars as pl
import pytest
from text_to_num import alpha2digit

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.text.numbers import SPELLED_LANGUAGES, cut_with_numbers, in_digits
from ppl_tweetsum.text.words import folded, read_words

WRITTEN = [
    "Twenty-four hurt on the THIRD day",
    "Call o o seven, or room o o",
    "Treinta y dos heridos, dos mil evacuados",
    "Quatre-vingt-dix blessés, un mort",
    "Duecentotré sfollati",
    "Dreiundzwanzig Verletzte, tweeëntwintig vermist",
    "Someone often says nothing",
    "",
]


@pytest.mark.parametrize("language", SPELLED_LANGUAGES)
def test_no_text_with_a_number_word_is_passed_over(language):
    texts = pl.concat([pl.Series("text", WRITTEN), pl.read_ndjson(DEMO_POSTS)["text"].head(200)])
    languages = pl.Series([language, "tl"] * len(texts))
    twice = texts.repeat_by(2).explode()
    expected = [each for text in texts for each in (alpha2digit(text, language, 0), text)]
    assert in_digits(twice, folded(read_words(twice)), languages).to_list() == expected != twice.to_list()


def values(*texts):
    return cut_with_numbers(pl.Series(texts))["value"].drop_nulls().to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A dozen homes and two dozen cars are lost", [12, 24]),
        ("Half a dozen are hurt, and dozens wait", [6]),
        ("Hay una docena de heridos y docenas de casas en el agua", [12]),
        ("Há duas dúzias de feridos e meia dúzia de mortos na cidade", [24, 6]),
        ("Une douzaine de blessés dans la nuit", [12]),
    ],
)
def test_dozens(text, expected):
    assert values(text) == expected


def test_the_commonest_language_wins_a_tie_and_no_more():
    portuguese = ["Não há luz na cidade", "A chuva não para em Leiria", "O rio está muito alto"]
    tied, spanish = "Governo corrige balanço de trinta para dezoito mortos", "Hay treinta heridos en el tren"
    assert values(*portuguese, tied, spanish) == [30, 18, 30]
