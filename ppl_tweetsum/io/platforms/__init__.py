"""Where each platform keeps the parts of a post, and how it says that one is withdrawn."""

from ppl_tweetsum.io.platforms import bluesky, others, x
from ppl_tweetsum.io.platforms.base import Platform

# The first that fits a file reads it.
PLATFORMS = (*x.PLATFORMS, *bluesky.PLATFORMS, *others.PLATFORMS)

__all__ = ["PLATFORMS", "Platform"]
