"""The default model, on planted developments."""

import jax
import numpy as np
import pytest
from made_up import corpus_of
from scipy import stats
from sklearn.metrics import adjusted_mutual_info_score

import ppl_tweetsum as ts
from ppl_tweetsum.models.distributions import Moment

WORDS = ["goal header corner striker", "card tackle referee foul", "whistle final victory champions"]


def test_a_moment_is_a_mixture_of_a_cauchy_and_a_uniform():
    moment, times = Moment(0.1, 0.02, 0.3), np.linspace(-0.5, 0.5, 11)
    assert np.allclose(np.exp(moment.log_prob(times)), 0.3 + 0.7 * stats.cauchy.pdf(times, 0.1, 0.02), 1e-4)

    def cdf(time):
        return 0.3 * stats.uniform.cdf(time, -0.5) + 0.7 * stats.cauchy.cdf(time, 0.1, 0.02)

    assert stats.kstest(np.asarray(moment.sample(jax.random.key(0), (4000,))), cdf).pvalue > 0.01


@pytest.mark.parametrize("engine", [ts.CollapsedGibbs(num_draws=20), ts.Variational()], ids=["gibbs", "vi"])
def test_both_engines_find_planted_developments(engine):
    generator, planted = np.random.default_rng(0), np.repeat(np.arange(3), 60)
    texts = [" ".join(generator.choice(WORDS[each].split(), 5)) for each in planted]
    fit = ts.fit(ts.models.developments, corpus_of(texts), 4, inference=engine)
    assert adjusted_mutual_info_score(planted, fit.document_topics.argmax(1)) > 0.85
