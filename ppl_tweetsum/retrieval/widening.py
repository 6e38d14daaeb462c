"""Finding the parts of an event that the search has not reached.

Naive Bayes learns what sets the matches apart from the other posts. Where those are the event too, it learns
one corner of it: the explosion, but not the manhunt. So the other posts are also judged in blocks, by what
they have in common with the event. A block is the posts outside the event that have one of its usual words.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int
from scipy import sparse

from ppl_tweetsum.retrieval.table import TIME_BINS, Posts, Table
from ppl_tweetsum.text.extraction.dates import MONTH, SHORT_WEEKDAY, WEEKDAY
from ppl_tweetsum.text.word_table import count_pairs
from ppl_tweetsum.text.words import LINK, MENTION, WORD

# The log odds that a block is the event's are linear in these features. `training/widening.py` fits them.
WEIGHTS = {
    "shared_names": 0.61,
    "names_in_rest": 0.84,
    "coherence": 1.08,
    "own_name": -3.11,
    "same_time": 1.68,
    "constant": 4.3,
}
MOST_BLOCKS = 40
LEAST_SHARE = 0.02  # A block's word is in this share of the event's posts, and the block is that large.
LEAST_OF_REST = 0.05  # A smaller block does not mislead naive Bayes, which is the better judge of it.
FEWEST_IN_EVENT, FEWEST_IN_BLOCK = 2, 5
FLOOR = 0.01  # Added to a share before its logarithm is taken.
OWN_NAME_RATIO = 5  # A block's own name is this many times commoner in it than in the event.
TEXTS_READ = 20_000
WITHOUT_CASE = 0.7  # How far a word counts as a name in a script that has no capitals.


class Blocks(NamedTuple):
    """For each block its word, the weights of its `posts` as [block, post], and the `WEIGHTS`' features."""

    words: Int[np.ndarray, " block"]
    posts: sparse.csr_array
    features: Float[np.ndarray, "block feature"]


class Widening:
    """Finds, for the event as it stands, further posts to trust as the matches are trusted."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._by_word = table.has.T.tocsr()
        self._name = name_shares(table.texts, table.vocabulary)
        rows = len(table.weight)
        self._in_bin = count_pairs(np.arange(rows), table.time_bin, (rows, TIME_BINS))

    def seeds(self, event: Posts) -> Posts:
        """Return half of the largest block that is the event's, if there is one.

        It is the half nearest to the event in words and in time. The other may hold chatter, or another
        event at the same place, and is left for naive Bayes to judge.
        """
        blocks, found = self.blocks(event), np.zeros_like(event)
        accepted = self.accepts(blocks)
        if accepted.any():
            reach = blocks.posts.sum(axis=1) * self.table.word_counts(event)[blocks.words]
            posts = blocks.posts[[np.argmax(reach * accepted)]].nonzero()[1]
            likeness = (self.table.likeness(event) * np.exp(self.table.time_evidence(event)))[posts]
            found[posts[likeness >= np.median(likeness)]] = True
        return found

    def accepts(self, blocks: Blocks) -> Bool[np.ndarray, " block"]:
        """Tell which blocks are the event's. Training replaces this with the labels."""
        return blocks.features @ np.array(list(WEIGHTS.values())) > 0

    def blocks(self, event: Posts) -> Blocks:
        """Describe the blocks of the event's commonest words, by shares, so that size does not matter."""
        table, name = self.table, self._name
        outside, total, rest = ~event & table.may_join, table.weight @ event, table.weight @ ~event
        inside, left = table.word_counts(event), table.word_counts(outside)
        words = np.flatnonzero(
            (inside >= max(FEWEST_IN_EVENT, LEAST_SHARE * total))
            & (left >= max(FEWEST_IN_BLOCK, LEAST_SHARE * total, LEAST_OF_REST * rest))
        )
        words = words[np.argsort(-inside[words], kind="stable")[:MOST_BLOCKS]]
        posts = (self._by_word[words] * (table.weight * outside)).tocsr()
        if not len(words):
            return Blocks(words, posts, np.zeros((0, len(WEIGHTS))))

        shares = sparse.diags_array(1 / left[words]) @ posts
        in_event, in_block = inside / total, (shares @ table.has).tocoo()
        block, word = in_block.coords
        names = in_event * name**3
        # Every post of a block has the block's own word, which therefore tells nothing about the others.
        others = in_block.data * (word != words[block])
        excess = np.maximum(others - OWN_NAME_RATIO * in_event[word], 0) * name[word] ** 2
        apart = (shares @ self._in_bin).toarray().cumsum(axis=1) - table.time_counts(event).cumsum() / total
        features = {
            # How many names a post of the event shares with one of the block, and with any other post.
            "shared_names": np.log(np.bincount(block, in_block.data * names[word]) + FLOOR),
            "names_in_rest": np.log(table.word_counts(~event) @ names / rest + FLOOR),
            # How many words two posts of the block share. Chatter shares next to none.
            "coherence": np.log(np.bincount(block, others**2) + FLOOR),
            # The largest share of the block that has a name which the event lacks.
            "own_name": sparse.coo_array((excess, (block, word))).max(axis=1).toarray(),
            # One less the Kolmogorov–Smirnov distance between the block's times and the event's.
            "same_time": np.log(1 - np.abs(apart).max(axis=1) + FLOOR),
            "constant": 1.0,
        }
        return Blocks(words, posts, np.column_stack(np.broadcast_arrays(*(features[key] for key in WEIGHTS))))


def name_shares(texts: pl.Series, vocabulary: pl.Series) -> Float[np.ndarray, " word"]:
    """Return how far each word is a name: the share of its uses that have a capital or a `#`.

    Rare words shrink towards 0. Months and weekdays are no names.
    """
    written, word = pl.col("written"), pl.col("word")
    distinct = texts.unique(maintain_order=True)
    prose = pl.lit(distinct.gather_every(len(distinct) // TEXTS_READ + 1))
    uses = pl.select(written=prose.str.replace_all(f"{LINK}|{MENTION}", " ").str.extract_all(f"#?(?:{WORD})"))
    forms = uses.explode("written").drop_nulls().group_by("written").len()
    is_marked = written.str.contains(r"^#|\p{Lu}")
    shares = (
        forms.group_by(word=written.str.strip_prefix("#").str.normalize("NFKC").str.to_lowercase())
        .agg(marked=pl.col("len").filter(is_marked).sum(), uses=pl.col("len").sum())
        .remove(word.str.contains(f"^(?:{MONTH}|{WEEKDAY}|{SHORT_WEEKDAY})$"))
        .with_columns(
            share=pl.when(word.str.contains(r"^\p{Lo}"))
            .then(WITHOUT_CASE)
            .otherwise(pl.col("marked") / (pl.col("uses") + 2))
        )
    )
    return vocabulary.replace_strict(shares["word"], shares["share"], default=0.0).to_numpy()
