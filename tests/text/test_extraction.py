from datetime import UTC, datetime

import polars as pl
import pytest

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.io import read_posts
from ppl_tweetsum.text import Tagger
from ppl_tweetsum.text.extraction.entities import name_likeness
from ppl_tweetsum.text.extraction.events import find_events
from ppl_tweetsum.text.extraction.phrases import extract_phrases


def extracted(*texts):
    posts = pl.DataFrame({"id": texts, "text": texts}).with_columns(
        created_at=datetime(2020, 5, 5, 12, tzinfo=UTC)
    )
    return extract_phrases(posts, Tagger())


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("Angela Merkel met the mayor of New Orleans on Monday", ["Angela Merkel", "New Orleans"]),
        ("just landed in chicago", ["chicago"]),
        ("We crossed the Halvern Bridge with Jean-Paul", ["Halvern Bridge", "Jean-Paul"]),
        ("RT @Reuters: Happy Birthday To You #Blessed https://example.org/Paris", []),
        ("OMG YESSSS BEST DAY EVER", []),
        ("The quake hit Japan on Oct. 12 at 04:10 UTC, or 12:10 am EDT", ["Japan"]),
        ("Polls in Kenya close Tues. Aug. 8 at 14:00 GMT (17:00 GMT+3)", ["Kenya"]),
    ],
)
def test_entities_are_names_whatever_the_capitals(text, entities):
    assert extracted(text)["entities"].to_list() == [entities]


def test_name_likeness_reaches_beyond_its_poles():
    words = pl.Series(["lisbon", "jennifer", "table", "walking", "zzqxv"])
    likeness = name_likeness(words, Tagger().nlp.vocab)
    assert (likeness > 0).to_list() == [True, True, False, False, None]


def test_events_are_verbs_and_event_nouns_with_their_lemmas():
    texts = pl.Series(
        ["They have called off the concert after two explosions damaged the station this morning"]
    )
    assert find_events(Tagger().tag(texts)).select("phrase", "key").rows() == [
        ("called off", "call off"),
        ("concert", "concert"),
        ("explosions", "explosion"),
        ("damaged", "damage"),
    ]


def test_every_post_has_a_row_of_its_own_words():
    posts = read_posts(DEMO_POSTS)
    table = extract_phrases(posts, Tagger())
    assert table["id"].equals(posts["id"])
    for column in ("noun_phrases", "entities", "events"):
        pairs = table.select(column, text=posts["text"]).explode(column).drop_nulls()
        assert len(pairs) > 200
        assert all(phrase in text for phrase, text in pairs.iter_rows())


@pytest.mark.parametrize("text", ["", "🙂", "https://example.org"])
def test_posts_without_words_have_empty_lists(text):
    assert extracted(text).rows() == [(text, [], [], [], [])]
