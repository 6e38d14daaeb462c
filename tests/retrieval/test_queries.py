import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ppl_tweetsum as ts
from ppl_tweetsum import InputError
from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
from ppl_tweetsum.retrieval import as_queries, match_queries


def matches(text, *queries):
    return pl.DataFrame({"text": [text]}).select(match_queries(pl.col("text"), queries)).item()


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        ("facebook|fb ipo", "IPO day for #FB!", "fbi ipo"),
        ("facebook | fb ipo", "the fb ipo", "facebook"),
        ("#flood", "Flood, again", "floods"),
        ("flood", "#FLOOD", "#yycflood"),
        ("c++", "I like C++.", "I like c"),
        ("c#", "c# jobs", "c jobs"),
        ("u.s.", "U.S. troops", "ups! troops"),
        ("$aapl", "buy $AAPL", "buy aapl"),
        ("(a)[b]*", "x (a)[b]* y", "ab"),
        ("a\\d", "a\\d", "a1"),
        ("o'hare", "Delays at O’Hare", "Delays at Ohare"),
        ("o’hare", "Delays at O'Hare", "hare"),
        ("“port maravel”", "At #Port-\nMaravel", "Maravel's port"),
        ('"port maravel"|harbour shut', "shut: port maravel", "passport maravel shut"),
        ("flood OR calgary", "Calgary", "this or that"),
        ("flood or calgary", "flood or calgary", "calgary flood"),
        ("flood AND calgary", "calgary flood", "flood and rain"),
        ("calgary flood OR floods", "Calgary floods", "floods"),
        ("a AND b OR c AND d", "c d", "a d"),
        ("(a b) OR (c -d)", "c", "c d"),
        ("(flood) (a|b)", "b flood", "flood"),
        ("flood -calgary", "flood", "#Calgary flood"),
        ("flood NOT a|b", "flood", "flood b"),
        ('flood -"flash flood"', "flood, in a flash", "flash flood"),
        ('"-40" "OR"', "-40 or so", "40 or so"),
        ('":)"', "fine :)", "fine :("),
        ("covid-19 - f(x)", "covid-19 f(x)", "covid f(x)"),
        ("straße", "STRASSE gesperrt", "strassen"),
        ("σεισμός", "ΣΕΙΣΜΌΣ τώρα", "σεισμό"),
        ("москва", "#МОСКВА сегодня", "москвабад"),
        ("istanbul", "İSTANBUL", "istanbullu"),
        ("café", "cafe\u0301 open", "cafés"),
        ("caf", "caf.", "café"),
        ("भूकंप", "नेपाल में भूकंप", "भूकंपों"),
        ("地震", "東京で地震がありました", "東京"),
        ("iphone", "新しいｉＰｈｏｎｅを買う", "iphones"),
        ("iphone", "iPhone™", "myiphone"),
        ("서울", "서울에서 지진", "부산"),
        ("boston", "❤️Boston", "❤️"),
        ("🔥", "fire🔥🔥", "fire"),
        ("38", "at $38.", "at 380"),
    ],
)
def test_a_term_is_a_whole_word_in_any_case(query, found, missed):
    assert matches(found, query)
    assert not matches(missed, query)


WORDS = st.sampled_from(["ab", "abc", "b", "é", "ж", "42"])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(WORDS, st.sampled_from([" ", " #", ", ", "\n", "-"])), max_size=5),
    st.lists(
        st.lists(st.lists(WORDS, min_size=1, max_size=2), min_size=1, max_size=3), min_size=1, max_size=2
    ),
)
def test_matching_agrees_with_sets_of_words(tokens, queries):
    words = {word for word, _ in tokens}
    expected = any(all(words & set(term) for term in query) for query in queries)
    text = "".join(gap + word.upper() for word, gap in tokens)
    assert matches(text, *(" ".join(map("|".join, query)) for query in queries)) == expected


TREES = st.recursive(
    WORDS,
    lambda inner: st.tuples(st.sampled_from([" ", " AND ", " OR ", "|", " -"]), inner, inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(TREES, st.sets(WORDS))
def test_operators_agree_with_pythons(tree, words):
    def written(node):
        return node if isinstance(node, str) else f"({written(node[1])}{node[0]}{written(node[2])})"

    def holds(node):
        if isinstance(node, str):
            return node in words
        first, second = holds(node[1]), holds(node[2])
        return first or second if node[0] in (" OR ", "|") else first and second != (node[0] == " -")

    assert matches(" ".join(sorted(words)), written(tree)) == holds(tree)


@pytest.mark.parametrize(
    ("query", "message"),
    [("flood OR", "on each side"), ("(a OR b", "not closed"), (":)", "not opened"), ("(" * 99, "nested")],
)
def test_a_malformed_query_is_refused(query, message):
    with pytest.raises(InputError, match=message):
        as_queries(query)


def test_the_search_adds_no_post_with_a_negated_word():
    def diesel(query):
        return ts.search(DEMO_POSTS, query).event.filter(pl.col("text").str.contains("(?i)\\bdiesel\\b"))

    assert len(diesel(DEMO_QUERY)) > 5
    assert diesel(f"{DEMO_QUERY} -diesel").is_empty()


@pytest.mark.parametrize("query", ["", "  ", "#", "|", '""', "-spam", "flood OR -spam"])
def test_a_query_without_a_keyword_is_refused(query):
    with pytest.raises(InputError, match="no keyword"):
        as_queries(["fine", query])


def test_a_term_may_have_alternatives_up_to_the_limit():
    query = "|".join(f"word{number:05}" for number in range(1000))
    assert matches("a word00999", query)
    with pytest.raises(InputError, match="over the limit of 10,000"):
        as_queries(query + "|more")


@pytest.mark.parametrize("query", ["\udcff", ["nested"]])
def test_a_query_that_is_not_text_is_refused(query):
    with pytest.raises(InputError, match="is not text"):
        as_queries([query])
