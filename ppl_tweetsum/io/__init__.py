"""Read posts from the files that people have, and write their text safely."""

from ppl_tweetsum.io.account import Account
from ppl_tweetsum.io.history import History
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.reading import POST_COLUMNS, Reading, load_posts, read_posts, scan_posts
from ppl_tweetsum.io.sources import Source

__all__ = [
    "POST_COLUMNS",
    "Account",
    "History",
    "ReadOptions",
    "Reading",
    "Source",
    "load_posts",
    "read_posts",
    "scan_posts",
]
