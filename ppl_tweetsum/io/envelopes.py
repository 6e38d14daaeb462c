"""Take posts out of the JSON that wraps them: pages of an API, Telegram's chats, Mastodon's events."""

import json
from collections.abc import Callable, Iterator

import polars as pl

from ppl_tweetsum.io.mapping import INCLUDED, LINE

Record = dict[str, object]

_USER = pl.Struct(dict.fromkeys(("id", "username", "protected"), pl.String))
_ERROR = pl.Struct(dict.fromkeys(("resource_id", "resource_type", "type"), pl.String))


def page_schema(key: str, post: pl.Struct, is_list: bool) -> dict[str, pl.DataType]:
    """Return the schema of pages with their posts under `key`, and with what X's API sends beside them."""
    includes = pl.Struct({"tweets": pl.List(post), "posts": pl.List(post), "users": pl.List(_USER)})
    return {key: pl.List(post) if is_list else post, "includes": includes, "errors": pl.List(_ERROR)}


def unwrap_pages(pages: pl.DataFrame, key: str) -> pl.DataFrame:
    """Make a row for each post of each page, and for each that a page only includes or reports as gone."""

    def listed(items: pl.Expr) -> pl.DataFrame:
        return pages.select(LINE, post=items).explode("post", empty_as_null=True).drop_nulls().unnest("post")

    includes = pl.col("includes").struct
    results = pages.select(LINE, post=key)
    if results.schema["post"] == pl.List:
        results = results.explode("post", empty_as_null=True, keep_nulls=True)
    errors = listed(pl.col("errors")).filter(pl.col("resource_type").is_in(["tweet", "post"]))
    errors = errors.select(LINE, **{"error.id": "resource_id", "error.type": "type"})
    parts = [results.unnest("post"), listed(includes["tweets"]), listed(includes["posts"]), errors]
    posts = pl.concat(parts, how="diagonal").with_columns(
        (pl.int_range(pl.len()) >= len(results)).alias(INCLUDED)
    )
    users = listed(includes["users"]).unique([LINE, "id"])
    if "author_id" not in posts or users.is_empty():
        return posts
    users = users.rename({"id": "author_id", "username": "author.username", "protected": "author.protected"})
    return posts.join(users, [LINE, "author_id"], "left", maintain_order="left")


def find_opener(record: Record) -> Callable[[Record], Iterator[Record]] | None:
    """Return the function that yields the posts of such records, if polars cannot take them out."""
    match record:
        case {"chats": {"list": list()}} | {"left_chats": {"list": list()}}:
            return _telegram_messages
        case {"type": str(kind), "messages": list()} if kind.endswith(
            ("chat", "group", "channel", "messages")
        ):
            return _telegram_messages
        case {"messages": [{"type": "message" | "service", "date": _}, *_]}:
            return _telegram_messages
        case {"type": "message" | "service", "text_entities": list()}:
            return lambda message: _telegram_messages({"messages": [message]})
        case {"event": "update" | "status.update" | "delete", "payload": _} if "text" not in record:
            return _mastodon_statuses
    return None


def _telegram_messages(record: Record) -> Iterator[Record]:
    for part in (record.get("chats"), record.get("left_chats"), {"list": [record]}):
        for chat in _objects(part, "list"):
            about = {"id": chat.get("id"), "type": chat.get("type")}
            for message in _objects(chat, "messages"):
                text = message.get("text")
                if isinstance(text, list):  # Formatted text alternates strings and entities.
                    text = "".join(str(x.get("text", "") if isinstance(x, dict) else x) for x in text)
                yield message | {"text": text, "telegram_chat": about}


def _objects(value: object, key: str) -> list[Record]:
    items = value.get(key) if isinstance(value, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _mastodon_statuses(record: Record) -> Iterator[Record]:
    event, payload = record.get("event"), record.get("payload")
    status: object = {"deleted_id": payload} if event == "delete" else {}
    if event in ("update", "status.update"):
        status = json.loads(payload) if isinstance(payload, str) else payload
    if not isinstance(status, dict):
        raise ValueError("its payload is not a JSON object")
    yield status | {"mastodon_event": event}
