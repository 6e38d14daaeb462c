"""The Gibbs chain as a kernel for `numpyro.infer.MCMC`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.infer.mcmc import MCMCKernel
from numpyro.util import is_prng_key

from ppl_tweetsum import runtime
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.inference.engines.alignment import Aligner
from ppl_tweetsum.inference.engines.gibbs import CollapsedGibbs
from ppl_tweetsum.inference.engines.start import first_assignment
from ppl_tweetsum.inference.kernels import chain


class KernelState(NamedTuple):
    z: dict[str, Any]
    chain: chain.State


class GibbsKernel(MCMCKernel):
    """`CollapsedGibbs` for `MCMC`, which then decides the warm-up, the draws and the chains.

    A draw holds the continuous sites, and the topics' mean word probabilities given that draw's
    assignment. The assignment itself is not kept. Pass the draws through `align` before averaging them.
    """

    def __init__(self, model: Callable[..., Any], settings: CollapsedGibbs | None = None) -> None:
        self._model = model
        self._settings = settings or CollapsedGibbs()

    @property
    def sample_field(self) -> str:
        return "z"

    def init(
        self, rng_key: Array, num_warmup: int, init_params: Any, model_args: Any, model_kwargs: Any
    ) -> KernelState:
        # Parallel chains call this while being traced, and checking the model needs real numbers.
        with jax.core.eval_context():
            self._prepare(*model_args, **model_kwargs)
        self._num_warmup = num_warmup
        self._sample_fn = self._step if is_prng_key(rng_key) else jax.vmap(self._step)
        return (self._start if is_prng_key(rng_key) else jax.vmap(self._start))(rng_key)

    def sample(self, state: KernelState, model_args: Any, model_kwargs: Any) -> KernelState:
        return self._sample_fn(state)

    def align(self, samples: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """`MCMC.get_samples()`, grouped by chain or not, with one numbering of the topics in all draws."""
        name = self._declared.structure.topic_words
        aligned = {site: np.array(draws) for site, draws in samples.items()}
        aligner = Aligner(self._declared)
        for draw in np.ndindex(aligned[name].shape[:-2]):
            for site, value in aligner.add({site: draws[draw] for site, draws in aligned.items()})[1].items():
                aligned[site][draw] = value
        return aligned

    def _prepare(self, corpus: Corpus, num_topics: int, **options: Any) -> None:
        self._declared = declare(self._model, corpus, num_topics, **options)
        self._layout = self._settings.lay_out(self._declared, runtime.devices()[:1])

    def _start(self, rng_key: Array) -> KernelState:
        declared, layout = self._declared, self._layout

        def first_slots(seed: np.ndarray) -> np.ndarray:
            generator = np.random.default_rng(np.asarray(seed))
            return layout.to_slots(first_assignment(declared, self._settings.start, generator))

        seed = jax.random.bits(rng_key, (2,))
        slots = jax.pure_callback(first_slots, layout.lanes.rows, seed, vmap_method="sequential")
        state = KernelState({}, chain.initial_state(declared.program, slots, seed))
        return state._replace(z=jax.tree.map(jnp.zeros_like, jax.eval_shape(self._step, state).z))

    def _step(self, state: KernelState) -> KernelState:
        declared, layout = self._declared, jax.tree.map(jnp.asarray, self._layout)
        new, draw = chain.step(
            declared.program, layout, state.chain, self._num_warmup, **self._settings.step_options
        )
        topic_words = declared.mean_topic_words(draw.counts[: declared.corpus.num_words].T)
        return KernelState({**draw.sites, declared.structure.topic_words: topic_words}, new)
