"""What the figures draw, against counts and formulas worked out here."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from matplotlib import dates
from scipy import stats

import ppl_tweetsum as ts
from ppl_tweetsum import plots
from ppl_tweetsum.evaluation import Evaluation
from ppl_tweetsum.report.activity import Activity
from ppl_tweetsum.report.stacks import spread_out
from ppl_tweetsum.report.time_charts import draw_course


def layers(figure):
    """The height of each filled step curve, and their edges as date numbers."""
    steps = [patch.get_data() for patch in figure.axes[0].patches]
    return np.array([step.values - step.baseline for step in steps]), steps[0].edges


def histogram(summary, edges, weights):
    times = dates.date2num(summary.corpus.posts["created_at"].to_numpy())
    return np.histogram(times, edges, weights=np.asarray(weights, float))[0]


def texts(figure):
    return [element.text for element in ElementTree.fromstring(figure._repr_svg_()).findall(".//{*}text")]


def test_volume_counts_every_post_and_marks_each_line(topics):
    figure = plots.volume(topics)
    (dark, pale), edges = layers(figure)
    supports = topics.document_lines[topics.corpus.post_document] >= 0
    np.testing.assert_allclose([dark, pale], [histogram(topics, edges, x) for x in (supports, ~supports)])
    assert dark.sum() == sum(line.support + line.reposts for line in topics.lines)
    marked = [edges[0] + np.ptp(edges) * stem.get_xdata()[0] for stem in figure.axes[0].lines[::2]]
    first_reports = dates.date2num([line.first_reported for line in topics.lines])
    np.testing.assert_allclose(marked, first_reports, rtol=0, atol=1e-6)
    ticks = dates.num2date(figure.axes[0].get_xticks(), topics.zone)
    assert {tick.hour % 12 for tick in ticks} == {0} and "from 10 Mar 2025, America/Los_Angeles" in texts(
        figure
    )
    assert {"A", "B", "12 Mar"} <= set(texts(figure))


def test_intensity_is_the_expected_number_of_posts(topics):
    heights, edges = layers(plots.intensity(topics))
    expected = [histogram(topics, edges, column) for column in topics.evidence.post_topics.T]
    drawn = [aspect.id for aspect in Activity(topics).aspects]
    np.testing.assert_allclose(heights[:-1], np.take(expected, drawn, axis=0), atol=1e-4)
    np.testing.assert_allclose(heights[-1], np.delete(expected, drawn, axis=0).sum(axis=0), atol=1e-4)


def test_intensity_without_a_model_counts_each_aspects_posts(eventrank):
    heights, _ = layers(plots.intensity(eventrank))
    assert heights[:-1].sum(axis=1).tolist() == [aspect.posts for aspect in eventrank.aspects]
    assert heights.sum() == eventrank.counts["posts"]


def gaussian(times, peak, spread):
    return stats.norm.pdf(times, peak, spread)


def moment(times, peak, spread):
    anytime = np.where(np.arange(len(peak)) == 0, 1, 0.2)
    return anytime + (1 - anytime) * stats.cauchy.pdf(times, peak, spread)


@pytest.mark.parametrize(("kind", "density", "count"), [("gdtm", gaussian, 10), ("topics", moment, 20)])
def test_time_curves_are_the_models_density_at_real_dates(request, kind, density, count):
    summary = request.getfixturevalue(kind)
    activity, fit = Activity(summary), summary.evidence
    peak, spread = (np.median(fit.samples[name], axis=0) for name in ("peak", "spread"))
    edges = fit.corpus.clock.read(activity.bins.edges)
    tops = density(np.clip(peak, edges[:-1, None], edges[1:, None]), peak, spread)
    expected = (tops / tops.max(axis=0)).T[[aspect.id for aspect in activity.aspects]]
    np.testing.assert_allclose(activity.time_curves, expected, atol=1e-3)
    assert sum(text.startswith("[") for text in texts(plots.time_curves(fit))) == count


def test_a_saved_fit_has_the_same_time_curves(topics, tmp_path):
    topics.evidence.save(tmp_path / "save")
    loaded = replace(topics, evidence=ts.load(tmp_path / "save"))
    np.testing.assert_allclose(Activity(loaded).time_curves, Activity(topics).time_curves)


def test_a_model_that_observes_no_times_has_no_time_curves(topics):
    declared = topics.evidence.declared
    timeless = replace(declared, model=replace(declared.model, function=ts.models.dtm, options={}))
    with pytest.raises(ts.InputError, match="observes the posts' times"):
        plots.time_curves(replace(topics, evidence=replace(topics.evidence, declared=timeless)))


def test_a_half_life_is_given_only_where_the_posts_pin_it_down(gdtm, monkeypatch):
    aspects = np.resize([0, 1], gdtm.corpus.num_documents)
    aspects[gdtm.corpus.post_document[0]] = 2
    spans = {
        "half_life_hours_low": [2.0, 0.1, *[2.0] * 8],
        "half_life_hours": 3.0,
        "half_life_hours_high": 5.0,
    }
    monkeypatch.setattr(
        "ppl_tweetsum.report.activity.topic_times", lambda _: pl.DataFrame({"topic": range(10), **spans})
    )
    assert Activity(replace(gdtm, document_aspects=aspects)).half_lives == {0: timedelta(hours=3)}


def test_a_figures_course_steps_at_each_revision(revised):
    toll, score = revised.figures
    (line,) = draw_course(toll, revised.zone, 4).axes[0].lines
    times = dates.date2num([each.first_post.created_at for each in toll.history])
    np.testing.assert_allclose(line.get_xdata()[:-1], times, rtol=0, atol=1e-6)
    assert line.get_xdata()[-1] == line.axes.get_xlim()[1] > times[-1]
    assert line.get_ydata().tolist() == [5, 1127, 24, 24] and line.get_drawstyle() == "steps-post"
    sides = draw_course(score, revised.zone, 4).axes[0].lines
    assert [side.get_ydata().tolist() for side in sides] == [[1, 3, 3], [0, 2, 2]]


def test_a_phrases_course_counts_the_posts_with_its_words(sumbasic):
    written = sumbasic.corpus.documents["text"].gather(sumbasic.corpus.post_document)
    activity = Activity(sumbasic)
    edges = dates.date2num(activity.bins.edges.to_numpy())
    patterns = {"Diesel": r"\bdiesel\b", "27": r"\b27\b", "Salt Lanterns": "salt lanterns", "zebra": "zebra"}
    has = [[bool(re.search(pattern, text.lower())) for text in written] for pattern in patterns.values()]
    np.testing.assert_array_equal(
        activity.courses(list(patterns)), [histogram(sumbasic, edges, x) for x in has]
    )
    assert f"diesel ({sum(has[0])})" in texts(plots.phrases(sumbasic, "diesel"))


@pytest.mark.filterwarnings("error")
def test_users_words_stay_text_in_a_picture(sumbasic):
    phrases = (r"$\frac{$ and $5", "<b>&amp;</b>", "東京 भूकंप 🙏")
    summary = replace(
        sumbasic, aspects=(replace(sumbasic.aspects[0], phrases=phrases), *sumbasic.aspects[1:])
    )
    assert set(phrases) <= {text.rpartition(" (")[0] for text in texts(plots.phrases(summary, 0))}


def test_the_graph_colours_each_partition_as_its_aspect(eventrank):
    graph, axes = eventrank.evidence, plots.event_graph(eventrank).axes[0]
    texts = [text for text in axes.texts if not text.get_bbox_patch()]
    names = [re.sub(r"^\[\d+\] ", "", text.get_text()) for text in texts]
    drawn = dict(zip(names, axes.collections[1].get_facecolors().tolist(), strict=True))
    stack = plots.intensity(eventrank).axes[0].patches
    for aspect, nodes in enumerate(graph.partitions[: graph.num_focuses]):
        assert tuple(drawn[graph.nodes["name"][int(nodes[0])]]) == stack[aspect].get_facecolor()
    nodes = {text.xy: graph.nodes["name"].index_of(name) for text, name in zip(texts, names, strict=True)}
    ends = [[nodes[tuple(end)] for end in path.vertices[[0, -1]]] for path in axes.collections[0].get_paths()]
    assert len(ends) > len(names) and all(graph.edges[a, b] > 0 for a, b in ends)

    marks = [text for text in axes.texts if text.get_bbox_patch()]
    marked = {letter: nodes[mark.xy] for mark in marks for letter in mark.get_text().split()}
    assert sorted(marked) == list("ABCDEFGHIJ")
    for letter, line in zip(sorted(marked), eventrank.lines, strict=True):
        assert graph.mentions.matrix[line.document, marked[letter]]


def test_traces_draw_every_chain(topics):
    fit = topics.evidence
    joint, peak, spread = plots.traces(fit).axes
    assert peak.lines[0].get_ydata()[0].astype("datetime64[M]") == np.datetime64("2025-03")
    np.testing.assert_array_equal([line.get_ydata() for line in joint.lines], fit.log_joint)
    expected = fit.estimate.chains["spread"].transpose(2, 0, 1).reshape(len(spread.lines), -1)
    np.testing.assert_array_equal([line.get_ydata() for line in spread.lines], expected)


def test_precision_recall_averages_over_seeds():
    rows = [
        ("flood $x^{$", method, seed, "news", rank, 1 / rank + seed, rank * slope)
        for method, slope in (("gdtm", 0.2), ("_own", 0.1))
        for seed in (0, 1)
        for rank in (1, 2)
    ]
    curves = pl.DataFrame(
        rows, ["event", "method", "seed", "reference", "rank", "precision", "recall"], orient="row"
    )
    figure = plots.precision_recall(Evaluation(pl.DataFrame(), curves))
    drawn = [line.get_xydata().tolist() for line in figure.axes[0].lines]
    assert drawn == [[[0.2, 1.5], [0.4, 1.0]], [[0.1, 1.5], [0.2, 1.0]]]
    assert {"flood $x^{$", "gdtm", "_own"} <= set(texts(figure))


def test_many_lines_and_aspects_keep_the_pictures_small(posts):
    summary = ts.summarize(posts, method="sumbasic", k=150)
    heights, _ = layers(plots.intensity(summary))
    assert len(summary.aspects) == 150 and len(heights) == 21 and heights.sum() == len(posts)
    assert plots.volume(summary).get_figheight() < 3


def test_a_stray_date_is_counted_and_not_drawn(posts):
    stray = posts.head(1).with_columns(id=pl.lit("old"), created_at=datetime(1970, 1, 2, tzinfo=UTC))
    activity = Activity(ts.summarize(pl.concat([stray, posts]), method="sumbasic"))
    assert activity.num_strays == 1 and activity.bins.edges[0].year == 2025


def test_markers_move_no_further_than_they_must():
    places = np.array([0, 0, 0.5, 0.5, 0.75, 1, 1])
    np.testing.assert_allclose(spread_out(places, 0.1), [0, 0.1, 0.45, 0.55, 0.75, 0.9, 1], atol=1e-12)


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (plots.time_curves, "time curves"),
        (plots.event_graph, "eventrank"),
        (plots.traces, "topic model"),
        (lambda summary: plots.phrases(summary, 99), "no aspect 99"),
        (lambda summary: plots.phrases(summary, []), "no phrase"),
    ],
)
def test_a_picture_that_does_not_apply_is_refused(sumbasic, plot, message):
    with pytest.raises(ts.InputError, match=message):
        plot(sumbasic)
