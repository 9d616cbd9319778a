"""The grid on which theta is integrated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax

from irt.errors import ConvergenceError

REACH = 6.0  # standard deviations either side of the mean
GROWTH = 1.5  # from one grid to the next
GRID_TOLERANCE = 1e-3  # the mean change in an examinee's log likelihood on the next finer grid
MAX_NODES = 4000


@dataclass(frozen=True)
class Grid:
    """Evenly spaced nodes for a standard normal theta.

    Gauss-Hermite nodes would be too sparse in the middle for raters as sharp as machines.
    """

    n_nodes: int = 49

    @property
    def nodes(self) -> NDArray[np.float64]:
        return np.linspace(-REACH, REACH, self.n_nodes)

    def log_weights(self, mean: ArrayLike = 0.0, sd: float = 1.0) -> NDArray[np.float64]:
        """A normal distribution over the nodes, which are the last axis."""
        return log_softmax(-0.5 * ((self.nodes - np.asarray(mean)[..., None]) / sd) ** 2, axis=-1)

    def finer(self, growth: float) -> "Grid":
        """The grid with the spacing divided by `growth`."""
        return Grid(round(growth * (self.n_nodes - 1)) + 1)


def fine_enough(
    log_likelihoods: Callable[[Grid], NDArray[np.float64]],
    grid: Grid,
    *,
    growth: float,
    most: float = np.inf,
    count: NDArray[np.int64] | None = None,
) -> Grid:
    """`grid` if the examinees' log likelihoods on it agree with the next finer one's, or else a finer one.

    A fit on a coarse grid can lean on its nodes and seem far sharper than it is, so `most` limits the growth
    before a refit.
    """
    coarse, limit = log_likelihoods(grid), most * (grid.n_nodes - 1)
    while grid.n_nodes < limit:
        fine = log_likelihoods(grid.finer(growth))
        if np.average(np.abs(fine - coarse), weights=count) < GRID_TOLERANCE:
            break
        grid, coarse = check_grid(grid.finer(growth)), fine
    return grid


def check_grid(grid: Grid) -> Grid:
    if grid.n_nodes > MAX_NODES:
        raise ConvergenceError(
            "The ratings fix theta too sharply to integrate over it. "
            "Drop raters that copy each other, or, except in the HRM, lower the prior's max_consistency."
        )
    return grid
