import json

import polars as pl
import pytest

import ppl_tweetsum as ts

NEWS = ["Ferry hit the harbour bridge this morning", "Diesel spill closes the southern beaches"]


def write_event(folder, posts, description=None, references=()):
    (folder / "references").mkdir(parents=True)
    posts.write_csv(folder / "posts.csv")
    if description is not None:
        (folder / "event.json").write_text(json.dumps(description))
    for number, lines in enumerate(references, 1):
        (folder / "references" / f"{number}.txt").write_text("\n".join(lines))


def frame(texts, **labels):
    times = [f"2025-03-01T{hour:02}:00:00Z" for hour in range(len(texts))]
    return pl.DataFrame({"created_at": times, "text": texts, **labels})


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    root = tmp_path_factory.mktemp("events")
    texts = [
        *NEWS,
        "Lunch was a cheese sandwich",
        "The harbour bridge is closed to cars",
        "Cats sleep all day",
    ]
    write_event(root / "summed", frame(texts), {"references": {"1.txt": "extractive"}}, [NEWS, NEWS[:1]])
    labelled = frame(texts, on_topic=[1, 1, 0, 1, None])
    write_event(root / "searched", labelled, {"query": "ferry", "references": {"1.txt": "news"}}, [NEWS])
    write_event(root / "sorted", frame(NEWS * 2, aspect=["crash", "spill", "crash", "spill"]))
    write_event(root / "unlabelled", frame(NEWS))
    return root


@pytest.fixture(scope="module")
def result(events):
    def first(posts, k, seed):
        assert not {"on_topic", "aspect"} & set(posts.columns)
        return posts["text"].head(k).to_list()

    return ts.evaluate(events, "sumbasic", k=3, seeds=2, summarizers={"first": first})


def values(result, **keys):
    return result.scores.filter(**keys)["value"].to_list()


def test_an_extractive_reference_sets_the_length_and_others_get_k(result):
    assert values(result, method="first", metric="rouge1:extractive") == [1, 1]
    # Three posts have 13 content words, and the reference's 5 are among them.
    assert values(result, method="first", metric="rouge1:2") == pytest.approx([2 * 5 / 18] * 2)


def test_search_is_scored_on_the_labelled_posts(result):
    # The keyword finds one of the three relevant posts, and nothing else.
    assert values(result, method="random", metric="selected_f1") == [0.5, 0.5]
    # Of the three posts that it missed, the one on the bridge is first, and the other two tie.
    assert values(result, method="sumbasic", metric="average_precision") == pytest.approx(
        [(1 + 2 / 3) / 2] * 2
    )


def test_aspects_that_agree_with_the_labels_have_full_nmi(result):
    assert values(result, method="sumbasic", metric="nmi") == [1, 1]


def test_curves_are_kept_for_methods_that_rank(result):
    assert set(result.curves.select("event", "method", "reference").iter_rows()) == {
        ("searched", "sumbasic", "news"),
        ("searched", "random", "news"),
    }
    assert set(result.scores["event"]) == {"summed", "searched", "sorted"}


def test_the_command_prints_what_the_library_gives(tweetsum, events, result):
    run = tweetsum("evaluate", events, "--method", "sumbasic", "-k", 3, "--seeds", 2, "--format", "json")
    assert run.json()["comparison"] == result.compare().filter(pl.col("method") != "first").to_dicts()
    assert "unlabelled was left out" in run.err
    assert "Related posts added" not in run.err


@pytest.mark.parametrize(
    ("labels", "description", "references", "options", "message"),
    [
        ({}, None, [], [], "can be scored"),
        ({}, ["ferry"], [NEWS], [], "event.json cannot be used"),
        ({}, None, [[" "]], [], "1.txt is empty"),
        ({}, {"references": {"1.txt": "2"}}, [NEWS, NEWS], [], "of one kind"),
        ({"on_topic": ["yes", "no"]}, None, [], [], "on_topic is 'yes'"),
        ({}, {"query": "volcano"}, [NEWS], [], "Event one: None of the 2 posts matches"),
        ({}, None, [NEWS], ["--seeds", 0], "--seeds is 0"),
        ({}, None, [NEWS], ["--baseline", "lda"], "Choose from developments, random"),
    ],
)
def test_bad_events_and_options_are_refused(
    tweetsum, tmp_path, labels, description, references, options, message
):
    write_event(tmp_path / "one", frame(NEWS, **labels), description, references)
    run = tweetsum("evaluate", tmp_path, *options)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_folder_without_events_is_refused(tweetsum, tmp_path):
    run = tweetsum("evaluate", tmp_path / "missing")
    assert run.code == 2
    assert "holds no event" in run.err
