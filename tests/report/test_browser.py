"""The pages in headless Chromium."""

import re
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest
from made_up import posts_of

import ppl_tweetsum as ts
from ppl_tweetsum.report.activity import Activity

DESK, PHONE = 1200, 360
PACIFIC = ZoneInfo("America/Los_Angeles")


@pytest.mark.parametrize("kind", ["topics", "revised", "events", "eventrank", "sumbasic", "calendar"])
def test_a_page_fits_the_screen_and_shows_markup_as_text(visit, request, markup, kind):
    with visit(request.getfixturevalue(kind), PHONE, java_script_enabled=kind == "revised") as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        quoted = page.locator(".post").all_text_contents()
        assert quoted and all(text.endswith(markup) for text in quoted)
        assert page.locator("u, [onerror], :not(body) > script").count() == 0
        assert bool(page.locator("script").count()) == (kind != "calendar")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
        targets = page.evaluate("[...document.querySelectorAll('[id]')].map(each => '#' + each.id)")
        outside = set(links) - set(targets)
        assert outside and all(re.fullmatch(r"https://x\.com/desk/status/\d+", link) for link in outside)
        for width in (PHONE, DESK):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_without_scripts_each_line_has_its_author_and_opens_to_all_that_it_counts(visit, topics, posts):
    known = posts.rows_by_key("id", named=True, unique=True)
    supported = topics.document_lines[topics.corpus.post_document]
    with visit(topics, java_script_enabled=False) as page:
        assert page.locator("button:enabled:visible, input:visible").count() == 0
        assert page.locator("[data-chart] img:visible").count() == 2
        for number, (row, line) in enumerate(zip(page.locator(".line").all(), topics.lines, strict=True)):
            quoted = [known[post.id] for post in (line, line.overtaken_by) if post]
            assert row.locator(".post:visible").all_inner_texts() == [post["text"] for post in quoted]
            assert row.locator(".author:visible bdi").all_inner_texts() == [post["author"] for post in quoted]
            links = [link.get_attribute("href") for link in row.locator("a[rel]:visible").all()]
            assert links == [post["url"] for post in quoted if post["url"].startswith("https")]
            assert (
                row.locator(".when time").inner_text() == f"{line.first_reported.astimezone(PACIFIC):%H:%M}"
            )
            assert row.locator(".chip b").inner_text() == str(line.aspect)

            row.locator("summary").dispatch_event("click")
            written = topics.corpus.posts.filter(supported == number).remove("is_repost")["text"]
            listed = row.locator(".agreeing .post:visible").all_inner_texts()
            assert sorted(listed) == sorted(written) and len(listed) == line.support
            for kind, total in (("reposted", line.reposts), ("disputing", line.disputed)):
                counts = [int(text.split()[0]) for text in row.locator(f".{kind} .count").all_inner_texts()]
                assert sum(counts) + row.locator(f".{kind} li:visible").count() - len(counts) == total
    assert any(line.reposts > 1 for line in topics.lines)


def test_a_line_that_rests_on_one_post_opens_too(visit):
    summary = ts.summarize(posts_of(["The bridge fell"]), method="sumbasic")
    with visit(summary) as page:
        page.get_by_text("1 post only").first.click()
        assert page.locator(".agreeing .post:visible").all_inner_texts() == ["The bridge fell"]
        page.locator("#tools input").fill("bridge")
        page.keyboard.press("Enter")
        assert page.locator("#results .post").all_inner_texts() == ["The bridge fell"]


def test_an_aspect_has_one_colour_on_the_page_and_in_the_plots(visit, topics):
    layers = ts.plots.intensity(topics).axes[0].patches
    with visit(topics, java_script_enabled=False) as page:
        for layer, aspect in zip(layers[:-1], Activity(topics).aspects, strict=True):
            shown = page.locator(f".aspect-{aspect.id} :is(.badge, .chip b)").evaluate_all(
                "badges => badges.map(badge => getComputedStyle(badge).borderColor)"
            )
            drawn = tuple(round(255 * part) for part in layer.get_facecolor()[:3])
            assert set(shown) == {f"rgb{drawn}"}


def test_pictures_keep_their_size_on_a_phone(visit, eventrank):
    with visit(eventrank, PHONE, java_script_enabled=False) as page:
        scales = page.locator("img:visible").evaluate_all("all => all.map(x => x.width / x.naturalWidth)")
        assert len(scales) > 3 and min(scales) > 0.85


def test_labels_and_notes_stay_text_and_new_lines_are_marked(visit, topics, markup):
    odd = markup + "\x00\x1b\uffff"
    changed = replace(
        topics,
        notes=(odd,),
        title=odd,
        focus=odd,
        aspects=tuple(replace(aspect, label=odd, phrases=(odd,) * 6) for aspect in topics.aspects),
        lines=tuple(replace(line, new=number == 2) for number, line in enumerate(topics.lines)),
    )
    with visit(changed) as page:
        assert page.locator(".card h3 bdi").first.inner_text() == markup
        assert page.title() == page.locator("header h1").inner_text() == markup
        assert page.locator("header .focus").inner_text() == f"Focus: {markup}"
        assert page.locator("header .note").inner_text().startswith(markup)
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator(".line:has(.kicker) .badge").all_inner_texts() == ["C"]
        assert "tweetsum summarize" not in page.locator("#method").inner_text()
        page.locator(".card h3 button").first.click()
        assert (
            page.locator("#filters").inner_text().endswith(markup) and page.locator("[onerror]").count() == 0
        )


@pytest.mark.parametrize("kind", ["sumbasic", "calendar"])
def test_the_policy_blocks_a_script_that_got_in(browser, page_of, request, kind, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(
        page_of(request.getfixturevalue(kind)) + "<script>document.title = 'ran'</script>", "utf-8"
    )
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    assert page.locator("script").last.text_content() == "document.title = 'ran'" and page.title() != "ran"
