"""What a reader can do on a summary's page, in headless Chromium."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def opened(visit, topics):
    with visit(topics, permissions=["clipboard-read", "clipboard-write"]) as page:
        yield page


@pytest.fixture
def page(opened):
    yield opened
    opened.evaluate("document.querySelectorAll('dialog').forEach(dialog => dialog.close())")


def point(page, chart, time, posts=0.5):
    """Return where on the screen a chart shows a time and a number of posts."""
    holder = page.locator(f"{chart}.chart")
    holder.scroll_into_view_if_needed()
    return holder.evaluate(
        """async (holder, [x, y]) => {
            const view = await holder.view, corner = view.el.getBoundingClientRect();
            return [corner.x + view.frame.x_scale.compute(x), corner.y + view.frame.y_scale.compute(y)];
        }""",
        [time.timestamp(), posts],
    )


def assert_lists(page, posts):
    """Check that the panel has these posts, each wording once with its count, the earliest first."""
    expect(page.locator("#found")).to_have_text(re.compile(f"^{len(posts):,} posts?$"))
    while page.locator("#more").is_visible():
        page.locator("#more").click()
    rows = page.locator("#results li").evaluate_all(
        "all => all.map(x => [x.firstChild.textContent, parseInt(x.querySelector('.count')?.innerText ?? 1)])"
    )
    assert list(map(tuple, rows)) == posts.group_by("text", maintain_order=True).len().rows() != []
    assert page.locator("#sampled").is_hidden() and page.locator("u, [onerror]").count() == 0


def between(posts, start, end):
    return posts.filter(
        pl.col("created_at").dt.epoch("s").is_between(start.timestamp(), end.timestamp(), "left")
    )


def march(day, hour, minute=0):
    return datetime(2025, 3, day, hour, minute, tzinfo=UTC)


VOLUME = "[data-chart=volume] "


def test_a_typed_word_leads_to_its_posts_with_their_authors_and_originals(page, topics):
    posts = topics.corpus.posts
    page.locator("#tools input").fill("DIESEL")
    page.keyboard.press("Enter")
    found = posts.filter(pl.col("text").str.contains("(?i)diesel"))
    assert_lists(page, found)
    firsts = found.unique("text", keep="first", maintain_order=True)
    assert page.locator("#results .author bdi").all_inner_texts() == firsts["author"].to_list()
    links = page.locator("#results a").evaluate_all("all => all.map(link => link.href)")
    assert links == [url for url in firsts["url"] if url.startswith("https")] != []
    times = [f"{time.astimezone(topics.zone):%d %b %Y, %H:%M}" for time in firsts["created_at"]]
    assert page.locator("#results time").all_inner_texts() == times
    assert {text.lower() for text in page.locator("#results mark").all_inner_texts()} == {"diesel"}

    for words, pattern in [("27 injur", r"(?i)\b27\b.*injur|injur.*\b27\b"), ("</script>", "."), ("{{", ".")]:
        page.locator("#explorer input").fill(words)
        page.keyboard.press("Enter")
        page.evaluate("new Promise(done => setTimeout(done))")
        assert_lists(page, posts.filter(pl.col("text").str.contains(pattern)))
    page.locator("#order").select_option("copies")
    assert (
        page.locator("#results .count").first.inner_text() == f"{posts['text'].unique_counts().max()} times"
    )
    page.locator("#order").select_option("time")
    page.locator("#explorer input").fill("zebra")
    expect(page.locator("#found")).to_have_text("0 posts")


def test_nothing_that_can_be_clicked_leads_to_no_posts(page):
    counts = page.locator("main [data-filter]").evaluate_all(
        "all => all.map(lead => findPosts(JSON.parse(lead.dataset.filter)).length)"
    )
    assert len(counts) > 100 and min(counts) > 0
    word = page.locator(".card .words button").first
    word.click()
    assert page.locator("#explorer input").input_value() == word.inner_text()


def test_a_stretch_leads_to_its_posts_and_can_be_narrowed(page, topics):
    posts = topics.corpus.posts
    page.mouse.move(*point(page, VOLUME, march(11, 6, 30)))
    page.mouse.down()
    page.mouse.move(*point(page, VOLUME, march(11, 9, 30)), steps=3)
    page.mouse.up()
    assert_lists(page, between(posts, march(11, 6), march(11, 10)))
    assert page.locator("#filters").inner_text() == "10 Mar, 23:00 to 11 Mar, 03:00"

    time = between(posts, march(11, 7), march(11, 8))["created_at"].dt.truncate("5m")[0]
    page.mouse.click(*point(page, "#course", time + timedelta(minutes=2.5)))
    assert_lists(page, between(posts, time, time + timedelta(minutes=5)))
    page.locator("#filters button").click()
    assert_lists(page, posts)


def test_a_letter_leads_to_its_line(page, topics):
    # Letters of lines that are close in time are moved apart, so find where the last is drawn.
    x, y = page.locator(f"{VOLUME}.chart").evaluate(
        """async (holder, letter) => {
            const { data } = (await holder.view).model.renderers.at(-1).data_source;
            return [data.x, data.y].map((column) => column[data.text.indexOf(letter)]);
        }""",
        chr(ord("A") + len(topics.lines) - 1),
    )
    page.mouse.click(*point(page, VOLUME, datetime.fromtimestamp(x, UTC), y))
    expect(page.locator(".line:target .post").first).to_have_text(topics.lines[-1].text)


def test_a_development_leads_to_its_posts_from_its_line_its_card_and_its_colour(page, topics):
    posts, aspect = topics.posts_with_aspects(), topics.lines[1].aspect
    for lead in ("#line-B .chip", f"#aspect-{aspect} h3 button"):
        page.locator(lead).click()
        assert_lists(page, posts.filter(aspect=aspect))
        page.locator("#explorer .close").click()
    lowest = between(posts, march(11, 6), march(11, 7))["aspect"].min()
    page.mouse.click(*point(page, "[data-chart=aspects] ", march(11, 6, 30)))
    assert_lists(page, posts.filter(aspect=lowest))


def test_an_events_heading_and_chart_keep_to_that_event_and_a_finger_can_tap_or_scroll(visit, events):
    posts = events.posts_with_aspects()
    late = posts.filter(section=1)
    with visit(events, 360, has_touch=True) as page:
        page.locator("#section-1 h2 button").tap()
        assert_lists(page, late)
        page.locator("#explorer .close").tap()
        hour = late["created_at"].dt.truncate("1h")[0]
        spot = point(page, "[data-chart=section-1] ", hour + timedelta(minutes=30))
        page.touchscreen.tap(*spot)
        assert_lists(page, between(late, hour, hour + timedelta(hours=1)))
        page.locator("#explorer .close").tap()

        x, y = point(page, "[data-chart=section-1] ", march(13, 0), 5)
        before, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
        for kind, down in [("Start", 0), ("Move", 8), ("Move", 40), ("Move", 90), ("End", None)]:
            points = [] if down is None else [{"x": x, "y": y - down}]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.evaluate("new Promise(done => setTimeout(done, 50))")
        assert page.evaluate("scrollY") > before and page.locator("#explorer").is_hidden()


def test_lists_from_a_sample_say_so(visit, crowded):
    posts = crowded.posts_with_aspects()
    with visit(crowded) as page:
        page.locator("#line-A .chip").click()
        assert (
            page.locator("#found")
            .inner_text()
            .endswith(f" of {len(posts.filter(aspect=crowded.lines[0].aspect)):,} posts")
        )
        assert f"of the event's {len(posts):,} posts" in page.locator("#sampled").inner_text()
        page.locator("#explorer input").fill("halvern")
        expect(page.locator("#found")).to_contain_text("in the sample")
        page.locator("#explorer .close").click()
        page.mouse.click(*point(page, VOLUME, march(11, 6, 45)))
        hour = between(posts, march(11, 6, 15), march(11, 7, 15))
        expect(page.locator("#found")).to_contain_text(f" of {len(hour):,} posts")
        assert page.locator("#filters").inner_text() == "11 Mar, 12:00–13:00"


def pages_printed(page, paper):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


def test_a_dropped_line_leaves_the_brief_and_the_print_until_it_is_restored(page, topics):
    def copied():
        page.locator("#open-brief").click()
        page.locator("#copy").click()
        expect(page.locator("#brief-status")).to_have_text("Copied.")
        page.locator("#brief .close").click()
        return page.evaluate("navigator.clipboard.readText()")

    page.locator("#line-B .drop").click()
    brief = copied()
    assert brief.startswith("Halvern Bridge") and "Mon 10 Mar 2025\n22:" in brief
    assert [line.text in brief for line in topics.lines] == [n != 1 for n in range(len(topics.lines))]
    assert "(by <u>" in brief and not any(line.id in brief for line in topics.lines)

    page.emulate_media(media="print")
    assert page.locator(".line:visible").count() == len(topics.lines) - 1
    assert page.locator("[data-chart] img:visible").count() == 2
    assert page.locator(".chart:visible, .drop:visible, input:visible").count() == 0
    page.emulate_media(media="null")
    page.locator("#line-B .drop").click()
    assert topics.lines[1].text in copied()


def test_a_long_brief_shrinks_to_one_page_or_says_that_it_cannot(visit, sumbasic):
    text = "The harbour stays closed while divers search the wreck. " * 4 + "http://t.co/x1Yz"
    lines = tuple(replace(sumbasic.lines[0], text=text) for _ in range(34))
    later = replace(sumbasic.lines[1], text="The harbour is open again")
    with visit(replace(sumbasic, lines=(replace(lines[0], overtaken_by=later), *lines, later))) as page:
        page.locator("#open-brief").click()
        assert page.locator("#sheet").inner_text().count(later.text) == 1
        assert "too long for one page" in page.locator("#brief-status").inner_text()
        assert "t.co" not in page.locator("#sheet").inner_text() and pages_printed(page, "A4") > 1
        page.locator("#brief .close").click()
        page.locator(".drop").evaluate_all("all => all.slice(20).forEach(button => button.click())")
        page.locator("#open-brief").click()
        assert page.locator("#brief-status").inner_text() == ""
        assert later.text in page.locator("#sheet li").first.inner_text()
        assert pages_printed(page, "A4") == pages_printed(page, "Letter") == 1
