"""A fit's draws in the form that NumPyro's `Predictive` and `log_likelihood` take."""

from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.engines.estimate import Estimate

_Dict: Any = dict


class Samples(Mapping[str, np.ndarray], _Dict):
    """The draws of every latent and deterministic site, with the chains one after another.

    The engines keep no draws of the topics' words or of the assignment, which are large. Those two are
    drawn from their own posteriors when they are first read, independently of the other sites' draws.
    This is a `dict`, because NumPyro's functions ask for one, but it takes its methods from `Mapping`.
    """

    def __init__(self, declared: Declared, estimate: Estimate) -> None:
        self._declared, self._estimate = declared, estimate
        self._drawn = {name: np.concatenate(chains) for name, chains in estimate.chains.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._drawn:
            ways = self._draw_topic_words, self._draw_assignment
            self._drawn[name] = dict(zip(self._declared.collapsed_sites, ways, strict=False))[name]()
        return self._drawn[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._estimate.chains, *self._declared.collapsed_sites])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Samples({self._count:,} draws of {', '.join(self)})"

    def __reduce__(self) -> tuple[type, tuple[dict[str, np.ndarray]]]:
        return dict, (dict(self),)

    def copy(self) -> dict[str, np.ndarray]:
        return dict(self)

    @property
    def _count(self) -> int:
        sizes = (np.prod(draws.shape[:2]) for draws in self._estimate.chains.values())
        return int(next(sizes, self._estimate.log_joint.size))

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
