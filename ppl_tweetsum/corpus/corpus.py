"""The corpus: posts, their documents, and the phrases that a model explains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int, Shaped
from scipy import sparse

from ppl_tweetsum.corpus.clock import Clock, ClockKind
from ppl_tweetsum.corpus.covariates import Categories, encode_covariate, find_categories
from ppl_tweetsum.corpus.documents import Grouping, group_posts
from ppl_tweetsum.corpus.phrases import TAGGED_UNITS, Phrases, Unit, counted_words, cut_phrases
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.text import Tagger
from ppl_tweetsum.text.rows import distinct
from ppl_tweetsum.text.word_table import word_numbers
from ppl_tweetsum.text.words import stem


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Posts prepared for a topic model. Make one with `Corpus.from_posts`.

    Posts are grouped into documents, and documents are cut into phrases. A model reads the arrays with a
    row for each phrase: `words`, `time`, `length`, `share` and `covariates[name]`.
    """

    posts: pl.DataFrame
    documents: pl.DataFrame
    post_document: Int[np.ndarray, " post"]
    group_duplicates: bool
    known_tokens: pl.DataFrame
    """The `tokens` if the unit needed them, and else only the `content_words`, which take no tagging."""
    vocabulary: list[str]
    clock: Clock
    categories: Categories
    unit: Unit
    merge_forms: bool
    phrases: Phrases
    word_counts: sparse.csr_array
    """[document, word] The one table of words that models, summaries and reports share."""
    tagger: Tagger
    """What reads the words and tags the tokens, of further posts too."""

    @classmethod
    def from_posts(
        cls,
        posts: pl.DataFrame,
        *,
        unit: Unit = "post",
        covariates: Sequence[str] = (),
        group_duplicates: bool = True,
        clock: ClockKind = "rank",
        merge_forms: bool = False,
        tagger: Tagger | None = None,
    ) -> "Corpus":
        """Group and index `posts`, a frame from `read_posts` in any order.

        Args:
            unit: what gets one topic. "post" is all of a post's content words; "noun_phrase" is each noun
                phrase, as in the paper; "phrase" adds each other content word; "word" is each word.
            covariates: columns for the model to read. A document has the value of the post that represents
                it. Text becomes indices into `categories[name]`, and lists of numbers become vectors.
            group_duplicates: count reposts and near-duplicates once.
            clock: "rank" or "real"; see `Clock`.
            merge_forms: count the words that share their first five letters as one, under the commonest.
            tagger: for another spaCy pipeline, or to share tagged texts between corpora.
        """
        _check_choice("unit", unit, Unit)
        _check_choice("clock", clock, ClockKind)
        tagger = tagger or Tagger()
        grouping = group_posts(posts, group_duplicates)
        tokens = read_tokens(tagger, grouping.documents["text"], unit in TAGGED_UNITS)
        return cls.from_tokens(
            grouping, tokens, tagger, unit=unit, covariates=covariates, clock=clock, merge_forms=merge_forms
        )

    @classmethod
    def from_tokens(
        cls,
        grouping: Grouping,
        tokens: pl.DataFrame,
        tagger: Tagger,
        *,
        unit: Unit = "post",
        covariates: Sequence[str] = (),
        clock: ClockKind = "rank",
        merge_forms: bool = False,
    ) -> "Corpus":
        """Index documents that are read already. `tokens` is as from `read_tokens` on their texts."""
        tokens = tokens.rename({"text": "document"})
        if unit == "noun_phrase" and counted_words(tokens, unit).is_empty():
            note("The posts have no noun phrases, so all their content words are used.")
            unit = "phrase"
        names = (covariates,) if isinstance(covariates, str) else tuple(covariates)
        coding = _Coding(
            vocabulary=_commonest_first(counted_words(tokens, unit)["word"], merge_forms),
            merge_forms=merge_forms,
            clock=Clock.from_dates(grouping.documents["created_at"], clock),
            categories=find_categories(grouping.posts, names),
            unit=unit,
        )
        return coding.apply(grouping, tokens, names, tagger)

    def encode(self, posts: pl.DataFrame) -> "Corpus":
        """Put other posts on this corpus's vocabulary, clock and categories. Unknown words are left out."""
        grouping = group_posts(posts, self.group_duplicates)
        tokens = read_tokens(self.tagger, grouping.documents["text"], self.unit in TAGGED_UNITS)
        return self._coding.apply(
            grouping, tokens.rename({"text": "document"}), self.covariate_names, self.tagger
        )

    def split(
        self, held_out: float = 0.2, seed: int = 0, *, by: Literal["chance", "time"] = "chance"
    ) -> tuple["Corpus", "Corpus"]:
        """Return a corpus to fit, and one to test on with a share `held_out` of the documents.

        Those are drawn by chance or, `by` "time", are the latest.
        """
        _check_choice("by", by, Literal["chance", "time"])
        count = round(held_out * self.num_documents)
        if not 0 < count < self.num_documents:
            raise InputError(f"Cannot hold out {held_out:.0%} of {self.num_documents} distinct posts.")
        latest_first = np.arange(self.num_documents)[::-1]
        ranks = latest_first if by == "time" else np.random.default_rng(seed).permutation(self.num_documents)
        (grouping, tokens), held = self._part(ranks >= count), self._part(ranks < count)
        coding = self._coding._replace(
            vocabulary=_commonest_first(counted_words(tokens, self.unit)["word"], self.merge_forms),
            clock=Clock.from_dates(grouping.documents["created_at"], self.clock.kind),
        )
        training = coding.apply(grouping, tokens, self.covariate_names, self.tagger)
        return training, coding.apply(*held, self.covariate_names, self.tagger)

    def part(self, kept: Bool[np.ndarray, " document"]) -> "Corpus":
        """Return the `kept` documents and their posts, on this corpus's vocabulary, clock and categories."""
        if kept.all():
            return self
        return self._coding.apply(*self._part(kept), self.covariate_names, self.tagger)

    def _part(self, kept: Bool[np.ndarray, " document"]) -> tuple[Grouping, pl.DataFrame]:
        """Return the posts and tokens of some of the documents, numbered afresh."""
        has_post, owners = kept[self.post_document], self.known_tokens["document"].to_numpy()
        numbers, rows = kept.cumsum(dtype=np.int32) - 1, has_post.cumsum() - 1
        documents = self.documents.with_columns(post=rows[self.documents["post"]]).filter(kept)
        tokens = self.known_tokens.with_columns(document=numbers[owners]).filter(kept[owners])
        grouping = Grouping(
            self.posts.filter(has_post),
            documents.cast(self.documents.schema),
            numbers[self.post_document[has_post]],
            self.group_duplicates,
        )
        return grouping, tokens.cast(self.known_tokens.schema)

    def recut(self, unit: Unit) -> "Corpus":
        """Return the same documents and vocabulary, cut into another unit."""
        return self if unit == self.unit else self._recoded(self.covariate_names, unit=unit)

    def with_covariates(self, names: Sequence[str]) -> "Corpus":
        """Return this corpus with these columns of the posts as its covariates."""
        return self._recoded(names, categories=find_categories(self.posts, names))

    def with_phrases(self, phrases: Phrases) -> "Corpus":
        """Return this corpus with other phrases, which is how an engine runs a model on a part of it.

        `word_counts` stays that of the whole, since models build their priors from it.
        """
        return replace(self, phrases=phrases)

    @property
    def is_tagged(self) -> bool:
        """Whether `known_tokens` is all of `tokens`."""
        return "noun_phrase" in self.known_tokens.columns

    @cached_property
    def tokens(self) -> pl.DataFrame:
        """The rows of `Tagger.tag` for each `document`. Tagging them all takes long: see `tokens_of`."""
        return self.known_tokens if self.is_tagged else self.tokens_of(np.arange(self.num_documents))

    def tokens_of(self, documents: Int[np.ndarray, " some"]) -> pl.DataFrame:
        """Return the `tokens` of `documents`, without tagging any other."""
        wanted = pl.Series(np.unique(documents), dtype=pl.UInt32)
        if self.is_tagged:
            return self.known_tokens.filter(pl.col("document").is_in(wanted.implode()))
        tokens = self.tagger.tag(self.documents["text"].gather(wanted)).rename({"text": "document"})
        return tokens.with_columns(document=wanted.gather(tokens["document"]))

    @property
    def content_words(self) -> pl.DataFrame:
        """The `document` and `word` of the `tokens` that have a word."""
        return counted_words(self.known_tokens, "post")

    @property
    def word_frequency(self) -> Float[np.ndarray, " word"]:
        """Each word's share of all the words."""
        counts = self.word_counts.sum(axis=0, dtype=np.float64)
        return counts / counts.sum()

    @property
    def words(self) -> Int[np.ndarray, "phrase place"]:
        return self.phrases.words

    @property
    def length(self) -> Int[np.ndarray, " phrase"]:
        return self.phrases.length

    @property
    def time(self) -> Float[np.ndarray, " phrase"]:
        return self.phrases.time

    @property
    def share(self) -> Float[np.ndarray, " phrase"]:
        return self.phrases.share

    @property
    def covariates(self) -> Mapping[str, Shaped[np.ndarray, "phrase ..."]]:
        return self.phrases.covariates

    @property
    def covariate_names(self) -> tuple[str, ...]:
        return tuple(self.covariates)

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

    @property
    def _coding(self) -> "_Coding":
        return _Coding(self.vocabulary, self.clock, self.categories, self.unit, self.merge_forms)

    def _recoded(self, covariates: Sequence[str], **changes: Any) -> "Corpus":
        grouping = Grouping(self.posts, self.documents, self.post_document, self.group_duplicates)
        coding = self._coding._replace(**changes)
        tokens = self.tokens if coding.unit in TAGGED_UNITS else self.known_tokens
        return coding.apply(grouping, tokens, covariates, self.tagger)

    def __repr__(self) -> str:
        return (
            f"Corpus({self.posts.height:,} posts, {self.num_documents:,} documents, "
            f"{self.num_words:,} distinct words, unit={self.unit!r})"
        )


