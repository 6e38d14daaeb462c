"""The tables of docs/results.md: the paper's experiment, and the default beside other methods.

    python benchmarks/results.py default|paper SUMMARIZED_DIR STREAMS_DIR [--seeds 3]

Both hold event folders, as for `tweetsum evaluate`: the first with references, the second with a query and
`on_topic` labels. Needs `pip install sumy`.
"""

import argparse
import json
import logging
import shutil
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.text_rank import TextRankSummarizer

import ppl_tweetsum as ts
from ppl_tweetsum.evaluation import Evaluation
from ppl_tweetsum.text import content_words

PUBLISHED = ["paper:lda", "paper:dtm", "paper:gdtm"]
METHODS = ["developments", "sumbasic", "eventrank"]
TOPS = (10, 100, 1000)


def distinct_words(posts: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    """The other tools get our content words, and each text once."""
    rows = posts.select(pl.col("text").str.strip_chars(), words=content_words(pl.col("text")))
    return {text: tuple(words) for text, words in rows.unique("words", maintain_order=True).iter_rows()}


@cache
def _text_rank_order(texts: tuple[tuple[str, tuple[str, ...]], ...]) -> list[str]:
    tokenizer = SimpleNamespace(to_words=dict(texts).get)
    sentences = {Sentence(text, tokenizer): text for text, _ in texts}
    ratings = TextRankSummarizer(Stemmer("english")).rate_sentences(
        ObjectDocumentModel([Paragraph(sentences)])
    )
    return [sentences[each] for each in sorted(ratings, key=ratings.get, reverse=True)]


def text_rank(posts: pl.DataFrame, k: int, seed: int) -> list[str]:
    return _text_rank_order(tuple(distinct_words(posts).items()))[:k]


def facility_location(posts: pl.DataFrame, k: int, seed: int) -> list[str]:
    """Greedily, the posts that leave every post with a similar chosen one, by tf-idf cosine."""
    words = distinct_words(posts)
    vectors = TfidfVectorizer(analyzer=list).fit_transform(words.values())
    similarity = (vectors @ vectors.T).toarray()
    served, chosen = np.zeros(len(words)), []
    for _ in range(k):
        chosen.append(np.maximum(similarity, served).sum(axis=1).argmax())
        served = np.maximum(served, similarity[chosen[-1]])
    return [list(words)[row] for row in chosen]


def report(title: str, result: Evaluation, *baselines: str) -> None:
    print(f"## {title}", *map(result.render, baselines), sep="\n", flush=True)
    if len(result.curves):
        recall = {f"recall@{top}": pl.col("recall").filter(pl.col("rank") <= top).max() for top in TOPS}
        runs = result.curves.group_by("method", "event", "seed", maintain_order=True).agg(**recall)
        print(runs.fill_null(0).group_by("method", maintain_order=True).agg(pl.mean(*recall)), flush=True)


def default(summarized: Path, streams: Path, seeds: int) -> None:
    tools = {"sumy TextRank": text_rank, "facility location": facility_location}
    result = ts.evaluate(summarized, METHODS, seeds=seeds, summarizers=tools)
    report("Summaries", result, "random", METHODS[0])
    report("Search", ts.evaluate(streams, seeds=seeds), "random")


def paper(summarized: Path, streams: Path, seeds: int) -> None:
    with tempfile.TemporaryDirectory() as copy:
        # The paper compares with news, and an extractive reference would set another K.
        shutil.copytree(
            summarized, copy, copy_function=shutil.copyfile, dirs_exist_ok=True, ignore=extractive
        )
        for k in (8, 10):
            report(f"K = {k}", ts.evaluate(copy, PUBLISHED, k=k, seeds=seeds), "random", "paper:lda")
    # It ranks the stream by the topics of the matches, which is one round.
    report("Search", ts.evaluate(streams, PUBLISHED, seeds=seeds, rounds=1), "random", "paper:lda")


def extractive(folder: str, names: list[str]) -> list[str]:
    if Path(folder).name != "references":
        return []
    kinds = json.loads(Path(folder).with_name("event.json").read_bytes())["references"]
    return [name for name in names if kinds.get(name) == "extractive"]


def main() -> None:
    parts = {"default": default, "paper": paper}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("summarized", type=Path)
    parser.add_argument("streams", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    ts.use_all_cores()
    parts[arguments.part](arguments.summarized, arguments.streams, arguments.seeds)


if __name__ == "__main__":
    main()
