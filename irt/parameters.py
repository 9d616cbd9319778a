"""The models' parameters, as plain arrays. Simulators take them and fits return them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Facets:
    """MFRM or g-MFRM (Aomi et al. 2021, equation 1). The log odds of score k against k - 1 are

    consistency * discrimination * (theta - severity - difficulty - steps[k - 1]).
    """

    severity: NDArray[np.float64]  # (raters,): beta
    consistency: NDArray[np.float64]  # (raters,): alpha; 1 in MFRM
    steps: NDArray[np.float64]  # d; broadcasts to `cell_steps`: for g-MFRM's default, (raters, steps)
    difficulty: NDArray[np.float64]  # (items,): sums to 0
    discrimination: NDArray[np.float64]  # (items,): multiplies to 1; 1 in MFRM
    theta_sd: float = 1.0  # 1 in g-MFRM, unless anchored
    theta_mean: float = 0.0  # 0 unless anchored

    @classmethod
    def on_one_item(
        cls, *, severity: NDArray[np.float64], consistency: NDArray[np.float64], steps: NDArray[np.float64]
    ) -> Self:
        return cls(
            severity=severity,
            consistency=consistency,
            steps=steps,
            difficulty=np.zeros(1),
            discrimination=np.ones(1),
        )

    @property
    def cell_steps(self) -> NDArray[np.float64]:
        """(items, raters, categories - 1). Rows sum to 0, and are NaN past the top of a shorter scale."""
        return np.broadcast_to(self.steps, (len(self.difficulty), len(self.severity), self.steps.shape[-1]))


@dataclass(frozen=True, kw_only=True)
class Hrm:
    """The hierarchical rater model (Patz et al., equations 3 to 5)."""

    shift: NDArray[np.float64]  # (raters,): phi; positive is lenient
    scale: NDArray[np.float64]  # (raters,): psi; small is reliable
    difficulty: NDArray[np.float64]  # (items,): beta
    steps: NDArray[np.float64]  # (items, categories - 1): gamma; rows sum to 0, and may end in NaN
    theta_sd: float = 1.0  # sigma; 1 when there is one item
    theta_mean: float = 0.0  # 0 unless anchored


@dataclass(frozen=True, kw_only=True)
class LatentRegression:
    """theta = (covariates - centre) @ weights + residual has variance 1, and is rated through g-MFRM."""

    centre: NDArray[np.float64]  # (covariates,)
    weights: NDArray[np.float64]  # (covariates,): non-negative, in the covariates' own units
    residual_sd: float
    raters: Facets

    def theta_mean(self, covariates: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean of theta for each row of (examinees, covariates), before any rating is seen."""
        return ((covariates - self.centre) * self.weights).sum(axis=1)
