"""Entity F1 against gold labels, on untyped spans.

    python benchmarks/entities.py TAGGED.jsonl.gz...

Each line holds a post's `tokens` and their `ner` labels (B-, I- or O). The post is its tokens joined by
spaces, and an entity found counts only if it is exactly one of the post's gold entities.
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import polars as pl

from ppl_tweetsum.text import Tagger
from ppl_tweetsum.text.extraction.entities import find_entities


def gold_entities(posts: pl.DataFrame) -> Iterator[tuple[int, str]]:
    return (
        posts.with_row_index("text")
        .explode("tokens", "ner")
        .group_by("text", entity=(~pl.col("ner").str.starts_with("I")).cum_sum())
        .agg(phrase=pl.col("tokens").filter(pl.col("ner") != "O").str.join(" "))
        .filter(pl.col("phrase") != "")
        .select("text", "phrase")
        .iter_rows()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tagged", nargs="+")
    tagger = Tagger()
    for path in parser.parse_args().tagged:
        posts = pl.read_ndjson(path)
        # Tweebank writes links as URL123.
        texts = posts["tokens"].list.join(" ").str.replace_all(r"\bURL\d+", "http://t.co/$0")
        found = Counter(find_entities(tagger.tag(texts), tagger.nlp.vocab).select("text", "phrase").rows())
        gold = Counter(gold_entities(posts))
        right = (gold & found).total()
        print(
            f"{path}: {len(posts)} posts, {gold.total()} entities: precision {right / found.total():.1%}, "
            f"recall {right / gold.total():.1%}, F1 {2 * right / (gold.total() + found.total()):.1%}"
        )


if __name__ == "__main__":
    main()
