"""Options as JSON and arrays, and back, without losing their types."""

import math
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as strict JSON. Its arrays are added to `arrays`. Raises `TypeError` for what is not data.

    >>> pack({"bound": math.inf, "words": ("oil", "spill")}, {})
    {'dict': [['bound', {'float': 'inf'}], ['words', {'tuple': ['oil', 'spill']}]]}
    """
    match value:
        case np.generic():
            return pack(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | int() | float() | str():
            return value
        case list():
            return [pack(item, arrays) for item in value]
        case tuple():
            return {"tuple": pack(list(value), arrays)}
        case Mapping():
            return {"dict": pack([list(item) for item in value.items()], arrays)}
        case np.ndarray() | jax.Array() if value.dtype.kind in "biuf":
            arrays[name := f"option/{len(arrays)}"] = np.asarray(value)
            return {"array": name}
    raise TypeError(type(value).__name__)


def unpack(packed: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """The inverse of `pack`."""
    match packed:
        case list():
            return [unpack(item, arrays) for item in packed]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(unpack(items, arrays))
        case {"dict": items}:
            return dict(unpack(items, arrays))
        case {"array": name}:
            return arrays[name]
    return packed
