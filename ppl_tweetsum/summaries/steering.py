"""What one reader wants of a summary: posts to pin or to exclude."""

from collections.abc import Sequence

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, option, where_ids_are
from ppl_tweetsum.settings import Settings


def pinned_rows(corpus: Corpus, settings: Settings) -> dict[int, int]:
    """Return the row in `corpus.posts` of each pinned post, by its document."""
    rows = _rows(corpus, settings.pin, "pin")
    pinned = {int(corpus.post_document[row]): row for row in rows}
    if len(pinned) < len(rows):
        raise InputError(f"{option('pin')} names near-duplicates of one post. Pin one of them.")
    if pinned.keys() & excluded_documents(corpus, settings):
        raise InputError(
            f"{option('pin')} and {option('exclude')} name the same post, or near-duplicates. Drop one."
        )
    if settings.k != "auto" and len(pinned) > settings.k:
        raise InputError(
            f"{option('pin')} names {len(pinned)} posts, and {option('k')} allows {settings.k}. "
            "Allow more lines or pin fewer."
        )
    return pinned


def excluded_documents(corpus: Corpus, settings: Settings) -> list[int]:
    """Return the documents of the excluded posts."""
    return corpus.post_document[_rows(corpus, settings.exclude, "exclude")].tolist()


def _rows(corpus: Corpus, ids: Sequence[str], name: str) -> list[int]:
    rows = []
    for post_id in ids:
        row = corpus.posts["id"].index_of(post_id)
        if row is None:
            raise InputError(f"{option(name)} {post_id}: the event has no such post. {where_ids_are()}")
        rows.append(row)
    return rows
