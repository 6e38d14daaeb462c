"""The part that each site plays in a model, and the refusal of models that would be fitted wrongly."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.interpreters.partial_eval import dce_jaxpr
from jaxtyping import PyTree
from numpyro.distributions import Dirichlet

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import ModelError
from ppl_tweetsum.inference.compile.tracing import (
    PHRASE_PLATE,
    BoundModel,
    Site,
    Trace,
    Values,
    base_distribution,
    is_circular,
    log_density,
    placeholder,
    plate_dim,
    unconstrained_shape,
)
from ppl_tweetsum.models import DecayingTopics, PhraseWords

MOST_LATENTS = 200_000


@dataclass(frozen=True, eq=False)
class Structure:
    """A model's sites by role. No engine knows a site by any other means."""

    corpus: Corpus
    """The corpus as the model cuts it."""
    topic_words: str
    assignment: str
    latents: dict[str, jax.ShapeDtypeStruct]
    """The continuous latent sites, with the shape and type of their values."""
    unconstrained: dict[str, tuple[int, ...]]
    """Their shapes in unconstrained space."""
    global_sites: list[str]
    """The other sample sites outside the phrase plate, latent or observed."""
    phrase_sites: list[str]
    """The sites in the phrase plate, but for the words."""
    derived: list[str]
    """The deterministic sites that follow from the continuous latents alone, which a fit reports too."""
    possible_axes: dict[str, list[int | None]]
    """For each latent and derived site, the axes that may run over topics, the likeliest first."""
    circular: frozenset[str]
    """The sample sites whose values are angles."""
    observing: list[str]
    """The phrase sites that observe data, as opposed to factors and functions of latent sites."""
    observing_time: frozenset[str]
    """Those of them that observe `corpus.time`."""
    hides_data: bool
    """Whether some phrase site is a factor, or observes a function of continuous latents."""
    learned: tuple[str, ...]
    """The fields of the `TopicPrior` that depend on latent sites."""
    decays: bool
    """Whether posts inherit topics from earlier ones."""
    learns_word_prior: bool
    is_hierarchical: bool
    """Whether the prior of one continuous latent depends on another."""


class Unsupported(ModelError):
    """The model is sound, but beyond these engines. The message ends with the way to fit it all the same."""

    def __str__(self) -> str:
        return (
            f"{super().__str__()} On a small corpus, NumPyro can sample the model as it is: "
            "MCMC(DiscreteHMCGibbs(NUTS(model)), ...).run(rng_key, corpus, num_topics)."
        )


class _Recut(Exception):
    """The model works on another cut of the corpus, which is the argument."""


