"""Private, deleted and edited posts, as each platform records them."""

import json

import polars as pl
import pytest
from platform_records import (
    account,
    chat,
    commit,
    iso,
    read_files,
    retweet,
    second_form,
    status,
    submission,
    time_of,
    tweet,
    uri,
    v2,
    view,
    x_id,
)

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import History, ReadOptions, load_posts
from ppl_tweetsum.io.history import identity_of

SECRET = tweet(2, "the secret", user="72")
LOCKED = tweet(2, "the secret", user="72", protected=True)
USERS = [{"id": "71", "username": "desk"}, {"id": "72", "username": "oda", "protected": True}]
V2_SECRET = v2(2, "the secret", author="72")
V2_REPOST = {"data": [v2(1, "open"), v2(3, "RT @oda: the…", reposts=2)], "includes": {"tweets": [V2_SECRET]}}
JETSTREAM = [commit(1, "p", "open"), commit(2, "q", "the secret", "b"), commit(3, "r", reposts=uri("q", "b"))]
LONG = "The secret is that the spare key to the house in Weir Lane lies under the blue pot by the shed door"


def row(n, text, **more):
    return {"id": f"p{n}", "created_at": iso(n), "text": text, **more}


def scraped(n, text, protected):
    user = {"core": {"user_results": {"result": {"privacy": {"protected": protected}}}}}
    return {"data": {"rest_id": x_id(n), "legacy": {"created_at": iso(n), "full_text": text}, **user}}


def archived(n, text, **more):
    return {"tweet": {"id_str": x_id(n), "created_at": iso(n), "full_text": text, **more}}


def streamed(event, payload):
    return {"stream": ["public"], "event": event, "payload": json.dumps(payload).strip('"')}


# Each case has one post that stays, and says how many rows do not.
PRIVATE = {
    "Mastodon": (
        3,
        [
            status(1, "open", visibility="unlisted"),
            status(2, "a", visibility="direct"),
            status(3, "b", visibility="private"),
            status(4, "", reblog=status(5, "c", visibility="private")),
        ],
    ),
    "X v1.1": (2, [tweet(1, "open"), LOCKED, retweet(3, LOCKED)]),
    "X v1.1, protected later": (
        2,
        [tweet(1, "open"), SECRET, retweet(3, SECRET), {"user_protect": {"id": 72}}],
    ),
    "X v2 page": (1, [{"data": [v2(1, "open"), V2_SECRET], "includes": {"users": USERS}}]),
    "X v2 repost": (1, [V2_REPOST | {"includes": {"tweets": [V2_SECRET], "users": USERS}}]),
    "twarc flattened": (1, [v2(1, "open"), V2_SECRET | {"author": USERS[1]}]),
    "snscrape": (
        1,
        [
            {"id": n, "date": iso(n), "rawContent": x, "user": {"protected": n > 1}}
            for n, x in ((1, "open"), (2, "a"))
        ],
    ),
    "Zeeschuimer": (1, [scraped(1, "open", False), scraped(2, "a", True)]),
    "Bluesky": (1, [view(1, "open"), view(2, "a", author={"labels": [{"val": "!no-unauthenticated"}]})]),
    "Reddit": (1, [submission(1, "open"), submission(2, "a", subreddit_type="private")]),
    "Telegram": (
        2,
        [
            {
                "chats": {
                    "list": [
                        chat(kind, {"text": "open"})
                        for kind in ("public_channel", "personal_chat", "private_group")
                    ]
                }
            }
        ],
    ),
    "a table": (2, [row(1, "open"), row(2, "a", visibility="Direct"), row(3, "b", user_protected="TRUE")]),
}


@pytest.mark.parametrize("name", PRIVATE)
def test_private_posts_are_left_out_unless_their_owner_asks(tmp_path, name):
    number, records = PRIVATE[name]
    posts, counted = read_files(tmp_path, records)
    assert (posts["text"].to_list(), counted.private) == (["open"], number)
    assert len(read_files(tmp_path, records, include_private=True).posts) == 1 + number


