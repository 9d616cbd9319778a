"""Starting values for the optimiser, from the mean and spread of the scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from irt.ratings import Ratings

_RELIABILITY = 0.7  # a guess at the share of a score's variance that is theta's


@dataclass(frozen=True)
class Start:
    """Adjacent-category curves on a standard normal theta, one for each group of ratings."""

    mean_score: NDArray[np.float64]  # (groups,)
    score_sd: NDArray[np.float64]  # (groups,)
    n_categories: int

    @property
    def slope(self) -> NDArray[np.float64]:
        return self._gain / ((1 - _RELIABILITY) * self.score_sd**2)

    @property
    def location(self) -> NDArray[np.float64]:
        return ((self.n_categories - 1) / 2 - self.mean_score) / self._gain

    def steps_for(self, n_categories: NDArray[np.int64]) -> NDArray[np.float64]:
        """(groups, categories - 1): even steps over one range of theta, for scales of these lengths."""
        lengths = n_categories[:, None]
        stretch = (self.n_categories - 1) / (lengths - 1)
        return stretch * (np.arange(1, self.n_categories) - lengths / 2) / self._gain[:, None]

    @property
    def _gain(self) -> NDArray[np.float64]:
        """Score points for each unit of theta."""
        return np.sqrt(_RELIABILITY) * self.score_sd


def start_for(ratings: Ratings, group: NDArray[np.int64], n_groups: int) -> Start:
    """Curves that give each group's scores their mean and spread, all stretched to the longest scale."""
    score = ratings.score * ratings.stretch[ratings.item]
    # One imagined rating like the rest, and a floor, keep empty and constant groups finite.
    count = np.bincount(group, minlength=n_groups) + 1
    mean = (np.bincount(group, score, n_groups) + score.mean()) / count
    squares = np.bincount(group, (score - mean[group]) ** 2, n_groups) + score.var()
    floor = max(0.5, ratings.n_categories / 30)
    return Start(mean, np.maximum(np.sqrt(squares / count), floor), ratings.n_categories)
