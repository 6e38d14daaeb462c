"""Posts in, from the files that people have; text out, safe for where it goes."""

from ppl_tweetsum.io.reading import Account, Reading, ReadOptions, Source, load_posts, read_posts, scan_posts

__all__ = ["Account", "ReadOptions", "Reading", "Source", "load_posts", "read_posts", "scan_posts"]
