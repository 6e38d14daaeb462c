"""Stop words, and a guess at a text's language from its function words and its script."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import stopwordsiso
from scipy import sparse

from ppl_tweetsum.text.rows import Lists, distinct

# The commonest function words of each language, less those that are also English ("die", "war", "con").
MARKERS = {
    "en": "the of and to is for with that this are was from have has it you at by be been after not they "
    "will my our we who what just about out your he she his were on in as an",
    "es": "de la el en que y los las del por un una para se es al lo su más como pero este esta está "
    "hay fue tras muy sus desde ya según también qué cuando sobre hasta nos",
    "pt": "de que e da em um uma para não os dos das na por mais foi ao pelo pela é está muito você "
    "já após isso essa esse mas eu se tem são à nas nos sobre",
    "fr": "de la le les des et du un une est pas que qui dans pour sur au avec ce il je à en se "
    "sont été cette aux mais vous nous ne après",
    "it": "di il che la le e è un una per del della dei delle nel nella sono anche più si alla gli "
    "da ci questo dopo sul sulla ho ancora al",
    "de": "der das und ist nicht ein eine mit auf für von zu im dem sich auch bei nach wird sind ich "
    "aus über noch wie zum zur des es",
    "nl": "de het een en niet op voor dat zijn bij ook naar er ik uit maar nog wordt te zich aan "
    "geen dit heeft deze",
    "sv": "och att det är som på för av inte jag har till ett en från efter",
    "pl": "nie się na że jest w z jak ale po już tak dla czy przez od są",
    "tr": "ve bir bu için ile çok daha ama değil olarak sonra gibi kadar olan da de ne",
    "id": "yang dan di ini itu dari untuk dengan tidak ada akan ke yg juga sudah pada dalam saya",
    "tl": "ang ng sa mga na ko po lang naman ako mo yung ay pa din rin hindi kami kayo namin natin "
    "dito ka ba nga kasi pero wala sana lahat para",
    "ru": "и в не на что с по это как из у за от но все так был для о",
    "uk": "і в не на що з це як від у за та але було для є",
    "ar": "في من على إلى الى عن أن هذا هذه التي الذي بعد مع",
    "fa": "در به از که این را با است برای من",
}
# Where function words decide nothing, the first of these scripts in a text names its likeliest language.
SCRIPTS = {
    "ja": r"[\p{Hiragana}\p{Katakana}]",
    "ko": r"\p{Hangul}",
    "zh": r"\p{Han}",
    "ru": r"\p{Cyrillic}",
    "ar": r"\p{Arabic}",
    "hi": r"\p{Devanagari}",
    "bn": r"\p{Bengali}",
    "th": r"\p{Thai}",
    "el": r"\p{Greek}",
    "he": r"\p{Hebrew}",
    "ta": r"\p{Tamil}",
}

_CHAT = (
    "rt mt via amp ht htt http https lol lmao lmfao omg wtf smh tbh idk haha hahaha pls plz "
    "u ur got gonna wanna gotta ima yall im ive hes shes "
    "youre youll youve theyre thats theres whats whos aint arent cant couldnt didnt doesnt dont "
    "hadnt hasnt havent isnt shouldnt wasnt werent wont wouldnt"
)
CHAT = _CHAT.split()
# These slip into posts of mixed or unclear language. Most other markers are also names: MIT, the EU, L.A.
_STRAY = "de en el del que por una para pero como les et und der di ang ng mga yung naman"
# Counts are news, and CA is a state.
_KEPT = (
    "one two three four five six eight nine ten eleven twelve fifteen twenty forty fifty sixty hundred "
    "first third ca"
)


@cache
def common_stop_words() -> list[str]:
    """Return the words that count in no text: spaCy's English stop words, chat words and stray ones."""
    # The module is only a list. Importing it would import all of spaCy, which takes half a second.
    module = Path(str(find_spec("spacy").origin)).parent / "lang/en/stop_words.py"  # type: ignore[union-attr]
    listed = runpy.run_path(str(module))["STOP_WORDS"]
    return sorted(listed.union(CHAT, _STRAY.split(), ["ll", "re", "ve"]).difference(_KEPT.split()))


def is_foreign_stop_word(words: pl.Series, languages: pl.Series) -> pl.Series:
    """Tell whether each word is a stop word of the language beside it, English aside."""
    codes = set(languages.drop_nulls().unique()) - {"en"}
    listed = [f"{code} {word}" for code in codes for word in _stop_words(code) | _markers(code)]
    return (languages.cast(pl.String) + " " + words).is_in(listed).fill_null(False)


def _stop_words(language: str) -> set[str]:
    # spaCy has such lists too, but importing its French one takes over a second.
    return {word for word in stopwordsiso.stopwords(language) if not word.isdigit()}


def _markers(language: str) -> set[str]:
    return set(MARKERS.get(language, "").split())


def languages_of(words: Lists, expected: str = "en") -> pl.Series:
    """Guess the language of each list of lower-case words; null where there is too little to go by.

    A script decides when at least half of the words are in it. Otherwise, and among the languages
    that share a script, each distinct function word is a vote. The `expected` language needs one vote
    and wins ties; the others need two, so that "Rio de Janeiro" makes no text Spanish.
    """
    voted, script = pl.lit(_voted(words, expected)), pl.lit(_scripts(words))
    by_vote = script.is_null() | voted.is_in(list({"uk", "fa", expected} - {"en"}))
    return pl.select(language=pl.when(by_vote).then(voted).otherwise(script)).to_series()


def _voted(words: Lists, expected: str) -> pl.Series:
    voters = {code: _markers(code) or _stop_words(code) for code in [expected, *MARKERS]}
    voting = pl.Series(sorted(set().union(*voters.values())), dtype=pl.String)
    votes_for = np.column_stack([voting.is_in(list(each)).to_numpy() for each in voters.values()])
    place = words.values.cast(pl.Enum(voting), strict=False).to_physical().cast(pl.Int32)
    cast = words.keeping(place.is_not_null())
    cells = cast.owner, place.fill_null(0).to_numpy()[cast.value]
    has = sparse.csr_array((np.ones(len(cast.owner), bool), cells), (words.length, len(voting)))
    votes = has @ votes_for.astype(np.int16)
    votes[:, 1:] *= votes[:, 1:] > 1
    return pl.Series([*voters, None]).gather(np.where(votes.any(1), votes.argmax(1), len(voters)))


def _scripts(words: Lists) -> pl.Series:
    is_in_script = words.values.str.contains("|".join(SCRIPTS.values()))
    found, script = words.keeping(is_in_script), np.full(words.length, len(SCRIPTS))
    first, used = distinct(pl.Series(found.value))
    spelled = words.values.gather(found.value[first])
    has = np.column_stack([spelled.str.contains(rule).to_numpy() for rule in SCRIPTS.values()])
    np.minimum.at(script, found.owner, has.argmax(1)[used])
    script[2 * found.counts(is_in_script) < np.bincount(words.owner, minlength=words.length)] = len(SCRIPTS)
    return pl.Series([*SCRIPTS, None]).gather(script)
