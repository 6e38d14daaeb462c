"""Model-written records in the shapes that each platform documents. Post `n` is written at 09:0n UTC."""

import json
from datetime import UTC, datetime

from ppl_tweetsum.io import ReadOptions, load_posts


def time_of(n):
    return datetime(2024, 6, 3, 9, n, tzinfo=UTC)


def iso(n):
    return f"{time_of(n):%Y-%m-%dT%H:%M:%S}.000Z"


def x_id(n):
    return f"17975550687282503{n:02}"


def tweet(n, text, user="71", protected=False, **more):
    author = {"id_str": user, "screen_name": f"u{user}", "protected": protected}
    return {"id_str": x_id(n), "created_at": iso(n), "text": text, "user": author, **more}


def retweet(n, original):
    return tweet(n, f"RT @desk: {original['text'][:9]}…", user="99", retweeted_status=original)


def v2(n, text, history=(), reposts=None, author="71", word="tweet", **more):
    post = {"id": x_id(n), "created_at": iso(n), "text": text, "author_id": author}
    post[f"edit_history_{word}_ids"] = list(map(x_id, history or [n]))
    if reposts is not None:
        post[f"referenced_{word}s"] = [{"type": "retweeted", "id": x_id(reposts)}]
    return post | more


def status(n, content, **more):
    return {
        "id": f"1125500000000000{n:02}",
        "created_at": iso(n),
        "content": content,
        "spoiler_text": "",
        "visibility": "public",
        "account": {"acct": "oda"},
        **more,
    }


def uri(key, did="a"):
    return f"at://did:plc:{did}/app.bsky.feed.post/{key}"


def commit(n, key, text=None, did="a", operation="create", claimed=None, reposts=None):
    body = {
        "operation": operation,
        "collection": f"app.bsky.feed.{'repost' if reposts else 'post'}",
        "rkey": key,
    }
    if operation != "delete":
        content = {"subject": {"uri": reposts}} if reposts else {"text": text}
        body["record"] = {"createdAt": claimed or iso(n), **content}
    return {"did": f"did:plc:{did}", "time_us": int(time_of(n).timestamp() * 1e6), "commit": body}


def account(n, did, active):
    event = {"active": active, "did": f"did:plc:{did}"} | ({} if active else {"status": "deactivated"})
    return {"did": f"did:plc:{did}", "time_us": int(time_of(n).timestamp() * 1e6), "account": event}


def second_form(event):
    """The same event as Jetstream's `subscribeEvents` sends it."""
    time = datetime.fromtimestamp(event["time_us"] / 1e6, UTC).isoformat()
    rest = event.get("commit") or {"account": event["account"]}
    return {"$type": "message", "payload": {"seq": 1, "did": event["did"], "time": time, **rest}}


def view(n, text, claimed=None, **more):
    record = {"createdAt": claimed or iso(n), "text": text}
    return {"uri": uri(n), "author": {"handle": "oda.example"}, "record": record, "indexedAt": iso(n), **more}


def submission(n, title, selftext="", **more):
    return {
        "id": f"a{n}",
        "created_utc": time_of(n).timestamp(),
        "title": title,
        "selftext": selftext,
        **more,
    }


def chat(kind, *messages):
    rows = [
        {
            "id": n,
            "type": "message",
            "date": "2024-06-03T11:00:00",
            "date_unixtime": str(int(time_of(n).timestamp())),
        }
        | message
        for n, message in enumerate(messages, 1)
    ]
    return {"name": "Quill", "type": kind, "id": ord(kind[1]), "messages": rows}


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_files(folder, *files, **options):
    """Read each list of records as a JSON Lines file."""
    paths = [write_lines(folder / f"{number}.jsonl", records) for number, records in enumerate(files)]
    return load_posts(paths, ReadOptions(**options))
