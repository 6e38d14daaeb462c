"""The published networks: their arithmetic, and where their files come from."""

import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest

from ppl_tweetsum import InputError
from ppl_tweetsum.classifier.pretrained import bert
from ppl_tweetsum.classifier.pretrained.files import RERANKER, TOKENIZER_FILE, WEIGHTS_FILE, folder_of


def test_the_reranker_gives_the_scores_on_its_model_card():
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = bert.rerank("How many people live in Berlin?", texts)
    np.testing.assert_allclose(scores, [8.607138, -4.320078], atol=1e-3)


def test_translations_are_near_whatever_is_read_beside_them():
    texts = ["The bridge is closed", "Il ponte è chiuso", "A ponte está fechada", "My cat likes fish"]
    vectors = bert.embed(texts)
    cosines = vectors @ vectors[0]
    assert cosines[1:3].min() > 0.9 and cosines[3] < 0.2
    beside_others = bert.embed(["", *texts * 3, "very " * 1000])
    np.testing.assert_allclose(beside_others[-5:-1], vectors, atol=1e-6)


@pytest.fixture
def requests(monkeypatch, tmp_path):
    """Keep the models in an empty folder, and list what is asked of a hub that cannot be reached."""
    asked = []

    def download(*arguments, **options):
        asked.append(arguments)
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setenv("TWEETSUM_MODELS", str(tmp_path))
    return asked


def test_a_model_that_cannot_be_fetched_is_a_clear_error(requests):
    with pytest.raises(InputError, match=r"`focus` needs the model .*\(no route\).*TWEETSUM_MODELS"):
        folder_of(RERANKER)
    assert requests == [(RERANKER.name, TOKENIZER_FILE)]


def test_a_named_folder_is_used_without_a_request_and_its_damage_is_told(requests, tmp_path):
    (folder := tmp_path / RERANKER.name).mkdir(parents=True)
    for file in (TOKENIZER_FILE, WEIGHTS_FILE):
        (folder / file).write_text("cut short")
    assert folder_of(RERANKER) == folder
    with pytest.raises(InputError, match=r"cannot be read .* Remove that folder"):
        bert.Bert(RERANKER)
    assert requests == []


def test_their_libraries_are_not_imported_without_a_focus():
    code = (
        "import sys, ppl_tweetsum.summaries.topics; print({'huggingface_hub', 'tokenizers'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
