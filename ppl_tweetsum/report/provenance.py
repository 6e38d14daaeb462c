"""How a summary came about: what its search added, and the command that makes it again."""

import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from ppl_tweetsum.errors import flag
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.retrieval import Search
from ppl_tweetsum.text.obscenities import are_obscene

EVIDENCE_WORDS = 20
ADDED_EXAMPLES = 8


def search_account(search: Search | None, posterior: Posterior | None) -> dict[str, Any]:
    """Why posts were added: their commonest evidence, and examples from the surest to the least sure."""
    if not search or not search.queries:
        return {}
    added = search.posts.filter("selected", ~pl.col("matched"))
    added = added.sort("score", descending=True, maintain_order=True)
    words = added["evidence"].explode().drop_nulls().value_counts()
    barred = words["evidence"].filter(are_obscene(words["evidence"], added["text"])).implode()
    added = added.with_columns(pl.col("evidence").list.filter(~pl.element().is_in(barred)))
    words = words.remove(pl.col("evidence").is_in(barred))
    distinct = added.unique("text", keep="first", maintain_order=True)
    ranks = np.linspace(0, len(distinct) - 1, min(len(distinct), ADDED_EXAMPLES)).astype(int)
    return {
        "queries": search.queries,
        "words": words.sort("count", "evidence", descending=[True, False]).head(EVIDENCE_WORDS).rows(),
        "examples": distinct[ranks].select("id", "created_at", "text", "evidence").to_dicts(),
        # Suggestions come from topics, which the other methods would have to fit just for this.
        "suggestions": search.suggest(posterior) if posterior else (),
        **search.counts,
    }


def command_line(settings: Mapping[str, Any]) -> str:
    """The command with these settings.

    >>> command_line({"query": ("fb ipo",), "k": 8, "paper": True, "focus": None, "time_column": "when"})
    "tweetsum summarize FILE -q 'fb ipo' -k 8 --paper --time-column when"
    """
    words = ["tweetsum", "summarize", "FILE"]
    for name, values in settings.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if value is True:
                words.append(flag(name))
            elif value is not None and value is not False:
                words += [flag(name), str(value)]
    return shlex.join(words)
