"""The event calendar (Ritter et al. 2012): for each day, the entities that posts tie to it."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from jaxtyping import Float, Int
from scipy import sparse
from scipy.special import rel_entr

from ppl_tweetsum import feedback
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.events.days import Calendar, Day, Entry
from ppl_tweetsum.events.eventrank import representatives
from ppl_tweetsum.events.graph import EventGraph, Mentions
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.summaries.timeline import Post
from ppl_tweetsum.text import Tagger, group_texts
from ppl_tweetsum.text.extraction.dates import find_dates
from ppl_tweetsum.text.extraction.phrases import distinct_texts

LEAST_POSTS = 2  # Reposts aside.
Counts = Int[np.ndarray, " table"]


def log_likelihood_ratio(
    both: Counts, first: Counts, second: Counts, total: int
) -> Float[np.ndarray, " table"]:
    """Return G² = 2 Σ O ln(O / E) for each 2 × 2 table, with E the counts expected under independence.

    Of `total` posts, `first` have one property, `second` the other, and `both` both. The result is negated
    where fewer have both than expected.
    """
    both, first, second = (np.asarray(count, dtype=np.float64) for count in (both, first, second))
    observed = np.array([[both, first - both], [second - both, total - first - second + both]])
    expected = observed.sum(axis=1, keepdims=True) * observed.sum(axis=0, keepdims=True) / total
    return 2 * rel_entr(observed, expected).sum(axis=(0, 1)) * np.sign(both * total - first * second)


def build_calendar(posts: pl.DataFrame, tagger: Tagger, top: int, timezone: str | None = None) -> Calendar:
    """Rank each day's entities by G², and summarize the `top` ones by EventRank. `posts` is in time order."""
    first, numbered = distinct_texts(posts)
    corpus = Corpus.from_posts(first, group_duplicates=False, tagger=tagger)
    mentions = Mentions.of(corpus)
    # A repost's "tomorrow" is the original's.
    written = pl.when("is_repost").then(pl.col("created_at").first().over("text")).otherwise("created_at")
    dates = find_dates(corpus.tokens.rename({"document": "text"}), numbered.with_columns(written), timezone)
    texts = pl.DataFrame({"group": group_texts(first["text"])}).with_row_index("text")
    table = (
        numbered.select("text", "is_repost", post=pl.row_index())
        .join(texts, "text", maintain_order="left")
        .join(_entity_lists(mentions), "text", "left", maintain_order="left")
        .join(dates.group_by("post").agg("date"), "post", "left", maintain_order="left")
    )
    best = _associations(table).group_by("date", maintain_order=True).head(top)

    words = Terms.of(corpus).has
    days: dict[date, list[Entry]] = {}
    with feedback.progress("Summarizing days", len(best)) as advance:
        for day, node, score, members in best.select("date", "node", "score", "post").iter_rows():
            chosen = _summarize(table.select("post", "text", "group")[members], mentions, words)
            name = mentions.nodes["name"][node]
            days.setdefault(day, []).append(_entry(name, score, posts["created_at"][members], posts[chosen]))
            advance(1)
    counts = {"posts": len(posts), "dated": dates["post"].n_unique()}
    return Calendar(tuple(Day(day, tuple(entries)) for day, entries in days.items()), counts, posts)


def _entity_lists(mentions: Mentions) -> pl.DataFrame:
    text, node = mentions.matrix.nonzero()
    pairs = pl.DataFrame({"text": text, "node": node}).filter(mentions.nodes["is_entity"].gather(node))
    return pairs.group_by(pl.col("text").cast(pl.UInt32)).agg("node")


def _associations(table: pl.DataFrame) -> pl.DataFrame:
    """Return each entity and day that go together, by day and falling `score`, with their `post`s."""
    # Copies of a post count once, so that no bot or burst of reposts makes an event by itself.
    table = table.with_columns(counts=pl.struct("group", "node", "date").is_first_distinct())
    counted = table.filter("counts")
    pairs = (
        table.explode("date")
        .explode("node")
        .drop_nulls()
        .group_by("date", "node")
        .agg("post", both=pl.col("counts").sum(), written=(pl.col("counts") | ~pl.col("is_repost")).sum())
        .filter(pl.col("written") >= LEAST_POSTS)
        .join(counted["node"].explode().value_counts(name="with_entity"), "node")
        .join(counted["date"].explode().value_counts(name="with_date"), "date")
    )
    both, with_entity, with_date = pairs.select("both", "with_entity", "with_date").to_numpy().T
    return (
        pairs.with_columns(score=log_likelihood_ratio(both, with_entity, with_date, len(counted)))
        .filter(pl.col("score") > 0)
        .sort("date", "score", "node", descending=[False, True, False])
    )


def _summarize(members: pl.DataFrame, mentions: Mentions, words: sparse.csr_array) -> list[int]:
    """Choose by EventRank among an entry's `members`, which are rows of `post`, `text` and `group`."""
    _, first, copies = np.unique(members["group"].to_numpy(), return_index=True, return_counts=True)
    texts = members["text"].to_numpy()[first]
    graph = EventGraph.from_mentions(mentions.within(texts), copies)
    chosen = representatives(graph, words[texts], graph.num_focuses)
    return members["post"].gather(first[list(chosen)]).sort().to_list()


def _entry(name: str, score: float, times: pl.Series, chosen: pl.DataFrame) -> Entry:
    days = times.dt.truncate("1d")
    return Entry(
        name=name,
        score=round(score, 2),
        posts=len(times),
        query=name.lower(),
        since=days[0],
        until=days[-1] + timedelta(days=1),
        summary=tuple(Post(*row) for row in chosen.select("id", "created_at", "text").iter_rows()),
    )
