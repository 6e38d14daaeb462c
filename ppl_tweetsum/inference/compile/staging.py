"""Rounded sizes, and functions compared by content, let one compiled program serve many corpora."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Any

import jax
from jaxtyping import PyTree

from ppl_tweetsum.inference.compile.lowered import kept_between_runs

SMALLEST = 4096


def bucket(size: int, smallest: int = SMALLEST) -> int:
    """Round `size` up: to a power of two while padding is cheap, then to a sixteenth of one."""
    power = 1 << (max(size, smallest) - 1).bit_length()
    return power if power <= 4 * smallest else -(-size * 16 // power) * power // 16


def reproducible_jit(function: Callable[..., Any], *static: str) -> Callable[..., Any]:
    """Compile like `jax.jit`, but hold a GPU to full float32 products and to one order of adding floats.

    Under `use_all_cores` its traced code is kept too, and then it cannot be differentiated or mapped.
    """
    precise = jax.default_matmul_precision("highest")(kept_between_runs(function, static))
    return jax.jit(precise, static_argnames=static, compiler_options={"xla_gpu_deterministic_ops": True})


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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Staged) and self._fingerprint == other._fingerprint

    def __hash__(self) -> int:
        return hash(self._fingerprint)


@partial(jax.jit, static_argnums=0, inline=True)
def _call(staged: Staged, *arguments: Any) -> Any:
    return staged.jitted(*arguments)
