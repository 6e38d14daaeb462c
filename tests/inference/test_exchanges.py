"""Devices must never pair the wrong exchanges. That would be a race, so the compiled code is read."""

import re
from functools import cache
from itertools import combinations

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from made_up import ragged_corpus

from ppl_tweetsum import models
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.inference.engines import variational
from ppl_tweetsum.inference.kernels import chain
from ppl_tweetsum.inference.kernels.layout import Layout, lay_out


def fixed_decay(corpus, num_topics):
    assignment = models.dtm(corpus, num_topics)
    with numpyro.plate("topic", num_topics):
        rate = numpyro.sample("rate", dist.LogNormal())
    with numpyro.plate("phrase", corpus.num_phrases):
        numpyro.sample("shares", dist.Poisson(rate[assignment]), obs=corpus.covariates["shares"])


def step_code(model, num_sweeps=2):
    declared = declare(model, ragged_corpus(unit="post"), 3)
    layout, generator = lay_out(declared, jax.devices()[:2], smallest=8), np.random.default_rng(0)
    state = chain.placed_state(declared, layout, np.zeros(60, np.int32), generator)
    arguments = declared.program, layout.placed(), state, 1
    return (
        chain.compiled_step.jitted.lower(*arguments, num_sweeps=num_sweeps, exact=False).compile().as_text()
    )


def variational_code(model):
    declared, optimizer = declare(model, ragged_corpus(unit="post"), 3), variational.Variational().optimizer
    layout, generator = lay_out(declared, jax.devices()[:2], smallest=8), np.random.default_rng(0)
    first = chain.placed_state(declared, layout, np.zeros(60, np.int32), generator)
    arguments = declared.program, optimizer, layout.placed()
    state = variational._first_state(*arguments, first)
    return variational._compiled_advance.jitted.lower(*arguments, state, 20).compile().as_text()


def races(code):
    """List the pairs of a loop that exchanges and another exchange, of which neither needs the other."""
    bodies = dict(re.findall(r"^(?:ENTRY )?%(\S+) [^\n]*\{\n(.*?)^\}", code, re.MULTILINE | re.DOTALL))
    lines = dict(re.findall(r"^ +(?:ROOT )?%(\S+) = (.*)", code, re.MULTILINE))
    named = {name: re.findall(r"%([\w.-]+)", line) for name, line in lines.items()}

    def members(body):
        return re.findall(r"^ +(?:ROOT )?%(\S+) =", bodies[body], re.MULTILINE)

    @cache
    def exchanges_within(name):
        return any(exchanges(inner) for body in named[name] if body in bodies for inner in members(body))

    def exchanges(name):
        return bool(re.search(r" (all-reduce|all-gather|reduce-scatter)\(", lines[name])) or exchanges_within(
            name
        )

    @cache
    def needs(name):
        return {name}.union(*(needs(operand) for operand in named[name] if operand in lines))

    pairs = [pair for body in bodies for pair in combinations(filter(exchanges, members(body)), 2)]
    assert pairs
    return [(a, b) for a, b in pairs if (exchanges_within(a) or exchanges_within(b)) and a not in needs(b)]


@pytest.mark.parametrize("model", [models.developments, models.gdtm, fixed_decay])
@pytest.mark.parametrize("code_of", [step_code, variational_code])
def test_no_exchange_can_overtake_a_loop_that_exchanges(code_of, model):
    assert races(code_of(model)) == []


def test_a_race_would_be_found(monkeypatch):
    monkeypatch.setattr(Layout, "after", lambda _layout, _earlier, array: array)
    assert races(step_code(models.developments, num_sweeps=3))
