"""The main job: from sources and queries to a summary."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from ppl_tweetsum.io import Account, ReadOptions, Source
from ppl_tweetsum.summaries import Length, Prefer, Preferences, Summary, check_length, summarize_topics
from ppl_tweetsum.summaries.eventrank import summarize_eventrank
from ppl_tweetsum.summaries.sumbasic import summarize_sumbasic
from ppl_tweetsum.workflow.presets import Recipe
from ppl_tweetsum.workflow.searching import find_event

WITHOUT_MODEL = {"sumbasic": summarize_sumbasic, "eventrank": summarize_eventrank}


def summarize(
    source: Source,
    query: str | Sequence[str] | None = None,
    k: Length = 10,
    *,
    method: str = "gdtm",
    paper: bool = False,
    inference: str = "gibbs",
    topics: Length | None = None,
    rounds: int | None = None,
    seed: int = 0,
    focus: str | None = None,
    prefer: Prefer = "facts",
    pin: Sequence[str] = (),
    exclude: Sequence[str] = (),
    keep_duplicates: bool = False,
    spacy_model: str | None = None,
    device: str | None = None,
    **options: Any,
) -> Summary:
    """Find an event's posts, fit topics to them, and choose the posts that tell what happened.

    Args:
        source: Paths, or a polars or pandas frame.
        query: Terms that a post must all have, `|` between a term's alternatives. Several queries are
            alternatives. With none, every post is the event's.
        k: The most lines, or "auto" for as many as the event has developments.
        method: "gdtm", "dtm", "np-lda", "lda", "sumbasic", "eventrank", or "FILE.py:FUNCTION".
        paper: Run Chua and Asur's method as published.
        inference: "gibbs" or "variational".
        topics: How many topics to fit, or "auto". With `paper` the default is `k`.
        rounds: The most rounds of adding related posts. 0 keeps to the keywords.
        seed: For the topic model.
        focus: Words, any of which marks a post as being of interest.
        prefer: "facts" for reports, "opinions" for what people think.
        pin: Ids of posts that must be lines.
        exclude: Ids of posts that must not be shown.
        keep_duplicates: Count reposts and near-duplicates one by one.
        spacy_model: A spaCy pipeline's name or folder, to tag with.
        device: "cpu" or "gpu". The default is JAX's.
        options: The fields of `ReadOptions`.

    >>> from ppl_tweetsum.data import DEMO_POSTS, DEMO_QUERY
    >>> summary = summarize(DEMO_POSTS, DEMO_QUERY, k=2, focus="diesel")
    >>> ["diesel" in line.text.lower() for line in summary.lines]
    [True, True]
    """
    k = check_length(k)
    if topics is not None:
        topics = check_length(topics, "--topics")
    preferences = Preferences(focus, prefer, pin, exclude)
    reading = ReadOptions(**options)
    recipe = Recipe(
        paper=paper,
        inference=inference,
        seed=seed,
        spacy_model=spacy_model,
        device=device,
        group_duplicates=not keep_duplicates,
    )
    if paper or method in WITHOUT_MODEL:
        preferences.refuse("--paper" if paper else f"--method {method}")
    if method not in WITHOUT_MODEL:
        topics = topics or (k if paper else recipe.num_topics)
        recipe = replace(recipe, method=method, num_topics=topics)

    found = find_event(source, query, reading, recipe=recipe, rounds=rounds)
    if method in WITHOUT_MODEL:
        summary = WITHOUT_MODEL[method](recipe.corpus(found.event), k)
    else:
        summary = summarize_topics(found.posterior, k, paper=paper, preferences=preferences)
    settings = {
        "query": found.queries,
        "k": k,
        "method": method,
        "paper": paper,
        "inference": inference,
        "topics": topics,
        "rounds": rounds,
        "seed": seed,
        **asdict(preferences),
        "keep_duplicates": keep_duplicates,
        "spacy_model": spacy_model and str(spacy_model),
        "device": device,
        **{name: value if value is True else str(value) for name, value in asdict(reading).items() if value},
    }
    counts = asdict(found.account or Account()) | found.counts | summary.counts
    return replace(summary, search=found, settings=settings, counts=counts)
