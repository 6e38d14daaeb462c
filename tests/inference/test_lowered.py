"""Traced code is kept between runs, and is never taken for that of another function or other arguments."""

import jax
import numpy as np
import pytest
from made_up import posts_of

import ppl_tweetsum as ts
from ppl_tweetsum import cache, runtime
from ppl_tweetsum.inference.compile import lowered
from ppl_tweetsum.inference.compile.declared import declare, mean_topic_words
from ppl_tweetsum.inference.compile.staging import ReproducibleJit

COUNTS = np.array([[0.0, 2.0], [5.0, 1.0]], np.float32)


@pytest.fixture
def traces(monkeypatch, tmp_path):
    """Keep code in `tmp_path`, and list each time that a function is traced for it."""
    calls, export = [], lowered._export
    monkeypatch.setattr(runtime, "compiled_folder", lambda: tmp_path)
    monkeypatch.setattr(lowered, "_export", lambda *given: calls.append(1) or export(*given))
    with jax.default_device(jax.devices("cpu")[0]):
        yield calls


def in_a_new_run(counts, prior, function=mean_topic_words):
    found = ReproducibleJit(function, "prior")(counts, prior)
    np.testing.assert_allclose(found, (counts + prior) / (counts + prior).sum(1)[:, None], rtol=1e-6)


def test_code_is_traced_once_for_each_shape_static_argument_and_source(traces, monkeypatch):
    for counts, prior in [(COUNTS, 1), (COUNTS + 3, 1), (COUNTS, 2), (COUNTS[:1], 1), (COUNTS, 2)]:
        in_a_new_run(counts, prior)
    assert len(traces) == 3
    monkeypatch.setattr(cache, "source_digest", lambda: "edited")
    in_a_new_run(COUNTS, 1)
    assert len(traces) == 4


def test_a_damaged_file_is_made_again(traces, tmp_path):
    in_a_new_run(COUNTS, 1)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    in_a_new_run(COUNTS, 1)
    in_a_new_run(COUNTS, 1)
    assert len(traces) == 2


def test_what_cannot_be_exported_runs_all_the_same(traces, monkeypatch, tmp_path):
    monkeypatch.delattr(jax.export, "export")
    in_a_new_run(COUNTS, 1)
    assert traces and not list(tmp_path.iterdir())


def test_code_of_the_users_is_not_kept(traces):
    in_a_new_run(COUNTS, 1, lambda counts, prior: mean_topic_words(counts, prior))
    assert not traces
    corpus = ts.Corpus.from_posts(posts_of(["apples pears", "plums figs"], hours=[0, 1]))

    def lda(corpus, num_topics):
        return ts.models.lda(corpus, num_topics)

    # As `functools.wraps` would leave it.
    lda.__module__, lda.__qualname__ = ts.models.lda.__module__, "lda"
    shipped, own = (declare(model, corpus, 2).program for model in (ts.models.lda, lda))
    assert shipped == own
    assert lowered._described(shipped)
    with pytest.raises(TypeError):
        lowered._described(own)
