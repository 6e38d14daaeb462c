"""How often `--focus` answers a question in three lines, and says so when the event has no answer.

    python benchmarks/questions.py DATA [--part development|held-out] [--weights WEIGHTS]
    python benchmarks/questions.py DATA --weights WEIGHTS --fit     the weights for summaries/relevance.py

questions.tsv has model-written questions. `facts` are the places in the event's facts.json of the facts
that answer one, and are empty if the event does not. Only the development part may be tuned on.
DATA is laid out as for training/train.py. WEIGHTS is what its --folds wrote, so that no event is read by a
classifier that has seen it. The shipped one has learned these very facts, which flatters the scores.
"""

import argparse
import json
import logging
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import softmax

import ppl_tweetsum as ts
from ppl_tweetsum.classifier.classify import shipped_weights
from ppl_tweetsum.evaluation.events import read_event
from ppl_tweetsum.evaluation.facts import stated_facts
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.keywords import Keywords
from ppl_tweetsum.summaries.questions import Answering, choose_lines
from ppl_tweetsum.summaries.relevance import (
    SHORTLIST_WEIGHTS,
    WEIGHTS,
    first_signs,
    signs_of_answers,
    weighted,
)
from ppl_tweetsum.text.words import content_words, stem

COMMON = 0.25
"""An answer has a word if its fact's sentence does, or this share of the posts that state it."""


class Question(NamedTuple):
    """`asked` is the arguments of `choose_lines`. `answers` tells which documents state a fact asked for."""

    part: str
    event: str
    asked: tuple[ts.Corpus, Grouping, Claims, ts.Settings]
    sentences: list[str]
    answers: np.ndarray

    def signs(self, find: Any) -> pl.DataFrame:
        corpus, *_, settings = self.asked
        return find(*self.asked, Keywords.of(corpus, settings.focus)).with_columns(answers=self.answers)

    def is_in_other_words(self) -> bool:
        corpus, *_, settings = self.asked
        ours, posts = stems([settings.focus])[0], stems(corpus.documents["text"].filter(self.answers))
        is_common = (np.mean([word in post for post in posts]) >= COMMON for word in ours)
        return not any(is_common) and not any(ours & sentence for sentence in stems(self.sentences))


def stems(texts: Any) -> list[set[str]]:
    found = pl.select(content_words(pl.lit(pl.Series(texts))).list.eval(stem(pl.element())))
    return list(map(set, found.to_series()))


def read_questions(data: Path, part: str | None, weights: Path | None) -> Iterator[Question]:
    table = pl.read_csv(Path(__file__).with_suffix(".tsv"), separator="\t", infer_schema=False).fill_null("")
    for (its_part, name), rows in table.group_by("part", "event", maintain_order=True):
        if part not in (None, its_part):
            continue
        if weights:
            classifying: Any = import_module("ppl_tweetsum.classifier.classify")
            classifying.WEIGHTS_FILE = weights / json.loads((weights / "weights.json").read_bytes())[name]
            shipped_weights.cache_clear()
        event, facts = read_event(data / name), json.loads((data / name / "facts.json").read_bytes())["facts"]
        fit = ts.summarize(
            event.posts.select("id", "created_at", "text", "is_repost"), event.queries
        ).evidence
        corpus, grouping, claims = fit.corpus, Grouping.of(fit), Claims.of(fit.corpus)
        stated = stated_facts(corpus.posts[corpus.documents["post"]], facts)
        for listed, text in rows.select("facts", "question").rows():
            numbers = list(map(int, listed.split()))
            asked = corpus, grouping, claims, ts.Settings(k=3, focus=text)
            sentences = [facts[number]["fact"] for number in numbers]
            yield Question(its_part, name, asked, sentences, stated[:, numbers].any(1))


def outcome(question: Question) -> dict[str, Any]:
    lines, notes = choose_lines(*question.asked)
    scores = question.signs(first_signs).select(weighted(SHORTLIST_WEIGHTS)).to_series().to_numpy()
    plain = Answering(*question.asked, np.exp(scores - scores.max()))
    found = {
        "part": question.part,
        "has_answer": bool(question.sentences),
        "other_words": bool(question.sentences) and question.is_in_other_words(),
        "found": question.answers[lines].any(),
        "found_without_networks": question.answers[
            plain.complete(shipped_weights()["selection/weights"])
        ].any(),
        "no_lines": not lines,
        "doubtful_lines": bool(lines) and any("clearly" in note for note in notes),
    }
    flags = [name for name, value in found.items() if value and name != "part"]
    print(question.event, question.asked[-1].focus, *flags, sep="\t", flush=True)
    return found


def report(outcomes: pl.DataFrame) -> None:
    rates = pl.len(), pl.col("found", "found_without_networks", "no_lines", "doubtful_lines").mean().round(3)
    with pl.Config(tbl_cols=-1, tbl_width_chars=140, tbl_hide_column_data_types=True):
        print(outcomes.group_by("part", "has_answer").agg(*rates).sort("part", "has_answer"))
        answered = outcomes.filter("has_answer")
        print(answered.group_by("part", "other_words").agg(*rates).sort("part", "other_words"))
    share = answered["other_words"].to_numpy().mean()
    print(f"In words that the answer lacks: {share:.1%}")
    if share < 0.5:
        raise SystemExit("Half of the questions must be in words that the answer lacks.")


def fitted_weights(tables: list[pl.DataFrame], names: list[str]) -> dict[str, float]:
    """Fit a softmax over each question's documents to its answers. A hopeless question costs little."""
    cases = [(table.select(names).to_numpy(), table["answers"].to_numpy()) for table in tables]
    spread = np.mean([signs.std(0) for signs, _ in cases], axis=0)

    def loss(weights: np.ndarray) -> float:
        chances = np.array([softmax(signs @ (weights / spread)) @ answers for signs, answers in cases])
        return float(weights @ weights - np.log(chances + 0.02).sum())

    return dict(zip(names, (minimize(loss, np.ones(len(names))).x / spread).round(2).tolist(), strict=True))


def print_weights(questions: Iterator[Question]) -> None:
    tables = [question.signs(signs_of_answers) for question in questions if question.sentences]
    print("SHORTLIST_WEIGHTS =", fitted_weights(tables, list(SHORTLIST_WEIGHTS)))
    print("WEIGHTS =", fitted_weights([table.filter("is_read") for table in tables], list(WEIGHTS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["development", "held-out"])
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    questions = read_questions(
        arguments.data, "development" if arguments.fit else arguments.part, arguments.weights
    )
    if arguments.fit:
        print_weights(questions)
    else:
        report(pl.DataFrame(list(map(outcome, questions))))


if __name__ == "__main__":
    main()