def test_a_file_of_private_posts_names_the_option(tmp_path):
    with pytest.raises(InputError, match=r"1 private.*`include_private`"):
        read_files(tmp_path, [chat("personal_chat", {"text": "a", "type": "Message"})])


V1 = [tweet(1, "open"), SECRET, retweet(3, SECRET)]
# The number of deleted rows, a file, and a later file.
DELETED = {
    "X delete": (2, V1, [{"delete": {"status": {"id_str": x_id(2)}}}]),
    "X withheld": (2, V1, [{"status_withheld": {"id": int(x_id(2)), "withheld_in_countries": ["DE"]}}]),
    "X user withheld": (2, V1, [{"user_withheld": {"id": 72, "withheld_in_countries": ["DE"]}}]),
    "X user deleted": (2, V1, [{"user_delete": {"id": 72, "timestamp_ms": "1717405200000"}}]),
    "X withheld tweet": (2, V1, [SECRET | {"withheld_in_countries": ["DE"]}]),
    "X batch compliance": (2, V1, [{"id": x_id(2), "action": "delete", "reason": "deleted"}]),
    "X v2 delete": (1, [V2_REPOST], [{"data": {"delete": {"tweet": {"id": x_id(2)}}}}]),
    "X v2 suspension": (
        1,
        [V2_REPOST],
        [{"data": {"user_suspend": {"user": {"id": "72"}, "event_at": iso(9)}}}],
    ),
    "X v2 lookup": (
        2,
        V1,
        [
            {
                "data": [v2(1, "open")],
                "errors": [{"resource_id": x_id(2), "resource_type": "tweet", "type": "/resource-not-found"}],
            }
        ],
    ),
    "X archive": (
        2,
        [archived(1, "open"), archived(2, LONG), archived(3, f"RT @oda: {LONG[:95]}…")],
        [archived(2, LONG, deleted_at=iso(9))],
    ),
    "Jetstream delete": (2, JETSTREAM, [commit(4, "q", did="b", operation="delete")]),
    "Jetstream account": (2, JETSTREAM, [account(4, "b", False), account(5, "a", True)]),
    "Jetstream's second form": (2, list(map(second_form, JETSTREAM)), [second_form(account(4, "b", False))]),
    "Mastodon stream": (
        2,
        [
            streamed("update", x)
            for x in (status(1, "open"), status(2, "a"), status(3, "", reblog=status(2, "a")))
        ],
        [streamed("delete", status(2, "")["id"])],
    ),
    "Reddit": (
        2,
        [
            submission(1, "open"),
            submission(2, "a", "b"),
            submission(3, "a", crosspost_parent_list=[submission(2, "a", "b")]),
        ],
        [submission(2, "a", "[removed]")],
    ),
    "a table": (2, [row(1, "open"), row(2, "a b"), row(3, "RT @oda: a b")], [row(2, "a b", deleted=True)]),
    "a table without ids": (
        1,
        [{"date": iso(1), "text": text} for text in ("open", "a")],
        [{"date": iso(1), "text": "a", "deleted": True}],
    ),
}


@pytest.mark.parametrize("name", DELETED)
def test_a_later_file_withdraws_a_post_and_its_reposts(tmp_path, name):
    number, earlier, later = DELETED[name]
    assert len(read_files(tmp_path, earlier).posts) == 1 + number
    for files in ([earlier, later], [later, earlier]):
        posts, counted = read_files(tmp_path, *files)
        assert posts["text"].to_list() == ["open"]
        assert counted.deleted >= number


