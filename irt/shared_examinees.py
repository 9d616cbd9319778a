"""What raters' scores for the same examinees show, with no assumption about who was given which work.

The models take every rater's examinees to come from one population. Where few are shared, that outweighs
them. An additive fit with a free effect for each examinee checks it (Hausman's test).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array
from scipy.sparse.linalg import cg
from scipy.special import chdtri

from irt.errors import ConvergenceError
from irt.laplace import covariance_root
from irt.layout import indicators
from irt.ratings import Ratings

_RIDGE = 0.02  # in ratings: keeps the effects that nothing identifies finite
_CHANCE = 0.05
_LEAST_TRUE_SHARE = 0.1  # of the scores' variance


@dataclass(frozen=True)
class SharedEvidence:
    """In the units of the residuals. Only differences between linked raters mean anything."""

    correction: NDArray[np.float64]  # (raters,): how much more lenient than the model has them
    deviations: NDArray[np.float64]  # (raters, any), as in `RaterFit`
    deviations_if_random: NDArray[np.float64]  # likewise, if the work was dealt at random
    is_beyond_chance: bool  # the corrections, taken together

    @classmethod
    def of(
        cls, ratings: Ratings, residual: NDArray[np.float64], score_sd: float, *, n_held: int, fit_items: bool
    ) -> Self:
        """Fit examinee + rater + item to each score less the model's. The first `n_held` raters get 0."""
        n_free = ratings.n_raters - n_held
        raters, items = indicators(ratings.rater, ratings.n_raters), indicators(ratings.item, ratings.n_items)
        design = sparse.hstack([raters[:, n_held:], items[:, 1 if fit_items else ratings.n_items :]], "csr")
        ridge, n = _RIDGE * sparse.eye_array(design.shape[1]), np.bincount(ratings.examinee)
        totals = indicators(ratings.examinee, len(n)).T @ design

        def information(pull_to_mean: float) -> csr_array:
            weights = sparse.diags_array(1 / (n + pull_to_mean))
            return csr_array(design.T @ design - totals.T @ weights @ totals)

        def within(values: NDArray[np.float64]) -> NDArray[np.float64]:
            return values - (np.bincount(ratings.examinee, values) / n)[ratings.examinee]

        shared = information(0)
        jacobi = sparse.diags_array(1 / (shared.diagonal() + _RIDGE))
        effects = cg(shared + ridge, design.T @ within(residual), rtol=1e-8, M=jacobi)[0]
        n_effects = min(len(np.unique(ratings.rater)) - 1, n_free)
        plain, error = _error_variances(ratings, within(residual - design @ effects), n_effects, score_sd)
        true = max(score_sd**2 - plain, _LEAST_TRUE_SHARE * score_sd**2)
        root, root_if_random = _root(shared + ridge), _root(information(error / true) + ridge)
        freedom = max((root * (shared @ root)).sum() - (root_if_random * (shared @ root_if_random)).sum(), 1)
        # At twice its expectation, the model's bias outweighs the noise of the shared examinees alone.
        critical = max(chdtri(freedom, _CHANCE), 2 * freedom)
        held = [(n_held, 0), (0, 0)]
        return cls(
            correction=np.pad(effects[:n_free], (n_held, 0)),
            deviations=np.pad(root[:n_free] * error**0.5, held),
            deviations_if_random=np.pad(root_if_random[:n_free] * error**0.5, held),
            is_beyond_chance=bool(effects @ (shared @ effects) / error > critical),
        )


def _error_variances(
    ratings: Ratings, errors: NDArray[np.float64], n_effects: int, score_sd: float
) -> tuple[float, float]:
    """Of one rating; then allowing for a rater's errors on one examinee's items going together.

    One made-up error of `score_sd` keeps a handful of ratings from looking exact.
    """
    pair = np.unique(ratings.examinee * ratings.n_raters + ratings.rater, return_inverse=True)[1]
    plain, by_pair = (
        (squares.sum() + score_sd**2) / (max(len(squares) - ratings.n_examinees - n_effects, 0) + 1)
        for squares in (errors**2, np.bincount(pair, errors) ** 2 / np.bincount(pair))
    )
    return plain, max(plain, by_pair)


def _root(information: csr_array) -> NDArray[np.float64]:
    if (root := covariance_root(csr_array(information))) is None:
        raise ConvergenceError("The raters share too few examinees to check. Drop those with few ratings.")
    return root
