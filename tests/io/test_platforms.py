"""exports/ holds the same model-written posts about a fictional festival, as each tool saves them."""

import json
import re
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from platform_records import chat, commit, iso, read_files, second_form, status, time_of, v2, view

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import Account, load_posts, read_posts

EXPORTS = Path(__file__).parent / "exports"
DATE_FORMATS = {"excel_mangled.csv": "%m/%d/%Y %H:%M", "talkwalker.csv": "%y/%m/%d %H:%M:%S"}
NOT_EXPORTS = {"expected.json", "note-tweet.js", ".gitattributes"}
FILES = sorted(path for path in EXPORTS.rglob("*") if path.is_file() and path.name not in NOT_EXPORTS)


def expected(folder=EXPORTS):
    posts = json.loads((folder / "expected.json").read_text("utf-8"))
    return [(datetime.fromisoformat(post["created_at"]), post["text"], post["is_repost"]) for post in posts]


def essentials(posts):
    return posts.select("created_at", "text", "is_repost").rows()


def records(name):
    return [json.loads(line) for line in (EXPORTS / name).read_text("utf-8").split("\n") if line.strip()]


@pytest.fixture
def save(tmp_path):
    def write(values):
        (tmp_path / "posts.jsonl").write_text("".join(json.dumps(value) + "\n" for value in values))
        return tmp_path / "posts.jsonl"

    return write


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(EXPORTS)))
def test_every_export_gives_the_same_posts(path):
    right = expected(path.parent)
    if path.name == "reddit_comments.zst":
        right = [(time, text, False) for time, text, _ in right]
    posts = read_posts(path, date_format=DATE_FORMATS.get(path.name))
    assert essentials(posts) == right
    assert posts["id"].n_unique() == len(right)
    assert read_posts(posts).equals(posts)


@pytest.mark.parametrize("name", DATE_FORMATS)
def test_exports_with_ambiguous_dates_are_refused(name):
    with pytest.raises(InputError, match=f"{name}.*`date_format`"):
        read_posts(EXPORTS / name)


def test_one_tweet_counts_once_whichever_tools_exported_it():
    names = ["twitter_v1_stream.jsonl", "twarc2_pages.jsonl", "twarc_csv.csv", "snscrape.jsonl", "tweets.js"]
    names += ["zeeschuimer.ndjson", "brandwatch.xlsx", "meltwater.csv", "talkwalker.csv"]
    paths = [EXPORTS / name for name in names]
    posts = read_posts(paths, date_format=DATE_FORMATS["talkwalker.csv"])
    assert essentials(posts) == expected()
    assert posts["id"][0] == "1797555068728250369"


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("twitter_v1_extended.jsonl", "https://x.com/i/status/1797555068728250369"),
        ("twarc2_flat.jsonl", "https://x.com/i/status/1797555068728250369"),
        ("zeeschuimer.ndjson", "https://x.com/i/status/1797555068728250369"),
        ("bluesky_feed.json", "https://bsky.app/profile/did:plc:wefaa3yhw4lj6msl5rytuuf4/post/3ktz4kgals222"),
        ("brandwatch.csv", "https://twitter.com/example_desk/status/1797555068728250369"),
    ],
)
def test_links_languages_and_counts(name, url):
    assert read_posts(EXPORTS / name).select("url", "lang", "likes").row(0) == (url, "en", 12)


def test_notices_and_removed_comments_are_accounted_for():
    assert load_posts(EXPORTS / "twitter_v1_stream.jsonl").account == Account(read=10, not_posts=2, kept=8)
    assert load_posts(EXPORTS / "reddit_comments.zst").account == Account(read=9, deleted=1, kept=8)


def test_a_stream_withdraws_its_own_tweet(save):
    notice = {"delete": {"status": {"id_str": "1797555068728250369"}}}
    posts, account = load_posts(save([*records("twitter_v1_stream.jsonl"), notice]))
    assert essentials(posts) == expected()[1:]
    assert account.deleted == 1


def test_a_deleted_bluesky_post_does_not_come_back_through_its_repost(save):
    events = records("bluesky_jetstream.jsonl")
    commit = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": events[1]["commit"]["rkey"]}
    posts = read_posts(save([*events, {"did": events[1]["did"], "commit": commit}]))
    assert essentials(posts) == [post for post in expected() if not post[1].startswith("Organisers")]


def test_a_v2_stream_has_one_object_under_data(save):
    pages = records("twarc2_pages.jsonl")
    values = [{"data": tweet, "includes": page["includes"]} for page in pages for tweet in page["data"]]
    assert essentials(read_posts(save(values))) == expected()


def test_a_repost_takes_its_text_from_a_tweet_that_is_only_included(save):
    tweets = {tweet["id"]: tweet for page in records("twarc2_pages.jsonl") for tweet in page["data"]}
    page = {"data": [tweets["1797644910719930375"]], "includes": {"tweets": [tweets["1797606658667450371"]]}}
    assert essentials(read_posts(save([page, {"meta": {"result_count": 0}}]))) == [expected()[3]]


