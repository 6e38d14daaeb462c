"""What earlier reads have left, so that a later one can add to it, edit it and withdraw from it."""

from dataclasses import dataclass, field

import polars as pl

from ppl_tweetsum.io.platforms.base import UTC_TIME
from ppl_tweetsum.io.withdrawals import LINK_COLUMNS, NOTICES

# The columns by which a post is known again, edited or withdrawn.
IDENTITY = pl.Schema(
    {
        "id": pl.String(),
        "created_at": UTC_TIME,
        "text": pl.String(),
        "is_repost": pl.Boolean(),
        **LINK_COLUMNS,
    }
)


def identity_of(posts: pl.DataFrame) -> pl.DataFrame:
    """Select the columns of `IDENTITY`, with nulls for those that the posts lack."""
    return posts.with_columns(
        (pl.col(name) if name in posts else pl.lit(None)).cast(dtype, strict=False).alias(name)
        for name, dtype in IDENTITY.items()
    ).select(IDENTITY.names())


@dataclass
class History:
    """Given to a read, which then returns only the posts that are new, and brings this up to date.

    Attributes:
        posts: The posts that were read before, with the columns of `IDENTITY`. The read keeps their order,
            gives reposts of edited posts the new text, and adds whether each `stays` and was `repeated`.
        notices: What has been withdrawn so far.
    """

    posts: pl.DataFrame = field(default_factory=IDENTITY.to_frame)
    notices: pl.DataFrame = field(default_factory=NOTICES.to_frame)
