"""Event phrases: the verbs and nouns that say what happens."""

import polars as pl

from ppl_tweetsum.text.extraction.spans import join_spans

# Verbs that carry tense, wishes or opinions more often than a happening.
LIGHT_VERBS = """
    be have do get go gon gonna wanna gotta want need let make take know think feel seem look like love hate
    hope wish guess mean thank try keep put use
""".split()  # noqa: SIM905
# Nouns for happenings that no suffix gives away, by field.
EVENT_NOUNS = """
    accident attack blast blaze collapse crash crisis damage death disaster drought earthquake emergency fire
    flood hurricane injury landslide leak outage outbreak quake rescue spill storm tornado tsunami typhoon
    arrest ban battle campaign charge coup crime debate inquiry lawsuit march murder protest raid rally riot
    scandal speech strike summit theft trial verdict vote war
    bid deal launch layoff merger purchase recall release sale takeover update
    championship contest defeat final fight game loss marathon match playoff race tournament victory win
    award ceremony concert debut episode festival finale gig parade party premiere show tour
    anniversary birth birthday class conference delay exam flight funeral holiday interview lecture lesson
    search surgery test trip vacation vigil visit workshop
""".split()  # noqa: SIM905
NOMINALISATION = r"^\p{L}{3,}(?:[ts]ion|ment|ing)$"
# Nouns that end like nominalisations and name no happening.
NOT_EVENTS = """
    morning evening building ceiling clothing darling something anything nothing everything
    government department parliament apartment equipment document element
    station nation section position question condition information version television population location
""".split()  # noqa: SIM905


def find_events(tokens: pl.DataFrame) -> pl.DataFrame:
    """Return a row per event phrase: `text`, `phrase` as written, and `key`, its lemmas in lower case.

    A verb keeps a particle that follows it: "called off" has the key "call off".
    """
    lemma = pl.col("lemma").str.to_lowercase()
    is_word = lemma.str.contains(r"^\p{L}{2,}$")
    is_verb = (pl.col("pos") == "VERB") & is_word
    takes_particle = is_verb & (pl.col("tag").shift(-1) == "RP") & (pl.col("text").diff(-1) == 0)
    takes_particle = takes_particle.fill_null(False)
    is_noun = (pl.col("pos") == "NOUN") & (
        lemma.is_in(EVENT_NOUNS) | (lemma.str.contains(NOMINALISATION) & ~lemma.is_in(NOT_EVENTS))
    )
    label = (
        pl.when(takes_particle | is_noun | (is_verb & ~lemma.is_in(LIGHT_VERBS)))
        .then(pl.row_index())
        .when(takes_particle.shift())
        .then(pl.row_index() - 1)
    )
    return join_spans(tokens, label, key=lemma.str.join(" "))
