"""A fit as a table, as text, as HTML for Jupyter, and for ArviZ."""

import html
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from ppl_tweetsum.feedback import counted
from ppl_tweetsum.inference.results.diagnostics import coherence
from ppl_tweetsum.inference.results.timing import topic_times
from ppl_tweetsum.io.output import terminal_text
from ppl_tweetsum.store.records import FitRecord, model_name
from ppl_tweetsum.text.obscenities import are_obscene

TOP_WORDS = 8


def _shown_words(fit: FitRecord) -> list[list[str]]:
    """Return each topic's top words, with the next ones in place of any obscenities."""
    ranked = fit.top_words(4 * TOP_WORDS)
    words = pl.Series([word for words in ranked for word in words], dtype=pl.String)
    barred = set(words.filter(are_obscene(words, fit.corpus.documents["text"])))
    return [[word for word in words if word not in barred][:TOP_WORDS] for words in ranked]


def topic_table(fit: FitRecord) -> pl.DataFrame:
    posts = np.bincount(fit.main_topics[fit.corpus.post_document], minlength=fit.num_topics)
    words = [", ".join(words) for words in _shown_words(fit)]
    table = pl.DataFrame({"share": fit.topic_shares, "posts": posts, "words": words})
    medians = topic_times(fit).drop(cs.ends_with("_low", "_high"))
    return medians.hstack(table).select(
        "topic", *table.columns, pl.Series("coherence", coherence(fit)), *medians.columns[1:]
    )


def _heading(fit: FitRecord) -> str:
    return (
        f"Fit of {model_name(fit.declared.model.function)} with {counted(fit.num_topics, 'topic')} to "
        f"{counted(len(fit.corpus.posts), 'post')} ({fit.corpus.num_documents:,} distinct), seed {fit.seed}"
    )


def as_text(fit: FitRecord, warnings: Sequence[str]) -> str:
    topics = enumerate(zip(fit.topic_shares, _shown_words(fit), strict=True))
    rows = [
        f"{number:>4} {share:>4.0%}  {terminal_text(', '.join(words))}" for number, (share, words) in topics
    ]
    return "\n".join([terminal_text(_heading(fit)), *rows, *warnings])


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M} UTC"
    return f"{value:,.2f}" if isinstance(value, float) else html.escape(str(value))


def as_html(fit: FitRecord, warnings: Sequence[str]) -> str:
    table = topic_table(fit)
    head = "".join(f"<th>{name}</th>" for name in table.columns)
    rows = "".join(
        "<tr>" + "".join(f"<td>{_cell(x)}</td>" for x in row) + "</tr>" for row in table.iter_rows()
    )
    paragraphs = "".join(f"<p>{html.escape(text)}</p>" for text in (_heading(fit), *warnings))
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}<table><tr>{head}</tr>{rows}</table></div>'
    )


def as_inference_data(fit: FitRecord) -> Any:
    try:
        import arviz
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install 'ppl_tweetsum[arviz]'") from error
    chains = fit.estimate.chains
    dims = {
        name: [
            "topic" if axis == topic_axis else f"{name}_dim_{axis}" for axis in range(chains[name].ndim - 2)
        ]
        for name, topic_axis in fit.declared.topic_axes.items()
    }
    groups: dict[str, Any] = {
        "posterior": chains,
        "sample_stats": {"lp": fit.log_joint} if fit.converged is None else {},
    }
    groups = {name: group for name, group in groups.items() if group}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, dims=dims)
    return arviz.from_dict(groups, dims=dims)
