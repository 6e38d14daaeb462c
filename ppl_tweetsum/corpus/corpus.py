"""The corpus: posts, their documents, and the phrases that a model explains."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ppl_tweetsum.corpus.clock import Clock, ClockKind
from ppl_tweetsum.corpus.covariates import Categories, encode_covariate, find_categories
from ppl_tweetsum.corpus.documents import find_documents
from ppl_tweetsum.corpus.phrases import Phrases, Unit, counted_words, cut_phrases
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.text import Tagger


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Posts prepared for a topic model. Make one with `Corpus.from_posts`.

    Posts are grouped into documents, and documents are cut into phrases. A model reads the arrays with a
    row for each phrase: `words`, `time`, `length`, `share` and `covariates[name]`.
    """

    posts: pl.DataFrame
    post_document: NDArray[np.int32]
    documents: pl.DataFrame
    tokens: pl.DataFrame
    vocabulary: list[str]
    clock: Clock
    unit: Unit
    covariate_names: tuple[str, ...]
    categories: Categories
    group_duplicates: bool
    tagger: Tagger

    @classmethod
    def from_posts(
        cls,
        posts: pl.DataFrame,
        *,
        unit: Unit = "post",
        covariates: Sequence[str] = (),
        group_duplicates: bool = True,
        clock: ClockKind = "rank",
        tagger: Tagger | None = None,
    ) -> "Corpus":
        """Group, tag and index `posts`, a frame from `read_posts` in any order.

        Args:
            unit: what gets one topic. "post" is all of a post's content words; "noun_phrase" is each noun
                phrase, as in the paper; "phrase" adds each other content word; "word" is each word.
            covariates: columns for the model to read. A document has the value of the post that represents
                it. Text columns become indices into `categories[name]`.
            group_duplicates: count reposts and near-duplicates once.
            clock: "rank" or "real"; see `Clock`.
            tagger: for another spaCy pipeline, or to share tagged texts between corpora.
        """
        _check_choice("unit", unit, Unit)
        _check_choice("clock", clock, ClockKind)
        tagger = tagger or Tagger()
        documents, post_document, tokens = _tagged_documents(posts, group_duplicates, tagger)
        if unit == "noun_phrase" and counted_words(tokens, unit).is_empty():
            note("The posts have no noun phrases, so all their content words are used.")
            unit = "phrase"
        names = (covariates,) if isinstance(covariates, str) else tuple(covariates)
        corpus = cls(
            posts=posts,
            post_document=post_document,
            documents=documents,
            tokens=tokens,
            vocabulary=_commonest_first(counted_words(tokens, unit)["word"]),
            clock=Clock.from_dates(documents["created_at"], clock),
            unit=unit,
            covariate_names=names,
            categories=find_categories(posts, names),
            group_duplicates=group_duplicates,
            tagger=tagger,
        )
        corpus._document_covariates()  # Refuse an unusable column now, not at the first fit.
        return corpus

    def encode(self, posts: pl.DataFrame) -> "Corpus":
        """Other posts on this corpus's vocabulary, clock and categories. Unknown words are left out."""
        documents, post_document, tokens = _tagged_documents(posts, self.group_duplicates, self.tagger)
        return replace(self, posts=posts, post_document=post_document, documents=documents, tokens=tokens)

    def split(self, held_out: float = 0.2, seed: int = 0) -> tuple["Corpus", "Corpus"]:
        """A corpus to fit and one to test on, with a random share `held_out` of the documents."""
        count = round(held_out * self.num_documents)
        if not 0 < count < self.num_documents:
            raise InputError(f"Cannot hold out {held_out:.0%} of {self.num_documents} distinct posts.")
        is_held = (np.random.default_rng(seed).permutation(self.num_documents) < count)[self.post_document]
        training = Corpus.from_posts(
            self.posts.filter(~is_held),
            unit=self.unit,
            covariates=self.covariate_names,
            group_duplicates=self.group_duplicates,
            clock=self.clock.kind,
            tagger=self.tagger,
        )
        training = replace(training, categories=self.categories)
        return training, training.encode(self.posts.filter(is_held))

    def recut(self, unit: Unit) -> "Corpus":
        """The same documents and vocabulary, cut into another unit."""
        return self if unit == self.unit else replace(self, unit=unit)

    def showing(self, phrases: Phrases) -> "Corpus":
        """This corpus with other phrase arrays, which is how an engine runs a model on part of it."""
        view = copy(self)
        vars(view).update(phrases=phrases, word_counts=self.word_counts)
        return view

    @cached_property
    def phrases(self) -> Phrases:
        index = pl.col("word").cast(pl.Enum(self.vocabulary), strict=False).to_physical().cast(pl.Int32)
        words = counted_words(self.tokens, self.unit).with_columns(index).drop_nulls("word")
        times = self.clock.read(self.documents["created_at"])
        return cut_phrases(words, self.unit, times, self._document_covariates())

    @cached_property
    def word_counts(self) -> sparse.csr_array:
        """[document, word] counts."""
        words = self.words[self.words >= 0]
        cells = np.repeat(self.phrases.document, self.length), words
        shape = self.num_documents, self.num_words
        return sparse.csr_array((np.ones(len(words), np.float32), cells), shape=shape)

    @property
    def word_frequency(self) -> NDArray[np.float64]:
        """Each word's share of all the words."""
        counts = self.word_counts.sum(axis=0, dtype=np.float64)
        return counts / counts.sum()

    @property
    def words(self) -> Any:
        return self.phrases.words

    @property
    def length(self) -> Any:
        return self.phrases.length

    @property
    def time(self) -> Any:
        return self.phrases.time

    @property
    def share(self) -> Any:
        return self.phrases.share

    @property
    def covariates(self) -> Mapping[str, Any]:
        return self.phrases.covariates

    @property
    def num_phrases(self) -> int:
        return len(self.phrases.time)

    @property
    def num_documents(self) -> int:
        return self.documents.height

    @property
    def num_words(self) -> int:
        """The size of the vocabulary."""
        return len(self.vocabulary)

    def _document_covariates(self) -> dict[str, np.ndarray]:
        if not self.covariate_names:
            return {}
        representatives = self.posts[self.documents["post"]]
        return {
            name: encode_covariate(representatives, name, self.categories) for name in self.covariate_names
        }

    def __repr__(self) -> str:
        return (
            f"Corpus({self.posts.height:,} posts, {self.num_documents:,} documents, "
            f"{self.num_words:,} distinct words, unit={self.unit!r})"
        )


def _tagged_documents(
    posts: pl.DataFrame, group_duplicates: bool, tagger: Tagger
) -> tuple[pl.DataFrame, NDArray[np.int32], pl.DataFrame]:
    documents, post_document = find_documents(posts, group_duplicates)
    return documents, post_document, tagger.tag(documents["text"]).rename({"text": "document"})


def _commonest_first(words: pl.Series) -> list[str]:
    # Common words side by side keep the sampler's look-ups in the processor's cache.
    return words.value_counts().sort("count", "word", descending=[True, False])["word"].to_list()


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}; got {value!r}.")
