"""Groups of copies: texts that claim the same. The time taken is linear in their words.

Texts are copies if they have the same words in the same order, whatever their case, signs, links and
mentions. Any other word, even one, may change the claim, so it makes another report.

The exception is a bot's series: one template, filled with unrelated numbers. Its texts are found as a
family, whose word sets have a Jaccard index, |A ∩ B| / |A ∪ B|, of at least `SIMILARITY` with their leader's.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ppl_tweetsum.io.handles import MENTION, REPOST
from ppl_tweetsum.text.negation import NEGATION
from ppl_tweetsum.text.numbers import in_digits
from ppl_tweetsum.text.rows import batches, distinct
from ppl_tweetsum.text.words import LINK, all_words, folded, read_words

# Fewer words than this may open many different posts.
SHORTEST_CUT = 6
# What people add in passing a post on.
ASIDES = ["rt", "mt", "via", "amp", "wow", "omg", "wtf"]

SIMILARITY = 0.7
# Two sets of Jaccard index J share a MinHash bucket with probability 1 - (1 - J^ROWS)^BANDS: 0.99 at 0.7.
BANDS, ROWS = 16, 4
# A family with more sets of numbers than this, most of them its texts' own, is a series...
MOST_VARIANTS = 50
# ...unless there are at most this many and they follow a trend, as a toll does.
MOST_REVISIONS = 500
TREND = 0.8

# Hashtags that are set off from the sentence file it under a heading. In "found #alive" one is a word.
_HEADINGS = rf"((?:[^\w\s#]|{MENTION})\s*|{LINK}\s+)(?:(?:#\w+|{MENTION}|{LINK})\s*)+$"


def group_texts(texts: pl.Series) -> np.ndarray:
    """Return the group of copies that each text is in, numbered by first appearance.

    >>> group_texts(pl.Series(["Mill fire: 3 dead", "Mill fire: 5 dead", "RT @desk: mill fire, 3 dead!"]))
    array([0, 1, 0], dtype=int32)
    """
    if texts.is_empty():
        return np.zeros(0, np.int32)
    texts = texts.cast(pl.String).fill_null("").str.replace(REPOST, "")
    first, spelling = distinct(texts)
    wordings = _wordings(texts.gather(first))
    first, wording = distinct(wordings)
    return distinct(_joining_series(wordings.gather(first)))[1][wording[spelling]]


def repeats_of(texts: pl.Series, is_source: np.ndarray) -> np.ndarray:
    """Tell which texts repeat a source: its copies, and those that only add or drop a few words.

    One that replaces a word, or differs in a number or a negation, is no repeat: it may be the correction.

    >>> told = ["Odo set the mill alight", "Breaking: Odo set the mill alight", "Ida set the mill alight"]
    >>> repeats_of(pl.Series(told), np.array([True, False, False])).tolist()
    [True, True, False]
    """
    groups = group_texts(texts)
    sources = np.unique(groups[is_source])
    if not len(sources):
        return is_source
    firsts = texts.gather(distinct(pl.Series(groups))[0]).str.replace(REPOST, "")
    words = pl.select(all_words(pl.lit(firsts)).list.filter(~pl.element().is_in(ASIDES))).to_series()
    # The empty word gives a set to a text that has no other.
    sets = _word_sets(words.list.join(" ").fill_null("").str.split(" ")).astype(np.int32)
    decisive = words.list.filter(pl.element().str.contains(rf"\d|n['’]t$|{NEGATION}")).list.join(" ")
    stance, sizes = distinct(decisive)[1], np.diff(sets.indptr)
    worded = sources[words.list.len().to_numpy()[sources] > 0]
    shared = (sets @ sets[worded].T).tocoo()
    group, source = shared.row, worded[shared.col]
    shorter, longer = np.sort([sizes[group], sizes[source]], axis=0)
    repeats = (shared.data == shorter) & (shorter >= SIMILARITY * longer) & (stance[group] == stance[source])
    return np.isin(groups, np.append(sources, group[repeats]))


def _wordings(texts: pl.Series) -> pl.Series:
    """Return each text's words on one line, or those of the text that it is the cut-off beginning of."""
    text, line = pl.col("text"), pl.col("line")
    rows = texts.to_frame("text").with_columns(
        line=pl.concat(_lines(batch) for _, batch in batches(texts, "Finding copies")),
        is_cut=text.str.contains(rf"(?:…|\.\.\.)\s*(?:{LINK}\s*)?$"),
    )
    # A post of links or emoji alone is a copy only of itself.
    return _completed(rows).select(pl.when(line == "").then(text).otherwise(line)).to_series()


