"""A fit's draws in the form that NumPyro's `Predictive` and `log_likelihood` take."""

from collections.abc import Iterator, Mapping, MutableMapping
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.engines.estimate import Estimate
from ppl_tweetsum.inference.engines.variational import NUM_DRAWS

_Dict: Any = dict


class Samples(MutableMapping[str, np.ndarray], _Dict):
    """The draws of every latent and deterministic site, with the chains one after another.

    The engines keep no draws of the topics' words or of the assignment, which are large. Those two are
    drawn from their own posteriors when they are first read, independently of the other sites' draws.
    This is a `dict`, because NumPyro's functions ask for one, but it takes its methods from the mixin.
    """

    def __init__(self, declared: Declared, estimate: Estimate) -> None:
        self._declared, self._estimate = declared, estimate
        self._drawn = {name: np.concatenate(chains) for name, chains in estimate.chains.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self:
            raise KeyError(name)
        if name not in self._drawn:
            ways = self._draw_topic_words, self._draw_assignment
            self._drawn[name] = dict(zip(self._declared.collapsed_sites, ways, strict=True))[name]()
        return self._drawn[name]

    def __setitem__(self, name: str, draws: np.ndarray) -> None:
        self._names[name], self._drawn[name] = None, draws

    def __delitem__(self, name: str) -> None:
        del self._names[name]
        self._drawn.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return name in self._drawn or name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __or__(self, other: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {**self, **other}

    def __repr__(self) -> str:
        return f"Samples({self._count:,} draws of {', '.join(self)})"

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        return dict, (dict(self),)

    def copy(self) -> dict[str, np.ndarray]:
        return dict(self)

    @cached_property
    def _names(self) -> dict[str, None]:
        # A loaded fit must trace its model to name the collapsed sites, so this waits until it is needed.
        return dict.fromkeys([*self._estimate.chains, *self._declared.collapsed_sites])

    @property
    def _count(self) -> int:
        sizes = (np.prod(draws.shape[:2]) for draws in self._estimate.chains.values())
        return int(
            next(sizes, self._estimate.log_joint.size if self._estimate.converged is None else NUM_DRAWS)
        )

    def _draw_topic_words(self) -> Float[np.ndarray, "draw topic word"]:
        declared, estimate, generator = self._declared, self._estimate, np.random.default_rng(0)
        prior = declared.word_prior_at(declared.mean_values(estimate.chains))
        totals = declared.corpus.length @ estimate.phrase_topics + prior.sum(1)
        draws = np.empty((self._count, *prior.shape), np.float32)
        for topic, concentration in enumerate(estimate.topic_words * totals[:, None]):
            draws[:, topic] = generator.dirichlet(concentration, self._count)
        return draws.clip(np.finfo(np.float32).tiny, out=draws)

    def _draw_assignment(self) -> Int[np.ndarray, "draw phrase"]:
        bounds, generator = self._estimate.phrase_topics.cumsum(1), np.random.default_rng(1)
        targets = (generator.random((len(bounds), 1)) * bounds[:, -1:] for _ in range(self._count))
        return np.array([(bounds < target).sum(1) for target in targets], np.int32)


# A transformation gets the draws as a plain dict.
jax.tree_util.register_pytree_node(
    Samples, lambda samples: ([dict(samples)], None), lambda _, parts: parts[0]
)
