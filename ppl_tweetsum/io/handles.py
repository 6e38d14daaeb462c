"""How a post names an account, as regular expressions for polars."""

# Names on Bluesky and Mastodon end in a domain.
MENTION = r"@[A-Za-z0-9_]+(?:(?:@[A-Za-z0-9]+)?(?:[.-][A-Za-z0-9]+)*\.[a-z]{2,}(?-u:\b))?"
# The "RT @name: " that opens a repost.
REPOST = rf"^(?:RT {MENTION}(?: ?:\s*|\s+|$))+"
