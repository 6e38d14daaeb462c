"""The tagger beside stock spaCy, on the distinct texts of a file of posts.

    python benchmarks/tagging.py POSTS [--sample N] [--json]

Both start from a loaded pipeline without parser and entity recogniser, and give tags, parts of speech and
lemmas. Ours also cleans, guesses languages and finds noun phrases; stock spaCy is handed clean texts.
"""

import argparse
import json
import time
from collections.abc import Callable
from itertools import accumulate
from typing import TypeVar

import polars as pl
import spacy

import ppl_tweetsum as ts
from ppl_tweetsum.text import clean, group_texts, guess_language
from ppl_tweetsum.text.tagging.pipelines import default_pipeline

T = TypeVar("T")
COMPARED_TEXTS = 5000


def timed(work: Callable[[], T]) -> tuple[T, float, float]:
    """The result, and the seconds taken on the wall clock and summed over cores."""
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def measure(texts: pl.Series, sample: int | None = None) -> dict[str, float]:
    """Time both on the distinct texts. With `sample`, stock spaCy's time is scaled up from so many of them.

    A sample flatters our side, because stock spaCy speeds up as its caches fill.
    """
    _, grouping_wall, _ = timed(lambda: group_texts(texts))
    texts = texts.unique(maintain_order=True)
    tagger, stock = ts.Tagger(), spacy.load(default_pipeline(), exclude=["parser", "senter", "ner"])
    tagger.tag(pl.Series(["Load the pipeline and compile the network."]))
    _, words_wall, _ = timed(lambda: tagger.words(texts))
    _, ours_wall, ours_cpu = timed(lambda: tagger.tag(texts))

    cleaned = pl.select(clean(pl.lit(texts))).to_series().sample(fraction=1, shuffle=True, seed=0)[:sample]
    _, stock_wall, stock_cpu = timed(lambda: sum(map(len, stock.pipe(cleaned))))
    scale = len(texts) / len(cleaned)
    return {
        "texts": len(texts),
        "ours_s": ours_wall,
        "ours_cpu_s": ours_cpu,
        "stock_s": stock_wall * scale,
        "stock_cpu_s": stock_cpu * scale,
        "times_stock_per_core": stock_cpu * scale / ours_cpu,
        "words_alone_s": words_wall,
        "grouping_s": grouping_wall,
        **compare_tags(tagger, stock, cleaned),
    }


def compare_tags(tagger: ts.Tagger, stock: spacy.Language, cleaned: pl.Series) -> dict[str, int]:
    """Count the tags that differ, on English texts in which the tagger hides nothing from the network.

    A text is only counted as `recut` if we keep whole a word that spaCy cuts, as it does "Wed" into "we'd".
    """
    text = pl.col("text")
    plain = cleaned.to_frame("text").filter(guess_language(text) == "en", ~text.str.contains("[@#]|RT|MT"))
    texts = plain["text"].head(COMPARED_TEXTS)
    ours = tagger.tag(texts).group_by("text", maintain_order=True).agg("token", "tag")
    pairs = zip(ours["token"].to_list(), ours["tag"].to_list(), stock.pipe(texts), strict=True)
    differing, recut = [], 0
    for tokens, tags, doc in pairs:
        # We give a row to each word of a token such as "COVID-19", all with the token's tag.
        tag_at = dict(zip(accumulate(map(len, tokens), initial=0), tags, strict=False))
        starts = list(accumulate((len(token) for token in doc), initial=0))[:-1]
        if tag_at.keys() >= set(starts):
            differing += [tag_at[start] != token.tag_ for start, token in zip(starts, doc, strict=True)]
        else:
            recut += 1
    return {"tags_compared": len(differing), "tags_differing": sum(differing), "texts_recut": recut}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts")
    parser.add_argument("--sample", type=int, help="run stock spaCy on only this many texts")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    ts.use_all_cores()
    figures = measure(ts.read_posts(args.posts)["text"], args.sample)
    print(json.dumps(figures) if args.json else "\n".join(f"{k:22}{v:10.6g}" for k, v in figures.items()))


if __name__ == "__main__":
    main()
