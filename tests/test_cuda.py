"""The heavy programs are lowered for CUDA, which needs no device. None of them is run there."""

import re
from functools import partial
from types import SimpleNamespace

import jax
import numpyro
import polars as pl
import pytest
from made_up import ragged_corpus

import ppl_tweetsum as ts
from ppl_tweetsum import runtime
from ppl_tweetsum.inference.engines import variational
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.text.tagging import network


class Lowered(Exception):
    """Ends a fit at its first step, and holds that step's code."""


def for_cuda(function, *arguments, **options):
    """Return a jitted call's code. JAX refuses to export one that calls back to the host."""
    return jax.export.export(function, platforms=["cuda"])(*arguments, **options).mlir_module()


@pytest.fixture
def step_of(monkeypatch):
    """Give the code of a fit's step, on the layout that a GPU gets."""

    def lower(step, *arguments, **options):
        raise Lowered(for_cuda(step, *arguments, **options))

    monkeypatch.setattr(runtime, "devices", lambda: [SimpleNamespace(platform="gpu")])
    monkeypatch.setattr(Layout, "place", lambda _layout, arrays, _specs: arrays)
    for module, name in [(chain, "compiled_step"), (variational, "_compiled_advance")]:
        monkeypatch.setattr(module, name, partial(lower, getattr(module, name).jitted))

    def step_of(model, inference):
        with pytest.raises(Lowered) as lowered:
            ts.fit(model, ragged_corpus(), 3, inference=inference)
        return str(lowered.value)

    return step_of


@pytest.mark.parametrize(
    ("model", "inference"), [("developments", "gibbs"), ("gdtm", "gibbs"), ("gdtm", "variational")]
)
def test_a_step_is_one_program_without_a_host_callback(step_of, model, inference):
    code = step_of(getattr(ts.models, model), inference)
    assert "stablehlo.while" in code
    assert [name for name in re.findall(r"custom_call @(\w+)", code) if not name.startswith("cu")] == []


def test_a_host_callback_in_a_model_would_be_found(step_of):
    def talkative(corpus, num_topics):
        ts.models.gdtm(corpus, num_topics)
        mood = numpyro.sample("mood", numpyro.distributions.Normal())
        jax.debug.print("{}", mood)

    # The first is raised where there is no GPU to call back from.
    with pytest.raises((ValueError, NotImplementedError), match=r"lowering platform cuda|host_callbacks"):
        step_of(talkative, "gibbs")


def test_the_taggers_networks_multiply_in_full_precision(monkeypatch):
    apply, codes = network._apply, {}

    def lower_and_apply(mesh, net, inputs):
        codes[type(net)] = for_cuda(apply, mesh, net, inputs)
        return apply(mesh, net, inputs)

    monkeypatch.setattr(network, "_apply", lower_and_apply)
    ts.Tagger().tag(pl.Series(["The old bridge has closed"]))
    assert codes.keys() == {network.Embedder, network.Encoder}
    for code in codes.values():
        assert code.count("stablehlo.dot_general") == code.count("precision = [HIGHEST, HIGHEST]") > 0
