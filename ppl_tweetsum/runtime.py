"""Cores, devices and JAX settings that belong to the whole process. Nothing here runs on import."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ppl_tweetsum import cache, feedback
from ppl_tweetsum.errors import InputError

if TYPE_CHECKING:
    import jax

_Result = TypeVar("_Result")
_compiled_folder: Path | None = None


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_all_cores() -> None:
    """Give JAX one CPU device per core, and keep compiled programs between runs.

    Call it before any JAX computation. The command does so by itself. A number of devices or a folder that
    JAX was given already, as by `JAX_NUM_CPU_DEVICES`, stays.
    """
    global _compiled_folder
    import jax

    try:
        if jax.config.values["jax_num_cpu_devices"] < 0:
            jax.config.update("jax_num_cpu_devices", cores())
    except RuntimeError as error:
        raise InputError("JAX has already started: call use_all_cores() before any computation.") from error
    if jax.config.values["jax_compilation_cache_dir"] is None:
        try:
            _compiled_folder = cache.compiled_folder()
            jax.config.update("jax_compilation_cache_dir", str(_compiled_folder))
        except OSError as error:
            feedback.note(
                f"Compiled programs cannot be kept in {cache.cache_folder()} ({error.strerror}), so each run "
                "compiles them. Set TWEETSUM_CACHE to a folder of your own."
            )
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def compiled_folder() -> Path | None:
    """Return the private folder in which `use_all_cores` has JAX keep its programs, if it has."""
    return _compiled_folder


def devices() -> list["jax.Device"]:
    """List this process's devices of the kind that JAX computes on by default."""
    import jax

    default = jax.config.values["jax_default_device"]
    return jax.local_devices(backend=getattr(default, "platform", default))


def on_device(kind: str | None) -> AbstractContextManager[object]:
    """Compute on the "cpu" or the "gpu" within this context. None leaves the choice to JAX."""
    if kind is None:
        return nullcontext()
    import jax

    try:
        return jax.default_device(jax.local_devices(backend=kind)[0])
    except RuntimeError as error:
        remedy = "Choose the device 'cpu', or install JAX's GPU build: pip install 'jax[cuda13]'."
        raise InputError(f"JAX finds no {kind!r} device. {remedy}") from error


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """Start `work` on a thread of its own. XLA, polars and NumPy leave Python free while they compute.

    It runs on JAX's default device, whatever the caller's context. If the caller fails, it is not waited for.
    """
    pool = ThreadPoolExecutor(1)
    started = pool.submit(work)
    pool.shutdown(wait=False)
    return started
