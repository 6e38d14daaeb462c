"""Whether the samplers have the declared posterior as their law. Run with -s to see the distances."""

import math
from dataclasses import replace

import equations
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from made_up import corpus_of, ragged_corpus
from numpyro import handlers
from numpyro.infer.util import unconstrain_fn

from ppl_tweetsum import models
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.inference.kernels.density import Density
from ppl_tweetsum.inference.kernels.exact import exact_sweep
from ppl_tweetsum.inference.kernels.gaussian import Gaussian
from ppl_tweetsum.inference.kernels.hamiltonian import Tuning, hamiltonian_step
from ppl_tweetsum.inference.kernels.layout import lay_out
from ppl_tweetsum.inference.kernels.sweep import sweep
from ppl_tweetsum.inference.kernels.word_terms import count_words

pytestmark = pytest.mark.slow

PEAK, SPREAD = np.array([-0.1, 0.2]), np.array([0.3, 0.6])
PRIORS = {"alpha": 0.5, "beta": 0.5, "background": 0}


def laws(one_sweep, name, inheritance):
    """How often a sweep visits each assignment, the posterior, and the default sweep's law in theory."""
    corpus = corpus_of(["a b | a", "c", "b b | c"], [0, 1, 3], unit="phrase")
    if name == "dtm":
        decay, terms = np.full(2, math.log(2) / 0.3), np.zeros((5, 2))
        declared = declare(models.dtm, corpus, 2, half_life=0.3, inheritance=inheritance, **PRIORS)
    else:
        decay = equations.decay_of(SPREAD, 1.0)
        terms = equations.log_times(corpus, PEAK, SPREAD, 0.5 * corpus.share)
        held = handlers.condition(models.gdtm, {"peak": PEAK, "spread": SPREAD})
        declared = declare(held, corpus, 2, tau=1.0, time_weight=0.5, inheritance=inheritance, **PRIORS)
    program, layout = declared.program, lay_out(declared, jax.devices()[:1], smallest=1, with_words=True)

    @jax.jit
    def run(layout, keys):
        def advance(state, key):
            state = one_sweep(program, layout, program.latents_at(jnp.zeros(0)), key, *state)
            return state, state[0]

        slots = jnp.zeros_like(layout.lanes.rows)
        return jax.lax.scan(advance, (slots, count_words(layout, slots)), keys)[1]

    draws = layout.to_phrases(np.moveaxis(run(layout, jax.random.split(jax.random.key(0), 100_000)), 0, -1))
    seen = np.bincount(np.ravel_multi_index(draws, (2,) * 5), minlength=32) / draws.shape[1]
    model = 0.5, np.full((2, 3), 0.5), decay, inheritance, terms
    exact = equations.posterior(corpus, *model)
    print(f"\n{one_sweep.__name__}, {name}, inheritance {inheritance}: {distance(seen, exact):.3f}")
    lane = np.nonzero(layout.lanes.live.T)[0]
    return seen, exact, equations.law_of_the_default_sweep(corpus, lane, *model)


def distance(first, second):
    """Total variation. Sampling noise alone gives about 0.008."""
    return np.abs(first - second).sum() / 2


CASES = [("dtm", 1.0), ("gdtm", 1.0), ("gdtm", math.inf)]


@pytest.mark.parametrize(("name", "inheritance"), CASES)
def test_the_exact_sweep_samples_the_enumerated_posterior(name, inheritance):
    seen, exact, _ = laws(exact_sweep, name, inheritance)
    assert distance(seen, exact) < 0.02


@pytest.mark.parametrize(("name", "inheritance"), CASES)
def test_the_default_sweep_has_the_law_of_its_documented_approximation(name, inheritance):
    seen, exact, approximate = laws(sweep, name, inheritance)
    assert distance(seen, approximate) < 0.02
    assert min(distance(approximate, exact), distance(approximate, 1 / 32)) > 0.1


def test_the_hamiltonian_step_keeps_the_joint_distribution():
    """Latents drawn with their data, then moved given the data, must still look drawn with the data.

    The gaps that drive the decay stay as they are, while the observed times are drawn afresh.
    """
    corpus, options = ragged_corpus(12, "post"), {"tau": 1.0, "time_weight": 1.0, "inheritance": 5.0}
    declared = declare(models.gdtm, corpus, 2, **options)
    program, layout = declared.program, lay_out(declared, jax.devices()[:1], smallest=1, with_words=True)

    def trial(key):
        data_key, *step_keys = jax.random.split(key, 5)
        trace = handlers.trace(handlers.seed(handlers.uncondition(models.gdtm), data_key)).get_trace(
            corpus, 2, **options
        )
        drawn = {name: trace[name]["value"] for name in ("peak", "spread", "assignment", "time")}
        free = unconstrain_fn(models.topic_times, (corpus, 2), {}, {n: drawn[n] for n in ("peak", "spread")})
        phrases = layout.lanes.phrases._replace(time=layout.to_slots(drawn["time"]))
        seen = replace(layout, lanes=layout.lanes._replace(phrases=phrases))

        def statistics(position):
            latents = program.latents_at(position)
            z, (peak, spread) = drawn["assignment"], latents.values.values()
            fit_of_times = jax.scipy.stats.norm.logpdf(drawn["time"], peak[z], spread[z]).sum()
            fit_of_topics = models.DecayingTopics(jnp.full(2, 0.1), latents.reported["decay"], corpus, 5.0)
            return jnp.hstack([position, position**2, fit_of_times, fit_of_topics.log_prob(z)])

        def move(position, key):
            density = Density(program, seen, layout.to_slots(drawn["assignment"]), None)
            gaussian = Gaussian(
                position, jnp.diag(jnp.array([0.05, 0.05, 0.5, 0.5]))[None], jnp.arange(4)[None]
            )
            return hamiltonian_step(density, key, gaussian, Tuning.initial(), False)[0], None

        start = jnp.hstack([free["peak"], free["spread"]])
        return statistics(jax.lax.scan(move, start, jnp.stack(step_keys))[0]) - statistics(start)

    changes = np.asarray(jax.jit(jax.vmap(trial))(jax.random.split(jax.random.key(0), 40_000)), float)
    assert (changes[:, 0] != 0).mean() > 0.5
    assert (np.abs(changes.mean(0)) < 4 * changes.std(0) / math.sqrt(len(changes))).all()
