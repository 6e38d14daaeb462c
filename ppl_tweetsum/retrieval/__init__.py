"""Finding an event's posts in a stream: keyword queries, and the posts that they miss."""

from ppl_tweetsum.retrieval.queries import as_queries, match_queries
from ppl_tweetsum.retrieval.search import Round, Search, search_stream
from ppl_tweetsum.retrieval.stream import Stream, gather_stream
from ppl_tweetsum.retrieval.suggestions import Suggestion

__all__ = [
    "Round",
    "Search",
    "Stream",
    "Suggestion",
    "as_queries",
    "gather_stream",
    "match_queries",
    "search_stream",
]