def read_in_turn(folder, *files):
    """The texts that are left when each file is read against the history of those before it."""
    history = History()
    for records in files:
        (folder / "next.jsonl").write_text("\n".join(map(json.dumps, records)))
        new = load_posts(folder / "next.jsonl", ReadOptions(), history).posts
        history.posts = pl.concat([identity_of(history.posts.filter("stays")), identity_of(new)])
    return history.posts.sort("created_at")["text"].to_list()


@pytest.mark.parametrize("name", DELETED)
def test_a_withdrawn_post_leaves_a_history_and_does_not_come_back(tmp_path, name):
    _, earlier, later = DELETED[name]
    assert read_in_turn(tmp_path, earlier, later) == ["open"]
    assert read_in_turn(tmp_path, earlier, later, earlier) == ["open"]


@pytest.mark.parametrize(
    "gone",
    [
        submission(2, "[ Removed by Reddit ]", "[ Removed by Reddit on account of violating the rules. ]"),
        submission(2, "[deleted by user]"),
        submission(2, "a title", "[deleted]"),
        submission(2, "a link", removed_by_category="moderator"),
        submission(2, "a", "b", _meta={"was_deleted_later": True}),
        {"id": "c", "created_utc": "1717405260", "body": "[ Removed by Reddit ]", "link_id": "t3_a1"},
    ],
)
def test_reddits_removed_posts(tmp_path, gone):
    restored = submission(
        1, "[OC] open", removed_by_category="automod_filtered", _meta={"was_initially_deleted": True}
    )
    posts, counted = read_files(tmp_path, [restored, gone])
    assert (posts["text"].to_list(), counted.deleted) == (["[OC] open"], 1)


def test_the_text_that_stands_for_a_withheld_tweet_is_no_post(tmp_path):
    texts = [
        "@oda's account has been withheld in Germany in response to a legal demand. Learn more.",
        "RT @oda: This Tweet from @oda has been withheld in India based on local law(s). Learn more.",
        "Aid has been withheld in the north. Learn more.",
    ]
    assert read_files(tmp_path, map(row, range(3), texts)).posts["text"].to_list() == texts[2:]


def test_an_account_that_comes_back_has_its_posts_again_whatever_the_order_of_files(tmp_path):
    assert len(read_files(tmp_path, [account(6, "b", True)], [*JETSTREAM, account(4, "b", False)]).posts) == 3
    events = [
        {name: {"id": 72, "timestamp_ms": f"171740520{n}000"}}
        for n, name in enumerate(["user_protect", "user_unprotect"])
    ]
    assert len(read_files(tmp_path, events[::-1], V1).posts) == 3


def test_a_deletion_spares_other_posts_with_that_number_or_text(tmp_path):
    first = [
        {"id": 1, "date": "2024-06-03", "text": "a"},
        {"id": 2, "date": "2024-06-03", "text": "RT @x: c"},
    ]
    second = [{"id": n, "date": f"2024-06-0{n + 2}", "text": "c", "deleted": n == 1} for n in (1, 2)]
    assert read_files(tmp_path, first, second).posts["text"].to_list() == ["a", "c", "c"]


