import numpy as np
from ppl_tweetsum.summaries.coverage import Coverage
from scipy import sparse


def test_gains_add_up_to_the_mean_overlap_with_random_summaries():
    rng = np.random.default_rng(0)
    features = rng.random((400, 30)) < 0.1
    votes = rng.random(400)
    chosen, size = [3, 17, 90, 201, 340], 8

    coverage = Coverage(sparse.csr_array(features.astype(float)), votes, size)
    total = 0
    for document in chosen:
        total += coverage.gains()[document]
        coverage.add(document)

    # Summaries of Poisson length make each feature's count Poisson; thinning leaves one document out.
    draws = rng.poisson(size * votes / votes.sum(), (4000, 400)) @ features
    draws = rng.binomial(draws, 1 - 1 / features.sum(axis=0))
    overlaps = np.minimum(draws, features[chosen].sum(axis=0)).sum(axis=1)
    assert abs(total - overlaps.mean()) < 4 * overlaps.std() / np.sqrt(len(overlaps))


def test_what_only_one_document_says_is_worth_nothing():
    features = sparse.csr_array([[1.0, 0, 0], [1, 0, 0], [0, 1, 1]])
    gains = Coverage(features, np.ones(3), 2).gains()
    assert gains[0] == gains[1] > gains[2] == 0
