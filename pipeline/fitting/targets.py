"""What the scorers learn to predict."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_LEAST_CORRELATION = 0.9
_ROUNDS, _RATINGS_OF_DOUBT = 500, 5


def steadier_target(scores: NDArray[np.float64], ratings: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean of each essay's ratings, given the mean and spread of the scores.

    A score that is one rater's, or the higher of two, is noisier than their mean. Essays with under two
    ratings keep their score; so do all, if the ratings are evidently of something else.
    """
    doubled = np.isfinite(ratings).sum(axis=1) >= 2
    if not doubled.any():
        return scores
    own, mean = scores[doubled], np.nanmean(ratings[doubled], axis=1)
    if not (np.ptp(own) and np.ptp(mean) and np.corrcoef(own, mean)[0, 1] >= _LEAST_CORRELATION):
        return scores
    target = scores.copy()
    target[doubled] = own.mean() + (mean - mean.mean()) * own.std() / mean.std()
    return target


def without_severity(ratings: pd.DataFrame) -> pd.Series:
    """Each `rating`, less its `rater`'s habit of scoring an `essay` above or below its other raters.

    The habits are those of an additive model of essays and raters, shrunk toward none.
    """
    essay, rater = (pd.factorize(ratings[column])[0] for column in ("essay", "rater"))
    given, of_essay = ratings["rating"].to_numpy(float), np.bincount(essay)
    # An essay's only rating says nothing of its rater.
    is_shared = of_essay[essay] > 1
    doubt = np.bincount(rater, is_shared) + _RATINGS_OF_DOUBT
    habit = np.zeros(len(doubt))
    for _ in range(_ROUNDS):
        quality = np.bincount(essay, given - habit[rater]) / of_essay
        habit = np.bincount(rater, is_shared * (given - quality[essay])) / doubt
    return ratings["rating"] - habit[rater]
