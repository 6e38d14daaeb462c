"""From texts to words, tagged tokens, noun phrases and groups of near-duplicates.

Importing this package imports neither spaCy nor JAX.
"""

from ppl_tweetsum.text.duplicates import group_texts
from ppl_tweetsum.text.tagging.tagger import Tagger
from ppl_tweetsum.text.words import clean, content_words, guess_language

__all__ = ["Tagger", "clean", "content_words", "group_texts", "guess_language"]
