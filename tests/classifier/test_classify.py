from importlib import import_module
from itertools import pairwise

import polars as pl
from polars.testing import assert_frame_equal

from ppl_tweetsum.classifier.encoding import FEATURES, PHRASES, encode
from ppl_tweetsum.data import DEMO_POSTS
from ppl_tweetsum.text import rows
from ppl_tweetsum.text.numbers import cut_with_numbers

classifying = import_module("ppl_tweetsum.classifier.classify")
POSTS = pl.read_ndjson(DEMO_POSTS)["text"].unique(maintain_order=True).head(60).to_list()
TEXTS = pl.Series(["", *POSTS, " ".join(POSTS[:9]), "no no no no", ""])


def test_batches_and_narrow_blocks_change_nothing(monkeypatch):
    at_once = classifying.classify(TEXTS)
    monkeypatch.setattr(rows, "BATCH", 25)
    monkeypatch.setattr(classifying, "MANY_PIECES", 0)
    for found, expected in zip(classifying.classify(TEXTS), at_once, strict=True):
        assert_frame_equal(found, expected, abs_tol=1e-5)
    assert len(at_once.posts) == len(TEXTS) and at_once.numbers["text"].max() > 50


def test_phrases_are_the_known_forms_and_their_pairs():
    encoded = encode(cut_with_numbers(TEXTS), classifying.known_values(classifying.shipped_weights()))
    pieces = encoded.features[encoded.pieces, list(FEATURES).index("form")].tolist()
    for forms, row in zip(pieces, encoded.phrases(), strict=True):
        pairs = {(a * 40_503 + b * 7_919) % PHRASES for a, b in pairwise(forms) if a and b}
        assert row.indices.tolist() == sorted(pairs | {form for form in forms if form})
        assert set(row.data) <= {1}
