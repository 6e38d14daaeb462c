"""Keeping a traced function between runs. JAX's own cache saves compiling it, but not tracing and lowering.

JAX looks a program up by its code. Here it is looked up by everything that the code is made from, so only
functions whose source is all this package's are kept.
"""

import inspect
import pickle
import sys
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import wraps
from hashlib import sha256
from pathlib import Path
from typing import Any

import jax
import jaxlib
import numpy as np
import numpyro
from jax.tree_util import PyTreeDef

from ppl_tweetsum import cache, runtime


def kept_between_runs(function: Callable[..., Any], static: tuple[str, ...]) -> Callable[..., Any]:
    """Return `function` for `jax.jit` to trace. It runs the Python only if no earlier run kept its code.

    A `static` argument must be plain data, or have a `lasting_name`. Otherwise nothing is kept.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def traced(*positional: Any, **keywords: Any) -> Any:
        arguments = signature.bind(*positional, **keywords).arguments
        fixed = {name: arguments.pop(name) for name in static if name in arguments}
        leaves, tree = jax.tree.flatten(dict(arguments))
        types = [jax.typeof(leaf) for leaf in leaves]
        path = _path(function, fixed, tree, types)
        kept = _read(path) if path else None
        if path and not kept:
            # JAX cannot export or pickle everything. An error of the function's own is raised below.
            with suppress(Exception):
                kept = _export(lambda *given: function(**fixed, **jax.tree.unflatten(tree, given)), leaves)
                path.write_bytes(zlib.compress(pickle.dumps(kept), 1))
        if not kept:
            return function(*positional, **keywords)
        exported, result_tree = kept
        return jax.tree.unflatten(result_tree, exported.call(*leaves))

    return traced


def _export(function: Callable[..., Any], leaves: list[jax.Array]) -> tuple[jax.export.Exported, PyTreeDef]:
    trees = []

    def flat(*given: jax.Array) -> list[jax.Array]:
        results, tree = jax.tree.flatten(function(*given))
        trees.append(tree)
        return results

    shapes = (jax.ShapeDtypeStruct(x.shape, x.dtype, weak_type=x.weak_type) for x in map(jax.typeof, leaves))
    exported = jax.export.export(jax.jit(flat), platforms=["cpu"])(*shapes)
    return replace(exported, _get_vjp=None), trees[0]


def _path(function: Callable[..., Any], fixed: Mapping[str, Any], *dynamic: Any) -> Path | None:
    folder = runtime.compiled_folder()
    if folder is None or jax.process_count() > 1 or runtime.devices()[0].platform != "cpu":
        return None
    try:
        names = _described((function, *fixed.items()))
    except TypeError:
        return None
    versions = [module.__version__ for module in (jax, jaxlib, np, numpyro)]
    made_from = names, dynamic, versions, sorted(jax.config.values.items()), cache.source_digest()
    return folder / f"{function.__name__}-{sha256(repr(made_from).encode()).hexdigest()}{cache.LOWERED}"


def _described(value: Any) -> Any:
    """Return plain data that stands for `value` in any process, or raise `TypeError`."""
    if value is None or isinstance(value, int | float | str | np.number):
        return value
    if isinstance(value, tuple):
        return tuple(map(_described, value))
    if name := getattr(value, "lasting_name", None):
        return name
    if is_ours(value) and inspect.isfunction(value):
        return value.__module__, value.__qualname__
    if is_ours(type(value)) and is_dataclass(value):
        return type(value).__qualname__, *(_described(getattr(value, field.name)) for field in fields(value))
    raise TypeError(type(value))


def is_ours(code: Any) -> bool:
    """Tell whether a function or class is the very one that a module of this package has under its name."""
    module, name = getattr(code, "__module__", None) or "", getattr(code, "__qualname__", "")
    return module.startswith("ppl_tweetsum.") and getattr(sys.modules.get(module), name, None) is code


def _read(path: Path) -> tuple[jax.export.Exported, PyTreeDef] | None:
    try:
        # The folder is closed to other users, and holds programs that get run in any case.
        return pickle.loads(zlib.decompress(path.read_bytes()))
    except Exception:  # It is absent or, as zlib's checksum shows, damaged. Unpickling may raise anything.
        return None
