"""A start that heeds every site: the engine tries several assignments briefly, and goes on from the best.

A sampler seldom finds groups in a column that its start has mixed. So beside the clusters of the words, the
candidates are clusters of what each other site observes, and of how each phrase pulls on each parameter of a
topic. The latter find groups that differ in spread or in slope, and not in level.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, PyTree
from scipy.cluster import hierarchy, vq
from scipy.optimize import linear_sum_assignment

from ppl_tweetsum.corpus import Corpus, Phrases
from ppl_tweetsum.inference.compile.declared import Declared, mean_topic_words
from ppl_tweetsum.inference.compile.program import latent_topics, site_terms, term_table
from ppl_tweetsum.inference.compile.staging import Staged, bucket
from ppl_tweetsum.inference.compile.tracing import PHRASE_PLATE, Values, plate_dim
from ppl_tweetsum.inference.engines.start import Start, first_assignment
from ppl_tweetsum.inference.kernels.density import Position

Assignment = Int[np.ndarray, " phrase"]
Features = Float[np.ndarray, "phrase feature"]
State = TypeVar("State")

TOPICS_PER_NUMBER = 16
"""One observed number is not asked to tell more topics apart than this."""
_MOST_PULLS = 8
_SAMPLE = 1000


@dataclass(frozen=True)
class Trial(Generic[State]):
    """Where an engine got to in a few steps from one candidate."""

    score: Callable[[], float]
    """Asked for only if the trial has a rival."""
    position: Position
    state: State


def best_start(
    declared: Declared,
    start: Start | Assignment,
    generator: np.random.Generator,
    attempt: Callable[[Assignment], Trial[State]],
    first: Assignment | None = None,
) -> State:
    """Return the state of the `attempt` with the highest score. A given or random start has no rivals.

    `first` is the `first_assignment` of this start, if that has been made already.
    """
    if not isinstance(start, str):
        return attempt(start).state
    given = first_assignment(declared, start, generator) if first is None else first
    best, count = attempt(given), declared.program.num_topics
    if start == "random" or count == 1:
        return best.state
    suited = _suited_to_priors(declared)

    def better(trial: Trial[State], assignment: Assignment) -> Trial[State]:
        return max(trial, attempt(assignment), key=lambda x: np.nan_to_num(x.score(), nan=-np.inf))

    if (declared.kinds[suited(given)] != declared.kinds[given]).any():
        best = better(best, suited(given))
    for view in _views(declared):
        best = better(best, suited(_clusters(view, count, generator)))
    for view in _pulls(declared, best.position):
        best = better(best, suited(_clusters(view, count, generator)))
    return best.state


def _views(declared: Declared) -> Iterator[Features]:
    """Yield each site's data, and all sites' together, in units in which distances mean something."""
    least_width = declared.program.num_topics / TOPICS_PER_NUMBER
    trimmed = []
    for data in _observations(declared):
        # Far outliers would each take a cluster.
        trimmed.append(_standardized(data.clip(*np.quantile(_spaced(data), [0.025, 0.975], axis=0))))
        if data.shape[1] >= least_width and trimmed[-1].any():
            yield trimmed[-1]
            # Ranks find groups that differ by orders of magnitude.
            if data.shape[1] == 1 and (_ranks(data) * trimmed[-1]).mean() < 0.99:
                yield _ranks(data)
    if len(trimmed) > 1 and sum(data.shape[1] for data in trimmed) >= least_width:
        yield np.hstack(trimmed)


def _pulls(declared: Declared, position: Position) -> Iterator[Features]:
    """Yield, for each latent of the last topic, the ranks of the gradients of the phrases' densities."""
    program, structure, count = declared.program, declared.structure, declared.program.num_topics
    sites = set(structure.phrase_sites) - structure.observing_time
    own = np.flatnonzero(latent_topics(program.shapes) == count - 1)
    if not (sites and 0 < len(own) <= _MOST_PULLS and count <= TOPICS_PER_NUMBER):
        return

    def terms(own_latents: Position, position: Position, corpus: Corpus) -> Float[jax.Array, " phrase"]:
        values = program.latents_at(position.at[own].set(own_latents)).values
        found = site_terms(declared.model, structure, corpus, values, jnp.full(corpus.num_phrases, count - 1))
        return jnp.sum(jnp.stack([found[name] for name in sorted(sites)]), 0)

    start = np.asarray(position)
    pulls = _on_corpus(declared, lambda corpus, x: jax.jacfwd(terms)(x[own], x, corpus), start)
    yield from (_ranks(pull[:, None]) for pull in np.nan_to_num(pulls).T if np.ptp(pull))


