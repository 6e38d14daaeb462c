"""Noun-phrase F1 of the tagger against gold parts of speech.

    python benchmarks/noun_phrases.py TWEEBANK.jsonl.gz

Each line holds a post's `tokens` and their universal `pos` tags. The gold phrases are the grammar's matches
on those tags, mentions aside. A phrase found counts only if it begins and ends at the same characters.
"""

import argparse
import re

import polars as pl

from ppl_tweetsum.text import Tagger
from ppl_tweetsum.text.tagging.grammar import CONJ_NP, LETTERS

Span = tuple[int, int, int]


def gold_spans(text: int, tokens: list[str], pos: list[str]) -> set[Span]:
    letters = "".join(
        "o" if token.lower() == "of" else "." if token.startswith("@") else LETTERS.get(tag, ".")
        for token, tag in zip(tokens, pos, strict=True)
    )
    starts = [len(" ".join([*tokens[:i], ""])) for i in range(len(tokens) + 1)]
    return {(text, starts[match.start()], starts[match.end()] - 1) for match in re.finditer(CONJ_NP, letters)}


def found_spans(tokens: pl.DataFrame) -> set[Span]:
    width = pl.col("token").str.len_chars()
    end = (width + pl.col("space")).cum_sum().over("text") - pl.col("space")
    phrases = tokens.with_columns(start=end - width, end=end).drop_nulls("noun_phrase")
    spans = phrases.group_by("text", "noun_phrase").agg(pl.min("start"), pl.max("end"))
    return set(spans.drop("noun_phrase").rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tagged")
    posts = pl.read_ndjson(parser.parse_args().tagged)
    # Tweebank writes links as URL123.
    tokens = posts["tokens"].list.eval(pl.element().str.replace(r"^URL\d+", "http://t.co/$0"))
    gold = set().union(*map(gold_spans, range(len(posts)), tokens.to_list(), posts["pos"].to_list()))
    found = found_spans(Tagger().tag(tokens.list.join(" ")))
    right = len(gold & found)
    print(
        f"{len(posts)} posts, {len(gold)} gold phrases: precision {right / len(found):.1%}, "
        f"recall {right / len(gold):.1%}, F1 {2 * right / (len(gold) + len(found)):.1%}"
    )


if __name__ == "__main__":
    main()
