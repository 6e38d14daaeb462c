"""Data drawn from a model, for prior and posterior predictive checks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np
import polars as pl
from jaxtyping import Int
from numpyro import handlers

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.corpus.covariates import decode_covariate
from ppl_tweetsum.corpus.phrases import NO_WORD
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.structure import read_structure
from ppl_tweetsum.inference.compile.tracing import BoundModel


class Simulation(NamedTuple):
    sites: dict[str, np.ndarray]
    """A value for every sample and deterministic site, the observed ones drawn afresh."""
    corpus: Corpus
    """The corpus with the drawn words as its texts, and with the drawn covariates. Its times are the old."""


def simulate(
    model: Callable[..., Any],
    corpus: Corpus,
    num_topics: int,
    *,
    seed: int = 0,
    given: Mapping[str, Any] | None = None,
    **options: Any,
) -> Simulation:
    """Draw from `model(corpus, num_topics, **options)`, with the sites in `given` held at those values.

    The corpus lends its timestamps, its phrases' lengths and its vocabulary.
    """
    bound, given = BoundModel(model, num_topics, options), given or {}
    structure = read_structure(bound, corpus)
    corpus = structure.corpus
    if unknown := given.keys() - {*structure.latents, structure.topic_words, structure.assignment}:
        raise InputError(f"The model has no latent site {min(unknown)!r} to be given.")
    observes: dict[int, str] = {}
    observing_topics: list[str] = []

    @jax.jit
    def draw(rng_key: jax.Array, given: Mapping[str, Any]) -> dict[str, Any]:
        unobserved = handlers.uncondition(handlers.substitute(bound, data=dict(given)))
        trace = handlers.trace(handlers.seed(unobserved, rng_key)).get_trace(corpus)
        sites = {name: site for name, site in trace.items() if site["type"] in ("sample", "deterministic")}
        data = {name: site.get("infer", {}).get("obs") for name, site in sites.items()}
        observes.update({id(x): name for name, x in data.items() if isinstance(x, np.ndarray)})
        observing_topics.extend(name for name, x in data.items() if x is trace[structure.assignment]["value"])
        return {name: site["value"] for name, site in sites.items()}

    first_key, second_key = jax.random.split(jax.random.key(seed))
    sites = draw(first_key, {name: np.asarray(x) for name, x in given.items()})
    if observing_topics and structure.assignment not in given:
        # A site that observes the assignment, as a prevalence regression does, is what draws it.
        held = {name: sites[name] for name in (*structure.latents, structure.topic_words)}
        topics = sites[observing_topics[0]]
        sites = draw(second_key, held | dict.fromkeys((structure.assignment, observing_topics[0]), topics))
    sites = jax.device_get(sites)
    covariates = {name: sites[observes[id(x)]] for name, x in corpus.covariates.items() if id(x) in observes}
    return Simulation(sites, _rewritten(corpus, sites[observes[id(corpus.words)]], covariates))


def _rewritten(
    corpus: Corpus, words: Int[np.ndarray, "phrase place"], covariates: Mapping[str, np.ndarray]
) -> Corpus:
    """Put drawn words and covariates into the tokens and the posts too, from which other cuts are made."""
    phrases = corpus.phrases._replace(words=words, covariates={**corpus.covariates, **covariates})
    is_modelled = pl.col("word").is_in(pl.Series(corpus.vocabulary).implode())
    if corpus.unit == "noun_phrase":
        is_modelled &= pl.col("noun_phrase").is_not_null()
    spelled = pl.Series(corpus.vocabulary).gather(words[words != NO_WORD])
    tokens = corpus.tokens.filter(is_modelled).with_columns(
        word=spelled, token=spelled, lemma=spelled, space=True
    )
    joined = tokens.group_by("document").agg(pl.col("word").str.join(" "))
    texts = pl.repeat("", corpus.num_documents, eager=True).scatter(joined["document"], joined["word"])
    # A post takes the value of its document's first phrase. No model sees a post without words.
    rows = np.searchsorted(phrases.document, corpus.post_document).clip(max=corpus.num_phrases - 1)
    columns = [decode_covariate(values[rows], name, corpus.categories) for name, values in covariates.items()]
    return replace(
        corpus,
        posts=corpus.posts.with_columns(*columns, text=texts.gather(corpus.post_document)),
        documents=corpus.documents.with_columns(text=texts),
        known_tokens=tokens,
        phrases=phrases,
        word_counts=phrases.word_counts(corpus.num_documents, corpus.num_words),
    )
