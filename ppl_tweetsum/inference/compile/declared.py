"""A model that has been traced on a corpus and checked by running it: what the engines are given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Shaped
from numpy.typing import NDArray

from ppl_tweetsum.corpus import Corpus, Phrases
from ppl_tweetsum.errors import InputError, ModelError
from ppl_tweetsum.inference.compile.program import Program, site_terms, stage_program
from ppl_tweetsum.inference.compile.staging import Staged, bucket
from ppl_tweetsum.inference.compile.structure import Structure, read_structure
from ppl_tweetsum.inference.compile.tracing import BoundModel, base_distribution, log_density
from ppl_tweetsum.models.decay import AnyArray

MOST_TOPICS = 2048
_TRIALS = 3


@dataclass(frozen=True, eq=False)
class Declared:
    model: BoundModel
    structure: Structure
    program: Program
    word_prior: Float[np.ndarray, "topic word"]
    """The Dirichlet's concentration."""

    @property
    def corpus(self) -> Corpus:
        return self.structure.corpus

    def mean_topic_words(self, counts: Shaped[AnyArray, "topic word"]) -> Float[np.ndarray, "topic word"]:
        """Return the posterior mean of the topics' word probabilities, given their counts."""
        smoothed: Any = counts + self.word_prior
        return smoothed / smoothed.sum(1, keepdims=True)


def declare(model: Callable[..., Any], corpus: Corpus, num_topics: int, **options: Any) -> Declared:
    """Trace and check `model(corpus, num_topics, **options)`.

    The engines run the model on a phrase at a time where that gives what the whole corpus gives. A model
    that reads the corpus as a whole, or closes over an array, is run in full once for each topic.
    """
    if not isinstance(num_topics, int | np.integer) or not 1 <= num_topics <= MOST_TOPICS:
        raise InputError(f"The number of topics must be from 1 to {MOST_TOPICS:,}; got {num_topics!r}.")
    if not corpus.num_phrases:
        raise InputError("The posts have no words to model: only links, mentions, symbols and stop words.")
    bound = BoundModel(model, int(num_topics), options)
    structure = read_structure(bound, corpus)
    word_prior = _word_prior(bound, structure)
    try:
        program = stage_program(bound, structure, by_table=False)
        _check(bound, structure, program)
    except Exception:
        # The model ran on the whole corpus, so whatever failed on a part is no fault of the model's.
        # A real fault is raised again by the check below.
        program = stage_program(bound, structure, by_table=True)
        _check(bound, structure, program)
    return Declared(bound, structure, program, word_prior)


def _word_prior(model: BoundModel, structure: Structure) -> NDArray[np.float64]:
    found = []

    def concentration() -> Array:
        site = model.run_at(structure.corpus, {})[structure.topic_words]
        found.append(base_distribution(site).concentration)
        return found[-1]

    # A prior made with NumPy can be read off the trace, which saves compiling for this vocabulary.
    jax.eval_shape(concentration)
    prior = np.asarray(found[0] if isinstance(found[0], np.ndarray) else jax.jit(concentration)(), np.float64)
    if not np.all((prior > 0) & np.isfinite(prior)):
        raise ModelError(
            f"The prior of {structure.topic_words!r} must be positive and finite for every word."
        )
    return np.broadcast_to(prior, (model.num_topics, structure.corpus.num_words))


def _check(model: BoundModel, structure: Structure, program: Program) -> None:
    """Compare the program's terms with the model's own, at random latents and assignments."""
    corpus = structure.corpus
    rows = np.arange(corpus.num_phrases if program.by_table else bucket(corpus.num_phrases))
    phrases = corpus.phrases.take(rows % corpus.num_phrases)

    def trial(position: Array, assignment: Array, phrases: Phrases) -> tuple[Any, ...]:
        latents = program.latents_at(position)
        if program.by_table:
            whole = corpus
            ours = {name: x[assignment, rows] for name, x in program.terms(latents.values).items()}
        else:
            whole = corpus.with_phrases(phrases)
            ours = jax.vmap(program.terms, (None, 0, 0))(latents.values, phrases, assignment)
        trace = model.run_at(whole, latents.values, assignment)
        possible = {
            name: jnp.all(trace[name]["fn"].support(trace[name]["value"]))
            & ~jnp.isnan(log_density(trace[name])).any()
            for name in structure.phrase_sites + structure.global_sites
        }
        return ours, site_terms(model, structure, whole, latents.values, assignment), possible, latents

    trials = list(_random_points(program, len(rows)))
    staged = Staged(trial, *trials[0], phrases)
    for position, assignment in trials:
        ours, theirs, possible, latents = jax.device_get(staged(position, assignment, phrases))
        alpha, decay, inheritance = latents.topic_prior
        if not np.all((alpha > 0) & (decay is None or (decay >= 0) & np.isfinite(decay) & (inheritance > 0))):
            raise ModelError(
                f"Site {structure.assignment!r} needs a positive alpha and inheritance, and a finite decay "
                "that is not negative."
            )
        for name in possible:
            if not possible[name]:
                raise ModelError(
                    f"Site {name!r} has a value or a parameter that its distribution does not allow. "
                    "Check the data that it observes, or choose another distribution."
                )
        for name in ours:
            if not np.allclose(ours[name], theirs[name], rtol=1e-4, atol=1e-4):
                raise ModelError(
                    f"Site {name!r} depends on the topics of other phrases. "
                    f"Each phrase's density may use only its own entry of {structure.assignment!r}."
                )


def _random_points(program: Program, num_phrases: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    generator = np.random.default_rng(0)
    for _ in range(_TRIALS):
        position = generator.uniform(-1, 1, program.num_latents).astype(np.float32)
        yield position, generator.integers(program.num_topics, size=num_phrases, dtype=np.int32)
