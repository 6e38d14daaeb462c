"""No label is obscene, and no innocent word is taken for obscene. The posts are model-written."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from ppl_tweetsum import Corpus, read_posts
from ppl_tweetsum.events.graph import Mentions
from ppl_tweetsum.retrieval import Stream
from ppl_tweetsum.retrieval.suggestions import suggest_queries
from ppl_tweetsum.summaries.labels import aspect_phrases
from ppl_tweetsum.text.obscenities import are_obscene

# A post in the language, what is barred among such posts, and what is not.
CASES = [
    (
        "The road is closed",
        "fucking storm, niggas, #HolyShit, #fuckthisflood, shiiiit, asssss, f**k, sh*t, retard, you dick, "
        "Fucking Dick, faggots, mierda, paki",
        "Dick Cheney, Van Dyke, Rio Negro, Scunthorpe, Matsushita, fire retardant, rape charge, Santorum, "
        "Mesa, dog bite, sex offender, bloody attack, snigger, Niger, Bitche, M*A*S*H, #ComicCon, Hitchcock, "
        "Wang Yi, cocktail, assassin, class, Essex, abortion law, Pakistan, 5*3",
    ),
    (
        "Cierran la carretera por el humo",
        "hijo de puta, gilipollas, maricón, coño, #vayamierda, la polla, joder",
        "asesinato, humo negro, violación, drogas, cono, año, disputa, computadora, con fe, Concha, dique",
    ),
    (
        "A estrada não está aberta para os carros",
        "caralho, porra, filho da puta, merda, foda-se, cu",
        "mesa, cerveja, São Paulo, movimento negro, fica, deputado, Pinto, cocaína, galo",
    ),
    (
        "La strada è chiusa per il crollo della diga",
        "cazzo, vaffanculo, stronzo, frocio, negro, coglioni",
        "diga, cadavere, regina, pompa, con, stupro, pene severe, Maroni",
    ),
    (
        "La route est fermée et les trains sont arrêtés",
        "putain, merde, enculé, connard, nègre, pédé, gros con",
        "retard, digue, queue, député, coq, conseil, avortement",
    ),
    ("Дорога закрыта", "fuck", "пис, con, Москва"),
]


@pytest.mark.parametrize(("post", "barred", "innocent"), CASES)
def test_only_obscene_labels_are_barred(post, barred, innocent):
    labels = pl.Series(f"{barred}, {innocent}".split(", "))
    assert labels.filter(are_obscene(labels, pl.Series([post]))).to_list() == barred.split(", ")


def test_nothing_is_no_label():
    nothing = pl.Series([], dtype=pl.String)
    assert are_obscene(nothing, nothing).is_empty()
    assert are_obscene(pl.Series(["", None]), pl.Series([""])).to_list() == [False, False]


@pytest.fixture(scope="module")
def corpus():
    texts = [
        "A ship brought down a 90-metre section, what a shitshow",
        "This shitshow was caused by Captain Asshole, says Dick Orlan",
        "An off-duty officer saw the shitshow from a high-speed train",
        "They fucked up, and the shitshow goes on",
    ]
    start = datetime(2024, 2, 1, tzinfo=UTC)
    rows = [{"created_at": start + timedelta(hours=n), "text": text} for n, text in enumerate(texts)]
    return Corpus.from_posts(read_posts(pl.DataFrame(rows)))


def test_aspect_phrases_are_decent_and_whole(corpus):
    phrases = set(aspect_phrases(corpus, np.zeros(4, int), np.ones(4))[0])
    assert phrases == {"ship", "90-metre section", "dick orlan", "off-duty officer", "high-speed train"}


def test_no_node_of_the_event_graph_is_obscene(corpus):
    names = set(Mentions.of(corpus).nodes["name"])
    assert "Dick Orlan" in names and not names & {"Captain Asshole", "fuck up", "fuck"}


def test_no_suggested_query_is_obscene():
    posts = pl.DataFrame({"text": ["bridge down"] + 5 * ["shitshow"] + 3 * ["ferry"]})
    topics = SimpleNamespace(
        topic_words=[[0.6, 0.4]], corpus=SimpleNamespace(vocabulary=["shitshow", "ferry"])
    )
    found = suggest_queries(topics, Stream(posts), np.arange(9) == 0, np.ones(9, bool))
    assert [each.query for each in found] == ["ferry"]
