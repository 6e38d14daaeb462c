"""The event calendar (Ritter et al. 2012): for each day, the stories that posts tie to it."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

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
from ppl_tweetsum.events.stories import Entity, find_stories
from ppl_tweetsum.io import ReadOptions, output
from ppl_tweetsum.summaries.terms import Terms
from ppl_tweetsum.summaries.timeline import Post
from ppl_tweetsum.text import Tagger, group_texts
from ppl_tweetsum.text.extraction.dates import find_dates
from ppl_tweetsum.text.extraction.phrases import distinct_texts

LEAST_POSTS = 2  # Reposts aside.
ENTITIES_PER_STORY = 10  # So many times `top` of a day's entities are gathered into stories.
MOST_SAMPLED = 20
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
    """Rank each day's stories by G², and summarize the `top` ones by EventRank. `posts` is in time order."""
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
    associations = _associations(table).group_by("date", maintain_order=True).head(ENTITIES_PER_STORY * top)

    terms, zone = Terms.of(corpus), ReadOptions(timezone=timezone).zone
    local = output.in_zone(posts.select("id", "created_at", "text"), zone)
    table, by_node = table.select("post", "text", "group"), mentions.matrix.T.tocsr()

    def entity(node: int, members: list[int]) -> Entity:
        of_day = _distinct(table[members])["text"].to_numpy()
        return Entity(mentions.nodes["name"][node], of_day, by_node[[node]].indices)

    days: dict[date, list[Entry]] = {}
    with feedback.progress("Summarizing days", associations["date"].n_unique()) as advance:
        for (day,), found in associations.group_by("date", maintain_order=True):
            entities = [entity(*row) for row in found.select("node", "post").iter_rows()]
            stories = _stories(found, entities, find_stories(entities, first["text"], terms.vectors))
            for names, score, members in stories.head(top).iter_rows():
                distinct = _distinct(table[members])
                chosen = local[_summarize(distinct, mentions, terms.has)]
                sample = local[distinct["post"].gather_every((len(distinct) - 1) // MOST_SAMPLED + 1)]
                entry = _entry(names, score, local["created_at"][members], chosen, sample, zone)
                days.setdefault(day, []).append(entry)
            advance(1)
    counts = {"posts": len(posts), "dated": dates["post"].n_unique()}
    return Calendar(tuple(Day(day, tuple(entries)) for day, entries in days.items()), counts, posts, zone)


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


def _stories(associations: pl.DataFrame, entities: list[Entity], stories: list[int]) -> pl.DataFrame:
    """Return a day's stories, best first: their `name`s, commonest first, best `score` and `post`s."""
    commonest_first = pl.col("name").sort_by("size", descending=True, maintain_order=True)
    about = {"name": [each.name for each in entities], "size": [len(each.of_day) for each in entities]}
    return (
        associations.hstack(pl.DataFrame(about | {"story": stories}))
        .group_by("story", maintain_order=True)
        .agg(commonest_first, pl.max("score"), pl.col("post").explode().unique().sort())
        .drop("story")
    )


def _distinct(members: pl.DataFrame) -> pl.DataFrame:
    """Keep the first of each `group` of near-duplicates, with its number of `copies`."""
    return members.with_columns(copies=pl.len().over("group")).filter(pl.col("group").is_first_distinct())


def _summarize(distinct: pl.DataFrame, mentions: Mentions, words: sparse.csr_array) -> pl.Series:
    """Choose by EventRank among an entry's `distinct` posts, and return their rows in time order."""
    texts = distinct["text"].to_numpy()
    graph = EventGraph.from_mentions(mentions.within(texts), distinct["copies"].to_numpy())
    return distinct["post"].gather(list(representatives(graph, words[texts], graph.num_focuses))).sort()


def _other_names(names: list[str]) -> tuple[str, ...]:
    """Return the names after the first, less those that only lengthen it or shorten another."""
    words = [set(name.lower().split()) for name in names]
    return tuple(
        name
        for name, own in zip(names, words, strict=True)
        if not (own >= words[0] or any(own < other for other in words))
    )


def _entry(
    names: list[str],
    score: float,
    times: pl.Series,
    chosen: pl.DataFrame,
    sample: pl.DataFrame,
    zone: ZoneInfo,
) -> Entry:
    return Entry(
        name=names[0],
        also=_other_names(names),
        score=round(score, 2),
        posts=len(times),
        query=names[0].lower(),
        since=datetime.combine(times[0].date(), time(), zone),
        until=datetime.combine(times[-1].date() + timedelta(days=1), time(), zone),
        summary=tuple(Post(*row) for row in chosen.iter_rows()),
        sample=tuple(Post(*row) for row in sample.iter_rows()),
    )