def test_bluesky_search_results_keep_what_looks_like_an_entity(save):
    view = json.loads((EXPORTS / "bluesky_feed.json").read_text("utf-8"))["feed"][0]["post"]
    view["record"]["text"] = "write &amp; for <b>"
    assert read_posts(save([{"posts": [view]}]))["text"].to_list() == ["write &amp; for <b>"]


def test_mastodon_html_is_undone_once(save):
    content = "<p>&lt;b&gt; is &amp;lt;b&amp;gt;</p><p>more</p>"
    status = {"id": "1", "created_at": "2024-06-03T09:05:00Z", "spoiler_text": "a <3 b>", "content": content}
    assert read_posts(save([status]))["text"][0] == "a <3 b>\n<b> is &lt;b&gt;\n\nmore"


def test_a_cut_text_stays_cut_if_two_posts_could_be_its_original(save):
    start = "The count of lanterns found in the reeds below the old mill and along the riverside path is now"
    texts = [f"{start} 412", f"{start} 500", f"RT @desk: {start}…"]
    tweets = [
        {"id_str": str(n), "created_at": "2024-06-03", "full_text": text} for n, text in enumerate(texts)
    ]
    assert read_posts(save({"tweet": tweet} for tweet in tweets))["text"][2] == f"{start}…"
    assert read_posts(save({"tweet": tweet} for tweet in tweets[1:]))["text"][1] == f"{start} 500"


def test_nested_frames_are_mapped_like_files():
    assert essentials(read_posts(pl.read_ndjson(EXPORTS / "twarc2_flat.jsonl"))) == expected()


def test_the_newer_names_of_x_give_whole_texts_and_authors(tmp_path):
    results = [v2(1, "The council…", word="post", note_post={"text": "The council met"})]
    results += [v2(3, "RT @oda: Mill…", reposts=2, word="post", public_metrics={"repost_count": 9})]
    includes = {
        "posts": [v2(2, "Mill Road is shut", word="post")],
        "users": [{"id": "71", "username": "desk"}],
    }
    posts, _ = read_files(tmp_path, [{"errors": [{"title": "x"}]}, {"data": results, "includes": includes}])
    assert posts.select("text", "author", "shares").rows() == [
        ("The council met", "desk", None),
        ("Mill Road is shut", "desk", 9),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_pages_and_a_stream_in_one_file_lose_nothing(tmp_path, order):
    values = [{"data": [v2(1, "a"), v2(2, "b")]}, {"data": v2(3, "c")}]
    assert read_files(tmp_path, values[::order]).posts["text"].to_list() == ["a", "b", "c"]


@pytest.mark.parametrize(
    "columns",
    [
        {"author": {"name": "Oda", "userName": "oda", "description": "lives at 4 Weir Lane"}},
        {"author": "{'name': 'Oda', 'username': 'oda', 'description': 'lives at 4 Weir Lane'}"},
        {"user": {"handle": "oda"}},
        {"author": "oda"},
    ],
)
def test_an_author_is_a_name_and_never_a_profile(tmp_path, columns):
    record = {"created_at": iso(1), "text": "a", **columns}
    assert read_files(tmp_path, [record]).posts["author"].to_list() == ["oda"]
    assert read_posts(pl.DataFrame([record]))["author"].to_list() == ["oda"]


def test_a_feed_from_blueskys_python_sdk(tmp_path):
    text = (EXPORTS / "bluesky_feed.json").read_text("utf-8").replace('"$type"', '"py_type"')
    for name in ("createdAt", "indexedAt", "likeCount"):
        text = text.replace(name, re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name))
    posts, _ = read_files(tmp_path, [json.loads(text)])
    assert (essentials(posts), posts["likes"][0]) == (expected(), 12)


def test_both_forms_of_jetstream_give_the_same_posts(tmp_path):
    events = [second_form(event) for event in records("bluesky_jetstream.jsonl") if "commit" in event]
    for values in (events, [event["payload"] for event in events]):
        assert essentials(read_files(tmp_path, values).posts) == expected()


