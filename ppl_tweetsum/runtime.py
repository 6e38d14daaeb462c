"""JAX settings that belong to the whole process. Nothing here runs on import."""

import os
from pathlib import Path

import platformdirs

from ppl_tweetsum.errors import InputError


def cache_folder() -> Path:
    """Where the spaCy pipeline and compiled programs are kept: `TWEETSUM_CACHE`, else the user's cache."""
    return Path(os.environ.get("TWEETSUM_CACHE") or platformdirs.user_cache_dir("ppl_tweetsum"))


def use_all_cores() -> None:
    """Give JAX one CPU device per core, and keep compiled programs between runs.

    Call it before any JAX computation. The command does so by itself.
    """
    import jax

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        jax.config.update("jax_num_cpu_devices", cores)
    except RuntimeError as error:
        raise InputError("JAX has already started: call use_all_cores() before any computation.") from error
    if jax.config.jax_compilation_cache_dir is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
