import pytest

from ppl_tweetsum.inference.kernels import tiles


@pytest.fixture(scope="module", autouse=True)
def renumber_words_as_in_a_large_corpus():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "COMMON_WORDS", 1)
        yield