def _on_corpus(declared: Declared, function: Callable[..., PyTree], *arguments: np.ndarray) -> PyTree:
    """Compile and run `function(corpus, *arguments)`, which returns arrays by phrase, on a padded corpus."""
    corpus = declared.corpus

    def on_phrases(phrases: Phrases, *arguments: jax.Array) -> PyTree:
        return function(corpus if declared.program.by_table else corpus.with_phrases(phrases), *arguments)

    rows = np.arange(bucket(corpus.num_phrases)) % corpus.num_phrases
    given = corpus.phrases.take(rows), *arguments
    found = jax.device_get(Staged(on_phrases, *given)(*given))
    return jax.tree.map(lambda x: x[: corpus.num_phrases], found)


def _spaced(data: Features) -> Features:
    return data[:: -(-len(data) // _SAMPLE)]


def _ranks(data: Features) -> Features:
    return _standardized(np.searchsorted(np.sort(_spaced(data)[:, 0]), data).astype(np.float32))


def _standardized(data: Features) -> Features:
    centred = (data - data.mean(0, dtype=np.float64)).astype(np.float32)
    return centred / max(float(np.linalg.norm(centred)) / len(data) ** 0.5, 1e-30)


def _observations(declared: Declared) -> Iterator[Features]:
    """Yield what each phrase site observes. For a site that hides its data, yield the covariates."""
    corpus, structure = declared.corpus, declared.structure

    def observed(part: Corpus) -> Values:
        trace, found = declared.model.run_at(part, {}), {}
        for name in others:
            law, dim = trace[name]["fn"], plate_dim(trace[name], PHRASE_PLATE) or -1
            data = jnp.moveaxis(jnp.broadcast_to(trace[name]["value"], law.shape()), dim - law.event_dim, 0)
            data = jnp.nan_to_num(data.reshape(len(data), -1).astype(float))
            found[name] = jnp.hstack([jnp.cos(data), jnp.sin(data)]) if name in structure.circular else data
        return found

    # The rank clock spreads the posts evenly, so its times have no clusters.
    if structure.observing_time and corpus.clock.kind != "rank":
        yield corpus.time[:, None]
    if others := [name for name in structure.observing if name not in structure.observing_time]:
        yield from _on_corpus(declared, observed).values()
    if structure.hides_data:
        yield from (x.reshape(len(x), -1).astype(np.float32) for x in corpus.covariates.values())


def _clusters(features: Features, count: int, generator: np.random.Generator) -> Assignment:
    """Cluster a sample by Ward's method, and give each phrase the nearest centre."""
    sample = features[generator.permutation(len(features))[: max(_SAMPLE, 2 * count)]]
    labels = hierarchy.fcluster(hierarchy.ward(sample), count, "maxclust")
    centres = np.array([sample[labels == label].mean(0) for label in np.unique(labels)])
    return vq.vq(features, centres)[0].astype(np.int32)


def _suited_to_priors(declared: Declared) -> Callable[[Assignment], Assignment]:
    """Return a function that gives each cluster the topic whose prior suits it."""
    if not declared.kinds.any() or declared.program.num_topics > TOPICS_PER_NUMBER:
        return lambda clusters: clusters
    corpus, latents = declared.corpus, declared.program.latents_at(declared.prior.median)
    log_words = np.log(mean_topic_words(np.zeros(1), declared.word_prior))
    scores = (corpus.word_counts @ log_words.T)[corpus.phrases.document] * corpus.share[:, None]
    scores += np.log(latents.topic_prior.alpha) + term_table(declared.program, latents.values, corpus)

    def suited(clusters: Assignment) -> Assignment:
        totals = np.zeros((declared.program.num_topics,) * 2)
        np.add.at(totals, clusters, np.nan_to_num(scores).clip(-1e30))
        return linear_sum_assignment(totals, maximize=True)[1].astype(np.int32)[clusters]

    return suited
