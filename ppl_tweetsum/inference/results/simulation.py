"""Data drawn from a model, for prior and posterior predictive checks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np
from numpyro import handlers

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.structure import read_structure
from ppl_tweetsum.inference.compile.tracing import BoundModel


class Simulation(NamedTuple):
    sites: dict[str, np.ndarray]
    """A value for every sample and deterministic site, the observed ones drawn afresh."""
    corpus: Corpus
    """For fitting again: the corpus with the drawn words and covariates. Its times and texts are the old."""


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

    @jax.jit
    def draw(rng_key: jax.Array, given: Mapping[str, Any]) -> dict[str, Any]:
        unobserved = handlers.uncondition(handlers.substitute(bound, data=dict(given)))
        trace = handlers.trace(handlers.seed(unobserved, rng_key)).get_trace(corpus)
        sites = {name: site for name, site in trace.items() if site["type"] in ("sample", "deterministic")}
        observes.update({id(site.get("infer", {}).get("obs")): name for name, site in sites.items()})
        return {name: site["value"] for name, site in sites.items()}

    sites = jax.device_get(draw(jax.random.key(seed), {name: np.asarray(x) for name, x in given.items()}))

    def drawn(data: np.ndarray) -> np.ndarray:
        return sites[observes[id(data)]] if id(data) in observes else data

    phrases = corpus.phrases._replace(
        words=drawn(corpus.words), covariates=jax.tree.map(drawn, corpus.covariates)
    )
    counts = phrases.word_counts(*corpus.word_counts.shape)
    return Simulation(sites, replace(corpus, phrases=phrases, word_counts=counts))
