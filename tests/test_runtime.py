"""`use_all_cores` configures a whole process, so each test starts one."""

import json
import os
import subprocess
import sys

import pytest

from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.text.tagging.pipelines import default_pipeline

pytestmark = pytest.mark.slow


@pytest.fixture
def python(tmp_path):
    """Run a script as a user would, with an empty cache and none of the suite's settings for JAX."""

    def run(script, *arguments, **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("JAX_")}
        environment |= {"TWEETSUM_CACHE": str(tmp_path), "JAX_PLATFORMS": "cpu", **variables}
        return subprocess.run(
            [sys.executable, "-c", script, *arguments], env=environment, capture_output=True
        )

    return run


def test_the_command_gets_a_device_for_each_core_and_keeps_what_it_compiled(python, tmp_path):
    script = """
import atexit, sys, jax
from ppl_tweetsum.cli.app import run
atexit.register(lambda: print(jax.device_count(), file=sys.stderr))
run()
"""
    options = ["-k", "3", "--format", "json", "--spacy-model", default_pipeline()]
    done = python(script, "summarize", DEMO_POSTS, *options)
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["summary"]) == 3
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    assert int(done.stderr.split()[-1]) == cores
    kept = {file: file.stat().st_mtime_ns for file in (tmp_path / "compiled").glob("*-*")}
    assert {file.name.rpartition("-")[2] for file in kept} == {"cache", "lowered"}
    assert len([file for file in kept if file.name.startswith("jit_step-")]) == 1

    assert python(script, "summarize", DEMO_POSTS, *options).stdout == done.stdout
    assert {file: file.stat().st_mtime_ns for file in (tmp_path / "compiled").glob("*-*")} == kept


def test_what_jax_was_given_stays(python, tmp_path):
    script = (
        "import jax, ppl_tweetsum as ts; ts.use_all_cores(); print(jax.numpy.ones(jax.device_count()).sum())"
    )
    done = python(script, JAX_NUM_CPU_DEVICES="7", JAX_COMPILATION_CACHE_DIR=str(tmp_path / "own"))
    assert done.stdout.strip() == b"7.0", done.stderr
    assert not list(tmp_path.glob("compiled/*"))


def test_a_call_after_a_computation_is_refused(python):
    done = python("import jax, ppl_tweetsum as ts; jax.numpy.ones(1); ts.use_all_cores()")
    assert b"InputError: JAX has already started" in done.stderr


def test_the_command_keeps_openblas_to_one_thread(python, monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    script = """
import atexit, sys, threadpoolctl
from ppl_tweetsum.cli.app import run
libraries = threadpoolctl.threadpool_info
atexit.register(lambda: print(*[x["num_threads"] for x in libraries() if x["internal_api"] == "openblas"]))
run()
"""
    assert python(script, "read", DEMO_POSTS).stdout.splitlines()[-1] == b"1"
