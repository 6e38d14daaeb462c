"""States that exclude each other, which a post can reverse without a negation: found dead, found alive."""

import numpy as np
import polars as pl
from jaxtyping import Int

# Patterns for whole words in English, Spanish, Portuguese, Italian and French.
OPPOSITES = (
    (
        "dead|died|killed|muert[oa]s?|sin vida|mort[oaie]?s?|sem vida|senza vita|sans vie",
        "alive|unharmed|viv[oai]s?|con vida|com vida|vivante?s?|sains? et saufs?",
    ),
    (
        "closed|closes|shut|cerrad[oa]s?|cierran?|fechad[oa]s?|chius[oaie]|fermée?s?",
        "re-?open(s|ed)?|reab(re|ren|rem|ierto|ierta|erto|erta)s?|riap(re|ert[oaie])|rouv(re|erte?s?)",
    ),
    (
        "arrested|detained|detenid[oa]s?|detid[oa]s?|arrestat[oaie]|arrêtée?s?",
        "freed|released without|liberad[oa]s?|libertad[oa]s?|rilasciat[oaie]|relâchée?s?",
    ),
    (
        "guilty|convicted|culpable|culpad[oa]|colpevole|coupable",
        "acquitt(ed|ée?)|absuelt[oa]|absolvid[oa]|assolt[oa]",
    ),
)


def sides(texts: pl.Series) -> Int[np.ndarray, "text pair"]:
    """Return 1 where a text has only the first state of a pair, -1 where only the second, and else 0.

    >>> sides(pl.Series(["Found dead", "Found alive", "Two dead, one alive"]))[:, 0].tolist()
    [1, -1, 0]
    """
    has = [[texts.str.contains(rf"(?i)\b({state})\b").to_numpy() for state in pair] for pair in OPPOSITES]
    return np.column_stack([first.astype(np.int8) - second for first, second in has])
