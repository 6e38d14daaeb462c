"""A model as the few pure functions that the engines call."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from numpyro.distributions import biject_to

from ppl_tweetsum.corpus import Corpus, Phrases
from ppl_tweetsum.inference.compile.staging import Staged
from ppl_tweetsum.inference.compile.structure import Structure
from ppl_tweetsum.inference.compile.tracing import (
    BoundModel,
    Site,
    Values,
    log_density,
    phrase_log_density,
    placeholder,
)
from ppl_tweetsum.models.decay import AnyArray, TopicPrior

PhraseTerm = Callable[[Phrases, AnyArray, Array], Any]
"""The log density of one phrase's sites but its words, given the phrase, its row and its topic."""


class Latents(NamedTuple):
    """Everything that follows from a position: a vector of all continuous latents, unconstrained."""

    values: Values
    log_prior: Float[Array, ""]
    """The log density of all sites outside the phrase plate but the collapsed ones, with the Jacobian."""
    topic_prior: TopicPrior
    reported: Values


@dataclass(frozen=True)
class Program:
    """Two programs are equal if they compute the same, so this is a static argument of compiled code."""

    num_topics: int
    num_latents: int
    learned: tuple[str, ...]
    latents_at: Staged
    terms: Staged
    by_table: bool
    """Whether `terms` gives a whole [topic, phrase] table, not the term of one phrase."""

    def phrase_term(self, values: Values) -> PhraseTerm:
        if self.by_table:
            table = self.terms(values)
            return lambda _phrase, row, topic: sum((site[topic, row] for site in table.values()), 0.0)
        return lambda phrase, _row, topic: sum(self.terms(values, phrase, topic).values(), 0.0)

    def every_topic(self, values: Values) -> Callable[[Phrases, AnyArray], Array]:
        """Return a function from a block of phrases and their rows to their [topic, phrase] terms."""
        by_phrase = jax.vmap(self.phrase_term(values), (0, 0, None))
        return lambda block, rows: jax.vmap(by_phrase, (None, None, 0))(
            block, rows, jnp.arange(self.num_topics)
        )


def site_terms(
    model: BoundModel, structure: Structure, corpus: Corpus, values: Values, assignment: Array
) -> dict[str, Float[Array, " phrase"]]:
    """Return the log densities of the phrase plate's sites, but for the words."""
    trace = model.run_at(corpus, values, assignment)
    return {name: phrase_log_density(trace[name], corpus.num_phrases) for name in structure.phrase_sites}


def stage_program(model: BoundModel, structure: Structure, by_table: bool) -> Program:
    """Stage the model on one phrase at a time, or `by_table` on the whole corpus for each topic."""
    corpus = structure.corpus
    sizes = [math.prod(shape) for shape in structure.unconstrained.values()]

    def latents_at(position: Array) -> Latents:
        pieces = dict(zip(structure.unconstrained, jnp.split(position, np.cumsum(sizes)), strict=False))
        jacobians = []

        def constrain(site: Site) -> Array:
            if site["name"] not in pieces:
                return placeholder(site)
            transform = biject_to(site["fn"].support)
            free = pieces[site["name"]].reshape(structure.unconstrained[site["name"]])
            value = transform(free)
            jacobians.append(jnp.sum(transform.log_abs_det_jacobian(free, value)))
            return value

        trace = model.run(corpus, constrain)
        densities = [jnp.sum(log_density(trace[name])) for name in structure.global_sites]
        return Latents(
            values={name: trace[name]["value"] for name in pieces},
            log_prior=sum(densities + jacobians, jnp.zeros(())),
            topic_prior=trace[structure.assignment]["fn"].prior,
            reported={name: trace[name]["value"] for name in structure.topic_axes},
        )

    def one_phrase(values: Values, phrase: Phrases, topic: Array) -> dict[str, Array]:
        alone = corpus.with_phrases(phrase.take(None))
        return {name: x[0] for name, x in site_terms(model, structure, alone, values, topic[None]).items()}

    def table(values: Values) -> dict[str, Array]:
        def one_topic(topic: Array) -> dict[str, Array]:
            return site_terms(model, structure, corpus, values, jnp.full(corpus.num_phrases, topic))

        return jax.vmap(one_topic)(jnp.arange(model.num_topics))

    examples: tuple[Any, ...] = () if by_table else (corpus.phrases.take(0), np.int32(0))
    return Program(
        num_topics=model.num_topics,
        num_latents=sum(sizes),
        learned=structure.learned,
        latents_at=Staged(latents_at, np.zeros(sum(sizes), np.float32)),
        terms=Staged(table if by_table else one_phrase, structure.latents, *examples),
        by_table=by_table,
    )
