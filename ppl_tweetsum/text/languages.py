"""Stop words."""

import runpy
from importlib.util import find_spec
from pathlib import Path

_SPACY = Path(find_spec("spacy").origin).parent  # type: ignore[union-attr, arg-type]
_KEPT = "one two three four five six eight nine ten eleven twelve fifteen twenty forty fifty sixty hundred first third ca"
_CHAT = "rt mt via amp im ive dont cant wont didnt doesnt isnt thats u ur lol omg gonna gon na wo ai nt got"
STOP_WORDS = frozenset(runpy.run_path(str(_SPACY / "lang/en/stop_words.py"))["STOP_WORDS"]).union(
    _CHAT.split()
) - set(_KEPT.split())
