"""The pages in headless Chromium."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import ppl_tweetsum as ts
from ppl_tweetsum.report.activity import Activity

DESK, PHONE = 1200, 360


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("These tests need Chromium on PATH. On Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's report; on leaving, check that it fetched nothing and raised no complaint."""

    @contextmanager
    def opened(result, width=DESK):
        path = tmp_path / "report.html"
        ts.write_report(result, path)
        complaints, requests = [], []
        with browser.new_context(offline=True, viewport={"width": width, "height": 800}) as context:
            page = context.new_page()
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda complaint: complaints.append(complaint))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            yield page
        assert complaints == []
        assert requests == [path.as_uri()]

    return opened


@pytest.mark.parametrize("width", [DESK, PHONE])
@pytest.mark.parametrize("kind", ["topics", "revised", "eventrank", "sumbasic", "calendar"])
def test_a_page_fits_the_screen_and_shows_markup_as_text(visit, request, markup, kind, width):
    with visit(request.getfixturevalue(kind), width) as page:
        quoted = page.locator(".post").all_text_contents()
        assert quoted and all(text.endswith(markup) for text in quoted)
        assert page.locator("script, u, [onerror]").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
        targets = page.evaluate("[...document.querySelectorAll('[id]')].map(each => '#' + each.id)")
        outside = set(links) - set(targets)
        assert outside and all(link.startswith('https://example.org/?a="&id=') for link in outside)


def test_the_timeline_has_each_line_and_opens_to_its_support(visit, topics, posts):
    urls = dict(posts.select("id", "url").rows())
    with visit(topics) as page:
        rows = page.locator(".line").all()
        for row, line in zip(rows, topics.lines, strict=True):
            quoted = [post for post in (line, line.overtaken_by) if post]
            assert row.locator(".post:visible").all_inner_texts() == [post.text for post in quoted]
            assert row.locator(".when time").inner_text() == f"{line.first_reported:%H:%M}"
            assert row.locator(".chip b").inner_text() == str(line.aspect)
            links = [link.get_attribute("href") for link in row.locator("a[rel]:visible").all()]
            assert links == [urls[post.id] for post in quoted if urls[post.id].startswith("https")]
        row, line = max(zip(rows, topics.lines, strict=True), key=lambda pair: len(pair[1].related))
        row.locator("summary").click()
        assert (
            row.locator(".agreeing .post:visible").all_inner_texts()
            == [post.text for post in line.related]
            != []
        )


def test_an_aspect_has_one_colour_on_the_page_and_in_the_plots(visit, topics):
    layers = ts.plots.intensity(topics).axes[0].patches
    with visit(topics) as page:
        for layer, aspect in zip(layers[:-1], Activity(topics).aspects, strict=True):
            shown = page.locator(f".aspect-{aspect.id} .badge").evaluate_all(
                "badges => badges.map(badge => getComputedStyle(badge).borderColor)"
            )
            drawn = tuple(round(255 * part) for part in layer.get_facecolor()[:3])
            assert set(shown) == {f"rgb{drawn}"}


def test_pictures_keep_their_size_on_a_phone(visit, eventrank):
    with visit(eventrank, PHONE) as page:
        scales = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
        assert len(scales) > 3 and min(scales) > 0.85


def test_labels_and_notes_stay_text_and_new_lines_are_marked(visit, topics, markup):
    odd = markup + "\x00\x1b\uffff"
    changed = replace(
        topics,
        notes=(odd,),
        aspects=tuple(replace(aspect, label=odd, phrases=(odd,) * 6) for aspect in topics.aspects),
        lines=tuple(replace(line, new=number == 2) for number, line in enumerate(topics.lines)),
    )
    with visit(changed) as page:
        assert page.locator(".card h3 bdi").first.inner_text() == markup
        assert page.locator(".note").inner_text().startswith(markup)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator(".line:has(.kicker) .badge").all_inner_texts() == ["C"]
        assert "tweetsum summarize" not in page.locator("#method").inner_text()


def test_the_calendar_puts_each_day_under_its_weekday(visit, calendar):
    with visit(calendar) as page:
        cells = page.locator("td.busy").all()
        for cell, day in zip(cells, calendar.days, strict=True):
            assert cell.evaluate("cell => cell.cellIndex") == day.date.weekday()
            assert cell.inner_text().split("\n")[:2] == [str(day.date.day), day.entities[0].name]
        chosen = [post.text for day in calendar.days for entry in day.entities for post in entry.summary]
        assert page.locator(".post").all_inner_texts() == chosen


def test_the_policy_blocks_a_script_that_got_in(browser, calendar, tmp_path):
    path = tmp_path / "report.html"
    ts.write_report(calendar, path)
    path.write_text(path.read_text("utf-8") + "<script>document.title = 'ran'</script>", "utf-8")
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    assert page.locator("script").count() == 1 and page.title() != "ran"
