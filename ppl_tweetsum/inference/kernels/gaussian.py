"""A Gaussian fitted to the density of the continuous latents: the sampler's mass, and the variational guide.

Its curvature is the change of the gradient across one standard deviation. Unlike a second derivative, that
is right for a density with corners, such as Laplace's, and it needs no knowledge of the data's scale.

The covariance is block diagonal. A small model is one block. In a large one each topic's latents are a
block, and one pass over the corpus probes all blocks at once.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from ppl_tweetsum.inference.compile.program import Program, Shapes, latent_topics
from ppl_tweetsum.inference.kernels.density import Density, Point, Position
from ppl_tweetsum.inference.kernels.layout import Layout
from ppl_tweetsum.inference.kernels.noise import uniform

Whitened = Float[Array, "block member"]

FIRST_STEPS = 200
"""The most Newton steps from the start. They end as soon as no block is far from its mode."""
_PROBED_NUMBERS = 300_000
"""The size of a block, times the numbers that one probe reads, stays below this where it can."""
_LEAST_PROBE = 256
"""In units of the last place of a latent."""
_PRIOR_PAIRS = 8
_GROWTH = 4.0
"""The most that one measurement may widen the scale."""
_GROWING_STEPS = 12


class Gaussian(NamedTuple):
    position: Position
    scale: Float[Array, "block member member"]
    """A square root of each block's covariance."""
    members: Int[Array, "block member"]
    """The latents of each block. Unused places hold the number of latents."""

    def offset(self, whitened: Whitened) -> Position:
        """Turn a move in standard deviations into a move of the position."""
        return self.unblocked(jnp.einsum("bij,bj->bi", self.scale, whitened))

    def whiten(self, gradient: Position) -> Whitened:
        """Turn a gradient into one per standard deviation."""
        return jnp.einsum("bij,bi->bj", self.scale, self.blocked(gradient))

    def log_volume(self) -> Float[Array, ""]:
        """Return the entropy, up to a constant."""
        return jnp.linalg.slogdet(self.scale + self.padding())[1].sum()

    def padding(self) -> Float[Array, "block member member"]:
        """Return the identity on the blocks' unused places, and zero elsewhere."""
        return jnp.eye(self.members.shape[1]) * (self.members == len(self.position))[..., None]

    def blocked(self, vector: Position) -> Whitened:
        return jnp.append(vector, 0)[self.members]

    def unblocked(self, by_block: Whitened) -> Position:
        return jnp.zeros_like(self.position).at[self.members].set(by_block, mode="drop")


