"""Combining the machine's view of an essay with the scores that people have since given it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp, softmax

from irt.parameters import LatentRegression
from irt.probabilities import facets_log_probabilities
from pipeline.integration.scoring_model import ScoringModel

Array = NDArray[np.float64]

# Theta's residual, in its standard deviations: how much better the essay is than the scorers think.
_RESIDUALS = np.linspace(-8, 8, 161)
_VAGUE_SD = 3.0  # of theta without the scorers: a faulty text may lie far below any training essay


@dataclass(frozen=True)
class Rating:
    rater: int | None  # None: one whom the model doesn't know, taken to be like any of those it does
    category: int


def combined(
    model: ScoringModel, predictions: Array | None, human: float, ratings: Sequence[Rating]
) -> tuple[float, Array]:
    """One essay's score, and the distribution of the score that other people would give it.

    `human` is on the model's scale, or NaN. If given, it is taken to sum up any `ratings`, which are then
    left aside. Without `predictions`, as for a text that may be gaming the scorers, only the people count.
    """
    scale, points = model.scale, model.scale.points
    given_residual = _log_probabilities(model.regression, predictions, 0)
    log_prior = -0.5 * _RESIDUALS**2
    if np.isnan(human):
        raters = model.of_ratings or model.regression
        evidence = sum(_log_likelihood(raters, predictions, rating) for rating in ratings)
    else:
        evidence = given_residual[:, scale.category(human)]
    before, after = (softmax(each) @ np.exp(given_residual) for each in (log_prior, log_prior + evidence))

    if model.decision == "likeliest":
        score = points[after.argmax()]
    else:
        # The stretch makes up for shrinkage, which falls with the variance that is left.
        left = min(_variance(after, points) / max(_variance(before, points), 1e-12), 1)
        stretch = 1 + (model.stretch - 1) * left
        score = scale.nearest(model.centre + stretch * (after @ points - model.centre))
    if not np.isnan(human):
        machine = human if predictions is None else model.score(predictions[None]).score[0]
        score = np.clip(score, min(human, machine), max(human, machine))
    return float(score), after


def _log_probabilities(model: LatentRegression, predictions: Array | None, rater: ArrayLike) -> Array:
    """(residuals, categories), or for an array of raters (raters, residuals, categories)."""
    mean, sd = (
        (0.0, _VAGUE_SD) if predictions is None else (model.theta_mean(predictions[None]), model.residual_sd)
    )
    return facets_log_probabilities(model.raters, mean + sd * _RESIDUALS, 0, np.asarray(rater)[..., None])


def _log_likelihood(model: LatentRegression, predictions: Array | None, rating: Rating) -> Array:
    raters = np.arange(len(model.raters.severity)) if rating.rater is None else np.array([rating.rater])
    return np.asarray(logsumexp(_log_probabilities(model, predictions, raters)[..., rating.category], axis=0))


def _variance(probabilities: Array, points: Array) -> float:
    return float(probabilities @ (points - probabilities @ points) ** 2)
