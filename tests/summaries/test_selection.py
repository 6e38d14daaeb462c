"""The default selection, on model-written posts and without a topic model."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from ppl_tweetsum import Corpus, InputError, Settings, Tagger, read_posts, summarize
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.summaries import build_summary
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.selection import select_lines
from ppl_tweetsum.summaries.topics import lowest_perplexity

TAGGER = Tagger()
START = datetime(2024, 5, 1, 9, tzinfo=UTC)
NEWS = [
    "The Arden factory recalled its new kettle on Monday after two lids melted",
    "Shares of Arden fell sharply when trading opened in London",
    "Regulators opened an inquiry into the safety tests at Arden",
]
TOLLS = [
    "Around 900 stranded at the airport as the strike begins",
    "Police count 900 stranded after ground crews walk out",
    "Terminal managers estimate 900 stranded overnight",
    "The union meets ministers for talks on pay",
    "Airline corrects its count: 350 stranded, far fewer than feared",
    "Only 350 stranded travellers needed hotel rooms, the council said",
]


def corpus_of(texts):
    times = [START + timedelta(minutes=10 * row) for row in range(len(texts))]
    frame = pl.DataFrame({"id": map(str, range(len(texts))), "created_at": times, "text": texts})
    return Corpus.from_posts(read_posts(frame), tagger=TAGGER)


def select(corpus, k=10, topics=None, **preferences):
    topics = np.zeros(corpus.num_documents, int) if topics is None else np.array(topics)
    grouping = Grouping(sparse.csr_array(np.eye(topics.max() + 1)[topics]), 1)
    chosen, notes = select_lines(corpus, grouping, Claims.of(corpus), Settings(k=k, **preferences))
    return corpus.documents["text"].gather(sorted(chosen)).to_list(), " ".join(notes)


@pytest.fixture(scope="module")
def demo():
    posts = read_posts(DEMO_POSTS)
    return Corpus.from_posts(posts.filter(pl.col("text").str.contains("(?i)halvern")), tagger=TAGGER)


@pytest.mark.parametrize(
    "skipped",
    [
        "Has Arden recalled the toaster as well as the kettle?",
        "Arden kettle photos and video https://example.org/1",
        "How to return a recalled Arden kettle to the factory https://example.org/2",
        "Arden kettles are 50% off today, click the link",
        "Arden kettle recalled #arden #kettle #recall #shares #london #safety #news",
        "arden, kettle, recall, shares, london, regulators, inquiry, safety, factory, lids",
        "omg I can't believe this, you guys!",
    ],
)
def test_posts_that_are_not_reports_are_skipped_and_counted(skipped):
    lines, note = select(corpus_of([*NEWS, skipped]))
    assert lines == NEWS
    assert "3 lines, not 10" in note and note.endswith(" (1).")


def test_a_reply_can_bring_news():
    reply = "@desk the Arden boss resigned over the kettle after a board meeting"
    assert select(corpus_of([*NEWS, reply]))[0] == [*NEWS, reply]


def test_a_stream_of_nothing_but_questions_still_gets_lines():
    questions = ["Is the Arden kettle safe?", "Did the shares fall in London?"]
    assert select(corpus_of(questions), 1)[0] in ([questions[0]], [questions[1]])


def test_news_counts_in_any_language():
    spanish = [
        "La empresa Arden retira su hervidor por un fallo en la tapa",
        "Las acciones caen en la bolsa de Londres por la mañana",
    ]
    assert select(corpus_of([*spanish, NEWS[2]]))[0] == [*spanish, NEWS[2]]


def test_a_whole_post_beats_a_cut_off_one():
    cut = "Arden recalled every kettle, blaming melted lids on a…"
    whole = "Melted lids made Arden recall every kettle nationwide"
    assert select(corpus_of([cut, whole]), k=1)[0] == [whole]


def test_a_line_that_shares_most_words_with_another_is_a_repeat():
    lines, note = select(corpus_of([*NEWS, "Arden shares fell in London, dragging down rivals"]))
    assert sum("London" in line for line in lines) == 1 and "repeats of a line (1)" in note


def test_lines_spread_over_topics():
    corpus = corpus_of(
        [
            "Arden recalled kettles across northern France",
            "Arden closed shops throughout rural Spain",
            "Arden dismissed managers inside head office",
        ]
    )
    texts = corpus.documents["text"].to_list()
    first = select(corpus, k=1)[0][0]
    for other in set(texts) - {first}:
        topics = [int(text == other) for text in texts]
        assert set(select(corpus_of([*texts, "?", "??"]), 2, [*topics, 1, 1])[0]) == {first, other}


def test_a_later_figure_replaces_an_earlier_one():
    (stranded,) = Claims.of(corpus_of(TOLLS)).figures.quantities
    assert [str(value) for value in stranded.values] == ["900", "350"]
    assert stranded.first_reports == (0, 4)


@pytest.mark.parametrize(
    "later",
    [
        ["A blogger claims 5,000 stranded by the walkout"],
        ["Village station has 8 stranded this evening", "Coach firm collects 8 stranded near the motorway"],
    ],
    ids=["one post alone", "a local count"],
)
def test_what_does_not_replace_a_figure(later):
    corpus = corpus_of(TOLLS[:4] + later)
    assert not Claims.of(corpus).figures.gives_other[:3].count_nonzero()


@pytest.mark.parametrize("k", [1, 2, 3, 10])
def test_an_old_figure_is_never_the_last_word(k):
    stale = "Wow, still 900 stranded according to my uncle in Leeds"
    lines, _ = select(corpus_of([*TOLLS, stale]), k)
    assert "350" in [line for line in lines if "stranded" in line][-1]


def test_the_demo_has_its_developments_and_its_correction(demo):
    # Days stand in for topics, without which the first morning takes half of the lines.
    lines, note = select(demo, topics=demo.documents["created_at"].dt.day())
    assert len(lines) == 10 and not note
    told = " ".join(lines).lower()
    assert (
        sum(word in told for word in ("collaps", "27", "water", "diesel", "ferry", "steering", "rebuild"))
        >= 6
    )


def test_auto_gives_more_lines_to_more_news():
    endings = ["today", "this morning at dawn", "and buyers want refunds", "across Europe and Asia"]
    repetitive = corpus_of([f"Arden recalls its melting kettle {ending}" for ending in endings])
    assert len(select(repetitive, "auto")[0]) == 1
    fit = summarize(DEMO_POSTS, DEMO_QUERY).evidence
    assert 3 <= len(fit.summarize(k="auto").lines) < len(fit.summarize(k=20).lines)


def test_opinions_on_request():
    opinion = "I think Arden should refund every kettle it sold"
    corpus = corpus_of([*NEWS, opinion])
    assert select(corpus, 1, prefer="opinions")[0] == [opinion] != select(corpus, 1)[0]


def test_pin_and_exclude_reach_near_duplicates():
    corpus = corpus_of([*NEWS, f"{NEWS[0]} https://example.org/1", "What kettle?"])
    assert select(corpus, 2, pin=["4"])[0][-1] == "What kettle?"
    assert select(corpus, exclude="3")[0] == NEWS[1:]
    summary = build_summary(corpus, [0, 1], None, Settings(pin=[3]))
    assert [line.id for line in summary.lines] == ["3", "1"]  # By first report.


@pytest.mark.parametrize(
    ("preferences", "message"),
    [
        ({"pin": ["99"]}, "`pin` 99: the event has no such post"),
        ({"exclude": ["99"]}, "`exclude` 99: the event has no such post"),
        ({"pin": ["0"], "exclude": ["0"]}, "name the same post"),
        ({"pin": ["0", "1", "2"]}, "`pin` names 3 posts, and `k` allows 2"),
        ({"prefer": "rumours"}, "facts or opinions"),
    ],
)
def test_preferences_that_cannot_be_met_are_refused(preferences, message):
    with pytest.raises(InputError, match=message):
        select(corpus_of(NEWS), 2, **preferences)


def test_reports_outweigh_remarks():
    texts = [
        "Officials say 40 workers left the Arden factory",
        "Several workers left the Arden factory early",
        "I left the Arden factory early with other workers",
    ]
    sourced, plain, personal = Claims.of(corpus_of(texts)).news
    assert sourced > plain > personal


def test_the_papers_rule_gives_a_shared_best_post_to_the_larger_topic():
    perplexity = np.array([[2, 1, 9], [5, 7, 9], [3, 8, 4], [np.inf] * 3])
    shares = np.array([0.3, 0.5, 0.2])
    assert lowest_perplexity(perplexity, shares, "auto") == {1: 0, 0: 2, 2: 1}
    assert lowest_perplexity(perplexity, shares, 1) == {1: 0}
    assert lowest_perplexity(perplexity[[0, 3]], shares, 3) == {1: 0}
