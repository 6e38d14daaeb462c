"""The Gibbs chain as a kernel for `numpyro.infer.MCMC`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID, uuid4

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import UInt
from numpyro.infer.mcmc import MCMCKernel
from numpyro.primitives import Messenger
from numpyro.util import is_prng_key

from ppl_tweetsum import runtime
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError
from ppl_tweetsum.inference.compile.declared import Declared, declare, mean_topic_words
from ppl_tweetsum.inference.compile.symmetry import reorder
from ppl_tweetsum.inference.compile.tracing import BoundModel, Values
from ppl_tweetsum.inference.engines.alignment import Aligner
from ppl_tweetsum.inference.engines.gibbs import CollapsedGibbs
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.layout import Layout

# With `jit_model_args`, MCMC passes the model's arguments through compiled code.
jax.tree_util.register_static(Corpus)


@jax.tree_util.register_static
@dataclass(frozen=True)
class _Problem:
    """A model with its arguments. As part of the state, it makes MCMC compile again when they change."""

    model: BoundModel = field(compare=False)
    corpus: Corpus = field(compare=False)
    settings: CollapsedGibbs = field(compare=False)
    num_warmup: int = field(compare=False)
    identity: UUID = field(default_factory=uuid4)

    @cached_property
    def declared(self) -> Declared:
        # Parallel chains ask for this while being traced, and checking the model needs real numbers.
        with jax.core.eval_context():
            return declare(self.model.function, self.corpus, self.model.num_topics, **self.model.options)

    @cached_property
    def layout(self) -> Layout:
        return self.settings.lay_out(self.declared, runtime.devices()[:1])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("declared", "layout")}


class _ComparableScales(Messenger):
    """ArviZ makes each site's scale part of a cache key, and JAX 0.12 cannot compare keys with arrays."""

    class _Scale(np.ndarray):
        def __eq__(self, other: Any) -> Any:
            return np.array_equal(np.asarray(self), np.asarray(other))

    def process_message(self, msg: dict[Any, Any]) -> None:
        for holder, key in ((msg, "scale"), (msg.get("plate_to_scale", {}), None)):
            if isinstance(holder.get(key), np.ndarray):
                holder[key] = holder[key].view(self._Scale)


class KernelState(NamedTuple):
    z: Values
    rng_key: Array
    chain: chain.State
    problem: _Problem