OLD, NEW = (
    "Police say that in the Mill Road flood 40 people died",
    "Police say that in the Mill Road flood 4 people died",
)
V1_HISTORY = {"edit_history": {"edit_tweet_ids": [x_id(1), x_id(2)]}}
# A file with the first version and a repost of it, and a file with the last version.
EDITS = {
    "X v1.1": ([tweet(1, OLD), retweet(3, tweet(1, OLD))], [tweet(2, NEW, **V1_HISTORY)]),
    "X v2": ([v2(1, OLD), v2(3, "RT @a: Pol…", reposts=1)], [{"data": v2(2, NEW, [1, 2])}]),
    "X's newer names": (
        [v2(1, OLD, word="post"), v2(3, "RT @a: Pol…", reposts=1, word="post")],
        [v2(2, NEW, [1, 2], word="post")],
    ),
    "Jetstream": (
        [commit(1, "p", OLD), commit(3, "r", reposts=uri("p"))],
        [commit(9, "p", NEW, operation="update", claimed=iso(1))],
    ),
    "Jetstream, written again": (
        [commit(1, "p", OLD), commit(3, "r", reposts=uri("p"))],
        [commit(8, "p", operation="delete"), commit(9, "p", NEW, claimed=iso(1))],
    ),
    "Bluesky views": (
        [
            {"post": view(1, OLD)},
            {
                "post": view(1, OLD),
                "reason": {"$type": "#reasonRepost", "by": {"did": "z"}, "indexedAt": iso(3)},
            },
        ],
        [view(1, NEW, indexedAt=iso(9))],
    ),
    "Mastodon": ([status(1, OLD), status(3, "", reblog=status(1, OLD))], [status(1, NEW, edited_at=iso(9))]),
    "Mastodon, seen in a boost": ([status(1, OLD)], [status(3, "", reblog=status(1, NEW, edited_at=iso(2)))]),
    "Reddit": (
        [
            submission(1, "", OLD, edited=False),
            submission(3, "", crosspost_parent_list=[submission(1, "", OLD)]),
        ],
        [submission(1, "", NEW, edited=time_of(9).timestamp())],
    ),
    "Telegram": (
        [chat("public_channel", {"text": OLD})],
        [
            chat(
                "public_channel",
                {"text": NEW, "edited_unixtime": "1717409000"},
                {"text": NEW, "forwarded_from": "Quill"},
            )
        ],
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_last_version_is_the_post_and_what_its_reposts_show(tmp_path, name):
    earlier, later = EDITS[name]
    for files in ([earlier, later], [later, earlier], [earlier, later, earlier]):
        assert read_files(tmp_path, *files).posts.select("text", "is_repost").rows() == [
            (NEW, False),
            (NEW, True),
        ]
        assert read_in_turn(tmp_path, *files) == [NEW, NEW]


def test_an_edit_is_counted_and_deleting_any_version_deletes_the_post(tmp_path):
    versions = [tweet(1, OLD), tweet(2, NEW, **V1_HISTORY), tweet(5, "open")]
    assert read_files(tmp_path, versions).account.edited == 1
    for n in (1, 2):
        posts, _ = read_files(tmp_path, [*versions, {"delete": {"status": {"id_str": x_id(n)}}}])
        assert posts["text"].to_list() == ["open"]


def test_a_version_that_is_known_to_be_replaced_is_not_shown(tmp_path):
    records = [v2(1, OLD, [1, 2]), v2(3, f"RT @a: {OLD}", reposts=1), v2(5, "open")]
    posts, counted = read_files(tmp_path, records)
    assert (posts["text"].to_list(), counted.edited) == (["open"], 2)


def test_in_a_table_the_later_file_has_the_last_version(tmp_path):
    assert read_files(tmp_path, [row(1, OLD)], [row(1, NEW)]).posts["text"].to_list() == [NEW]
    assert read_in_turn(tmp_path, [row(1, OLD)], [row(1, NEW)], [row(1, OLD)]) == [NEW]


@pytest.mark.parametrize(
    "records",
    [
        [{"data": [v2(1, OLD, [1, 2])], "includes": {"tweets": [v2(2, NEW, [1, 2])]}}],
        [{"data": [v2(2, NEW, [1, 2])], "includes": {"tweets": [v2(1, OLD, [1, 2])]}}],
        [
            {key: x for key, x in post.items() if key != "created_at"}
            for post in (v2(1, OLD), v2(2, NEW, [1, 2]))
        ],
        [commit(1, "p", OLD), commit(1, "p", NEW, operation="update")],
        [row(1, NEW, edited_at=iso(5)), row(1, OLD)],
    ],
    ids=["last included", "first included", "no times", "one microsecond", "a table"],
)
def test_both_versions_in_one_file(tmp_path, records):
    assert read_files(tmp_path, records).posts["text"].to_list() == [NEW]
