"""Rounded sizes, and functions compared by content, let one compiled program serve many corpora."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

import jax
from jax.interpreters.partial_eval import dce_jaxpr
from jaxtyping import PyTree

from ppl_tweetsum import runtime
from ppl_tweetsum.inference.compile.lowered import kept_between_runs

SMALLEST = 4096

# The first pass would remove the barriers of `apart` before fusion. The second would share each small loop
# among threads, which then wait for each other longer than they work.
_CPU_OPTIONS = {
    "xla_disable_hlo_passes": "cse_barrier_expander,cpu-parallel-task-assigner",
    "xla_cpu_prefer_vector_width": 512,
}
_GPU_OPTIONS = {"xla_gpu_deterministic_ops": True}
OWN_SUMS = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
"""Keeps sums from XLA's library, which takes ten times as long over those of a mapped gradient."""


def bucket(size: int, smallest: int = SMALLEST, parts: int = 16) -> int:
    """Round `size` up: to a power of two while padding is cheap, then to one of `parts` parts of one."""
    power = 1 << (max(size, smallest) - 1).bit_length()
    return power if power <= 4 * smallest else -(-size * parts // power) * power // parts


class ReproducibleJit:
    """Compiles like `jax.jit`, with the options that suit the device, and with full float32 products.

    Under `use_all_cores` its traced code is kept too, and then it cannot be differentiated or mapped.
    """

    def __init__(self, function: Callable[..., Any], *static: str, **cpu_options: str) -> None:
        precise = jax.default_matmul_precision("highest")(kept_between_runs(function, static))
        self._for_cpu, self._for_others = (
            jax.jit(precise, static_argnames=static, compiler_options=options)
            for options in (_CPU_OPTIONS | cpu_options, _GPU_OPTIONS)
        )

    @property
    def jitted(self) -> Callable[..., Any]:
        return self._for_cpu if _is_on_cpu() else self._for_others

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.jitted(*arguments, **keywords)


def apart(tree: PyTree) -> PyTree:
    """Have a processor store each array. XLA would fuse look-ups with arithmetic, and vectorise neither."""
    return jax.tree.map(jax.lax.optimization_barrier, tree) if _is_on_cpu() else tree


def _is_on_cpu() -> bool:
    return runtime.devices()[0].platform == "cpu"


def native_floats(tree: PyTree) -> PyTree:
    """Give a tree's host arrays of floats the width that JAX computes in, which may be 64 bits."""
    width = jax.dtypes.canonicalize_dtype(float)
    return jax.tree.map(lambda x: x.astype(width, copy=False) if x.dtype.kind == "f" else x, tree)


class Staged:
    """A function that equals any other that compiles to the same code for arguments like `examples`.

    A model's pieces are closures over a corpus. As static arguments they would never match; like this,
    refitting a model compiles nothing, and editing one always does.

    The same code may have other rules for its derivatives, so only a function that `is_shipped` has a
    `lasting_name`, by which other processes know it.
    """

    def __init__(self, function: Callable[..., Any], *examples: Any, is_shipped: bool = False) -> None:
        self.jitted = jax.jit(function)
        # Lowering drops dead code, and would drop unused arguments too, hiding which ones are read.
        keeping_arguments = jax.jit(lambda *given: (self.jitted(*given), jax.lax.optimization_barrier(given)))
        self._fingerprint = sha256(keeping_arguments.lower(*examples).as_text().encode()).hexdigest()
        self.lasting_name = self._fingerprint if is_shipped else None

    def __call__(self, *arguments: Any) -> Any:
        return _call(self, *arguments)

    def reads(self, *examples: Any) -> tuple[Any, ...]:
        """Return arguments like `examples` in which each array is replaced by whether the result needs it."""
        traced = self.jitted.trace(*examples).jaxpr.jaxpr
        is_read = dce_jaxpr(traced, [True] * len(traced.outvars))[1]
        return jax.tree.unflatten(jax.tree.structure(examples), is_read)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Staged) and self._fingerprint == other._fingerprint

    def __hash__(self) -> int:
        return hash(self._fingerprint)


@partial(jax.jit, static_argnums=0, inline=True)
def _call(staged: Staged, *arguments: Any) -> Any:
    return staged.jitted(*arguments)