def read_structure(model: BoundModel, corpus: Corpus) -> Structure:
    """Trace the model without computing anything, and sort its sites or raise `ModelError`."""
    try:
        trace = _abstract_trace(model, corpus)
    except _Recut as recut:
        corpus = recut.args[0]
        trace = _abstract_trace(model, corpus)
    _refuse_unfittable_sites(trace)
    core = topic_words, assignment, _ = _core_sites(trace, corpus, model.num_topics)
    others = {name: site for name, site in trace.items() if site["type"] == "sample" and name not in core}
    derived = [name for name, site in trace.items() if site["type"] == "deterministic"]
    latents = {name: site for name, site in others.items() if site["latent"]}
    _refuse_unfittable_latents(latents)

    def outputs(words: Array, topics: Array, values: Values) -> tuple[Any, ...]:
        run = model.run_at(corpus, {**values, topic_words: words}, topics)
        sites = {name: log_density(run[name]) for name in others}
        sites |= {name: run[name]["value"] for name in derived}
        observed = {name: (run[name]["value"], run[name]["fn"].support) for name in others.keys() - latents}
        word_prior = base_distribution(run[topic_words]).concentration
        priors = [run[name]["fn"].log_prob(placeholder(run[name])) for name in latents]
        return sites, observed, priors, word_prior, run[assignment]["fn"].prior

    shapes = {name: _abstract(trace[name]) for name in latents}
    sources, observed_sources, latent_sources, word_prior_sources, prior_sources = _provenance(
        outputs, words=_abstract(trace[topic_words]), topics=_abstract(trace[assignment]), values=shapes
    )
    if word_prior_sources - {"values"}:
        raise Unsupported(f"Cannot collapse {topic_words!r}: its prior depends on {assignment!r}.")
    for name, (_, bounds) in observed_sources.items():
        if any("values" in bound for bound in jax.tree.leaves(bounds)):
            raise Unsupported(
                f"The bounds of site {name!r} depend on a latent site, and gradients cannot find such "
                "an edge. Fix the bounds, or choose a distribution without them."
            )
    prior_sources = {field: found for field, found in prior_sources._asdict().items() if found}
    sources[assignment] = frozenset().union(*prior_sources.values())
    in_plate = {name for name in sources if plate_dim(trace[name], PHRASE_PLATE) is not None}
    for name in [*others, assignment]:
        if "words" in sources[name]:
            raise Unsupported(
                f"Cannot collapse {topic_words!r}: site {name!r} depends on it. Only PhraseWords may use it."
            )
        if "topics" in sources[name] and name not in in_plate:
            raise Unsupported(
                f"Site {name!r} uses {assignment!r} outside the phrase plate. "
                f"Declare it under numpyro.plate({PHRASE_PLATE!r}, corpus.num_phrases)."
            )
    derived = [name for name in derived if name not in in_plate and sources[name] <= {"values"}]
    phrase_sites = [name for name in others if name in in_plate]
    return Structure(
        corpus=corpus,
        topic_words=topic_words,
        assignment=assignment,
        latents=shapes,
        unconstrained={name: unconstrained_shape(site) for name, site in latents.items()},
        global_sites=[name for name in others if name not in in_plate],
        phrase_sites=phrase_sites,
        derived=derived,
        possible_axes={name: _possible_axes(trace[name], model.num_topics) for name in [*latents, *derived]},
        circular=frozenset(name for name, site in others.items() if is_circular(site)),
        observing=[n for n in phrase_sites if np.size(trace[n]["value"]) and not observed_sources[n][0]],
        observing_time=frozenset(name for name in phrase_sites if trace[name]["value"] is corpus.time),
        hides_data=any(
            not np.size(trace[n]["value"]) or "values" in observed_sources[n][0] for n in phrase_sites
        ),
        learned=tuple(prior_sources),
        decays=trace[assignment]["fn"].prior.decay is not None,
        learns_word_prior=bool(word_prior_sources),
        is_hierarchical=any(latent_sources),
    )


def _abstract_trace(model: BoundModel, corpus: Corpus) -> Trace:
    def fill(site: Site) -> Any:
        if isinstance(site["fn"], DecayingTopics) and site["fn"].corpus.unit != corpus.unit:
            raise _Recut(site["fn"].corpus)
        return placeholder(site)

    traces = []
    jax.eval_shape(lambda: traces.append(model.run(corpus, fill)))
    return traces[0]


def _provenance(function: Callable[..., Any], **arguments: PyTree) -> PyTree:
    """Name, for each array that `function` returns, the arguments that it is computed from.

    NumPyro 0.21 has this as `eval_provenance`, which fails under JAX 0.12.
    """
    traced, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments.values())
    names = [name for name, tree in arguments.items() for _ in jax.tree.leaves(tree)]
    used = (dce_jaxpr(traced.jaxpr, only)[1] for only in np.eye(len(traced.out_avals), dtype=bool).tolist())
    sources = [frozenset(compress(names, inputs[-len(names) :])) for inputs in used]
    return jax.tree.unflatten(jax.tree.structure(shapes), sources)


def _abstract(site: Site) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(site["value"].shape, site["value"].dtype)


