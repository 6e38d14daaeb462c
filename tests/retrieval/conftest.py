from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest


def _vocabulary(prefix, size):
    return [prefix + "".join(chr(97 + int(digit)) for digit in f"{number:04}") for number in range(size)]


def _planted(on_topic, chatter=3000, rival=0, keyword_share=0.3, seed=0):
    """Chatter, an event in the middle third of the time, and a rival that shares a third of its words."""
    rng = np.random.default_rng(seed)
    common, ours, theirs = _vocabulary("chat", 1500), _vocabulary("event", 30), _vocabulary("rival", 30)
    theirs[::3] = ours[::3]

    def draw(words, size):
        zipf = 1 / np.arange(5, 5 + len(words))
        return [words[i] for i in rng.choice(len(words), size, p=zipf / zipf.sum())]

    rows = [("chatter", rng.uniform(0, 3), draw(common, 6)) for _ in range(chatter)]
    rows += [("rival", rng.uniform(1, 2), draw(theirs, 4) + draw(common, 2)) for _ in range(rival)]
    for _ in range(on_topic):
        keyword = ["Maravel"] * int(rng.random() < keyword_share)
        rows.append(("event", rng.uniform(1, 2), draw(ours, 4) + draw(common, 2) + keyword))
    start = datetime(2025, 3, 1, tzinfo=UTC)
    rows = [
        (str(i), start + timedelta(days), " ".join(words), kind) for i, (kind, days, words) in enumerate(rows)
    ]
    return pl.DataFrame(rows, ["id", "created_at", "text", "kind"], orient="row").sort("created_at")


@pytest.fixture(scope="session")
def planted():
    return _planted
