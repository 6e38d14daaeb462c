"""A model that has been traced on a corpus and checked by running it: what the engines are given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int, Shaped

from ppl_tweetsum.corpus import Corpus
from ppl_tweetsum.errors import InputError, ModelError
from ppl_tweetsum.feedback import note
from ppl_tweetsum.inference.compile.checks import Trials
from ppl_tweetsum.inference.compile.prior import PriorPositions, prior_positions
from ppl_tweetsum.inference.compile.program import Program, stage_program
from ppl_tweetsum.inference.compile.staging import Staged
from ppl_tweetsum.inference.compile.structure import Structure, read_structure
from ppl_tweetsum.inference.compile.symmetry import Axes
from ppl_tweetsum.inference.compile.tracing import BoundModel, Values, base_distribution
from ppl_tweetsum.models.decay import AnyArray

MOST_TOPICS = 2048


@dataclass(frozen=True, eq=False)
class Declared:
    model: BoundModel
    structure: Structure
    program: Program
    prior: PriorPositions
    word_prior: Float[np.ndarray, "topic word"]
    """The Dirichlet's concentration. A learned one is given at the prior's median."""
    topic_axes: Axes
    """For each site that a fit reports, the axis that runs over topics, or None."""
    kinds: Int[np.ndarray, " topic"]
    """A number for each topic, the same for those that the model cannot tell apart."""

    @property
    def corpus(self) -> Corpus:
        return self.structure.corpus

    @property
    def latent_sites(self) -> list[str]:
        """The names of the continuous latent sites."""
        return list(self.structure.latents)

    @property
    def collapsed_sites(self) -> tuple[str, ...]:
        """The names of the sites for the topics' words and for the assignment."""
        return self.structure.topic_words, self.structure.assignment

    def mean_values(self, chains: Mapping[str, Float[np.ndarray, "chain draw ..."]]) -> dict[str, Any]:
        """Average each latent site's draws. Angles are averaged round the circle."""
        return {
            name: np.angle(np.exp(1j * chains[name]).mean((0, 1)))
            if name in self.structure.circular
            else chains[name].mean((0, 1))
            for name in self.structure.latents
        }

    def word_prior_at(self, values: Values) -> Float[np.ndarray, "topic word"]:
        """Return the Dirichlet's concentration at these values of the continuous latents."""
        if not self.structure.learns_word_prior:
            return self.word_prior
        return _word_prior(self.model, self.structure, values)

    def derive(self, draws: Mapping[str, Float[np.ndarray, "draw ..."]]) -> dict[str, np.ndarray]:
        """Return the draws with their deterministic sites computed again from their latent ones."""
        if not (self.structure.derived and self.structure.latents):
            return dict(draws)
        count = len(next(iter(draws.values())))
        derived = [
            self._derived({name: draws[name][n] for name in self.structure.latents}) for n in range(count)
        ]
        return {**draws, **jax.tree.map(lambda *values: np.stack(values), *derived)}

    @cached_property
    def _derived(self) -> Staged:
        def derived(values: Values) -> Values:
            trace = self.model.run_at(self.corpus, values)
            return {name: trace[name]["value"] for name in self.structure.derived}

        return Staged(derived, self.structure.latents)


def mean_topic_words(counts: Shaped[AnyArray, "topic word"], prior: Float[AnyArray, "topic word"]) -> Any:
    """Return the posterior mean of the topics' word probabilities, given their counts."""
    smoothed = counts + prior
    return smoothed / smoothed.sum(1, keepdims=True)


def declare(model: Callable[..., Any], corpus: Corpus, num_topics: int, **options: Any) -> Declared:
    """Trace and check `model(corpus, num_topics, **options)`.

    The engines run the model on a phrase at a time where that gives what the whole corpus gives. A model
    that reads the corpus as a whole, or closes over an array, is run in full for each topic, with a note.
    """
    if not isinstance(num_topics, int | np.integer) or not 1 <= num_topics <= MOST_TOPICS:
        raise InputError(f"The number of topics must be from 1 to {MOST_TOPICS:,}; got {num_topics!r}.")
    if not corpus.num_phrases:
        raise InputError("The posts have no words to model: only links, mentions, symbols and stop words.")
    bound = BoundModel(model, int(num_topics), options)
    structure = read_structure(bound, corpus)
    prior = prior_positions(bound, structure)
    trials = _checked_trials(bound, structure)
    values = trials.program.latents_at(prior.median).values if structure.learns_word_prior else {}
    word_prior = _word_prior(bound, structure, values)
    return Declared(bound, structure, trials.program, prior, word_prior, *trials.symmetry(prior, word_prior))


def _checked_trials(model: BoundModel, structure: Structure) -> Trials:
    try:
        trials = Trials(model, structure, stage_program(model, structure, by_table=False))
    except (TypeError, ValueError, IndexError) as error:
        # The model ran on the whole corpus. These are what NumPy on a traced array, or a shape that fits
        # the whole corpus only, raise on a part of it.
        reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
    else:
        if (site := trials.check()) is None:
            return trials
        reason = f"site {site!r} has another density there"
    trials = Trials(model, structure, stage_program(model, structure, by_table=True))
    trials.refuse_dependence(trials.check())
    note(
        f"The model does not run on one phrase alone ({reason}). It is run on the whole corpus for each "
        "topic, which is slower and cannot score other posts. To avoid that, compute a phrase's sites from "
        "its own entries of the corpus's arrays, with jax.numpy."
    )
    return trials


def _word_prior(model: BoundModel, structure: Structure, values: Values) -> Float[np.ndarray, "topic word"]:
    found = []

    def concentration(values: Values) -> AnyArray:
        site = model.run_at(structure.corpus, values)[structure.topic_words]
        found.append(base_distribution(site).concentration)
        return found[-1]

    # A prior made with NumPy can be read off the trace, which saves compiling for this vocabulary.
    jax.eval_shape(concentration, values)
    is_known = isinstance(found[0], np.ndarray)
    prior = np.asarray(found[0] if is_known else jax.jit(concentration)(values), np.float64)
    if not np.all((prior > 0) & np.isfinite(prior)):
        raise ModelError(
            f"The prior of {structure.topic_words!r} must be positive and finite for every word."
        )
    return np.broadcast_to(prior, (model.num_topics, structure.corpus.num_words))
