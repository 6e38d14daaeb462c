"""The density of the continuous latents given the phrases' topics, with its gradient."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import betaln
from jaxtyping import Bool, Float

from ppl_tweetsum.corpus import Phrases
from ppl_tweetsum.inference.compile.program import Latents, Program
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.topic_terms import Slopes, Topics, assignment_terms
from ppl_tweetsum.inference.kernels.word_terms import Counts

Position = Float[Array, " latent"]


class Point(NamedTuple):
    """The log density at a position. Its terms are kept apart: float32 cannot subtract two long sums."""

    position: Position
    shared: Float[Array, " term"]
    """The log prior, and then, if the word prior is learned, the words' terms that depend on it."""
    by_phrase: Float[Array, "step lane"]
    gradient: Position
    slopes: Slopes


class Density(NamedTuple):
    """The density given the phrases' `topics`: an assignment, or probabilities to average over."""

    program: Program
    layout: Layout
    topics: Topics
    counts: Counts
    """Those of the assignment, or of a draw from the probabilities."""

    def at(self, position: Position) -> Point:
        # A fixed topic prior has no say in where the latents go, and only `value` adds its terms.
        topics, slopes = self._topic_terms(position) if self.program.learned else (0.0, {})

        def terms(position: Position) -> tuple[Array, Array, Array]:
            latents = self.program.latents_at(position)
            linear = sum(score @ getattr(latents.topic_prior, name) for name, (score, _) in slopes.items())
            return self._shared_terms(latents), self._site_terms(latents), jnp.asarray(linear, float)

        (shared, sites, _), pull_back = jax.vjp(terms, position)
        # Every device has the shared terms, and the devices' gradients are added up.
        once = jnp.ones(()) / self.layout.total(1)
        gradient = pull_back((jnp.full_like(shared, once), jnp.ones_like(sites), once))[0]
        return Point(position, shared, sites + topics, self.layout.total(gradient), slopes)

    def gradient_near(self, point: Point, offset: Position) -> Position:
        """Return the gradient at an offset from `point`. It takes the topic prior's part as quadratic."""
        centre = self.program.latents_at(point.position).topic_prior

        def density(position: Position) -> Array:
            latents = self.program.latents_at(position)
            shared = self._shared_terms(latents).sum()
            for name, (score, information) in point.slopes.items():
                change = getattr(latents.topic_prior, name) - getattr(centre, name)
                shared += score @ change - information @ change**2 / 2
            return self._site_terms(latents).sum() + shared / self.layout.total(1)

        return self.layout.total(jax.grad(density)(point.position + offset))

    def value(self, point: Point) -> Float[Array, ""]:
        """Return the log density without the words' part, which the host adds in float64."""
        terms = point.by_phrase
        if not self.program.learned:
            later = self._replace(topics=self.layout.after(point.shared, self.topics))
            terms += later._topic_terms(point.position)[0]
        return point.shared[0] + self.layout.total(terms.sum())

    def is_finite(self, point: Point) -> Bool[Array, ""]:
        return jnp.isfinite(point.shared[0] + self.layout.total(point.by_phrase.sum()))

    def gain(self, start: Point, end: Point) -> Float[Array, ""]:
        return (end.shared - start.shared).sum() + self.layout.total((end.by_phrase - start.by_phrase).sum())

    def _site_terms(self, latents: Latents) -> Float[Array, "step lane"]:
        lanes = self.layout.lanes
        if self._is_assignment:
            term = jax.vmap(jax.vmap(self.program.phrase_term(latents.values)))
            return jnp.where(lanes.live, term(lanes.phrases, lanes.rows, self.topics), 0)
        every_topic = self.program.every_topic(latents.values)

        @partial(jax.checkpoint, prevent_cse=False)
        def of_step(step: tuple[Phrases, Array, Array]) -> Array:
            phrases, rows, shares = step
            return jnp.where(shares > 0, shares * every_topic(phrases, rows), 0).sum(0)

        # A few steps at a time stay in the cache, but each batch adds up a gradient of all that it reads.
        read = self.topics.size if self.program.by_table else self.program.num_latents
        steps = lanes.phrases, lanes.rows, self.topics
        return lax.map(of_step, steps, batch_size=read // self.topics[0].size or None)

    def _shared_terms(self, latents: Latents) -> Float[Array, " term"]:
        if (prior := latents.word_prior) is None:
            return latents.log_prior[None]
        counts = self.counts[self.layout.lexicon.numbers[: prior.shape[1]]].T.astype(float)

        def log_beta(counts: Array, prior: Array) -> Array:
            # Up to a constant this is lgamma(prior) − lgamma(counts + prior), without its loss of digits.
            return jnp.where(counts > 0, betaln(jnp.where(counts > 0, counts, 1), prior), 0)

        by_topic, by_word = log_beta(counts.sum(1), prior.sum(1)), -log_beta(counts, prior).sum(0)
        return jnp.hstack([latents.log_prior, by_topic, by_word])

    def _topic_terms(self, position: Position) -> tuple[Float[Array, "step lane"], Slopes]:
        prior = self.program.latents_at(position).topic_prior
        return assignment_terms(self.layout, prior, self.topics, self.program.learned)

    @property
    def _is_assignment(self) -> bool:
        return self.topics.ndim == 2
