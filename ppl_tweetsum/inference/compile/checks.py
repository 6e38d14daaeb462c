"""What tracing cannot show of a model, found by running it at random latents and assignments."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.corpus import Phrases
from ppl_tweetsum.errors import ModelError
from ppl_tweetsum.inference.compile.prior import PriorPositions
from ppl_tweetsum.inference.compile.program import Program, site_terms
from ppl_tweetsum.inference.compile.staging import Staged, bucket
from ppl_tweetsum.inference.compile.structure import Structure, Unsupported
from ppl_tweetsum.inference.compile.symmetry import Axes, Order, Symmetry, find_symmetry, reorder
from ppl_tweetsum.inference.compile.tracing import BoundModel, Values, base_distribution, log_density
from ppl_tweetsum.models.decay import TopicPrior

_TRIALS = 3


class _Outcome(NamedTuple):
    staged_terms: dict[str, Float[Array, " phrase"]]
    """The phrase sites' log densities, as the engines compute them."""
    terms: dict[str, Float[Array, " phrase"]]
    """The same, as the model computes them on the whole corpus."""
    global_terms: dict[str, Float[Array, ""]]
    possible: dict[str, Bool[Array, ""]]
    topic_prior: TopicPrior
    word_prior: Float[Array, "topic word"] | None


class Trials:
    """A program, with one compiled function that runs it beside the model that it was staged from."""

    def __init__(self, model: BoundModel, structure: Structure, program: Program) -> None:
        self.program, self._structure = program, structure
        corpus, generator = structure.corpus, np.random.default_rng(0)
        rows = np.arange(corpus.num_phrases if program.by_table else bucket(corpus.num_phrases))
        self._phrases = corpus.phrases.take(rows % corpus.num_phrases)
        self._positions = generator.uniform(-1, 1, (_TRIALS, program.num_latents))
        self._assignments = generator.integers(program.num_topics, size=(_TRIALS, len(rows)), dtype=np.int32)
        self._places = {
            name: np.arange(site.size).reshape(site.shape) for name, site in structure.latents.items()
        }

        def trial(position: Array, places: Values, assignment: Array, phrases: Phrases) -> _Outcome:
            values = {
                name: x.ravel()[places[name]] for name, x in program.latents_at(position).values.items()
            }
            if program.by_table:
                whole = corpus
                staged = {name: x[assignment, rows] for name, x in program.terms(values).items()}
            else:
                whole = corpus.with_phrases(phrases)
                staged = jax.vmap(program.terms, (None, 0, 0))(values, phrases, assignment)
            trace = model.run_at(whole, values, assignment)
            possible = {
                name: jnp.all(trace[name]["fn"].support(trace[name]["value"]))
                & ~jnp.isnan(log_density(trace[name])).any()
                for name in structure.phrase_sites + structure.global_sites
            }
            word_prior = base_distribution(trace[structure.topic_words]).concentration
            by_word = model.num_topics, corpus.num_words
            return _Outcome(
                staged,
                site_terms(model, structure, whole, values, assignment),
                {name: jnp.sum(log_density(trace[name])) for name in structure.global_sites},
                possible,
                trace[structure.assignment]["fn"].prior,
                jnp.broadcast_to(word_prior, by_word) if structure.learns_word_prior else None,
            )

        self._trial = Staged(trial, self._positions[0], self._places, self._assignments[0], self._phrases)

    def check(self) -> str | None:
        """Refuse impossible values. Return any site whose staged density is not the model's."""
        for position, assignment in zip(self._positions, self._assignments, strict=True):
            outcome = self._run(position, self._places, assignment)
            for name, terms in outcome.terms.items():
                if not np.allclose(outcome.staged_terms[name], terms, rtol=1e-4, atol=1e-4, equal_nan=True):
                    return name
            alpha, decay, inheritance = outcome.topic_prior
            fades = decay is None or np.all((decay >= 0) & np.isfinite(decay) & (inheritance > 0))
            if not (np.all(alpha > 0) and fades):
                raise ModelError(
                    f"Site {self._structure.assignment!r} needs a positive alpha and inheritance, and a "
                    "finite decay that is not negative."
                )
            for name, possible in outcome.possible.items():
                if not possible:
                    raise ModelError(
                        f"Site {name!r} has a value or a parameter that its distribution does not allow. "
                        "Check the data that it observes, or choose another distribution."
                    )
        return None

    def refuse_dependence(self, site: str | None) -> None:
        if site is not None:
            raise Unsupported(
                f"Site {site!r} depends on the topics of other phrases. "
                f"Each phrase's density may use only its own entry of {self._structure.assignment!r}."
            )

    def symmetry(self, prior: PriorPositions, word_prior: Float[np.ndarray, "topic word"]) -> Symmetry:
        """Find the topics that can swap, both near zero and on the scale of the prior."""
        positions, assignment = (self._positions[0], prior.draw), self._assignments[0]
        outcomes = [self._run(position, self._places, assignment) for position in positions]
        numbers: dict[bytes, int] = {}
        fixed = word_prior[:, :0] if self._structure.learns_word_prior else word_prior
        word_kinds = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in fixed])

        def is_same(axes: Axes, order: Order) -> bool:
            places, renumbered = reorder(self._places, axes, order), np.argsort(order).astype(np.int32)
            return np.array_equal(word_kinds[order], word_kinds) and all(
                _is_reordered(outcome, self._run(position, places, renumbered[assignment]), order)
                for position, outcome in zip(positions, outcomes, strict=True)
            )

        return find_symmetry(self._structure, self.program.num_topics, is_same)

    def _run(
        self, position: np.ndarray, places: dict[str, np.ndarray], assignment: Int[np.ndarray, " phrase"]
    ) -> _Outcome:
        return jax.device_get(self._trial(position, places, assignment, self._phrases))


def _is_reordered(before: _Outcome, after: _Outcome, order: Order) -> bool:
    priors = jax.tree.map(lambda by_topic: by_topic[order], (before.topic_prior, before.word_prior))
    expected = jax.tree.leaves((before.terms, before.global_terms, priors))
    found = jax.tree.leaves((after.terms, after.global_terms, (after.topic_prior, after.word_prior)))
    return all(
        np.allclose(*pair, rtol=1e-5, atol=1e-5, equal_nan=True) for pair in zip(expected, found, strict=True)
    )
