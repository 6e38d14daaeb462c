"""Search quality on labelled streams, and on harder streams made from them.

    python benchmarks/search.py CRISISLEX_T6 CRISISLEX_T26 [MORE_EVENTS...] [--paper] [--topics]

`search_streams.py` makes the streams. Average precision (AP) is over the posts that the query missed.
"""

import argparse
import logging

import numpy as np
import polars as pl
from search_streams import Case, add_folders, all_cases
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score, f1_score, precision_score, recall_score

import ppl_tweetsum as ts
from ppl_tweetsum.api.methods import Method
from ppl_tweetsum.retrieval.perplexity import perplexity_rounds
from ppl_tweetsum.text import content_words


def centroid_scores(posts: pl.DataFrame) -> np.ndarray:
    """The usual query expansion: each post's cosine with the tf-idf centroid of the matches."""
    words = posts.select(content_words(pl.col("text"))).to_series().to_list()
    vectors = TfidfVectorizer(analyzer=list).fit_transform(words)
    return vectors @ np.asarray(vectors[posts["matched"].to_numpy()].mean(axis=0)).ravel()


class TopicRankings:
    """Two rankings by the default model's topics. A stream is fitted once, whatever the query."""

    def __init__(self) -> None:
        self.method, self.topics = Method(ts.Settings()), {}

    def __call__(self, posts: pl.DataFrame) -> dict[str, np.ndarray]:
        matched, stream = posts["matched"].to_numpy(), tuple(posts["text"])
        posts = posts.select("id", "created_at", "text", "is_repost")
        if stream not in self.topics:
            self.topics[stream] = np.asarray(self.method.fit(posts).post_topics)
        topics = self.topics[stream]
        return {
            # The share of matches in the post's topics, which are fitted to the whole stream.
            "AP stream's topics": topics @ (matched @ topics / (topics.sum(axis=0) + 1)),
            # The paper's ranking, by perplexity under topics that are fitted to the matches.
            "AP matches' topics": next(perplexity_rounds(posts, matched, self.method.fit)).score,
        }


def measure(case: Case, paper: bool, by_topics: TopicRankings | None) -> dict[str, float | None]:
    ranked = ts.search(case.posts, case.queries, paper=paper).posts
    labelled = ranked["on_topic"].is_not_null()
    truth, matched, selected = ranked.filter(labelled).select("on_topic", "matched", "selected").to_numpy().T
    precisions = {}
    if len(np.unique(truth[~matched])) == 2:
        scores = {"AP centroid": centroid_scores(ranked), "AP": ranked["score"].to_numpy()}
        for name, score in (scores | (by_topics(ranked) if by_topics else {})).items():
            precisions[name] = average_precision_score(truth[~matched], score[labelled][~matched])
    return precisions | {
        "F1 keywords": f1_score(truth, matched),
        "F1": f1_score(truth, selected),
        "precision": precision_score(truth, selected),
        "recall": recall_score(truth, selected),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_folders(parser)
    parser.add_argument("--paper", action="store_true", help="rank by perplexity instead")
    parser.add_argument(
        "--topics", action="store_true", help="also rank by topics, on the whole streams only"
    )
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    by_topics = TopicRankings() if arguments.topics else None
    table = pl.DataFrame(
        {"stream": case.stream, "query": " | ".join(case.queries), "held out": case.held_out}
        | measure(case, arguments.paper, by_topics)
        for case in all_cases(arguments)
        if not by_topics or case.stream in ("as labelled", "a narrow query")
    )
    means = table.group_by("stream", maintain_order=True).agg(
        pl.len(),
        pl.col(pl.Float64).mean(),
        held_out_F1=pl.col("F1").filter("held out").mean(),
        worst_F1=pl.min("F1"),
    )
    with pl.Config(float_precision=3, tbl_cols=-1, tbl_rows=-1, tbl_width_chars=200, fmt_str_lengths=50):
        print(means, table.filter(stream="a narrow query").drop("held out"), sep="\n")


if __name__ == "__main__":
    main()
