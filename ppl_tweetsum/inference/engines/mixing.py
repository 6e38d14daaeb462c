"""How well the draws of a chain have mixed: split R-hat and effective sample size, by NumPyro."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from jaxtyping import Float
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

from ppl_tweetsum.inference.compile.declared import Declared
from ppl_tweetsum.inference.compile.symmetry import Axes
from ppl_tweetsum.inference.engines.estimate import Estimate

MOST_R_HAT = 1.1
LEAST_DRAWS = 4
SCHEMA = pl.Schema({"site": pl.String, "topic": pl.Int64, "r_hat": pl.Float64, "ess": pl.Float64})


def mixing_table(chains: Mapping[str, Float[np.ndarray, "chain draw ..."]], topic_axes: Axes) -> pl.DataFrame:
    """Return a row for each element of each site that varies, with its topic if it has one."""
    return pl.concat(
        [SCHEMA.to_frame(), *(_rows(name, x, topic_axes.get(name)) for name, x in chains.items())]
    )


def _rows(name: str, draws: Float[np.ndarray, "chain draw ..."], axis: int | None) -> pl.DataFrame:
    flat = draws.reshape(*draws.shape[:2], -1).astype(np.float64)
    varies = np.ptp(flat, axis=(0, 1)) > 0
    flat, places = (
        flat[..., varies],
        [at for at, x in zip(np.ndindex(draws.shape[2:]), varies, strict=True) if x],
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat, ess = split_gelman_rubin(flat), effective_sample_size(flat)
    # On a short chain the estimate can be negative or huge; this is Stan's bound.
    count = draws.shape[0] * draws.shape[1]
    most = count * np.log10(count)
    columns = (
        [name + (str(list(at)) if at else "") for at in places],
        [None if axis is None else at[axis] for at in places],
        r_hat,
        np.where(ess > 0, ess, most).clip(0, most),
    )
    return pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), SCHEMA)


def is_stuck(declared: Declared, estimate: Estimate) -> bool:
    """Say whether some chain never moved the continuous latents. R-hat is blind to that."""
    moved = [np.ptp(x, axis=1).reshape(len(x), -1).any(1) for x in estimate.chains.values()]
    return bool(declared.latent_sites) and not np.any(moved, axis=0).all()
