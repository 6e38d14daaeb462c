"""Naming an event."""

import numpy as np
import pytest
from made_up import posts_of

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.summaries.titles import event_name

FIRE = [
    "Crews are fighting a warehouse fire in Leeds",
    "The warehouse fire has spread, and Leeds is full of smoke",
    "Nobody was hurt in the warehouse fire, say the police in Leeds",
    "I can see the fire from my flat in Leeds",
]
STORM = [
    "Hurricane Odile has reached the coast",
    "Schools close before Hurricane Odile",
    "We are ready for Hurricane Odile",
]
SWEARING = ["What is this bullshit", "I am tired of the bullshit", "More bullshit, as usual"]
UNRELATED = ["The bridge fell", "A ferry starts today"]


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_posts(posts_of(FIRE + STORM + SWEARING + UNRELATED), group_duplicates=False)


@pytest.mark.parametrize(
    ("texts", "name"),
    [(FIRE, "Leeds warehouse fire"), (STORM, "Hurricane Odile"), (SWEARING, None), (UNRELATED, None)],
)
def test_an_event_is_named_by_the_nouns_that_its_posts_share(corpus, texts, name):
    assert event_name(corpus, np.flatnonzero(corpus.documents["text"].is_in(texts))) == name
