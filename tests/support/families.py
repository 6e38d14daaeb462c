"""Likelihood families, each with the priors of its parameters and the values to plant.

A parameter with a list of values has one for each topic. `planted` draws posts whose words say nothing,
and works out each parameter's standard error from the Fisher information, by simulation.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.flatten_util import ravel_pytree
from made_up import corpus_of

import ppl_tweetsum as ts


class Family(NamedTuple):
    law: Callable
    parameters: dict
    """Each parameter's prior and planted value."""


WIDE, POSITIVE = dist.Normal(0, 5), dist.LogNormal(0, 2)
FAMILIES = {
    "laplace": Family(lambda level: dist.Laplace(level, 0.5), {"level": (WIDE, [-3, 3])}),
    "cauchy": Family(dist.Cauchy, {"loc": (WIDE, [-3, 3]), "scale": (POSITIVE, 0.3)}),
    "normal in thousands": Family(
        dist.Normal, {"loc": (dist.Normal(0, 1e4), [2000, 7000]), "scale": (dist.HalfNormal(1e3), [150, 400])}
    ),
    "gumbel in thousands": Family(
        lambda level: dist.Gumbel(level, 100.0), {"level": (dist.Normal(0, 5e3), [-3000, 3000])}
    ),
    "poisson in thousands": Family(dist.Poisson, {"rate": (dist.LogNormal(0, 5), [1000, 5000])}),
    "gamma": Family(dist.Gamma, {"concentration": (POSITIVE, 30), "rate": (POSITIVE, [1, 10])}),
    "beta": Family(dist.Beta, {"concentration1": (POSITIVE, [2, 20]), "concentration0": (POSITIVE, [18, 3])}),
    "binomial": Family(lambda chance: dist.Binomial(40, chance), {"chance": (dist.Beta(1, 1), [0.1, 0.9])}),
    "von mises": Family(
        lambda angle: dist.VonMises(angle, 12.0), {"angle": (dist.VonMises(0, 0.1), [0.3, math.pi - 0.01])}
    ),
    "spreads alone": Family(lambda scale: dist.Normal(0, scale), {"scale": (POSITIVE, [0.1, 30])}),
    "two dimensions": Family(
        lambda centre: dist.MultivariateNormal(centre, np.array([[1e-6, 9e-7], [9e-7, 1e-6]])),
        {"centre": (WIDE.expand([2]).to_event(1), [[0.01, 0.01], [-0.01, 0.02]])},
    ),
}


def planted(family, num_posts=600, shares=None, base=ts.models.gdtm, seed=0):
    """The model, the corpus, each post's group, and each parameter's planted value and standard error."""
    generator = np.random.default_rng(seed)
    truth = {name: np.array(value, np.float32) for name, (_, value) in family.parameters.items()}
    num_groups = max(len(value) for value in truth.values() if value.ndim)
    groups = generator.choice(num_groups, num_posts, p=shares)

    def law(values, topics):
        return family.law(**{name: x[topics] if x.ndim else x for name, x in values.items()})

    def model(corpus, num_topics):
        assignment, values = base(corpus, num_topics), {}
        for name, (prior, _) in family.parameters.items():
            with numpyro.plate("topic", num_topics) if truth[name].ndim else nullcontext():
                values[name] = numpyro.sample(name, prior)
        with numpyro.plate("phrase", corpus.num_phrases):
            numpyro.sample("column", law(values, assignment), obs=corpus.covariates["column"])

    flat, unravel = ravel_pytree(truth)

    @jax.jit
    def simulate(key):
        many = np.tile(groups, 10)
        data = law(unravel(flat), many).sample(key)
        return data[:num_posts], jax.jacfwd(lambda x: law(unravel(x), many).log_prob(data))(flat)

    data, scores = (np.asarray(x) for x in simulate(jax.random.key(seed)))
    errors = np.sqrt(np.diag(np.linalg.inv(scores.T.astype(float) @ scores / 10)))
    texts = [" ".join(f"w{word}" for word in row) for row in generator.integers(40, size=(num_posts, 6))]
    return model, corpus_of(texts, column=data), groups, truth, jax.device_get(unravel(np.float32(errors)))


def deviations(fit, groups, truth, errors):
    """For all parameters: how many standard errors the mean is off, and the deviation in standard errors."""
    order = [fit.post_topics[groups == group].mean(0).argmax() for group in range(groups.max() + 1)]
    off, width = [], []
    for name, value in truth.items():
        difference = (fit.samples[name][:, order] if value.ndim else fit.samples[name]) - value
        if name == "angle":
            difference = np.angle(np.exp(1j * difference))
        off.append(np.ravel(difference.mean(0) / errors[name]))
        width.append(np.ravel(difference.std(0) / errors[name]))
    return np.concatenate(off), np.concatenate(width)
