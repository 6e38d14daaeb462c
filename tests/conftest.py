"""Every test sees two JAX CPU devices, and shares compiled programs with earlier runs."""

import gc
import io
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from ppl_tweetsum import cache
from ppl_tweetsum.cli.app import main

# Through the environment, so that tests which need no JAX do not import it.
os.environ["JAX_NUM_CPU_DEVICES"] = "2"
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache.cache_folder() / "compiled-in-tests"))
os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

MAPS, MOST_MAPS = Path("/proc/self/maps"), 20_000


@pytest.fixture(scope="module", autouse=True)
def _release_compiled_programs():
    """Each program holds memory mappings, and the whole suite's would pass Linux's limit for a process."""
    yield
    if (jax := sys.modules.get("jax")) and MAPS.exists() and MAPS.read_bytes().count(b"\n") > MOST_MAPS:
        jax.clear_caches()
        gc.collect()


class Run(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def json_lines(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.split("\n") if line]


@pytest.fixture(scope="session")
def tweetsum():
    """Run the command in this process: `tweetsum("read", path, stdin=b"")` gives a `Run`."""

    def run(*arguments, stdin=b""):
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, out.getvalue(), err.getvalue())

    return run
