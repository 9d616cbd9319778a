"""Which scores a person should look at."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.data.scale import Scale
from pipeline.deployment.reasons import Reason

# The shares of the training essays that are above the limits.
SHARE_UNCERTAIN, SHARE_IN_DISAGREEMENT = 0.05, 0.01

_DOUBTS = (Reason.UNCERTAIN, Reason.SCORERS_DISAGREE)


def risk(score: NDArray[np.float64], probabilities: NDArray[np.float64], scale: Scale) -> NDArray[np.float64]:
    """The expected squared error of each reported score. Unlike `se`, it is high between two scores."""
    points = scale.points
    return (probabilities * (points - score[:, None]) ** 2).sum(axis=1)


def disagreement(predictions: NDArray[np.float64]) -> NDArray[np.float64]:
    return predictions.std(axis=1)


def within_budget(rows: pd.DataFrame, share: float) -> pd.Series:
    """Each row's `reasons`, once that share of each `prompt` is picked by `risk`, rounded up.

    Faults of the text are never waived, and use the budget first. Rows without a risk have a human's score.
    """
    faults = rows["reasons"].map(lambda reasons: [each for each in reasons if each not in _DOUBTS])
    chosen: list[object] = []
    for _, own in rows.groupby("prompt"):
        is_faulty = faults[own.index].map(bool)
        places = math.ceil(round(share * len(own), 9)) - int(is_faulty.sum())
        chosen += own.loc[~is_faulty, "risk"].dropna().nlargest(max(places, 0)).index.tolist()
    return faults.mask(rows.index.isin(chosen), pd.Series([[Reason.UNCERTAIN]] * len(rows), index=rows.index))
