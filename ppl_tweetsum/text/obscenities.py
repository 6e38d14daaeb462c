"""Obscenities and slurs, which the product never uses as a label. Posts are still quoted as written.

The words are those of badwords-py. Its lists serve chat moderation, so they also hold the vocabulary of
news ("rape", "asesinato") and words that are vulgar only in a rare sense ("flange", "mesa", "diga").
"""

import re
from functools import cache

import polars as pl
from badwords import ProfanityFilter

from ppl_tweetsum.text.words import guess_language

LISTS = ["en", "es", "es_419", "pt", "pt_br", "it", "fr"]
TEXTS_READ = 500

# Listed words that are ordinary, clinical or a common name in one of the languages, and insult in none.
ORDINARY = """
    abortion aborto agallas amador anal anale ano anus aparafusar aranha ariano arracher arrebatar asesinato
    asini asno atornillar audacia avortement avvitamento babb bagnarsi balle balls bander bareback bastinado
    battere bbw belzebù bestial bestiale bestialidad bestialidade bestiality bestialité bichano bichanos
    biga bissexual bloody bolas bondage bordello bout breasts brida bride brutalità burne burro butt cabrito
    cabritos cac cadavere cadela cadelas cag calçado camisinha campana cassete cerveja cialis cipa clitoride
    clitoris clitóris clochard clítoris cobiçoso cocaína comer concha consolo convoitise coq coqs coragem
    cornhole corné corrida cozza cran cristo cum cumming córneo dannazione diga digue dik dink dique
    domination dominatrix dommes drog droga drogas duche duché ejaculation ejaculação enfer enojado erotic
    escort escrementi escremento escroto espacer espacio esperma estuprador estupro eunuch extremo
    eyaculación fanny fascina fascine fava fecal fenda fente flange flangia folle furão gallos galo galos
    genitals gerbe gesu gesù goldone gozar grieta grope hardcore hell heroína heterosexual homoerotic
    homosexual hooker hore incest inferno infierno intercourse kock kul labbra labia lolita lujuria lussuria
    lust luxure luxúria lábios lésbica maciza mama mapache maroni marroni martillo masochist masoquista
    masturbation mea mead meas mesa micio molesto mona monta montare mésange nambla nazi nazista neonazi
    nipple nipples nude nudity octopussy orgasm orgasmo orina oscenità paedophile paedophiles palle panties
    pau pedophile pedophiles pegging peitos pelusa penchant pene penis pesce pezón pinchazo pinchazos pinto
    pipe piquer piqûres pis pisello playboy pollita pollitas pompa poop porco porn porno pornografia
    pornografía pornographie pornography pornô prostituta puntura pédale pênis quaglia queca quejas queue
    racista ramoner rape raped rapes raping rapist rapists recto rectum regina retardar reto retto ritardare
    râpé saco sadico sadique sadism sadist sanglant sangrento sangriento sanguinoso santorum sbattere scat
    scopa scrotum sega seins semen seni sesso sex sexe sexo sexual sexuality sexually sexy shota shrimping
    sigaretta sm snatch snowballing sodomy spac spagnola sperma sperme spiraglio strappare stupratore stupro
    sujeira swastika swinger sádico sêmen tanche testicle testicolo testicule testículo tirare tirón tizón
    topa topless torneira transessuali transexual transexuelle transsexual traque travesti tremper trio
    twinkie undressing upskirt vacca vagin vagina vangare viagra violación violador violeur voyeur vulva
    vulve wang xxx ânus éjaculation
"""
# Listed words that insult in one language and are ordinary in another.
INSULTS = {
    "en": "negro negros retard retards retardo fagot fagots",
    "es": "polla poya joda",
    "pt": "cu cus porra pica veado",
    "it": "fica negro troia finocchio",
    "fr": "bite con cons negro",
}
# Innocent as part of a longer name: Dick Cheney, Río Negro, Pussy Riot.
IN_NAMES = "dick dicks dyke dykes coon negro negros kike pussy cock prick spunk pinche troia mong guro bum"

_WORD = re.compile(r"[^\W_]+")
_SMALL_THEN_CAPITAL = re.compile(r"(?<=[a-zà-ÿ])(?=[A-Z])")
_DRAWN_OUT = re.compile(r"(\w)\1{2,}")
# Roots that no innocent word holds, for hashtags in lower case; and words with their letters starred out.
_ANYWHERE = re.compile(
    r"fuck|asshole|bullshit|holyshit|bitch(?!e\b)|(?<!s)nigg(?:er|a(?!rd))|faggot|mierda|j[ou]e?(?:de)?puta"
    r"|caralho|f+ancul|(?<![\w*])[a-z]{1,2}\*[a-z]+(?![\w*])|\b[a-z]{1,2}\*{2}"
)


def are_obscene(labels: pl.Series, texts: pl.Series) -> pl.Series:
    """Tell which `labels` hold an obscenity or a slur, in English, Spanish, Portuguese, Italian or French.

    Args:
        labels: Words, phrases or names, in the letter case in which they were written.
        texts: Posts that the labels come from. Their commonest language decides on a word that is vulgar in
            one language and ordinary in another.

    >>> are_obscene(pl.Series(["#HolyShit", "Dick Cheney", "Scunthorpe"]), pl.Series(["It is"])).to_list()
    [True, False, False]
    """
    sample = texts.cast(pl.String).gather_every(len(texts) // TEXTS_READ + 1)
    language = pl.select(guess_language(pl.lit(sample)).drop_nulls().mode().min()).item() or "en"
    barred = [label for label in labels.drop_nulls().unique() if _is_obscene(label, language)]
    return labels.cast(pl.String).is_in(barred).fill_null(False)


def _is_obscene(label: str, language: str) -> bool:
    words = _WORD.findall(label)
    if len(words) > 1 and all(word[0].isupper() for word in (words[0], words[-1])):
        words = [word for word in words if not (word.istitle() and word.lower() in IN_NAMES.split())]
    # Only a hashtag is cut at its capitals, since a name such as McCoon has them too.
    words += [part for word in words if f"#{word}" in label for part in _SMALL_THEN_CAPITAL.split(word)]
    forms = {_DRAWN_OUT.sub(kept, word.lower()) for word in words for kept in (r"\1", r"\1\1")}
    is_listed = any(map(_lists().contains_word, forms - _harmless(language)))
    return is_listed or bool(_ANYWHERE.search(_DRAWN_OUT.sub(r"\1", label.lower())))


@cache
def _harmless(language: str) -> set[str]:
    return set(" ".join([ORDINARY, *INSULTS.values()]).split()) - set(INSULTS.get(language, "").split())


@cache
def _lists() -> ProfanityFilter:
    lists = ProfanityFilter()
    lists.init(LISTS, processing_transliterate=False, processing_replace_homoglyphs=False)
    return lists
