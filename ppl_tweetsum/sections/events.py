"""A timeline for each separate event. Its lines, evidence and figures come from its own posts alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from ppl_tweetsum import feedback
from ppl_tweetsum.classifier import Classified
from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.inference import Posterior
from ppl_tweetsum.sections.separation import OTHER, find_events
from ppl_tweetsum.settings import Settings
from ppl_tweetsum.summaries import Aspect, Line, Section, Summary, build_summary
from ppl_tweetsum.summaries.claims import Claims
from ppl_tweetsum.summaries.developments import Grouping
from ppl_tweetsum.summaries.novelty import Update
from ppl_tweetsum.summaries.questions import choose_lines
from ppl_tweetsum.summaries.steering import excluded_documents
from ppl_tweetsum.summaries.titles import event_name
from ppl_tweetsum.summaries.topics import lowest_perplexity

NAMED_FROM = 1000
"""The most documents that are tagged to name a section."""


class _Part(NamedTuple):
    """One section's share of a corpus: which `documents` and `posts` it has, and those as a `corpus`."""

    title: str
    is_event: bool
    documents: Int[np.ndarray, " own"]
    posts: Bool[np.ndarray, " post"]
    corpus: Corpus

    def own(self, ids: Sequence[str]) -> list[str]:
        return [id for id in ids if id in self.corpus.posts["id"]]


def summarize_events(corpus: Corpus, settings: Settings, summarize: Callable[[Corpus], Summary]) -> Summary:
    """Summarize each event by a method without topics. The events' aspects are numbered one after another."""
    parts = _parts(corpus, Claims.of(corpus).news, settings.seed)
    summaries: list[Summary] = []
    aspects: list[Aspect] = []
    document_aspects = np.full(corpus.num_documents, -1)
    for part in feedback.tracked(parts, "Summarizing events"):
        summary, first = summarize(part.corpus), len(aspects)
        aspects += [replace(aspect, id=first + aspect.id) for aspect in summary.aspects]
        document_aspects[part.documents] = summary.document_aspects + first * (summary.document_aspects >= 0)
        lines = tuple(replace(line, aspect=first + line.aspect) for line in summary.lines)
        summaries.append(replace(summary, lines=lines))
    whole = replace(summary, corpus=corpus, aspects=tuple(aspects), document_aspects=document_aspects)
    return _joined(whole, parts, summaries)


def summarize_fitted_events(
    posterior: Posterior, settings: Settings, update: Update | None, claims: Claims, classified: Classified
) -> Summary:
    """Summarize each event by the topics of one fit to all of them, which stay the aspects."""
    corpus, grouping, topics = posterior.corpus, Grouping.of(posterior), posterior.main_topics
    any_length = replace(settings, k="auto")
    whole = build_summary(corpus, [], topics, any_length, claims=claims, num_aspects=posterior.num_topics)
    perplexity = posterior.topic_perplexity() if settings.paper else None
    parts = _parts(corpus, claims.news, settings.seed)
    summaries: list[Summary] = []
    gone = [id for id in update.shown if id not in corpus.posts["id"]] if update else []
    for part in feedback.tracked(parts, "Summarizing events"):
        own = replace(settings, pin=part.own(settings.pin), exclude=part.own(settings.exclude))
        if len(parts) > 1:
            claims = Claims.of(
                part.corpus, excluded_documents(part.corpus, own), classified.take(part.documents)
            )
        its_grouping = grouping._replace(members=grouping.members[part.documents])
        aspects = None
        if perplexity is None:
            chosen, notes = choose_lines(part.corpus, its_grouping, claims, own)
        else:
            shares = posterior.document_topics[part.documents].sum(axis=0)
            best = lowest_perplexity(perplexity[part.documents], shares, settings.k)
            chosen, aspects, notes = list(best.values()), list(best), []
        summary = build_summary(
            part.corpus,
            chosen,
            topics[part.documents],
            own,
            claims=claims,
            grouping=its_grouping,
            line_aspects=aspects,
            notes=[f"{part.title}: {note}" for note in notes],
            update=update
            and Update(update.arrived[part.posts], part.own(update.shown) + gone * (not summaries)),
        )
        summaries.append(summary)
    return _joined(whole, parts, summaries)


def _parts(corpus: Corpus, news: Float[np.ndarray, " document"], seed: int) -> list[_Part]:
    with feedback.progress("Telling events apart"):
        events = find_events(corpus, news, seed)
    parts: list[_Part] = []
    members = [np.flatnonzero(events == event) for event in range(events.max() + 1)]
    samples = [each[:: len(each) // NAMED_FROM + 1] for each in members]
    corpus.tokens_of(np.concatenate(samples))  # The tagger remembers them, and is quicker with all at once.
    for event in feedback.tracked([*range(len(members)), *[OTHER] * (OTHER in events)], "Naming events"):
        documents = np.flatnonzero(kept := events == event)
        title = (
            "Other posts" if event == OTHER else event_name(corpus, samples[event]) or f"Event {event + 1}"
        )
        if any(part.title == title for part in parts):
            title += f" (event {event + 1})"
        parts.append(_Part(title, event != OTHER, documents, kept[corpus.post_document], corpus.part(kept)))
    return parts


def _joined(whole: Summary, parts: Sequence[_Part], summaries: Sequence[Summary]) -> Summary:
    """Put the parts' lines, in one order of time, and their figures beside the aspects of `whole`."""
    lines: list[Line] = []
    figures = []
    document_lines, post_sections = (
        np.full(whole.corpus.num_documents, -1),
        np.zeros(len(whole.corpus.posts), int),
    )
    for number, (part, summary) in enumerate(zip(parts, summaries, strict=True)):
        post_sections[part.posts] = number
        document_lines[part.documents] = summary.document_lines + len(lines) * (summary.document_lines >= 0)
        lines += [replace(x, section=number, document=int(part.documents[x.document])) for x in summary.lines]
        figures += [replace(figure, section=number) for figure in summary.figures if part.is_event]
    return replace(
        whole,
        lines=tuple(lines),
        document_lines=document_lines,
        figures=tuple(figures),
        changes=tuple(change for summary in summaries for change in summary.changes),
        notes=tuple(note for summary in summaries for note in summary.notes),
        sections=tuple(Section(n, part.title, int(part.posts.sum())) for n, part in enumerate(parts)),
        post_sections=post_sections,
    ).in_time_order()
