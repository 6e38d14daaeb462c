"""Reading one row of a sparse table, which scipy's indexing takes fifty times as long to do."""

import numpy as np
from jaxtyping import Float
from scipy import sparse


def row(table: sparse.csr_array, number: int) -> Float[np.ndarray, " column"]:
    """Return `table[number]` as a dense array. The table must have each cell once.

    >>> row(sparse.csr_array([[0, 2], [3, 0]]), 1).tolist()
    [3, 0]
    """
    cells, found = slice(*table.indptr[number : number + 2]), np.zeros(table.shape[1], table.dtype)
    found[table.indices[cells]] = table.data[cells]
    return found