class GibbsKernel(MCMCKernel):
    """`CollapsedGibbs` for `MCMC`, which then decides the warm-up, the draws and the chains.

    A draw holds the continuous sites, the assignment, and the topics' mean word probabilities given that
    assignment. Pass the draws through `align` before averaging them. `init_params` has every continuous
    latent site, unconstrained, as for NumPyro's own kernels.
    """

    def __init__(self, model: Callable[..., Any], settings: CollapsedGibbs | None = None) -> None:
        self._model = model
        self._settings = settings or CollapsedGibbs()
        self._arguments: tuple[Any, ...] = ()

    @property
    def model(self) -> Callable[..., Any]:
        """The model, which ArviZ traces for the names of its plates and for its log likelihood."""
        return _ComparableScales(self._model)

    @property
    def sample_field(self) -> str:
        return "z"

    def init(
        self, rng_key: Array, num_warmup: int, init_params: Values | None, model_args: Any, model_kwargs: Any
    ) -> KernelState:
        # Sequential chains each call this, and their states must have one structure.
        arguments = num_warmup, *model_args, *model_kwargs, *model_kwargs.values()
        if list(map(id, arguments)) != list(map(id, self._arguments)):
            self._arguments, self._problem = arguments, self._pose(num_warmup, *model_args, **model_kwargs)
        seeds = jax.random.key_data(rng_key)
        if is_prng_key(rng_key):
            return _first_state(self._problem, self._start(seeds), rng_key, init_params)
        starts = jax.tree.map(lambda *parts: jnp.stack(parts), *map(self._start, seeds))
        return jax.vmap(_first_state)(self._problem, starts, rng_key, init_params)

    def sample(self, state: KernelState, model_args: Any, model_kwargs: Any) -> KernelState:
        return (_step if is_prng_key(state.rng_key) else jax.vmap(_step))(state)

    def align(self, samples: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Give the draws of `MCMC.get_samples()`, grouped by chain or not, one numbering of the topics."""
        declared = self._problem.declared
        topic_words, assignment = declared.collapsed_sites
        *batch, num_phrases = np.shape(samples[assignment])
        draws = {name: np.array(x).reshape(-1, *np.shape(x)[len(batch) :]) for name, x in samples.items()}
        aligner, axes = (
            Aligner(num_phrases, declared.kinds, len(draws[assignment])),
            {**declared.topic_axes, topic_words: 0},
        )
        for number, topics in enumerate(draws[assignment]):
            order = aligner.add(topics)
            topics[:] = np.argsort(order)[topics]
            for name, value in reorder({name: draws[name][number] for name in axes}, axes, order).items():
                draws[name][number] = value
        return {name: x.reshape(*batch, *x.shape[1:]) for name, x in declared.derive(draws).items()}

    def _pose(self, num_warmup: int, /, corpus: Corpus, num_topics: int, **options: Any) -> _Problem:
        return _Problem(BoundModel(self._model, num_topics, options), corpus, self._settings, num_warmup)

    def _start(self, seed: UInt[Array, " 2"]) -> chain.State:
        problem = self._problem

        def best(seed: Any) -> chain.State:
            with jax.core.eval_context():
                return self._settings.first_state(
                    problem.declared, problem.layout, np.random.default_rng(seed)
                )

        if not isinstance(seed, jax.core.Tracer):
            return best(np.asarray(seed))
        # A parallel chain's key is not known yet. It picks one of several starts that were found beforehand.
        starts = [best(number) for number in range(2 * jax.local_device_count())]
        return jax.tree.map(lambda *parts: jnp.stack(parts)[seed[1] % len(starts)], *starts)


def _first_state(problem: _Problem, start: chain.State, rng_key: Array, given: Values | None) -> KernelState:
    if given is not None:
        shapes = problem.declared.structure.unconstrained
        if any(name not in given or jnp.shape(given[name]) != shape for name, shape in shapes.items()):
            raise InputError(f"init_params needs an unconstrained value for each of these shapes: {shapes}.")
        position = jnp.concatenate([jnp.zeros(0), *(jnp.ravel(given[name]) for name in shapes)])
        gaussian = start.gaussian._replace(position=position)
        # The assignment is drawn afresh, given those values. Otherwise it would pull them back at once.
        topics = jax.random.randint(rng_key, start.assignment.shape, 0, problem.model.num_topics, jnp.int32)
        start = start._replace(
            assignment=topics, gaussian=gaussian, iteration=jnp.maximum(start.iteration, 1)
        )
        start = start._replace(assignment=_advance(problem, start, 0)[0].assignment)
    state = KernelState({}, rng_key, start._replace(iteration=jnp.minimum(start.iteration, 1)), problem)
    return state._replace(z=jax.tree.map(jnp.zeros_like, jax.eval_shape(_step, state).z))


@jax.jit
def _advance(problem: _Problem, state: chain.State, num_warmup: int) -> tuple[chain.State, chain.Draw]:
    program, options = problem.declared.program, problem.settings.step_options
    return chain.step(program, problem.layout.placed(), state, num_warmup, **options)


def _step(state: KernelState) -> KernelState:
    problem, declared, layout = state.problem, state.problem.declared, state.problem.layout
    rng_key, step_key = jax.random.split(state.rng_key)
    old = state.chain._replace(rng_key=jax.random.bits(step_key, (2,), jnp.uint32))
    new, draw = _advance(problem, old, problem.num_warmup + 1)
    prior = jnp.asarray(declared.word_prior) if draw.word_prior is None else draw.word_prior
    topic_words = mean_topic_words(draw.counts[: declared.corpus.num_words].T, prior)
    collapsed = topic_words, layout.to_phrases(new.assignment)
    sites = {**draw.sites, **dict(zip(declared.collapsed_sites, collapsed, strict=True))}
    return KernelState(sites, rng_key, new, problem)
