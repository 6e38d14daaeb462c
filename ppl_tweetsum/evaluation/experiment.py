"""Running every method on every event, and scoring what the event's labels allow."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.metrics import average_precision_score, f1_score, normalized_mutual_info_score

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.evaluation.events import EXTRACTIVE, Event, find_events, read_event
from ppl_tweetsum.evaluation.methods import Outcome, Summarizer, at_random, built_in, from_outside
from ppl_tweetsum.evaluation.overlap import curve_area, ngram_curve, rouge, sim
from ppl_tweetsum.evaluation.results import BASELINE, Evaluation
from ppl_tweetsum.io import ReadOptions

_LABELS = ("on_topic", "aspect")
_ROUND_RANK = pl.col("rank") == pl.col("rank").round_sig_figs(2)
_RUN = {"event": pl.String, "method": pl.String, "seed": pl.Int64}
_CURVE_KEYS = _RUN | {"reference": pl.String}
_CURVES = {"rank": pl.Int64, "precision": pl.Float64, "recall": pl.Float64, **_CURVE_KEYS}


def evaluate(
    events: str | os.PathLike[str],
    methods: str | Sequence[str] = "developments",
    *,
    k: int = 10,
    seeds: int = 3,
    summarizers: Mapping[str, Summarizer] | None = None,
    reading: ReadOptions | None = None,
    **settings: Any,
) -> Evaluation:
    """Score methods, and always a random baseline, on labelled events.

    Args:
        events: A folder of event folders, each with `posts.*` and any of: `references/*.txt`, for Sim and
            ROUGE; an `aspect` column, for NMI; an `on_topic` column and a `query` in `event.json`, for
            average precision and F1; references and a query, for the n-gram curves.
        methods: As for `summarize`. "paper:gdtm" is that method under the published preset.
        k: The length of a summary. Against an extractive reference it is that reference's length.
        seeds: How many times each method is run.
        summarizers: Other tools to compare, by name: functions from `(posts, k, seed)` to texts.
        reading: How to read the files of posts.
        settings: Passed to `summarize`.
    """
    for name, value in {"k": k, "seeds": seeds}.items():
        if value < 1:
            raise InputError(f"{option(name)} is {value}. Give 1 or more.")
    names = [methods] if isinstance(methods, str) else methods
    compared = {name: built_in(name, **settings) for name in names}
    compared |= {name: from_outside(summarizer) for name, summarizer in (summarizers or {}).items()}
    compared[BASELINE] = at_random
    labelled = _labelled_events(Path(events), reading)
    scores, curves = [], [pl.DataFrame(schema=_CURVES)]
    runs = list(product(labelled, compared, range(seeds)))
    with feedback.progress("Evaluating", len(runs)) as advance:
        for name, method, seed in runs:
            event = labelled[name]
            unlabelled = event.posts.drop(_LABELS, strict=False)
            run = cache(partial(compared[method], unlabelled, event.queries, seed))
            with _quietly(name):
                measured = dict(_measure(event, run, k))
                traced = list(_curves(event, run, k))
            for kind, curve in traced:
                measured[f"curve_area:{kind}"] = curve_area(curve)
                keys = pl.DataFrame([(name, method, seed, kind)], _CURVE_KEYS, orient="row")
                curves.append(curve.filter(_ROUND_RANK).join(keys, how="cross"))
            scores += [(name, method, seed, *score) for score in measured.items()]
            advance(1)
    schema = _RUN | {"metric": pl.String, "value": pl.Float64}
    return Evaluation(pl.DataFrame(scores, schema, orient="row"), pl.concat(curves))


def _labelled_events(root: Path, reading: ReadOptions | None) -> dict[str, Event]:
    """Read every event before any is run, so that a bad file is found at once."""
    events = {}
    for folder in find_events(root):
        event = read_event(folder, reading)
        if event.references or "aspect" in event.posts or (event.queries and "on_topic" in event.posts):
            events[folder.relative_to(root).as_posix()] = event
        else:
            feedback.note(f"{folder} was left out: it has neither references nor labels to score.")
    if not events:
        raise InputError(
            f"No event in {root} can be scored. Add references/1.txt, an aspect column, or an on_topic "
            "column and a query in event.json."
        )
    return events


@contextmanager
def _quietly(event: str) -> Iterator[None]:
    """Hold back the notes that every run would repeat, and name the event in an error."""
    feedback.logger.addFilter(reject := lambda _: False)
    try:
        yield
    except InputError as error:
        raise InputError(f"Event {event}: {error}") from None
    finally:
        feedback.logger.removeFilter(reject)


def _measure(event: Event, run: Callable[[int], Outcome], k: int) -> Iterator[tuple[str, float]]:
    for kind, lines in event.references:
        texts = run(len(lines) if kind.startswith(EXTRACTIVE) else k).texts
        for metric, value in (rouge(texts, lines) | {"sim": sim(texts, lines)}).items():
            yield f"{metric}:{kind}", value
    if "aspect" in event.posts and (aspects := run(k).aspects) is not None:
        both = event.posts.select("id", "aspect").join(aspects, on="id", maintain_order="left").drop_nulls()
        if both["aspect"].n_unique() > 1:
            yield "nmi", normalized_mutual_info_score(both["aspect"].to_list(), both["found"])
    if event.queries and "on_topic" in event.posts and (ranking := run(k).ranking) is not None:
        judged = ranking.with_columns(event.posts["on_topic"]).drop_nulls("on_topic")
        missed = judged.filter(~pl.col("matched"))
        if missed["on_topic"].any():
            yield "average_precision", average_precision_score(missed["on_topic"], missed["score"])
        if judged["on_topic"].any():
            yield "selected_f1", f1_score(judged["on_topic"], judged["selected"])


def _curves(event: Event, run: Callable[[int], Outcome], k: int) -> Iterator[tuple[str, pl.DataFrame]]:
    if event.queries and event.references and (ranking := run(k).ranking) is not None:
        missed = ranking.filter(~pl.col("matched")).sort("score", descending=True, maintain_order=True)
        for kind, lines in event.references:
            yield kind, ngram_curve(missed["text"].to_list(), lines)
