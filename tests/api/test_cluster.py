"""Two processes on loopback against one process with two devices."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.inference.kernels import layout

WORKER = """
import sys
import jax
import numpy as np
import ppl_tweetsum as ts

address, process, folder = sys.argv[1], int(sys.argv[2]), sys.argv[3]
jax.distributed.initialize(address, 2, process, coordinator_bind_address=address, initialization_timeout=120)
corpus = ts.shared_corpus(ts.read_posts(f"{folder}/{process}.parquet"))
fit = ts.fit(ts.models.gdtm, corpus, 3, inference=ts.CollapsedGibbs(2, 3))
np.savez(f"{folder}/{process}.npz", ids=corpus.posts["id"].to_list(), topics=fit.post_topics, **fit.samples)
"""


@pytest.mark.slow
def test_two_processes_fit_what_one_does(tmp_path, monkeypatch):
    posts = ts.read_posts(DEMO_POSTS)
    for process, share in enumerate([posts[:200], posts[150:]]):
        share.write_parquet(tmp_path / f"{process}.parquet")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "1", "JAX_PLATFORMS": "cpu"}
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, address, str(process), tmp_path], env=environment)
        for process in range(2)
    ]
    try:
        assert [worker.wait(timeout=400) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()

    monkeypatch.setattr(layout, "WORDS_PER_DEVICE", 1)
    alone = ts.fit(
        ts.models.gdtm, ts.Corpus.from_posts(posts), 3, inference=ts.CollapsedGibbs(2, 3), device="cpu"
    )
    for process in range(2):
        found = np.load(tmp_path / f"{process}.npz")
        assert found["ids"].tolist() == posts["id"].to_list()
        np.testing.assert_allclose(found["topics"], alone.post_topics, atol=1e-6)
        np.testing.assert_allclose(found["peak"], alone.samples["peak"], atol=1e-4)
