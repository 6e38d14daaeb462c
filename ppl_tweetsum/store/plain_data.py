"""Convert options to JSON and arrays, and back, without losing their types."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import jax
import numpy as np

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"


def pack(value: object, arrays: dict[str, np.ndarray]) -> Json:
    """Convert `value` to strict JSON, and add its arrays to `arrays`. Raise `TypeError` if it is not data.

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


def unpack(packed: Json, arrays: Mapping[str, np.ndarray]) -> Any:
    """Restore what `pack` converted."""
    match packed:
        case list():
            return [unpack(item, arrays) for item in packed]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": items}:
            return tuple(unpack(items, arrays))
        case {"dict": items}:
            return dict(unpack(items, arrays))
        case {"array": str(name)}:
            return arrays[name]
    return packed
