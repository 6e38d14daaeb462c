import numpy as np
import pytest
from made_up import corpus_of

from ppl_tweetsum import models
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.inference.compile.declared import declare
from ppl_tweetsum.inference.engines.alignment import Aligner
from ppl_tweetsum.inference.engines.estimate import Estimate
from ppl_tweetsum.inference.results import posterior


@pytest.mark.parametrize("block", [1, 2, 100])
def test_a_documents_main_topic_has_most_of_its_words(block, monkeypatch):
    monkeypatch.setattr(posterior, "BLOCK_DOCUMENTS", block)
    corpus = corpus_of(["a | b c d", "", "a | b | c", "d"], unit="phrase")
    tallies = np.array([[4, 0, 0], [1, 3, 0], [0, 0, 4], [1, 0, 3], [4, 0, 0], [3, 1, 0]], np.uint8)
    estimate = Estimate(tallies, np.zeros((3, 4)), {}, np.zeros((2, 2)), None)
    fitted = Posterior(declare(models.np_lda, corpus, 3), estimate)
    np.testing.assert_allclose(fitted.topic_shares, np.array([15, 10, 7]) / 32)
    assert fitted.main_topics.tolist() == [1, 0, 2, 0] == fitted.document_topics.argmax(1).tolist()


def test_tallies_hold_every_draw():
    aligner = Aligner(2, np.zeros(2, int), 256)
    for _ in range(256):
        aligner.add(np.array([0, 1]))
    assert aligner.tallies.tolist() == [[256, 0], [0, 256]]
