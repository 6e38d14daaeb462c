"""The signs that a document answers a question, found in three passes that each read fewer documents.

Words and kinds of news make a shortlist, a sentence encoder compares that with the question, and a reranker
reads the best of it beside the question. So the networks' work does not grow with the event.
"""

from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.classifier import classify
from ppl_tweetsum.classifier.labels import KINDS
from ppl_tweetsum.classifier.pretrained.bert import embed, rerank
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.keywords import Keywords
from ppl_tweetsum.text.words import MENTION, clean, guess_language

# `benchmarks/questions.py --fit` prints these two sets of weights.
SHORTLIST_WEIGHTS = {"words": 13.6, "kinds": 3.7, "wanted": 1.4}
WEIGHTS = {"reranked": 0.61, "nearness": 4.9, "development": 15.9, "kinds": 3.1, "wanted": 1.1}
RERANKED_BY_NEARNESS = 20.6, -16.6
"""The slope and intercept of a cautious guess at the reranker's score, for a post that it cannot read."""

NUM_SHORTLISTED, NUM_RERANKED = 600, 50
WORDS_WEIGHT = 3.0
"""The reranker favours the question's own words, so they count in the choice of what it reads."""
CROWDING_COST = 1.0
"""What a document loses in a pass for each factor of e in its rank within its development."""

_embedded: WeakKeyDictionary[Corpus, dict[int, np.ndarray]] = WeakKeyDictionary()
"""A further question about one corpus reuses its documents' vectors."""


def first_signs(
    corpus: Corpus, grouping: Grouping, claims: Claims, settings: Settings, keywords: Keywords
) -> pl.DataFrame:
    """Return a row for each `document`, with its `topic` and the signs that need no published network.

    - `words`: its share of the keywords.
    - `kinds`: the cosine between the classifier's kinds of news for it and for the question.
    - `wanted`: the logarithm of the chance that it is a report, or an opinion if those are preferred.
    """
    asked = classify(pl.Series([settings.focus])).posts
    wanted = claims.news if settings.prefer == "facts" else claims.posts["is_opinion"].to_numpy()
    return pl.DataFrame(
        {
            "document": np.arange(corpus.num_documents),
            "topic": grouping.members.argmax(axis=1),
            "words": keywords.share,
            "kinds": _kinds(claims.posts) @ _kinds(asked)[0],
            "wanted": np.log(wanted + 0.02),
        }
    )


def signs_of_answers(
    corpus: Corpus, grouping: Grouping, claims: Claims, settings: Settings, keywords: Keywords
) -> pl.DataFrame:
    """Return the `first_signs` and these, which are null outside the shortlist.

    - `nearness`: the cosine between the encoder's vectors for the document and for the question.
    - `development`: how much nearer than the others the reports of its development are.
    - `reranked`: the reranker's score if the document `is_read`, and else a guess from its nearness.
    """
    question, signs = str(settings.focus), first_signs(corpus, grouping, claims, settings, keywords)
    short = signs.filter(_is_among_best(weighted(SHORTLIST_WEIGHTS), NUM_SHORTLISTED))
    documents, weights = short["document"].to_numpy(), short["wanted"].exp().to_numpy()
    nearness, members = _vectors(corpus, documents) @ embed([question])[0], grouping.members[documents]
    by_development = ((nearness - nearness.mean()) * weights) @ members / (weights @ members + 1)
    short = short.with_columns(
        nearness=nearness,
        development=members @ by_development / grouping.num_draws,
        reranked=np.polyval(RERANKED_BY_NEARNESS, nearness),
    ).with_columns(is_read=_is_among_best(weighted(WEIGHTS | {"words": WORDS_WEIGHT}), NUM_RERANKED))
    read = short.filter("is_read")
    texts = _prose(corpus, read["document"].to_numpy())
    scores = rerank(question, texts.to_list())
    is_english = _is_english(texts) & _is_english(pl.Series([question]))
    read = read.with_columns(reranked=np.where(is_english, scores, np.maximum(scores, read["reranked"])))
    short = short.update(read, "document").drop(signs.columns[1:])
    return signs.join(short, "document", "left", maintain_order="left")


def weighted(weights: dict[str, float]) -> pl.Expr:
    """Return the weighted sum of the named signs."""
    return pl.sum_horizontal((pl.col(name) * weight for name, weight in weights.items()), ignore_nulls=False)


def _is_among_best(score: pl.Expr, count: int) -> pl.Expr:
    crowding = score.rank("ordinal", descending=True).over("topic").log()
    return (score - CROWDING_COST * crowding).rank("ordinal", descending=True) <= count


def _vectors(corpus: Corpus, documents: Int[np.ndarray, " some"]) -> Float[np.ndarray, "some width"]:
    known = _embedded.setdefault(corpus, {})
    if len(new := np.setdiff1d(documents, list(known))):
        known |= zip(new, embed(_prose(corpus, new).to_list()), strict=True)
    return np.array([known[document] for document in documents])


def _prose(corpus: Corpus, documents: Int[np.ndarray, " some"]) -> pl.Series:
    return corpus.documents[documents].select(clean(pl.col("text").str.replace_all(MENTION, " "))).to_series()


def _is_english(texts: pl.Series) -> Bool[np.ndarray, " text"]:
    return pl.select(guess_language(pl.lit(texts)).fill_null("en") == "en").to_series().to_numpy()


def _kinds(posts: pl.DataFrame) -> Float[np.ndarray, "post kind"]:
    kinds = posts.select(KINDS).to_numpy()
    return kinds / np.maximum(np.linalg.norm(kinds, axis=1, keepdims=True), 1e-9)
