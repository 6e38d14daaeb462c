import jax
import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_up import BarTagger, corpus_of, posts_of
from polars.testing import assert_frame_equal

from ppl_tweetsum import Corpus, InputError, Tagger
from ppl_tweetsum.corpus.extending import rebuild


def spelled(corpus):
    return [" ".join(corpus.vocabulary[word] for word in row if word >= 0) for row in corpus.words]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("post", ["old bridge collapsed heavy storm"]),
        ("phrase", ["old bridge", "collapsed", "heavy storm"]),
        ("noun_phrase", ["old bridge", "heavy storm"]),
        ("word", ["old", "bridge", "collapsed", "heavy", "storm"]),
    ],
)
def test_units(unit, expected):
    corpus = Corpus.from_posts(posts_of(["The old bridge collapsed in a heavy storm"]), unit=unit)
    assert spelled(corpus) == expected
    assert corpus.share.sum() == pytest.approx(1)


def test_long_phrases_are_split_evenly_and_lose_no_word():
    assert spelled(corpus_of(["a b c d e"], unit="phrase")) == ["a b c", "d e"]
    words = [f"w{number}" for number in range(100)]
    corpus = corpus_of([" ".join(words)])
    assert " ".join(spelled(corpus)).split() == words
    assert corpus.length.tolist() == [50, 50]


def test_posts_without_noun_phrases_keep_their_content_words(caplog):
    corpus = Corpus.from_posts(posts_of(["they evacuated quickly", "it collapsed"]), unit="noun_phrase")
    assert sorted(corpus.vocabulary) == ["collapsed", "evacuated", "quickly"]
    assert corpus.unit == "phrase" and "no noun phrases" in caplog.text


def test_every_row_keeps_its_place_among_duplicates_and_empty_posts():
    whole = "Ferry service to the island resumes at noon after the storm, officials say"
    texts = ["power is out downtown", whole, "", whole[:60] + "…", whole]
    posts = posts_of(texts, [5, 3, 4, 1, 2]).with_columns(
        is_repost=pl.Series([False, False, False, True, True])
    )
    corpus = Corpus.from_posts(posts)
    assert corpus.post_document.tolist() == [2, 0, 1, 0, 0]
    first = corpus.documents.row(0, named=True)
    assert (first["id"], first["posts"], first["reposts"]) == ("1", 1, 2)
    assert first["created_at"] == posts["created_at"][3]
    assert Corpus.from_posts(posts, group_duplicates=False).post_document.tolist() == [4, 2, 3, 0, 1]


def test_vocabulary_is_commonest_first_and_encode_keeps_it():
    corpus = corpus_of(["b a b", "c b a"])
    assert corpus.vocabulary == ["b", "a", "c"]
    assert corpus.word_counts.toarray().tolist() == [[2, 1, 0], [1, 1, 1]]
    assert spelled(corpus.encode(posts_of(["c new a", "unknown"]))) == ["c a"]


def test_merged_forms_count_under_the_commonest_through_encoding_splitting_and_extending():
    texts = ["bridges evacuated", "bridge evacuation", "evacuation ferry", "evacuating bridged"]
    posts = posts_of(texts, range(4))
    corpus = Corpus.from_posts(posts[:3], merge_forms=True, tagger=BarTagger())
    assert corpus.vocabulary == ["evacuation", "bridge", "ferry"]
    assert spelled(corpus.encode(posts[3:])) == ["evacuation bridge"]
    extended = rebuild(corpus, posts)
    assert extended.word_counts.toarray().tolist() == [[1, 1, 0], [1, 1, 0], [1, 0, 1], [1, 1, 0]]
    training, held_out = extended.split(0.25, by="time")
    assert (training.vocabulary, spelled(held_out)) == (corpus.vocabulary, ["evacuation bridge"])
    assert Corpus.from_posts(posts, tagger=BarTagger()).num_words == 7


def test_split_puts_each_post_on_one_side():
    corpus = corpus_of([f"a w{number}" for number in range(20)])
    training, test = corpus.split(0.25)
    assert test.posts.height == 5
    assert sorted(training.posts["id"].append(test.posts["id"])) == sorted(corpus.posts["id"])


def test_a_part_keeps_its_posts_copies_and_the_wholes_coding():
    corpus = corpus_of(["a b", "c d", "e b", "c d"], n=[7, 8, 9, 8])
    part = corpus.part((corpus.documents["text"] != "a b").to_numpy())
    assert sorted(part.posts["text"]) == ["c d", "c d", "e b"] and part.vocabulary == corpus.vocabulary
    assert part.documents["text"].gather(part.post_document).equals(part.posts["text"])
    assert spelled(part) == spelled(corpus)[1:] and part.time.tolist() == corpus.time[1:].tolist()
    assert part.covariates["n"].tolist() == corpus.covariates["n"][1:].tolist()


def test_covariates_follow_their_posts():
    corpus = corpus_of(["a | b", "c", "d"], [2, 0, 1], unit="phrase", n=[7, 8, 9], kind=["y", None, "x"])
    assert corpus.covariates["n"].tolist() == [8, 9, 7, 7]
    assert [corpus.categories["kind"][code] for code in corpus.covariates["kind"]] == [
        "(missing)",
        "x",
        "y",
        "y",
    ]


@pytest.mark.parametrize(
    ("posts", "options", "message"),
    [
        (posts_of(["a"]), {"covariates": ["likes"]}, "no column 'likes'"),
        (posts_of(["a", "b"], likes=[1, None]), {"covariates": ["likes"]}, "no number for post '1'"),
        (posts_of(["a"]), {"unit": "sentence"}, "unit must be one of"),
        (posts_of(["a"]).drop("created_at"), {}, "'created_at'.*read_posts"),
        (posts_of(["a"]).clear(), {}, "no posts"),
        (pd.DataFrame({"text": ["a"]}), {}, "read_posts"),
    ],
)
def test_unusable_input_is_named(posts, options, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_posts(posts, tagger=BarTagger(), **options)


def test_only_the_documents_whose_tokens_are_asked_for_are_tagged():
    asked = []

    class Counting(Tagger):
        def tag(self, texts):
            asked.extend(texts)
            return super().tag(texts)

    texts = ["The old bridge has closed", "Police shut the main road", "", "Ferries run late"]
    corpus, tagged = Corpus.from_posts(posts_of(texts), tagger=Counting()), Tagger().tag(pl.Series(texts))
    tagged = tagged.rename({"text": "document"})
    corpus.recut("word").split(0.25)
    assert not asked
    assert_frame_equal(corpus.tokens_of(np.array([3, 1])), tagged.filter(pl.col("document") > 0))
    assert asked == texts[1::2]
    assert_frame_equal(corpus.tokens, tagged)


def test_a_corpus_can_be_cut_into_noun_phrases_while_jax_traces():
    corpus = Corpus.from_posts(posts_of(["The old bridge has closed", "Police shut the main road"]))
    assert jax.jit(lambda: corpus.recut("noun_phrase").length)().tolist() == [2, 1, 2]
