"""Groups of near-duplicate texts, in time linear in their words.

Two wordings are near-duplicates when the Jaccard index of their word sets, |A ∩ B| / |A ∪ B|, is at least
`SIMILARITY`. Each wording is compared with its family's leader alone, so no chain of small changes joins
different posts. A family is then split by the figures and negations that its texts state.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ppl_tweetsum.text.rows import distinct
from ppl_tweetsum.text.words import LINK, REPOST, all_words

SIMILARITY = 0.7
# Two sets of Jaccard index J share a MinHash bucket with probability 1 - (1 - J^ROWS)^BANDS: 0.99 at 0.7.
BANDS, ROWS = 16, 4
# Fewer words than this may open many different posts.
SHORTEST_CUT = 6
# A family with more sets of figures than this, most of them its texts' own, is a bot's numbered series.
MOST_FIGURES = 50

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {name: str(value) for value, name in enumerate(_NUMBERS.split())}
_FIGURE = r"\d|^(?:(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)$"
_NEGATION = r"^(?:no|not|never|cannot)$|n['’]t$"


def group_texts(texts: pl.Series) -> np.ndarray:
    """The near-duplicate group of each text, numbered by first appearance.

    >>> group_texts(pl.Series(["Mill fire: 3 dead", "Mill fire: 5 dead", "RT @desk: mill fire, 3 dead!"]))
    array([0, 1, 0], dtype=int32)
    """
    if texts.is_empty():
        return np.zeros(0, np.int32)
    texts = texts.cast(pl.String).fill_null("").str.replace(REPOST, "")
    first, spelling = distinct(texts)
    rows = _read(texts.gather(first))
    first, wording = distinct(rows["wording"])
    leaders = _leaders(rows["words"].gather(first), np.bincount(wording[spelling]))
    variants = pl.col("figures").n_unique().over("family")
    is_series = (variants > MOST_FIGURES) & (2 * variants > pl.len().over("family"))
    keys = rows.with_columns(family=leaders[wording]).select(
        "family", "negations", pl.when(~is_series).then("figures")
    )
    return distinct(keys.hash_rows())[1][spelling]


def _read(texts: pl.Series) -> pl.DataFrame:
    """Each text's `words` and `wording` without figures, its `figures`, and its count of `negations`."""
    word, words = pl.element(), pl.col("words")
    return (
        pl.DataFrame({"text": texts, "words": _complete(texts)})
        .with_columns(words.list.eval(word.replace(_DIGITS)))
        .with_columns(
            words.list.filter(~word.str.contains(_FIGURE)),
            figures=words.list.filter(word.str.contains(_FIGURE)).list.join(" ").str.replace_all(",", ""),
            negations=words.list.eval(word.str.contains(_NEGATION)).list.sum(),
        )
        # A post of links or emoji alone is a copy only of itself.
        .with_columns(pl.when(words.list.len() > 0).then(words).otherwise(pl.concat_list("text")))
        .with_columns(wording=words.list.join(" "))
    )


def _complete(texts: pl.Series) -> pl.Series:
    """The words of each text, or of the text that it is the cut-off beginning of."""
    text, words = pl.col("text"), pl.col("words")
    rows = texts.to_frame("text").select(
        words=all_words(text), is_cut=text.str.contains(rf"(?:…|\.\.\.)\s*(?:{LINK}\s*)?$")
    )
    rows = rows.with_row_index().with_columns(line=words.list.join(" "))
    # The cut may leave half a link, which goes, or half a word. A figure must be whole: 5 is not 50.
    start = pl.col("line").str.replace(r" (?:h|htt?|https?)$", "").str.replace(r"\d$", "$0 ")
    cut = rows.filter("is_cut", words.list.len() >= SHORTEST_CUT).select("index", start=start)
    # In alphabetical order, the texts that begin with `start` come straight after it.
    whole = rows.filter(~pl.col("is_cut")).select("line", "words").sort("line")
    found = cut.sort("start").join_asof(whole, left_on="start", right_on="line", strategy="forward")
    return rows.update(found.filter(pl.col("line").str.starts_with(pl.col("start"))), on="index")["words"]


def _leaders(words: pl.Series, copies: np.ndarray) -> np.ndarray:
    """The leader of each wording. The most copied lead first, and then the earliest."""
    order = np.argsort(-copies, kind="stable")
    sets = _word_sets(words.gather(order))
    signatures = _signatures(sets)
    leaders = np.arange(len(order))
    free = leaders.copy()
    # A bucket offers only its first member, who may follow another leader. Those left get a second try.
    for _ in range(2):
        for follower, leader in _similar_pairs(sets, signatures, free).tolist():
            if leaders[follower] == follower and leaders[leader] == leader:
                leaders[follower] = leader
        free = np.flatnonzero(np.bincount(leaders) == 1)
    return leaders[np.argsort(order)]


def _word_sets(words: pl.Series) -> csr_array:
    first, word = distinct(words.explode())
    starts = np.pad(words.list.len().cum_sum().to_numpy(), (1, 0)).astype(np.int32)
    sets = csr_array((np.ones(len(word), bool), word.copy(), starts), shape=(len(words), len(first)))
    sets.sum_duplicates()
    return sets


def _signatures(sets: csr_array) -> np.ndarray:
    """[band, set]: a sum of `ROWS` MinHashes, equal for two sets when each of those is."""
    rng = np.random.default_rng(0)
    signatures = np.zeros((BANDS, sets.shape[0]), np.uint32)
    for band in np.repeat(range(BANDS), ROWS):
        hashes = rng.integers(2**32, size=sets.shape[1], dtype=np.uint32)
        signatures[band] += np.minimum.reduceat(hashes[sets.indices], sets.indptr[:-1])
    return signatures


def _similar_pairs(sets: csr_array, signatures: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Sorted pairs of a set and the first set of one of its buckets, where the two are near-duplicates."""
    buckets = (distinct(pl.Series(band[among])) for band in signatures)
    candidates = pl.concat(
        pl.DataFrame({"later": among, "first": among[first[bucket]]}).filter(
            pl.col("later") != pl.col("first")
        )
        for first, bucket in buckets
    )
    pairs = candidates.unique().sort("later", "first").to_numpy()
    shared = sets[pairs[:, 0]].multiply(sets[pairs[:, 1]]).sum(axis=1)
    return pairs[shared / (np.diff(sets.indptr)[pairs].sum(axis=1) - shared) >= SIMILARITY]
