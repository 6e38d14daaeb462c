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
from ppl_tweetsum.text.rows import BATCH, Lists, batches, distinct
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
    sets = _word_sets(words.list.join(" ").fill_null("")).astype(np.int32)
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
    rows = wordings.to_frame("wording").with_row_index("group")
    numbered = rows.filter(pl.col("wording").str.contains(r"\d"))
    parts = (_parted(batch) for _, batch in batches(numbered["wording"], "Finding series"))
    numbered = numbered.hstack(pl.concat(parts)).filter(pl.col("template") != "")
    if len(numbered) <= MOST_VARIANTS:
        return rows["group"]
    first, template = distinct(numbered["template"])
    family = _leaders(numbered["template"].gather(first), np.bincount(template))[template]
    variants = pl.col("numbers").n_unique()
    total = pl.col("numbers").list.eval(pl.element().cast(pl.Float64, strict=False)).list.sum()
    has_trend = pl.corr(total, "group", method="spearman").abs().fill_nan(0) > TREND
    is_series = (
        (variants > MOST_VARIANTS) & (2 * variants > pl.len()) & ~(has_trend & (variants <= MOST_REVISIONS))
    )
    series = numbered.with_columns(family=family).filter(pl.len().over("family") > MOST_VARIANTS)
    series = series.filter(is_series.over("family")).select("wording", pl.col("group").min().over("family"))
    return rows.update(series, on="wording")["group"]


def _parted(wordings: pl.Series) -> pl.DataFrame:
    """Part each wording into the list of its `numbers` and the `template` of its other words."""
    words = Lists.of(wordings.str.split(" "))
    is_number = words.values.str.contains(r"\d")
    template = words.keeping(~is_number).to_series().list.join(" ")
    return pl.DataFrame({"template": template, "numbers": words.keeping(is_number).to_series()})


def _leaders(templates: pl.Series, copies: np.ndarray) -> np.ndarray:
    """Return the leader of each template. The most used lead first, and then the earliest."""
    order = np.argsort(-copies, kind="stable")
    sets = _word_sets(templates.gather(order))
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


def _word_sets(lines: pl.Series) -> csr_array:
    words = Lists.of(lines.str.split(" "))
    starts = np.searchsorted(words.owner, np.arange(words.length + 1, dtype=np.int32)).astype(np.int32)
    shape = words.length, len(words.values)
    sets = csr_array((np.ones(len(words.value), bool), words.value.copy(), starts), shape)
    sets.sum_duplicates()
    return sets


def _signatures(sets: csr_array) -> np.ndarray:
    """[band, set]: a sum of `ROWS` MinHashes, equal for two sets when each of those is."""
    rng = np.random.default_rng(0)
    hashes = rng.integers(2**32, size=(BANDS * ROWS, sets.shape[1]), dtype=np.uint32).T.copy()
    signatures, sizes = np.zeros((BANDS, sets.shape[0]), np.uint32), np.diff(sets.indptr)
    # A few sets of like size at a time, whose least hashes stay in the processor's cache.
    for some in np.array_split(np.argsort(sizes, kind="stable"), len(sizes) // 1024 + 1):
        starts, lasts = sets.indptr[some], sets.indptr[some + 1] - 1
        least = hashes[sets.indices[lasts]]
        for place in range(sizes[some[-1]] - 1):
            np.minimum(least, hashes.take(sets.indices[np.minimum(starts + place, lasts)], axis=0), out=least)
        signatures[:, some] = least.reshape(-1, BANDS, ROWS).sum(2, dtype=np.uint32).T
    return signatures


def _similar_pairs(sets: csr_array, signatures: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Sorted pairs of a set and the first set of one of its buckets, where the two are near-duplicates."""
    # Two numbers of 32 bits are held in one of 64, which sorts by the first and then the second.
    candidates, sizes = [], np.diff(sets.indptr)
    for band in signatures:
        bucket, member = _unpacked(np.sort(_packed(band[among], among)))
        opens = np.diff(bucket, prepend=-1) != 0
        candidates.append(_packed(member, member[opens][opens.cumsum() - 1])[~opens])
    packed = np.sort(np.concatenate(candidates))
    packed = packed[np.diff(packed, prepend=0) != 0]
    similar = []
    for later, first in map(_unpacked, np.array_split(packed, len(packed) // BATCH + 1)):
        shared = sets[later].multiply(sets[first]).sum(axis=1)
        is_similar = shared / (sizes[later] + sizes[first] - shared) >= SIMILARITY
        similar.append(np.column_stack([later, first])[is_similar])
    return np.concatenate(similar)


def _packed(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return high.astype(np.int64) << 32 | low


def _unpacked(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pairs >> 32 & 0xFFFFFFFF, pairs & 0xFFFFFFFF
