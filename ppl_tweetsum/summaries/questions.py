"""A focus as a question: which documents answer it, and the lines that they make."""

from dataclasses import replace

import numpy as np
import polars as pl
from jaxtyping import Bool, Float

from ppl_tweetsum.classifier.classify import shipped_weights
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.feedback import counted
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.keywords import Keywords
from ppl_tweetsum.summaries.relevance import (
    NUM_RERANKED,
    SHORTLIST_WEIGHTS,
    WEIGHTS,
    first_signs,
    signs_of_answers,
    weighted,
)
from ppl_tweetsum.summaries.selection import LEAST_WANTED, Focus, Selection, select_lines
from ppl_tweetsum.summaries.steering import excluded_documents, pinned_rows

EVIDENCE = {"reranked": 1.0, "nearness": 10.0}
"""The weights of the evidence that a document answers at all, however good a line it would be."""
LEAST_EVIDENCE, CLEAR_EVIDENCE = -6.5, 0.0
"""Nothing answers if no document has the first. A document with the second clearly does."""
EVIDENCE_MARGIN, SCORE_MARGIN = 10.0, 7.0
"""A document is padding if its score, or its unclear evidence, is this far behind the best."""
RELEVANCE_WEIGHT, LIKENESS_COST = 2.0, 15.0
"""What the logarithm of an answer's relevance adds to its score, and its cosine with a line takes away."""
NO_CHATTER = 0.01
"""An answer with this relevance can be a line, however little it reads like news."""
MOST_GUESSES = 3
"""The most lines if nothing answers clearly."""
ASKED_SHARE = 0.2
"""A question is about a measure if this share of its answers give it, and half as many as give any other."""
OVERTAKEN = 0.05
"""What is left of an answer's relevance if later reports reversed it or revised the figure asked for."""


def choose_lines(
    corpus: Corpus, grouping: Grouping, claims: Claims, settings: Settings
) -> tuple[list[int], list[str]]:
    """Return documents and notes as `select_lines` does, but such as answer the focus, if there is one."""
    focus, doubts = focus_of(corpus, grouping, claims, settings)
    if focus is None:
        return select_lines(corpus, grouping, claims, settings)
    pinned = list(pinned_rows(corpus, settings))
    if not focus.any():
        return pinned, doubts
    if doubts:
        most = len(pinned) + MOST_GUESSES
        settings = replace(settings, k=most if settings.k == "auto" else min(settings.k, most))
    elif settings.prefer == "facts":
        room = None if settings.k == "auto" else settings.k - len(pinned)
        owed = corpus.documents["post"].gather(_standing_answers(claims, focus, pinned)[:room])
        settings = replace(settings, pin=(*settings.pin, *corpus.posts["id"].gather(owed)))
    selection = Answering(corpus, grouping, claims, settings, focus)
    chosen = selection.complete(shipped_weights()["selection/weights"])
    if doubts and chosen == pinned:  # Every guess was barred.
        return pinned, _unanswered(settings)
    if doubts or settings.k in ("auto", len(chosen)):
        return chosen, doubts
    return chosen, [
        f"The summary has {counted(len(chosen), 'line')}, not {settings.k}: {selection.why_no_more()}."
    ]


class Answering(Selection):
    """A selection in which a candidate's relevance counts for more than what it newly tells."""

    def __init__(
        self,
        corpus: Corpus,
        grouping: Grouping,
        claims: Claims,
        settings: Settings,
        focus: Focus | None = None,
    ) -> None:
        self.likeness_cost, relevance = 0.0, np.ones(corpus.num_documents)
        if focus is not None and settings.focus is not None:
            self.likeness_cost, relevance = LIKENESS_COST, np.maximum(focus, 1e-9)
            claims = replace(claims, news=np.maximum(claims.news, LEAST_WANTED * (focus >= NO_CHATTER)))
        super().__init__(corpus, grouping, claims, settings, focus)
        self.style += RELEVANCE_WEIGHT * np.log(relevance[self.candidates])

    def add(self, document: int) -> None:
        super().add(document)
        self.style -= self.likeness_cost * self.claims.terms.cosines(document)[self.candidates]


