import numpy as np
import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.api.model_files import with_covariates_of

POPULAR = """
import numpyro, numpyro.distributions as dist
import ppl_tweetsum as ts

def popular(corpus, num_topics):
    print("tracing")
    assignment = ts.models.gdtm(corpus, num_topics)
    with numpyro.plate("topic", num_topics):
        rate = numpyro.sample("rate", dist.LogNormal(0.0, 2.0))
    with numpyro.plate("phrase", corpus.num_phrases):
        numpyro.sample("shares", dist.Poisson(rate[assignment]), obs=corpus.covariates["shares"])
"""


def test_a_model_in_a_file_reads_a_column_and_carries_on(tweetsum, planted, write, tmp_path):
    (tmp_path / "mine.py").write_text(POPULAR)
    run, method = tmp_path / "run", ["--method", f"{tmp_path}/mine.py:popular"]
    early, whole = write("early.csv", planted[:400]), write("whole.csv", planted)
    options = ["--keep-duplicates", "--save", run, "--format", "json"]
    assert tweetsum("summarize", early, *method, *options).json()["counts"]["distinct"] == 400
    refused = tweetsum("update", run, whole)
    assert (refused.code, "--method FILE.py:popular" in refused.err) == (2, True)
    assert tweetsum("update", run, whole, *method, "--format", "json").json()["counts"]["distinct"] == 450
    fit = ts.load(run)
    rates = fit.post_topics @ fit.samples["rate"].mean(0)
    by_planted = [rates[fit.corpus.posts["planted"] == topic].mean() for topic in range(3)]
    np.testing.assert_allclose(by_planted, [1, 5, 25], rtol=0.25)
    assert not (tmp_path / "__pycache__").exists()


def test_categories_are_found_as_well(demo):
    def model(corpus, num_topics):
        return corpus.categories["source"], corpus.covariates["shares"]

    corpus = with_covariates_of(model, ts.Corpus.from_posts(demo), 3)
    assert corpus.covariate_names == ("source", "shares")
    assert corpus.categories == {"source": sorted(set(demo["source"]))}


@pytest.mark.parametrize(
    ("source", "method", "message"),
    [
        (POPULAR, "gtdm", "--method 'gtdm' is unknown"),
        (POPULAR, "mine.py", "Write FILE.py:FUNCTION"),
        (POPULAR, "absent.py:popular", "cannot read absent.py"),
        (POPULAR, "mine.py:other", "no function other. It has: popular."),
        ("def f(corpus): ...", "mine.py:f", "must take (corpus, num_topics)"),
        ("\ndef f(:", "mine.py:f", "mine.py, line 2: SyntaxError"),
        ("import not_installed", "mine.py:f", "mine.py, line 1: ModuleNotFoundError"),
        (POPULAR.replace("0.0, 2.0", "centre"), "mine.py:popular", "mine.py, line 9: NameError"),
        (POPULAR.replace('["shares"]', '["likes"]'), "mine.py:popular", "no column 'likes'"),
        (POPULAR.replace("covariates", "categories"), "mine.py:popular", "that column holds numbers"),
        ("def f(corpus, num_topics): ...", "mine.py:f", "needs one DecayingTopics site"),
    ],
    ids=lambda value: value[-24:],
)
def test_mistakes_are_named(tweetsum, planted, write, tmp_path, monkeypatch, source, method, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(source)
    refused = tweetsum("summarize", write("posts.csv", planted[:20]), "--method", method)
    assert (refused.code, refused.out) == (2, "")
    assert message in refused.err
