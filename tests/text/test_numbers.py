import polars as pl
import pytest
from text_to_num import alpha2digit

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.text.numbers import SPELLED_LANGUAGES, in_digits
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