def focus_of(
    corpus: Corpus, grouping: Grouping, claims: Claims, settings: Settings
) -> tuple[Focus | None, list[str]]:
    """Return each document's relevance to the focus, and a note if none answers it, or none clearly."""
    if settings.focus is None:
        return None, []
    keywords = Keywords.of(corpus, settings.focus)
    is_shown = ~np.isin(np.arange(corpus.num_documents), excluded_documents(corpus, settings))
    if keywords.is_list and all(map(len, keywords.documents)):
        # The published networks answer a list of the event's own words no better, so they are not fetched.
        signs, weights = first_signs(corpus, grouping, claims, settings, keywords), SHORTLIST_WEIGHTS
        evidence = np.full(corpus.num_documents, -np.inf)
    else:
        signs, weights = signs_of_answers(corpus, grouping, claims, settings, keywords), WEIGHTS
        read = pl.when("is_read", is_shown).then(weighted(EVIDENCE))
        evidence = signs.select(read.fill_null(-np.inf)).to_series().to_numpy()
    scores = signs.select(weighted(weights).fill_null(-np.inf)).to_series().to_numpy()
    # Whoever types words, and no question, wants at least the posts that have them.
    has_words = (keywords.share > 0 if keywords.is_list else keywords.has_all) & is_shown
    has_words &= "?" not in settings.focus
    if evidence.max() < LEAST_EVIDENCE and not has_words.any():
        return np.zeros(corpus.num_documents), _unanswered(settings)

    is_clear = has_words.any() or evidence.max() >= CLEAR_EVIDENCE
    # Weak evidence tells answers apart poorly, so a guess needs only to be near the best.
    least = np.clip(evidence.max() - EVIDENCE_MARGIN, LEAST_EVIDENCE if is_clear else None, CLEAR_EVIDENCE)
    answers = has_words | (evidence >= least)
    focus = _relevance(scores, answers) * (has_words | (scores >= scores[answers].max() - SCORE_MARGIN))
    for having in keywords.documents if keywords.is_list else ():
        focus = np.maximum(focus, _relevance(scores, is_shown & np.isin(signs["document"], having)))
    doubts = [] if is_clear else [f"No post clearly answers {settings.focus!r}. These come nearest."]
    return _corrected(claims, focus), doubts


def _unanswered(settings: Settings) -> list[str]:
    return [f"No post answers {settings.focus!r}."]


def _relevance(scores: Float[np.ndarray, " document"], answers: Bool[np.ndarray, " document"]) -> Focus:
    """Give the best of the answers 1, and the others less. One that has no score gets the least."""
    best = scores[answers].max(initial=np.finfo(float).min)
    return np.exp(np.clip(scores - best, -SCORE_MARGIN, 0)) * answers


def _corrected(claims: Claims, focus: Focus) -> Focus:
    """Pass the relevance of reversed answers on to what reversed them, which may be in other words."""
    corrected = focus.copy()
    best = np.argsort(-focus, kind="stable")[: min(NUM_RERANKED, np.count_nonzero(focus))]
    for document in best:
        if (reversals := claims.reversals(document)).any():
            later = np.where(reversals, focus + claims.news, -1).argmax()
            corrected[later] = max(corrected[later], focus[document])
            corrected[document] = OVERTAKEN * focus[document]
    corrected[claims.figures.gives_other[:, _asked(claims, focus)].sum(axis=1) > 0] *= OVERTAKEN
    return corrected


def _asked(claims: Claims, focus: Focus) -> list[int]:
    """Return the quantities that the question is about, such as the dead, the most answered first."""
    # Each score of a match was news of its own.
    is_running = [each.is_measure and each.name != "score" for each in claims.figures.quantities]
    shares = (focus > 0) @ claims.figures.counts * is_running / np.count_nonzero(focus)
    num_asked = np.count_nonzero(shares >= max(ASKED_SHARE, shares.max(initial=0) / 2))
    return np.argsort(-shares, kind="stable")[:num_asked].tolist()


def _standing_answers(claims: Claims, focus: Focus, pinned: list[int]) -> list[int]:
    """Return a document with the standing value of each quantity asked for that no pinned one gives."""
    figures, found = claims.figures, list(pinned)
    merit = focus + claims.news / 10 - 2 * figures.gives_other[:, : figures.num_main].sum(axis=1)
    for number in _asked(claims, focus):
        stands = figures.gives_standing[:, number].toarray() > 0
        if not stands[found].any():
            found.append(int(np.where(stands, merit, -np.inf).argmax()))
    return found[len(pinned) :]
