"""Take out of a post the links that tell a reader nothing: those that are only a code, or are cut off."""

import re

from ppl_tweetsum.io.output import terminal_text

_SHORTENER = r"(?:https?://|(?<![\w.@/-]))(?:t\.co|bit\.ly|ow\.ly|goo\.gl|tinyurl\.com|pic\.twitter\.com)/\w*"
# Elsewhere a code differs from a word by a digit, or by a capital after its first letter.
_CODE = r"https?://[\w.-]{4,14}/(?=\w{5,12}(?![\w/?=-]|\.\w))[A-Za-z]*(?:\d|\B[A-Z])\w*"
_ELLIPSIS = r" ?(?:…|\.\.\.)$"
_CUT_OFF = rf"\bht(?:t|tps?(?::[!-~]{{0,200}})?)?{_ELLIPSIS}|\bhttps?:/*(?:t(?:\.(?:co?)?)?)?$"
_SHORT_LINK = re.compile(f"{_CUT_OFF}|{_SHORTENER}|{_CODE}", re.ASCII)
_GAP = "\0"


def without_short_links(text: str) -> str:
    """Return the text as one line, without short links, unless they are all that it has.

    >>> without_short_links("Shelters (http://t.co/abc) are at https://varnley.gov/flood - http://nyti.ms/1xQ7b")
    'Shelters are at https://varnley.gov/flood'
    """
    text = terminal_text(text)
    rest = _SHORT_LINK.sub(_GAP, text).replace(f"({_GAP})", _GAP)
    if rest.endswith(_GAP):
        rest = rest.rstrip(f"{_GAP} :|–—-")
    return " ".join(re.sub(f" {_GAP}(?=[.,;!?])", "", rest).replace(_GAP, " ").split()) or text
