"""Read posts from the files that people have, and write their text safely."""

from ppl_tweetsum.io.account import Account
from ppl_tweetsum.io.options import ReadOptions
from ppl_tweetsum.io.reading import Reading, load_posts, read_posts, scan_posts
from ppl_tweetsum.io.sources import Source

__all__ = ["Account", "ReadOptions", "Reading", "Source", "load_posts", "read_posts", "scan_posts"]
