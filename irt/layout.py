"""A model's parameters as one vector, of which every quantity and every prior is a linear function.

The vector starts with a constant 1, so a sparse matrix can also hold a prior's mean or an anchored value.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Block:
    """Quantities that are `fixed + basis @ free`. `precision_root @ (quantities - mean)` is N(0, 1)."""

    basis: csr_array
    fixed: NDArray[np.float64]
    start: NDArray[np.float64]  # of the free values
    precision_root: csr_array
    mean: float = 0.0

    @classmethod
    def known(cls, values: ArrayLike) -> Self:
        return cls.normal(np.ravel(values), 1.0, known=values)

    @classmethod
    def normal(cls, start: ArrayLike, sd: float, *, mean: float = 0.0, known: ArrayLike = ()) -> Self:
        """Independent normal values, of which the first few may be `known`."""
        start, known = np.ravel(start), np.ravel(known)
        n_free = len(start) - len(known)
        basis = sparse.eye_array(len(start), n_free, k=-len(known), format="csr")
        fixed = np.concatenate([known, np.zeros(n_free)])
        return cls(basis, fixed, start[len(known) :], csr_array(basis.T) / sd, mean)

    @classmethod
    def zero_sum(cls, start: NDArray[np.float64], sd: float) -> Self:
        """Normal values that sum to 0."""
        n = len(start)
        basis = sparse.vstack([identity(n)[:-1, :-1], csr_array(-np.ones((1, n - 1)))], format="csr")
        return cls(basis, np.zeros(n), (start - start.mean())[:-1], identity(n) / sd)


class Layout:
    """Blocks laid end to end. `layout[name]` times the parameter vector gives that block's quantities."""

    def __init__(self, blocks: Mapping[str, Block]) -> None:
        self.start = np.concatenate([[1.0], *(block.start for block in blocks.values())])
        self._maps, priors, used = {}, [], 1
        for name, block in blocks.items():
            basis = block.basis
            shifted = (basis.data, basis.indices + used, basis.indptr)
            self._maps[name] = csr_array(shifted, (basis.shape[0], len(self.start))) + self.constant(
                block.fixed
            )
            centred = self._maps[name] - self.constant(np.full(len(block.fixed), block.mean))
            priors.append(block.precision_root @ centred)
            used += basis.shape[1]
        self.prior = sparse.vstack(priors, format="csr")

    def __getitem__(self, name: str) -> csr_array:
        return self._maps[name]

    def constant(self, values: NDArray[np.float64]) -> csr_array:
        """The linear function that gives these values, whatever the parameters."""
        n = len(values)
        return csr_array((values, np.zeros(n, dtype=int), np.arange(n + 1)), (n, len(self.start)))


def identity(n: int) -> csr_array:
    return sparse.eye_array(n, format="csr")


def indicators(labels: NDArray[np.int64], n_labels: int) -> csr_array:
    """(len(labels), n_labels), with a 1 in each row."""
    return csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)), (len(labels), n_labels))


def scaled_rows(factors: NDArray[np.float64], matrix: csr_array) -> csr_array:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def stan_sparse(name: str, matrix: csr_array) -> dict[str, object]:
    """A sparse matrix as `include/terms_data.stan` declares it."""
    if not matrix.nnz:  # Stan takes no empty matrix
        matrix = csr_array(([0.0], ([0], [0])), (max(matrix.shape[0], 1), matrix.shape[1]))
    parts = {"1": matrix.data, "2": matrix.indices + 1, "3": matrix.indptr + 1}
    return {name: parts, f"n_{name}": matrix.nnz, f"n_{name}_rows": matrix.shape[0]}
