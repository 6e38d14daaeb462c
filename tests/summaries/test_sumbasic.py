import polars as pl
from scipy import sparse

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.io import read_posts
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.sumbasic import sumbasic, summarize_sumbasic

TEXTS = ["flood river", "flood flood bridge", "school bus", "flood river school rain", "bus", "the"]


def test_hand_worked_example():
    # Of 12 words, flood is 4, river, school and bus 2 each, bridge and rain 1. Scores, in twelfths:
    #   1. 3, 2.5, 2, 2.25, 2: post 0. Flood falls to 16/12 and river to 4/12.
    #   2. post 1: 1.17, post 2: 2, post 3: 1.17, post 4: 2: post 2, the first of equals.
    #      School and bus fall to 4/12.
    #   3. post 1: 1.17, post 3: 0.75, post 4: 0.33: post 1. Flood falls to 0.148.
    #   4. post 3: 0.45, post 4: 0.33. Post 5 has no words.
    words = ["flood", "river", "bridge", "school", "bus", "rain"]
    counts = sparse.csr_array([[text.split().count(word) for word in words] for text in TEXTS])
    assert sumbasic(counts, 10) == [0, 2, 1, 3, 4]


def test_the_summary_holds_those_posts_in_time_order():
    times = [f"2020-01-01T10:0{minute}:00Z" for minute in range(len(TEXTS))]
    corpus = Corpus.from_posts(read_posts(pl.DataFrame({"created_at": times, "text": TEXTS})))
    assert [line.text for line in summarize_sumbasic(corpus, 3, Settings(k=3)).lines] == TEXTS[:3]