class _Coding(NamedTuple):
    """How words, dates and categories become numbers, and how documents are cut."""

    vocabulary: list[str]
    clock: Clock
    categories: Categories
    unit: Unit
    merge_forms: bool

    def apply(
        self, grouping: Grouping, tokens: pl.DataFrame, covariates: Sequence[str], tagger: Tagger
    ) -> Corpus:
        documents = grouping.documents
        words = counted_words(tokens, self.unit)
        words = words.with_columns(word=self._numbers(words["word"]))
        representatives = grouping.posts[documents["post"] if covariates else []]
        columns = {name: encode_covariate(representatives, name, self.categories) for name in covariates}
        phrases = cut_phrases(
            words.drop_nulls("word"), self.unit, self.clock.read(documents["created_at"]), columns
        )
        return Corpus(
            **grouping._asdict(),
            **self._asdict(),
            known_tokens=tokens,
            phrases=phrases,
            word_counts=phrases.word_counts(len(documents), len(self.vocabulary)),
            tagger=tagger,
        )

    def _numbers(self, words: pl.Series) -> pl.Series:
        word, vocabulary = pl.col("word"), pl.Series("word", self.vocabulary, pl.String)
        if self.merge_forms:
            word, vocabulary = stem(word), vocabulary.to_frame().select(stem(word)).to_series()
        first, spelling = distinct(words)
        return (
            words.gather(first).to_frame().select(word_numbers(word, vocabulary)).to_series().gather(spelling)
        )


def read_tokens(tagger: Tagger, texts: pl.Series, tagged: bool) -> pl.DataFrame:
    """Return the rows of `Tagger.tag` or, unless they must be `tagged`, those of `Tagger.words`."""
    return tagger.tag(texts) if tagged else tagger.words(texts)


def _commonest_first(words: pl.Series, merge_forms: bool) -> list[str]:
    # Common words side by side keep the sampler's look-ups in the processor's cache.
    counts = words.value_counts().sort("count", "word", descending=[True, False])
    if merge_forms:
        by_stem = counts.group_by(stem=stem(pl.col("word"))).agg(
            pl.col("word").first(), pl.col("count").sum()
        )
        counts = by_stem.sort("count", "word", descending=[True, False])
    return counts["word"].to_list()


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}; got {value!r}.")
