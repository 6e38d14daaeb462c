"""The phrases by which a post can undo another: "lifted", "denies", or "alive" after "dead"."""

import tomllib
from functools import cache
from pathlib import Path

import polars as pl

from ppl_tweetsum.text.words import LINK, MENTION, bare

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
TURNS, STATES = tuple(_LISTS["turns"]), tuple(_LISTS["states"])
GROUPS = (*TURNS, *(f"{state} {side}" for side in ("first", "second") for state in STATES))

_CLAUSE = r"[^.,:;!?()|\n]+"
_NEGATED = (
    r" (?:not?|t|never|nobody|none|cannot|nunca|nadie|ningun\w*|nao|ninguem|nenhum\w*|non|nessun\w*"
    r"|pas|jamais|aucun\w*)(?: \w+){0,3}$"
)
_PORTUGUESE = r"(?i)[ãõ]|\b(?:em|foi|foram|com|uma?|da|dos|das|na|ao|pel[ao]|diz)\b"


@cache
def _phrases() -> pl.DataFrame:
    """Return each `phrase` with its `group`, and the group that it is of `if_negated`."""
    first, second = GROUPS[len(TURNS) : -len(STATES)], GROUPS[-len(STATES) :]
    negated = {"ends": "continues", "continues": "ends", "hearsay": "hearsay"}
    negated |= dict(zip(first + second, second + first, strict=True))
    lists = [
        *_LISTS["turns"].values(),
        *(state[side] for side in (0, 1) for state in _LISTS["states"].values()),
    ]
    rows = [
        (f" {phrase.strip()} ".replace("* ", ""), group, negated.get(group))
        for group, phrases in zip(GROUPS, lists, strict=True)
        for phrase in phrases.split(",")
    ]
    groups = pl.Enum(GROUPS)
    return pl.DataFrame(rows, {"phrase": pl.String, "group": groups, "if_negated": groups}, orient="row")


def turning_phrases(texts: pl.Series) -> pl.DataFrame:
    """Return a row for each phrase: its `text`, its `clause`, and which of the `GROUPS` it is of.

    A negation turns a state into its opposite.

    >>> turning_phrases(pl.Series(["Found alive", "He is not dead"]))["text", "group"].rows()
    [(0, 'whereabouts second'), (0, 'life second'), (1, 'life second')]
    """
    text, plain, phrases = pl.col("whole"), pl.col("plain"), _phrases()
    searched = phrases["phrase"].unique(maintain_order=True).to_list()
    found = (
        pl.LazyFrame({"whole": texts})
        .with_row_index("text")
        .with_columns(clause=text.str.replace_all(f"{LINK}|{MENTION}", " ").str.extract_all(_CLAUSE))
        .explode("clause")
        .with_columns(plain=(" " + bare(pl.col("clause")) + " ").str.replace_all("[^a-z0-9]+", " "))
        .with_columns(
            phrase=plain.str.extract_many(searched, overlapping=True),
            start=plain.str.find_many(searched, overlapping=True),
        )
        .explode("phrase", "start")
        .join(phrases.lazy(), "phrase", maintain_order="left_right")
    )
    # In Portuguese, "no" is "in the".
    before = plain.str.head("start")
    before = (
        pl.when(text.str.contains(_PORTUGUESE)).then(before.str.replace_all(r" no\b", "")).otherwise(before)
    )
    group = pl.when(before.str.contains(_NEGATED)).then("if_negated").otherwise("group")
    return found.select("text", "clause", group=group).drop_nulls().collect()