def _lines(texts: pl.Series) -> pl.Series:
    words = folded(read_words(texts.str.replace(_HEADINGS, "$1")))
    words = words.keeping(~words.values.is_in(ASIDES))
    lines = words.to_series().list.join(" ").str.replace_all(r"(\d),(\d{3})", "$1$2")
    return in_digits(lines, words, pl.repeat("en", len(lines), eager=True))


def _completed(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each cut-off `line` the whole line that it begins, or else the longest such cut-off one."""
    line, start = pl.col("line"), pl.col("start")
    # The cut may leave half a link, which goes, or half a word. A number must be whole: 5 is not 50.
    rows = rows.with_row_index().with_columns(
        pl.when("is_cut").then(line.str.replace(r" (?:h|htt?|https?)$", "")).otherwise(line).alias("line")
    )
    cut = rows.filter("is_cut", line.str.count_matches(" ") >= SHORTEST_CUT - 1)
    cut = cut.select("index", start=line.str.replace(r"\d$", "$0 ")).sort("start")
    longest = cut.select(line=start.unique(maintain_order=True))
    longest = longest.filter(~line.shift(-1).str.starts_with(line).fill_null(False))
    # In alphabetical order, the lines that begin with `start` come straight after it.
    for fuller in longest, rows.filter(~pl.col("is_cut")).select(line + " ").sort("line"):
        found = cut.join_asof(fuller, left_on="start", right_on="line", strategy="forward")
        found = found.filter(line.str.starts_with(start)).with_columns(line.str.strip_chars_end())
        rows = rows.update(found, on="index")
    return rows


def _joining_series(wordings: pl.Series) -> pl.Series:
    """Number the distinct `wordings`, which are in order of time, with one number for all of a series."""
    word, is_number = pl.element(), pl.element().str.contains(r"\d")
    words = pl.col("wording").str.split(" ")
    rows = wordings.to_frame("wording").with_row_index("group")
    numbered = (
        rows.filter(pl.col("wording").str.contains(r"\d"))
        .with_columns(template=words.list.filter(~is_number), numbers=words.list.filter(is_number))
        .filter(pl.col("template").list.len() > 0)
    )
    if len(numbered) <= MOST_VARIANTS:
        return rows["group"]
    first, template = distinct(numbered["template"].list.join(" "))
    family = _leaders(numbered["template"].gather(first), np.bincount(template))[template]
    variants = pl.col("numbers").n_unique()
    total = pl.col("numbers").list.eval(word.cast(pl.Float64, strict=False)).list.sum()
    has_trend = pl.corr(total, "group", method="spearman").abs().fill_nan(0) > TREND
    is_series = (
        (variants > MOST_VARIANTS) & (2 * variants > pl.len()) & ~(has_trend & (variants <= MOST_REVISIONS))
    )
    series = numbered.with_columns(family=family).filter(pl.len().over("family") > MOST_VARIANTS)
    series = series.filter(is_series.over("family")).select("wording", pl.col("group").min().over("family"))
    return rows.update(series, on="wording")["group"]


def _leaders(words: pl.Series, copies: np.ndarray) -> np.ndarray:
    """Return the leader of each template. The most used lead first, and then the earliest."""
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
