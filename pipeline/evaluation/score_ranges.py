"""What is reported of an essay's distribution over scores."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MASS = 0.9


def summary(
    probabilities: NDArray[np.float64], points: NDArray[np.float64]
) -> dict[str, NDArray[np.float64]]:
    """`expected, se, lower, upper`, from (essays, points of the scale). A row of NaN gives NaN."""
    expected = probabilities @ points
    se = np.sqrt((probabilities * (points - expected[:, None]) ** 2).sum(axis=1))
    lower, upper = (np.where(np.isnan(expected), np.nan, points[end]) for end in shortest_run(probabilities))
    return {"expected": expected, "se": se, "lower": lower, "upper": upper}


def shortest_run(probabilities: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first and last category of the shortest run that holds `MASS`, for each essay.

    `probabilities` is (essays, categories). Of equally short runs, the one that holds most wins.

    >>> shortest_run([[0.02, 0.18, 0.75, 0.05]])
    (array([1]), array([2]))
    """
    below = np.pad(np.cumsum(np.asarray(probabilities, dtype=float), axis=1), ((0, 0), (1, 0)))
    n_essays, n_categories = below.shape[0], below.shape[1] - 1
    lower = np.zeros(n_essays, dtype=np.int64)
    upper = np.full(n_essays, n_categories - 1, dtype=np.int64)
    pending = np.arange(n_essays)
    for length in range(1, n_categories):
        held = below[pending, length:] - below[pending, :-length]
        # The slack lets 0.3 + 0.6 count as 0.9.
        enough = held.max(axis=1) >= MASS - 1e-12
        starts = held[enough].argmax(axis=1)
        lower[pending[enough]], upper[pending[enough]] = starts, starts + length - 1
        pending = pending[~enough]
    return lower, upper
