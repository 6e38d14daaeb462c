"""Carrying a fit over to a larger corpus: its options, where its chain starts, and its topics' numbers."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.compile.symmetry import reorder
from ppl_tweetsum.inference.engines.alignment import match_topics
from ppl_tweetsum.inference.engines.estimate import Estimate, Inference
from ppl_tweetsum.inference.engines.gibbs import SHORT_DRAWS, CollapsedGibbs
from ppl_tweetsum.inference.engines.mixing import LEAST_DRAWS
from ppl_tweetsum.inference.results.posterior import Posterior
from ppl_tweetsum.inference.results.predictive import Predictor
from ppl_tweetsum.models import dtm


def shortened(inference: Inference, share: float) -> Inference:
    """Cut a Gibbs chain to the `share` of the corpus that is new. Other engines stop by themselves."""
    if not isinstance(inference, CollapsedGibbs):
        return inference

    def cut(steps: int, least: int) -> int:
        return min(max(int(steps * share), least), steps)

    return replace(
        inference,
        num_warmup=cut(inference.num_warmup, 1),
        num_draws=cut(inference.num_draws or SHORT_DRAWS, LEAST_DRAWS),
    )


def carried_options(
    model: Callable[..., Any], options: Mapping[str, Any], old: Corpus, new: Corpus
) -> dict[str, Any]:
    """Return the options that mean on `new` what these meant on `old`.

    A `beta` for each word gives new words its least value. On the real clock, whose unit
    grows with the span of the posts, the `half_life` of `dtm` keeps its length in hours.
    """
    carried = dict(options)
    if new is old:
        return carried
    if np.shape(options.get("beta", 0))[-1:] == (old.num_words,):
        carried["beta"] = _on_vocabulary(np.asarray(options["beta"]), old, new)
    if model is dtm and old.clock.kind == "real":
        half_life = options.get("half_life", signature(dtm).parameters["half_life"].default)
        carried["half_life"] = np.multiply(half_life, new.clock.hour / old.clock.hour)
    return carried


def warm_assignment(
    previous: Posterior, corpus: Corpus, rows: np.ndarray, seed: int
) -> Int[np.ndarray, " phrase"]:
    """Draw a topic for each phrase of `corpus`, in proportion to θ[k] Π φ[k, word].

    φ is the previous fit's. So is θ for a document that it knew; for a new one θ is the topics' shares.
    Time has no say, since the previous topics know nothing of the time since. `rows` gives each post's row
    in the previous corpus, or -1.
    """
    theta = np.tile(previous.topic_shares, (corpus.num_documents, 1))
    theta[corpus.post_document[rows >= 0]] = previous.post_topics[rows[rows >= 0]]
    topic_words = _on_vocabulary(previous.topic_words, previous.corpus, corpus)
    log_theta = np.log(theta.clip(1e-30))[corpus.phrases.document]
    scores = Predictor(corpus, topic_words, theta, log_theta).log_likelihood(corpus.words)
    return (scores + np.random.default_rng(seed).gumbel(size=scores.shape)).argmax(1).astype(np.int32)


def renumbered(estimate: Estimate, declared: Declared, previous: Posterior) -> Estimate:
    """Give each topic of `estimate` the number of the previous topic that it is most like."""
    reference = _on_vocabulary(previous.topic_words, previous.corpus, declared.corpus)
    reference = np.pad(reference, [(0, len(estimate.topic_words) - len(reference)), (0, 0)])
    order = match_topics(reference, estimate.topic_words, declared.kinds)
    chains = reorder(estimate.chains, declared.topic_axes, order, draw_axes=2)
    by_chain = [{name: x[number] for name, x in chains.items()} for number in range(len(estimate.log_joint))]
    return estimate._replace(
        tallies=estimate.tallies[:, order],
        topic_words=estimate.topic_words[order],
        chains=jax.tree.map(lambda *draws: np.stack(draws), *map(declared.derive, by_chain)),
    )


def _on_vocabulary(
    by_word: Float[np.ndarray, "... old_word"], old: Corpus, new: Corpus
) -> Float[np.ndarray, "... new_word"]:
    """Move to the new vocabulary, giving a word that `old` lacks the least value of its row."""
    places = {word: place for place, word in enumerate(old.vocabulary)}
    padded = np.concatenate([by_word, by_word.min(-1, keepdims=True)], axis=-1)
    return padded[..., [places.get(word, -1) for word in new.vocabulary]]