@pytest.mark.parametrize(
    "claimed",
    [
        "0001-01-01T00:00:00.000Z",
        "1970-01-01T00:00:00Z",
        "2024-06-02T09:00:00Z",
        "2031-01-01T00:00:00Z",
        "soon",
    ],
)
def test_a_time_that_a_bluesky_client_made_up_gives_way_to_the_networks(tmp_path, claimed):
    events = [commit(2, "p", "a", claimed=iso(1)), commit(5, "q", "b", claimed=claimed)]
    for values in (events, map(second_form, events), [view(2, "a", iso(1)), view(5, "b", claimed)]):
        assert read_files(tmp_path, values).posts["created_at"].to_list() == [time_of(1), time_of(5)]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            "<p>Shut:</p><ul><li>Mill Road</li><li>Weir Lane</li></ul>now",
            "Shut:\n\nMill Road\nWeir Lane\n\nnow",
        ),
        ("<blockquote><p>Stay home</p></blockquote><pre>a</pre><p>said</p>", "Stay home\n\na\n\nsaid"),
        ('<p class="quote-inline">RE: <a href="x"><span>link</span></a></p><p>So true</p>', "So true"),
        (
            '<p>So true<span class="quote-inline"><br>RE: <a href="x"><span>link</span></a></span></p>',
            "So true",
        ),
        ("<p><del>40</del> <strong>4</strong> dead</p>", "4 dead"),
    ],
)
def test_mastodons_html_reads_as_it_is_shown(tmp_path, content, text):
    assert read_files(tmp_path, [status(1, content)]).posts["text"][0] == text


def test_a_telegram_export(tmp_path):
    formatted = [{"type": "bold", "text": "Flood"}, " in town ", {"type": "hashtag", "text": "#quill"}]
    messages = [{"text": "[1, 2]"}, {"text": formatted, "from": "Desk"}, {"type": "service", "text": ""}]
    (tmp_path / "result.json").write_text(json.dumps(chat("public_channel", *messages), indent=1))
    posts, account = load_posts(tmp_path / "result.json")
    assert posts.select("id", "created_at", "text", "author").rows() == [
        ("117/1", time_of(1), "[1, 2]", None),
        ("117/2", time_of(2), "Flood in town #quill", "Desk"),
    ]
    assert account.not_posts == 1


@pytest.mark.parametrize("rounded", [False, True])
def test_nodexl_has_one_post_for_all_the_edges_of_a_tweet(tmp_path, rounded):
    (tmp_path / "edges.csv").write_text(
        "Vertex 1,Vertex 2,ID,Relationship,Tweet,Tweet Date (UTC),Imported ID\n"
        "oda,bram,3,Mentions,Flood @bram @cato,2024-06-03 09:01:00,1797553000000000011\n"
        "oda,cato,4,Mentions,Flood @bram @cato,2024-06-03 09:01:00,1797553000000000011\n"
        "oda,cato,5,Follows,,,\n"
        "dela,oda,6,Retweet,Flood @bram @cato,2024-06-03 09:02:00,1797553000000000012\n"
        "dela,bram,7,MentionsInRetweet,Flood @bram @cato,2024-06-03 09:02:00,1797553000000000012\n"
    )
    if rounded:
        (tmp_path / "edges.csv").write_text(
            re.sub(r"\d{19}", "1.79755E+18", (tmp_path / "edges.csv").read_text())
        )
    posts = read_posts(tmp_path / "edges.csv", timezone="Asia/Tokyo")
    assert posts.select("created_at", "author", "is_repost").rows() == [
        (time_of(1), "oda", False),
        (time_of(2), "dela", True),
    ]


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        ({"title": "Mill fire", "body": "See the map"}, "Mill fire\nSee the map"),
        ({"title": "Mill fire", "body": None}, "Mill fire"),
        ({"subject": "Mill fire", "content": "See the map"}, "Mill fire\nSee the map"),
        ({"title": "Mill fire: 300…", "text": "Mill fire: 300 evacuated"}, "Mill fire: 300 evacuated"),
        ({"title": "The thread", "body": "A comment", "parent_id": "t3_a"}, "A comment"),
        ({"title": "The thread", "body": "A comment", "link_id": "t3_a"}, "A comment"),
        (
            {"title": "Mill fire", "selftext": "&amp;#x200B;\n\nSee the map\n\n&#x200B;"},
            "Mill fire\n\nSee the map",
        ),
    ],
)
def test_a_title_opens_its_own_body(tmp_path, columns, text):
    assert read_files(tmp_path, [{"created_utc": 1718269200, **columns}]).posts["text"][0] == text


@pytest.mark.parametrize(
    "values",
    [
        [commit(1, "p", "a"), second_form(commit(2, "q", "b"))],
        [v2(1, "…", note_tweet={"text": "a"}), v2(2, "…", word="post", note_post={"text": "b"})],
    ],
    ids=["Jetstream", "X"],
)
def test_a_capture_that_changes_its_form_loses_nothing(tmp_path, values):
    assert read_files(tmp_path, values).posts["text"].to_list() == ["a", "b"]


@pytest.mark.parametrize(
    "columns",
    [
        {"action": "delete", "reason": "spam"},
        {"did": "a", "seq": 1, "time": iso(1)},
        {"withheld": {"id": 3}},
        {"withheld_in_countries": "NA", "deleted_at": "0000-00-00", "visibility": "NA"},
    ],
)
def test_a_table_is_not_taken_for_notices_by_its_other_columns(tmp_path, columns):
    assert len(read_files(tmp_path, [{"id": 1, "created_at": iso(1), "text": "a", **columns}]).posts) == 1
