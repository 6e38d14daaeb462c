"""The density of the continuous latents given the phrases' topics, with its gradient."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import betaln
from jaxtyping import Float, Int

from ppl_tweetsum.inference.compile.program import Latents, Program
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.topic_terms import assignment_log_density, one_hot, topic_weights
from ppl_tweetsum.inference.kernels.word_terms import Assignment
from ppl_tweetsum.models.decay import TopicPrior

Position = Float[Array, " latent"]
Slopes = dict[str, tuple[Float[Array, " topic"], Float[Array, " topic"]]]


class Point(NamedTuple):
    """The log density at a position. Its terms are kept apart: float32 cannot subtract two long sums."""

    position: Position
    shared: Float[Array, " term"]
    """The log prior, and then, if the word prior is learned, the words' terms that depend on it."""
    by_phrase: Float[Array, "step lane"]
    gradient: Position
    slopes: Slopes
    """For each learned field of the topic prior, the assignment's score and Fisher information."""


class Density(NamedTuple):
    """The density given the phrases' `topics`: an assignment, or probabilities to average over."""

    program: Program
    layout: Layout
    topics: Assignment | Float[Array, "step topic lane"]
    counts: Int[Array, "word topic"]
    """Those of the assignment, or of a draw from the probabilities."""

    def at(self, position: Position) -> Point:
        topics, slopes = self._topic_terms(self.program.latents_at(position).topic_prior)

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
        return point.shared[0] + self.layout.total(point.by_phrase.sum())

    def gain(self, start: Point, end: Point) -> Float[Array, ""]:
        return (end.shared - start.shared).sum() + self.layout.total((end.by_phrase - start.by_phrase).sum())

    def _site_terms(self, latents: Latents) -> Float[Array, "step lane"]:
        lanes = self.layout.lanes
        if self._is_assignment:
            term = jax.vmap(jax.vmap(self.program.phrase_term(latents.values)))
            return jnp.where(lanes.live, term(lanes.phrases, lanes.rows, self.topics), 0)
        terms = jax.vmap(self.program.every_topic(latents.values))(lanes.phrases, lanes.rows)
        return jnp.where(self.topics > 0, self.topics * terms, 0).sum(1)

    def _shared_terms(self, latents: Latents) -> Float[Array, " term"]:
        if (prior := latents.word_prior) is None:
            return latents.log_prior[None]
        counts = self.counts[self.layout.lexicon.numbers[: prior.shape[1]]].T.astype(float)

        def log_beta(counts: Array, prior: Array) -> Array:
            # Up to a constant this is lgamma(prior) − lgamma(counts + prior), without its loss of digits.
            return jnp.where(counts > 0, betaln(jnp.where(counts > 0, counts, 1), prior), 0)

        by_topic, by_word = log_beta(counts.sum(1), prior.sum(1)), -log_beta(counts, prior).sum(0)
        return jnp.hstack([latents.log_prior, by_topic, by_word])

    @property
    def _is_assignment(self) -> bool:
        return self.topics.ndim == 2

    def _topic_terms(self, prior: TopicPrior) -> tuple[Float[Array, "step lane"], Slopes]:
        layout, live = self.layout, self.layout.lanes.live
        chosen = one_hot(self.topics, self.program.num_topics) if self._is_assignment else self.topics
        weights = topic_weights(layout, prior, chosen)
        slopes = {}
        for name in self.program.learned:
            # Topic k's parameter moves x[k] alone, so one forward pass carries every topic's derivative.
            def weights_at(value: Array, name: str = name) -> Array:
                return topic_weights(layout, prior._replace(**{name: value}), chosen)

            value = getattr(prior, name)
            weights, derivative = jax.jvp(weights_at, (value,), (jnp.ones_like(value),))
            own, overall = derivative / weights, derivative / weights.sum(1, keepdims=True) * live[:, None]
            own *= live[:, None]
            score, squared = chosen * own - overall, chosen * own * (own - 2 * overall) + overall**2
            slopes[name] = layout.total((score.sum((0, 2)), squared.sum((0, 2))))
        if self._is_assignment:
            return jnp.log((weights * chosen).sum(1) / weights.sum(1)) * live, slopes
        return assignment_log_density(layout, weights, chosen), slopes
