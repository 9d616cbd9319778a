"""The raters for whom Laplace's approximation fails."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from irt.fit import Parameters, RaterFit
from irt.parameters import Facets, Hrm
from irt.probabilities import ideal_log_probabilities, signal_log_probabilities, theta_nodes
from irt.quadrature import Grid
from irt.ratings import Ratings

NEAR_PERFECT = 0.03  # the share of slips below which a rater is called so
MIN_SLIPS = 2.0
_NEAR_CAP = 0.95


def withholding(fit: RaterFit[Parameters], fails: NDArray[np.bool_], n_anchored: int) -> RaterFit[Parameters]:
    """The fit without Laplace's errors for the estimated raters for whom it `fails`."""
    if fit.draws:
        return fit
    return replace(
        fit, unsound=tuple(rater for rater in np.flatnonzero(fails).tolist() if rater >= n_anchored)
    )


def is_at_cap(model: Facets, max_consistency: float) -> NDArray[np.bool_]:
    return model.consistency > _NEAR_CAP * max_consistency


def expected_slips(model: Hrm, ratings: Ratings, grid: Grid) -> NDArray[np.float64]:
    """(2, raters): how many scores fall below, and above, the rater's likeliest for the ideal rating."""
    slips, categories = np.zeros((2, ratings.n_raters)), np.arange(ratings.n_categories)
    for item, counts in enumerate(ratings.cell_counts()):
        ideal = np.exp(grid.log_weights()) @ np.exp(
            ideal_log_probabilities(model, theta_nodes(model, grid), item)
        )
        signal = np.exp(signal_log_probabilities(model, item))
        side = np.sign(categories - signal.argmax(axis=2, keepdims=True))
        slips += [counts * ((signal * (side == sign)).sum(axis=2) @ ideal) for sign in (-1, 1)]
    return slips


def is_near_perfect(model: Hrm, ratings: Ratings, grid: Grid) -> NDArray[np.bool_]:
    return expected_slips(model, ratings, grid).sum(axis=0) < NEAR_PERFECT * ratings.rater_counts()


def defies_laplace(model: Hrm, ratings: Ratings, grid: Grid) -> NDArray[np.bool_]:
    """Shift and scale are learnt from the slips on either side.

    With next to none on a side, the posterior is a plateau with a cliff (Patz et al., section 5.2.1), and its
    curvature at the mode says nothing of its width.
    """
    return expected_slips(model, ratings, grid).min(axis=0) < MIN_SLIPS


def is_on_plateau(model: Hrm, ratings: Ratings, grid: Grid) -> NDArray[np.bool_]:
    """Those on a plateau whose shift cannot reach half a category, where half of their scores would slip."""
    n, slips = ratings.rater_counts(), expected_slips(model, ratings, grid)
    return (slips.min(axis=0) < MIN_SLIPS) & (n >= 40) & (slips.sum(axis=0) < n / 5)
