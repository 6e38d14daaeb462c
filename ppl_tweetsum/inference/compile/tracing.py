"""Running a model function with chosen values, and reading densities off its trace."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpyro
from jax import Array
from jaxtyping import Float
from numpyro import handlers
from numpyro.distributions import Distribution, ExpandedDistribution, Independent, biject_to, constraints

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.inference.compile.lowered import is_ours
from ppl_tweetsum.models import DecayingTopics

Site = Mapping[str, Any]
Trace = Mapping[str, Site]
Values = Mapping[str, Array]
PHRASE_PLATE = "phrase"


@dataclass(frozen=True, eq=False)
class BoundModel:
    """A model function with every argument but the corpus."""

    function: Callable[..., Any]
    num_topics: int
    options: Mapping[str, Any]

    def __call__(self, corpus: Corpus) -> Any:
        return self.function(corpus, self.num_topics, **self.options)

    @property
    def is_shipped(self) -> bool:
        """Whether all of its code is this package's."""
        return is_ours(self.function)

    def run(self, corpus: Corpus, fill: Callable[[Site], Any]) -> Trace:
        """Trace the model, giving each latent site the value `fill(site)` and marking it `latent`."""

        def fill_latent(site: dict[str, Any]) -> Any:
            site["latent"] = site["type"] == "sample" and site["value"] is None
            if site["latent"]:
                return fill(site)
            # A site may be conditioned on a NumPy array, which the assignment could not index.
            is_global = site["type"] == "sample" and plate_dim(site, PHRASE_PLATE) is None
            return jnp.asarray(site["value"]) if is_global else None

        with handlers.block(), numpyro.validation_enabled(False):
            return handlers.trace(handlers.substitute(self, substitute_fn=fill_latent)).get_trace(corpus)

    def run_at(self, corpus: Corpus, values: Values, assignment: Array | None = None) -> Trace:
        """Trace the model at the given values, with placeholders for the latent sites that have none."""

        def fill(site: Site) -> Array:
            if assignment is not None and isinstance(site["fn"], DecayingTopics):
                return assignment
            return values[site["name"]] if site["name"] in values else placeholder(site)

        return self.run(corpus, fill)


def placeholder(site: Site) -> Array:
    """Return a value of the right shape and type, for a site on which the result does not depend."""
    return jnp.zeros(site_shape(site), int if site["fn"].support.is_discrete else float)


def site_shape(site: Site) -> tuple[int, ...]:
    return site["fn"].shape(site["kwargs"].get("sample_shape", ()))


def unconstrained_shape(site: Site) -> tuple[int, ...]:
    return biject_to(site["fn"].support).inverse_shape(site_shape(site))


def base_support(site: Site) -> constraints.Constraint:
    """Return the support of one entry, or one event, of the site."""
    support = site["fn"].support
    while isinstance(support, constraints.independent):
        support = support.base_constraint
    return support


def is_circular(site: Site) -> bool:
    return base_support(site) is constraints.circular


def base_distribution(site: Site) -> Distribution:
    """Return the site's distribution without the wrappers that plates and `to_event` put around it."""
    distribution = site["fn"]
    while isinstance(distribution, ExpandedDistribution | Independent):
        distribution = distribution.base_dist
    return distribution


def plate_dim(site: Site, plate: str) -> int | None:
    return next((frame.dim for frame in site["cond_indep_stack"] if frame.name == plate), None)


def log_density(site: Site) -> Array:
    with numpyro.validation_enabled(False):
        density = site["fn"].log_prob(site["value"])
    return density if site["scale"] is None else site["scale"] * density


def phrase_log_density(site: Site, num_phrases: int) -> Float[Array, " phrase"]:
    """Return the log density of a site in the phrase plate, summed over its other plates."""
    by_phrase = jnp.moveaxis(log_density(site), plate_dim(site, PHRASE_PLATE) or -1, 0)
    return jnp.broadcast_to(by_phrase.reshape(len(by_phrase), -1).sum(1), num_phrases)
