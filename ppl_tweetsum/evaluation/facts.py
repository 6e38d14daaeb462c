"""Which posts state an event's key facts, as a facts.json lists them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from jaxtyping import Bool


def stated_facts(posts: pl.DataFrame, facts: Sequence[Mapping[str, Any]]) -> Bool[np.ndarray, "post fact"]:
    """Tell whether each post matches a fact's `pattern`, between its `after` and `before`."""
    times = posts["created_at"].dt.to_string("%FT%TZ").to_list()
    rows = [
        [
            fact.get("after", "") <= time < fact.get("before", "9")
            and bool(re.search(fact["pattern"], text, re.IGNORECASE))
            for fact in facts
        ]
        for time, text in zip(times, posts["text"], strict=True)
    ]
    return np.array(rows, bool).reshape(len(posts), len(facts))