def initial_gaussian(program: Program, layout: Layout, position: Float[np.ndarray, " latent"]) -> Gaussian:
    """Return a standard Gaussian in host arrays, whose blocks are as large as probing them can afford."""
    cost = layout.lanes.rows.size * (1 + program.row_size // 16) + 16 * program.num_latents
    members = _blocks(program.shapes, int(np.clip(_PROBED_NUMBERS // cost, 8, 64)))
    scale = np.eye(members.shape[1]) * (members < program.num_latents)[..., None]
    return Gaussian._make([position, scale, members])


def _blocks(shapes: Shapes, largest: int) -> Int[np.ndarray, "block member"]:
    topics = latent_topics(shapes)
    groups = [np.flatnonzero(topics == topic) for topic in np.unique(topics)]
    if len(topics) <= largest:
        groups = [np.arange(len(topics))]
    size = int(np.clip(max(map(len, groups)), 1, largest))
    padded = [np.pad(group, (0, -len(group) % size), constant_values=len(topics)) for group in groups]
    return np.concatenate(padded).reshape(-1, size).astype(np.int32)


class _Climb(NamedTuple):
    gaussian: Gaussian
    point: Point
    gradient: Position
    is_far: Bool[Array, " block"]
    length: Float[Array, ""]
    """The share of a Newton step to try next."""
    number: Int[Array, ""]
    waited: Int[Array, ""]
    """For how many steps no block has been far, while the scale was still growing."""
    goes_on: Bool[Array, ""]


def settle(
    density: Density,
    rng_key: Array,
    gaussian: Gaussian,
    steps: Int[Array, ""],
    *,
    is_first: Bool[Array, ""],
    smooth: Bool[Array, ""] | bool,
    far: float,
    trust: Float[Array, " block"] | float = 1.0,
) -> tuple[Gaussian, Position]:
    """Measure the curvature again, and take Newton steps while some block is far from its mode.

    Args:
        steps: the most positions to visit, the present one included.
        is_first: forget the present scale, instead of averaging it with the new one.
        smooth: follow the mean gradient over the Gaussian, not that at its centre. This keeps a hierarchical
            model out of the spike that its density has where all groups are alike.
        far: how many standard deviations are far.
        trust: the share of its Newton step that a block takes.

    Returns:
        The Gaussian, and what `smooth` adds to the gradient there.
    """
    if not density.program.num_latents:
        return gaussian, jnp.zeros(0)

    def attempt(last: _Climb) -> _Climb:
        gaussian = last.gaussian
        move = _newton_move(gaussian, last.gradient, last.length * trust * last.is_far)
        # A start that the density rules out is drawn towards zero, where the model has been checked.
        is_lost = (last.number > 0) & ~(density.is_finite(last.point) & jnp.isfinite(last.gradient.sum()))
        point = density.at(jnp.where(is_lost, gaussian.position / 2, gaussian.position + move))
        gain = density.gain(last.point, point) + (last.gradient - last.point.gradient) @ move
        is_better = (last.number == 0) | is_lost | (gain >= 0) & jnp.isfinite(point.gradient).all()

        def advance() -> _Climb:
            signs = jnp.where(uniform(rng_key, (len(gaussian.members), 1), last.number) < 0.5, -1.0, 1.0)
            moved, smoothing, was_narrow = _probe(density, signs, point, gaussian, is_first, smooth)
            gradient = point.gradient + jnp.where(smooth, smoothing, 0)
            is_far = ~(trust * jnp.abs(moved.whiten(gradient)).max(1) < far)
            waited = jnp.where(is_far.any(), 0, last.waited + 1)
            goes_on = is_far.any() | was_narrow & (waited < _GROWING_STEPS)
            length = jnp.minimum(2 * last.length, 1)
            return _Climb(moved, point, gradient, is_far, length, last.number, waited, goes_on)

        new = lax.cond(is_better, advance, lambda: last._replace(length=last.length / 4))
        return new._replace(number=last.number + 1)

    blank = jax.tree.map(jnp.zeros_like, jax.eval_shape(density.at, gaussian.position))
    none_far = jnp.zeros(len(gaussian.members), bool)
    first = _Climb(
        gaussian, blank, blank.gradient, none_far, jnp.ones(()), jnp.array(0), jnp.array(0), jnp.array(True)
    )
    end = lax.while_loop(lambda x: x.goes_on & (x.number < steps) & (x.length > 1e-3), attempt, first)
    return end.gaussian, end.gradient - end.point.gradient


def _newton_move(gaussian: Gaussian, gradient: Position, share: Float[Array, " block"]) -> Position:
    """Return a share of each block's Newton step, shortened so that no latent much more than doubles."""
    reach = 1 + jnp.abs(gaussian.blocked(gaussian.position))
    # Each direction is limited by itself, or one without curvature would hold all the others back.
    most = 1 / jnp.abs(gaussian.scale / reach[..., None]).max(1)
    move = gaussian.blocked(gaussian.offset(gaussian.whiten(gradient).clip(-most, most)))
    excess = jnp.abs(move / reach).max(1, keepdims=True)
    return gaussian.unblocked(jnp.nan_to_num(move / jnp.maximum(excess, 1)) * share[:, None])


def _probe(
    density: Density,
    signs: Float[Array, "block 1"],
    point: Point,
    gaussian: Gaussian,
    afresh: Bool[Array, ""],
    smooth: Bool[Array, ""] | bool,
) -> tuple[Gaussian, Position, Bool[Array, ""]]:
    """Take the gradient one standard deviation to either side of `point`, along each of the Gaussian's axes.

    Return the Gaussian that fits there, how the gradient's mean over it differs from the gradient at its
    centre, and whether the scale had been far too narrow.
    """
    size = gaussian.members.shape[1]
    offsets = jnp.moveaxis(gaussian.scale, 2, 0)
    # A probe that rounding would swallow is made wider.
    least = _LEAST_PROBE * jnp.finfo(offsets.dtype).eps * jnp.abs(gaussian.blocked(point.position)) + 1e-30
    widths = 1 / jnp.abs(offsets / least).max(2, keepdims=True).clip(1e-9, 1)
    # With random signs, what the blocks do to each other's gradients cancels on average.
    widths *= signs

    def change(offset: Whitened) -> Whitened:
        return gaussian.blocked(density.gradient_near(point, gaussian.unblocked(offset)) - point.gradient)

    probes = jnp.concatenate([widths * offsets, -widths * offsets])
    up, down = jnp.split(lax.map(change, probes), 2)
    slopes = down - up
    if density.program.is_hierarchical:
        gain = partial(_spread_of_prior, density.program, gaussian._replace(position=point.position))
        slopes -= jnp.where(smooth, jnp.subtract(*jnp.split(lax.map(gain, probes), 2)), 0)
    curvature = jnp.einsum("bik,jbi->bjk", gaussian.scale, slopes / 2 / widths) + gaussian.padding()
    overflowed = ~(jnp.abs(curvature) < 1e30).all((1, 2), keepdims=True)
    curvature = jnp.where(overflowed, _GROWTH**2 * jnp.eye(size), curvature)

    # Steep directions are taken out first, since their rounding errors would swamp the other eigenvalues.
    steepness = jnp.abs(curvature.diagonal(axis1=1, axis2=2)).clip(1)
    eigenvalues, axes = jnp.linalg.eigh(
        curvature / jnp.sqrt(steepness[:, None]) / jnp.sqrt(steepness[..., None])
    )
    bends = (up + down) / 2 / widths**2 / steepness.T[..., None]
    smoothing = gaussian.unblocked(jnp.where(overflowed[..., 0], 0, bends.sum(0)))
    # Far from the mode the density may curve upwards or not at all.
    sizes = jnp.stack([steepness.clip(max=1e6), jnp.abs(eigenvalues).clip(_GROWTH**-2)])
    steepness, sizes = jnp.where(afresh, sizes, (1 + sizes) / 2)
    turn = (axes / jnp.sqrt(sizes)[:, None]) @ axes.swapaxes(1, 2)
    # Rounding must not tie unrelated latents together, whose scales may be many powers of ten apart.
    scale = (gaussian.scale / jnp.sqrt(steepness)[:, None]) @ jnp.where(jnp.abs(turn) < 1e-4, 0, turn)
    return Gaussian(point.position, scale, gaussian.members), smoothing, (sizes <= _GROWTH**-2).any()


def _spread_of_prior(program: Program, gaussian: Gaussian, offset: Whitened) -> Whitened:
    """Return what averaging over the Gaussian adds to the prior's gradient at an offset from its centre.

    A group's scale gets most of its curvature from the uncertainty of the group's members. Probes along one
    axis at a time miss that, and Newton steps would then overshoot to a scale of zero.
    """
    # The signs are the same every time, so that an optimizer can come to rest.
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_PRIOR_PAIRS, *gaussian.members.shape))
    around = jax.vmap(gaussian.offset)(jnp.concatenate([0 * signs[:1], signs, -signs]))
    gradient = jax.vmap(jax.grad(lambda position: program.latents_at(position).log_prior))
    gradients = gradient(gaussian.position + gaussian.unblocked(offset) + around)
    return gaussian.blocked(gradients[1:].mean(0) - gradients[0])
