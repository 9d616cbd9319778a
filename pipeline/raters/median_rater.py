"""Raters against the median rater of their group, whom no one rater can move, however busy."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from irt.layout import indicators


class MedianRater:
    """The median of `values` in each group, over the raters who are `counted`. NaN in a group without any."""

    def __init__(
        self, values: NDArray[np.float64], groups: NDArray[np.int64], counted: NDArray[np.bool_]
    ) -> None:
        by_group = pd.Series(values).where(counted).groupby(groups)
        self.n_peers = by_group.transform("count").to_numpy()
        self.excess = values - by_group.transform("median").to_numpy()
        is_middle = (
            np.abs(by_group.rank(method="first").to_numpy() - (self.n_peers + 1) / 2) <= self.n_peers / 4
        )
        self._groups = groups
        self._shares = is_middle / np.maximum(np.bincount(groups, is_middle), 1)[groups]

    def se(self, deviations: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of `excess`. The mean of the middle half of the raters stands in for the median."""
        middle = indicators(self._groups, self._groups.max() + 1).T @ (self._shares[:, None] * deviations)
        se = np.linalg.norm(deviations - middle[self._groups], axis=1)
        # Among many, being in the middle half is luck, and makes a rater no surer.
        se /= np.where(self.n_peers > 4, 1 - self._shares, 1)
        return np.where(self.n_peers > 1, se, np.nan)
