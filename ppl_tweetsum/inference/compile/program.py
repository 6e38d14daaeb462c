"""A model as the few pure functions that the engines call."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int
from numpyro.distributions import biject_to

from ppl_tweetsum.corpus import Corpus, Phrases
from ppl_tweetsum.inference.compile.staging import Staged, bucket
from ppl_tweetsum.inference.compile.structure import Structure
from ppl_tweetsum.inference.compile.tracing import (
    BoundModel,
    Site,
    Values,
    base_distribution,
    is_circular,
    log_density,
    phrase_log_density,
    placeholder,
)
from ppl_tweetsum.models.decay import AnyArray, TopicPrior

Shapes = tuple[tuple[tuple[int, ...], int | None], ...]
PhraseTerm = Callable[[Phrases, AnyArray, Array], Any]
"""The log density of one phrase's sites but its words, given the phrase, its row and its topic."""


class Latents(NamedTuple):
    """Everything that follows from a position: a vector of all continuous latents, unconstrained."""

    values: Values
    log_prior: Float[Array, ""]
    """The log density of all sites outside the phrase plate but the collapsed ones, with the Jacobian."""
    topic_prior: TopicPrior
    word_prior: Float[Array, "topic word"] | None
    """None unless it depends on a latent site."""
    reported: Values


@dataclass(frozen=True)
class Program:
    """Two programs are equal if they compute the same, so this is a static argument of compiled code."""

    num_topics: int
    num_latents: int
    shapes: Shapes
    """Each latent site's shape within a position, and which of those axes runs over topics, if any."""
    row_size: int
    """How many numbers of the covariates a phrase has, which is a measure of the cost of its term."""
    learned: tuple[str, ...]
    is_hierarchical: bool
    latents_at: Staged
    terms: Staged
    by_table: bool
    """Whether `terms` gives a whole [topic, phrase] table, not the term of one phrase."""
    width: int
    """How many places a phrase has for its words."""
    reads_words: bool
    """Whether the term of one phrase needs its words. If not, a phrase may come without them."""

    def phrase_term(self, values: Values) -> PhraseTerm:
        if self.by_table:
            table = self.terms(values)
            return lambda _phrase, row, topic: sum((site[topic, row] for site in table.values()), 0.0)

        def term(phrase: Phrases, _row: AnyArray, topic: Array) -> Any:
            whole = phrase if self.reads_words else phrase._replace(words=np.zeros(self.width, np.int32))
            return sum(self.terms(values, whole, topic).values(), 0.0)

        return term

    def every_topic(self, values: Values) -> Callable[[Phrases, AnyArray], Array]:
        """Return a function from a block of phrases and their rows to their [topic, phrase] terms."""
        by_phrase = jax.vmap(self.phrase_term(values), (0, 0, None))
        return lambda block, rows: jax.vmap(by_phrase, (None, None, 0))(
            block, rows, jnp.arange(self.num_topics)
        )


def latent_topics(shapes: Shapes) -> Int[np.ndarray, " latent"]:
    """Return the topic that each coordinate of a position belongs to, or -1 for one that all share."""
    by_site = [np.full(shape, -1) if axis is None else np.indices(shape)[axis] for shape, axis in shapes]
    return np.concatenate([np.zeros(0, int), *map(np.ravel, by_site)])


def term_table(program: Program, values: Values, corpus: Corpus) -> Float[np.ndarray, "phrase topic"]:
    """Return the log density of each phrase's sites but its words, under each topic."""
    if not corpus.num_phrases:
        return np.zeros((0, program.num_topics))
    rows = np.arange(bucket(corpus.num_phrases)) % corpus.num_phrases
    return np.asarray(_every_topic(program, values, corpus.phrases.take(rows), rows)).T[: corpus.num_phrases]


@partial(jax.jit, static_argnums=0)
def _every_topic(program: Program, values: Values, phrases: Phrases, rows: Array) -> Array:
    return program.every_topic(values)(phrases, rows)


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
            free = pieces[site["name"]].reshape(structure.unconstrained[site["name"]])
            if is_circular(site):
                # As a bounded interval, the circle would have a wall at ±π.
                return jnp.remainder(free + math.pi, 2 * math.pi) - math.pi
            transform = biject_to(site["fn"].support)
            value = transform(free)
            jacobians.append(jnp.sum(transform.log_abs_det_jacobian(free, value)))
            return value

        trace = model.run(corpus, constrain)
        densities = [jnp.sum(log_density(trace[name])) for name in structure.global_sites]
        word_prior = base_distribution(trace[structure.topic_words]).concentration
        by_word = model.num_topics, corpus.num_words
        return Latents(
            values={name: trace[name]["value"] for name in pieces},
            log_prior=sum(densities + jacobians, jnp.zeros(())),
            topic_prior=trace[structure.assignment]["fn"].prior,
            word_prior=jnp.broadcast_to(word_prior, by_word) if structure.learns_word_prior else None,
            reported={name: jnp.asarray(trace[name]["value"]) for name in structure.possible_axes},
        )

    def one_phrase(values: Values, phrase: Phrases, topic: Array) -> dict[str, Array]:
        alone = corpus.with_phrases(phrase.take(None))
        return {name: x[0] for name, x in site_terms(model, structure, alone, values, topic[None]).items()}

    def table(values: Values) -> dict[str, Array]:
        def one_topic(topic: Array) -> dict[str, Array]:
            return site_terms(model, structure, corpus, values, jnp.full(corpus.num_phrases, topic))

        return jax.vmap(one_topic)(jnp.arange(model.num_topics))

    def free_axis(name: str) -> int | None:
        # A simplex over topics has one coordinate fewer than topics, and none of them is a topic's own.
        axis, shape = structure.possible_axes[name][0], structure.unconstrained[name]
        return axis if axis is not None and shape[axis : axis + 1] == (model.num_topics,) else None

    examples: tuple[Any, ...] = () if by_table else (corpus.phrases.take(0), np.int32(0))
    terms = Staged(
        table if by_table else one_phrase, structure.latents, *examples, is_shipped=model.is_shipped
    )
    return Program(
        num_topics=model.num_topics,
        num_latents=sum(sizes),
        shapes=tuple((shape, free_axis(name)) for name, shape in structure.unconstrained.items()),
        row_size=sum(values[0].size for values in corpus.covariates.values()),
        learned=structure.learned,
        is_hierarchical=structure.is_hierarchical,
        latents_at=Staged(latents_at, np.zeros(sum(sizes)), is_shipped=model.is_shipped),
        terms=terms,
        width=corpus.words.shape[1],
        reads_words=not by_table and terms.reads(structure.latents, *examples)[1].words,
        by_table=by_table,
    )
