"""Which of a day's entities tell one story."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Int
from scipy import sparse

from ppl_tweetsum.summaries.terms import unit_rows
from ppl_tweetsum.text.word_table import SHORTEST_STEM, count_pairs, tabulate_words, word_numbers
from ppl_tweetsum.text.words import content_words

SHARED = 0.5  # Of an entity's posts, that must name a story.
ALIKE = 0.6  # The cosine from which two sets of posts tell the same, whatever they name.
POSTS_READ = 200  # For each entity, of the day and again of any day.


class Entity(NamedTuple):
    """A name, and the rows of the distinct posts that have it: those `of_day`, and those `of_any_day`."""

    name: str
    of_day: Int[np.ndarray, " dated"]
    of_any_day: Int[np.ndarray, " any"]


def find_stories(entities: Sequence[Entity], texts: pl.Series, vectors: sparse.csr_array) -> list[int]:
    """Give each entity the number of its story. `texts` and their tf-idf `vectors` are the whole stream's.

    From the entity with the most posts down, each joins the closest story, if half of its posts name that
    story, if half of the story's first entity's posts name it, or if its posts have much the same words as
    another member's. As it joins only one, a post that lists two stories does not make them one.
    """
    parts = [
        part[:: len(part) // POSTS_READ + 1] for each in entities for part in (each.of_day, each.of_any_day)
    ]
    rows, columns = np.unique(np.concatenate(parts), return_inverse=True)
    members = count_pairs(
        np.repeat(range(len(parts)), list(map(len, parts))), columns, (len(parts), len(rows))
    )
    of_day, of_any_day = members[::2].toarray() > 0, members[1::2].toarray() > 0
    is_named = _is_named(pl.Series([each.name for each in entities]), texts[rows]) | of_day | of_any_day
    centroids = unit_rows(members[::2] @ vectors[rows])
    cosines = (centroids @ centroids.T).toarray()

    def closeness(entity: int, story: list[int]) -> float:
        names_story = is_named[story].any(axis=0)
        shares = (
            names_story[of_day[entity]],
            names_story[of_any_day[entity]],
            is_named[entity, of_day[story[0]]],
        )
        return max(max(map(np.mean, shares)) / SHARED, cosines[entity, story].max() / ALIKE)

    stories: list[list[int]] = []
    for entity in sorted(range(len(entities)), key=lambda number: -len(entities[number].of_day)):
        near = [closeness(entity, story) for story in stories]
        if max(near, default=0) >= 1:
            stories[np.argmax(near)].append(entity)
        else:
            stories.append([entity])
    story_of = {entity: number for number, story in enumerate(stories) for entity in story}
    return [story_of[entity] for entity in range(len(entities))]


def _is_named(names: pl.Series, texts: pl.Series) -> Bool[np.ndarray, "entity post"]:
    """Tell where a text has every word of a name, in a hashtag or a longer name too."""
    word = pl.col("word")
    words = pl.select(word=content_words(pl.lit(names))).with_row_index("entity").explode("word").drop_nulls()
    stems = words.filter(word.str.len_chars() >= SHORTEST_STEM)["word"].unique().to_list()
    has, vocabulary = tabulate_words(texts, stems)
    pairs = words.select("entity", word_numbers(word, vocabulary)).drop_nulls()
    of_name = count_pairs(pairs["entity"], pairs["word"], (len(names), len(vocabulary)))
    return (of_name @ has.T).toarray() >= np.bincount(words["entity"], minlength=len(names)).clip(1)[:, None]