def _refuse_unfittable_sites(trace: Trace) -> None:
    for name, site in trace.items():
        if site["type"] in ("param", "mutable"):
            raise ModelError(f"Site {name!r} is a {site['type']}, which no engine fits. Give it a prior.")
        if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
            raise ModelError(f"Plate {name!r} subsamples, which no engine supports. Drop subsample_size.")


def _refuse_unfittable_latents(latents: Trace) -> None:
    for name, site in latents.items():
        if plate_dim(site, PHRASE_PLATE) is not None:
            raise Unsupported(f"Site {name!r} is a latent for each phrase. Observe it, or integrate it out.")
        if site["fn"].support.is_discrete:
            raise Unsupported(f"Site {name!r} is a discrete latent. Sum it out, with a mixture for example.")
    sizes = {name: math.prod(unconstrained_shape(site)) for name, site in latents.items()}
    if sum(sizes.values()) > MOST_LATENTS:
        raise ModelError(
            f"The model has {sum(sizes.values()):,} continuous latents, most of them in site "
            f"{max(sizes, key=sizes.__getitem__)!r}. The limit is {MOST_LATENTS:,}."
        )


def _core_sites(trace: Trace, corpus: Corpus, num_topics: int) -> tuple[str, str, str]:
    """Return the site names of the topics' words, of the assignment and of the observed words."""
    assignment, words = _only_site(trace, DecayingTopics), _only_site(trace, PhraseWords)
    topics = assignment["fn"]
    if not assignment["latent"] or topics.corpus is not corpus or topics.prior.alpha.shape != (num_topics,):
        raise ModelError(
            f"Site {assignment['name']!r} must be latent, over the given corpus, with an alpha for each of "
            f"the {num_topics} topics."
        )
    if words["value"] is not corpus.words or words["fn"].assignment is not assignment["value"]:
        raise Unsupported(
            f"Site {words['name']!r} must observe corpus.words, given the unchanged {assignment['name']!r}."
        )
    held = words["fn"].topic_words
    topic_words = next((site for site in trace.values() if site["value"] is held and site["latent"]), None)
    if topic_words is None:
        raise Unsupported(
            f"Site {words['name']!r} must be given the very value of a latent Dirichlet site as its "
            "topic_words. Put what you know of the words into that site's prior."
        )
    prior = base_distribution(topic_words)
    if not isinstance(prior, Dirichlet) or held.shape != (num_topics, corpus.num_words):
        raise Unsupported(
            f"Cannot collapse {topic_words['name']!r}: it is a {type(prior).__name__} of shape {held.shape}, "
            f"and must be a Dirichlet of shape {(num_topics, corpus.num_words)}."
        )
    for site in (topic_words, assignment, words):
        if site["scale"] is not None:
            raise Unsupported(f"Site {site['name']!r} is scaled, which collapsing forbids. Scale the others.")
    return topic_words["name"], assignment["name"], words["name"]


def _only_site(trace: Trace, kind: type) -> Site:
    found = [site for site in trace.values() if site["type"] == "sample" and isinstance(site["fn"], kind)]
    if len(found) != 1:
        names = ", ".join(repr(site["name"]) for site in found) or "none"
        raise ModelError(
            f"A model needs one {kind.__name__} site, neither masked nor repeated by a plate; found {names}. "
            "Start from one of ppl_tweetsum.models."
        )
    return found[0]


def _possible_axes(site: Site, num_topics: int) -> list[int | None]:
    """List the axes of length `num_topics`, and None for no axis. `find_symmetry` chooses among them."""
    shape = np.shape(site["value"])
    batch_rank = len(shape) - (site["fn"].event_dim if site["type"] == "sample" else 0)
    plates = {batch_rank + frame.dim: frame.name for frame in site["cond_indep_stack"]}
    axes = [axis for axis, length in enumerate(shape) if length == num_topics]
    if named := [axis for axis in axes if plates.get(axis) == "topic" and site["type"] == "sample"]:
        return [*named]
    free = [axis for axis in axes if plates.get(axis, "topic") == "topic"]
    return [*free, None, *(axis for axis in axes if axis not in free)]
