import jax
import numpy as np
from scipy import stats

from ppl_tweetsum.inference.kernels.noise import split_key, uniform


def test_keys_and_streams_give_unrelated_uniform_numbers():
    keys = split_key(np.array([0, 1], np.uint32), 3)
    draws = np.array([uniform(key, (5000,), stream) for key in keys for stream in range(3)])
    assert ((draws > 0) & (draws < 1)).all()
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(draws) - np.eye(9)).max() < 4 / 5000**0.5
    # Streams that were shifts of each other would share nearly all their numbers. Chance shares 120.
    assert len(np.unique(draws)) > draws.size - 200


def test_mapped_chains_get_different_numbers():
    first, second = jax.vmap(lambda key: uniform(key, (100,)))(jax.random.split(jax.random.key(0)))
    assert not np.isin(first, second).any()
