"""A focus as words or a question, on model-written posts."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from made_up import posts_of
from scipy import sparse

from ppl_tweetsum import Corpus, InputError, Settings, Tagger, read_posts
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.summaries import build_summary, relevance
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.keywords import Keywords
from ppl_tweetsum.summaries.questions import MOST_GUESSES, choose_lines

TAGGER = Tagger()
POSTS = {
    "blast": "Explosion tears through the Marlow street market on Saturday morning",
    "instagram": "The social power of Instagram is amazing, look at all these Marlow photos",
    "listicle": "5 things to know about Marlow before you visit this summer",
    "old toll": "Police say 3 people were killed in the Marlow market explosion",
    "old toll 2": "At least 3 dead after a blast at a market in Marlow, officials confirm",
    "outage": "About 40,000 homes are without electricity across Marlow, the utility says",
    "closed": "The Kestrel Bridge is closed to all traffic after the explosion",
    "ferry": "Ferry sailings from Marlow harbour are cancelled until Monday",
    "diesel": "Diesel is leaking into the river from a ruptured tank, the fire service says",
    "suspect": "Police name the suspect as Owen Tarrant, 34, a former stallholder from Leeds",
    "opinion": "I think the council should be ashamed of how slowly it got the electricity back on",
    "toll": "Death toll in the Marlow market explosion rises to 11, police say",
    "toll 2": "11 people are now confirmed dead after Saturday's blast in Marlow",
    "reopened": "The Kestrel Bridge has reopened to all traffic after the explosion",
    "school": "Las escuelas de Marlow permanecerán cerradas toda la semana, según el alcalde",
    "prayer": "Thinking of everyone in Marlow tonight, stay strong",
}


def event_of(posts):
    corpus = Corpus.from_posts(read_posts(posts), tagger=TAGGER)
    return corpus, Grouping(sparse.csr_array(np.ones((corpus.num_documents, 1))), 1), Claims.of(corpus)


@pytest.fixture(scope="module")
def event():
    times = [datetime(2024, 5, 4, 9, tzinfo=UTC) + timedelta(minutes=20 * row) for row in range(len(POSTS))]
    return event_of(pl.DataFrame({"id": list(POSTS), "created_at": times, "text": list(POSTS.values())}))


def ask(event, focus, k=10, **steering):
    """Return the ids of the lines in the order chosen, and the notes."""
    chosen, notes = choose_lines(*event, Settings(focus=focus, k=k, **steering))
    return [list(POSTS)[document] for document in chosen], " ".join(notes)


@pytest.mark.parametrize(
    ("focus", "answer", "lookalike"),
    [
        ("power outages", "outage", "instagram"),
        ("what is known about the suspect", "suspect", "listicle"),
        ("Are the schools shut?", "school", "listicle"),
        ("¿Quién es el sospechoso?", "suspect", "school"),
    ],
)
def test_a_focus_goes_by_meaning(event, focus, answer, lookalike):
    lines, _ = ask(event, focus)
    assert lines[0] == answer and lookalike not in lines
    assert len(lines) <= 3, "Nothing pads the summary up to k."


@pytest.mark.parametrize("focus", ["casualties", "How many people were killed?"])
def test_a_question_about_a_toll_gets_the_one_that_stands(event, focus):
    assert ask(event, focus, k=1)[0] in (["toll"], ["toll 2"])


def test_a_withdrawn_answer_is_not_told_unmarked(event):
    corpus, grouping, claims = event
    settings = Settings(focus="Is the Kestrel Bridge closed?")
    chosen, _ = choose_lines(*event, settings)
    lines = build_summary(corpus, chosen, None, settings, claims=claims, grouping=grouping).lines
    assert list(POSTS)[chosen[0]] == "reopened"
    assert all(line.overtaken_by.id == "reopened" for line in lines if line.id == "closed")


@pytest.mark.parametrize("focus", ["zeppelin", "Who won the tennis final?", "Was a hospital damaged?"])
def test_nothing_answers(event, focus):
    assert ask(event, focus) == ([], f"No post answers {focus!r}.")
    assert ask(event, focus, pin="prayer")[0] == ["prayer"]


def test_a_guess_is_called_one_and_is_short(event):
    lines, note = ask(event, "Is there an oil spill?")
    assert lines[0] == "diesel" and len(lines) <= MOST_GUESSES
    assert note.startswith("No post clearly answers")


def test_steering_applies_to_answers(event):
    assert ask(event, "electricity", k=1)[0] == ["outage"]
    assert ask(event, "electricity", k=1, prefer="opinions")[0] == ["opinion"]
    assert ask(event, "electricity", k=2, pin="prayer")[0] == ["prayer", "outage"]
    assert "outage" not in ask(event, "electricity", exclude="outage")[0]
    assert ask(event, "death toll", k=1, pin="prayer")[0] == ["prayer"]
    assert ask(event, "death toll", k=1, exclude="toll")[0] == ["toll 2"]


@pytest.mark.parametrize("focus", ["ferries diesel", "Ferries, diesel, zeppelins"])
def test_each_word_of_a_list_is_answered(event, focus):
    assert sorted(ask(event, focus)[0]) == ["diesel", "ferry"]


def test_a_list_of_the_events_own_words_needs_no_model(event, monkeypatch):
    monkeypatch.delattr(relevance, "embed")
    monkeypatch.delattr(relevance, "rerank")
    assert sorted(ask(event, "ferry diesel")[0]) == ["diesel", "ferry"]
    assert ask(event, "ferry, diesel", exclude="ferry")[0] == ["diesel"]
    assert ask(event, "ferry diesel", exclude=["ferry", "diesel"]) == ([], "No post answers 'ferry diesel'.")


@pytest.mark.parametrize(
    ("focus", "is_list"),
    [
        ("ferry diesel", True),
        ("toll, death", True),
        ("death toll", False),
        ("power outages", False),
        ("diesel from the ferry", False),
        ("diesel", False),
        ("Monday diesel", True),  # One post ends in the first, and the next begins with the second.
    ],
)
def test_lists_are_told_from_phrases(event, focus, is_list):
    assert Keywords.of(event[0], focus).is_list == is_list


def test_a_keyword_is_found_in_its_regular_and_irregular_forms():
    texts = ["Police caught the driver", "They catch fish here", "A child cried", "Cats and crime"]
    corpus = Corpus.from_posts(posts_of(texts, range(4)), tagger=TAGGER)
    assert [each.tolist() for each in Keywords.of(corpus, "catch, cry").documents] == [[0, 1], [2]]


@pytest.mark.parametrize("focus", ["the", "?", " ", ""])
def test_a_focus_without_a_word_is_refused(event, focus):
    with pytest.raises(InputError, match=r"`focus` .* has no word"):
        ask(event, focus)


def test_the_networks_read_a_bounded_number_of_posts_and_a_keyword_reaches_the_rest(monkeypatch):
    demo, embedded = event_of(DEMO_POSTS), []
    embed = relevance.embed
    monkeypatch.setattr(relevance, "embed", lambda texts: embedded.extend(texts) or embed(texts))
    monkeypatch.setattr(relevance, "NUM_SHORTLISTED", 4)
    chosen, _ = choose_lines(*demo, Settings(focus="ferries", k=6))
    assert len(embedded) == 4 + 1
    texts = demo[0].documents["text"].gather(chosen)
    assert len(texts) == 6 and texts.str.contains("(?i)ferr").all()
