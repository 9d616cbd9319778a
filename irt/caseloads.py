"""Work that was not dealt at random: theta's mean depends on who rated the examinee (Mundlak's device).

Each rater's caseload has a quality, and an examinee's mean is the average over their ratings. Severities
are then learnt from shared examinees alone.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from irt.errors import SizeError
from irt.layout import indicators, scaled_rows
from irt.ratings import Ratings

MAX_RATERS, MAX_CELLS = 500, 20_000
_GROUP_MEAN_SD = 0.02


@dataclass(frozen=True)
class Caseloads:
    """A team is the raters of an examinee, and a seat is one rater in one team."""

    ratings: Ratings  # with seats in the place of raters
    rater: NDArray[np.int64]  # (seats,)
    team: NDArray[np.int64]  # (seats,)
    members: csr_array  # (teams, raters): shares of the team's ratings
    team_share: NDArray[np.float64]  # (teams,): of the examinees
    tie: csr_array  # times the qualities, standard normal: each group's work is average as a whole

    @classmethod
    def of(cls, ratings: Ratings, groups: NDArray[np.int64]) -> Self:
        """`groups` are those of `rater_groups`."""
        counts = csr_array(
            indicators(ratings.examinee, ratings.n_examinees).T @ indicators(ratings.rater, ratings.n_raters)
        ).sorted_indices()
        shares = scaled_rows(1 / counts.sum(axis=1), counts)
        rows = map(slice, shares.indptr[:-1], shares.indptr[1:])
        team = pd.factorize(
            pd.Series([shares.indices[x].tobytes() + shares.data[x].tobytes() for x in rows])
        )[0]
        seats, seat = np.unique(
            team[ratings.examinee] * ratings.n_raters + ratings.rater, return_inverse=True
        )
        seated = replace(ratings, rater=seat, shape=(*ratings.shape[:2], len(seats)))
        if ratings.n_raters > MAX_RATERS or len(seated.cells()[0]) > MAX_CELLS:
            raise SizeError(
                f"Caseloads take up to {MAX_RATERS} raters, and {MAX_CELLS:,} combinations of an item, "
                "a rater and their fellow raters."
            )
        load = shares.sum(axis=0)
        weight = load / np.maximum(np.bincount(groups, load), 1e-9)[groups] / _GROUP_MEAN_SD
        return cls(
            ratings=seated,
            rater=seats % ratings.n_raters,
            team=seats // ratings.n_raters,
            members=shares[np.unique(team, return_index=True)[1]],
            team_share=np.bincount(team) / len(team),
            tie=csr_array(scaled_rows(weight, indicators(groups, groups.max() + 1)).T),
        )
