"""Fitting the latent-regression g-MFRM, in which covariates predict the theta that raters rate."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from irt.fit import Fit
from irt.nuts import Nuts
from irt.parameters import Facets, LatentRegression
from irt.patterns import rating_patterns
from irt.priors import RegressionPriors
from irt.probabilities import regression_posterior
from irt.ratings import Ratings
from irt.regression_estimation import Problem, Variables, estimate
from irt.starts import start_for

MIN_RESIDUAL_SD = 0.05  # narrower residuals would need a very fine grid, and change no prediction
_COPY_DISTANCE = 0.005  # covariates whose correlation is about this near to 1 count as copies
_MERIT_RANGE = (0.05, 20.0)  # keeps every Dirichlet concentration away from 0


def fit_latent_regression(
    covariates: NDArray[np.float64],
    ratings: Ratings,
    *,
    priors: RegressionPriors | None = None,
    nuts: Nuts | None = None,
    seed: int = 0,
) -> Fit[LatentRegression]:
    """Regress theta on (examinees, covariates) with shrunk, non-negative weights.

    The ratings are of one item. Unless some examinee is rated twice, the residual's spread trades against
    the raters' consistencies, so it is fixed and the consistencies mean nothing alone.
    """
    return estimate(regression_problem(covariates, ratings, priors or RegressionPriors()), nuts, seed)


def regression_problem(
    covariates: NDArray[np.float64], ratings: Ratings, priors: RegressionPriors
) -> Problem:
    """The covariates and ratings laid out for `latent_regression.stan`."""
    if ratings.n_items != 1 or len(covariates) != ratings.n_examinees or not np.isfinite(covariates).all():
        raise ValueError("Give ratings of one item, and a row of finite covariates for each examinee.")
    patterns, data = rating_patterns(ratings)
    centre = covariates.mean(axis=0)
    varies = np.ptp(covariates, axis=0) > 0
    # Stan needs one covariate at least; a constant one becomes zeros, and its weight is dropped.
    used = np.flatnonzero(varies) if varies.any() else np.array([0])
    inverse_sd = np.divide(1, covariates.std(axis=0), out=np.zeros(len(centre)), where=varies)
    standard = ((covariates - centre) * inverse_sd)[:, used]
    # The small ridge keeps covariates that cancel out from dividing by zero.
    correlation = standard.T @ standard / len(standard) + 1e-9 * np.eye(len(used))

    start = start_for(ratings, ratings.rater, ratings.n_raters)
    explained = _explained_variance(
        standard[ratings.examinee], ratings.score - start.mean_score[ratings.rater]
    )
    prior_share = _prior_share(explained, correlation)
    # Half of what the best covariate leaves is taken to be the examinee's, and half the rater's.
    residual_sd = max(np.sqrt((1 - explained.max()) / 2), 2 * MIN_RESIDUAL_SD)
    rated_twice = len(patterns.groups) < len(ratings.score)

    def read(values: Variables) -> LatentRegression:
        weights = np.zeros(len(centre))
        weights[used] = values["weights"]
        return LatentRegression(
            centre=centre,
            weights=weights * inverse_sd,
            residual_sd=float(values["residual_sd"]),
            raters=_read_raters(values),
        )

    return Problem(
        data={
            **data,
            **asdict(priors),
            "n_examinees": len(patterns.groups),
            "pattern": patterns.of_group + 1,
            "n_covariates": len(used),
            "covariates": standard[patterns.groups],
            "correlation": correlation,
            "share_concentration": priors.share_concentration * prior_share,
            "residual_is_free": int(rated_twice),
            "fixed_residual_sd": residual_sd,
            "min_residual_sd": MIN_RESIDUAL_SD,
        },
        start={
            "share": prior_share,
            "weights": prior_share,
            "residual_sd": np.array(residual_sd),
            "free_residual_sd": np.full(int(rated_twice), residual_sd),
            "severity": start.location,
            "consistency": np.minimum(start.slope, priors.max_consistency / 2),
            "steps": start.steps_for(np.full(ratings.n_raters, ratings.n_categories)),
            "popularity": np.zeros((ratings.n_raters, ratings.n_categories)),
        },
        read=read,
        posterior=lambda model, grid: regression_posterior(model, covariates, ratings, grid),
    )


def _explained_variance(covariates: NDArray[np.float64], scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each covariate's squared correlation with the scores; 0 where it is negative or undefined."""
    covariates, scores = covariates - covariates.mean(axis=0), scores - scores.mean()
    norms = np.linalg.norm(covariates, axis=0) * np.linalg.norm(scores)
    return np.clip(scores @ covariates / np.maximum(norms, 1e-12), 0, 1 - 1e-9) ** 2


def _prior_share(explained: NDArray[np.float64], correlation: NDArray[np.float64]) -> NDArray[np.float64]:
    """Shares in proportion to signal over noise, which would be best if errors were independent.

    Copies split one share. A Dirichlet's parts add up, so copying a covariate then changes no prediction.
    """
    copies = np.exp((correlation - correlation.diagonal()) / _COPY_DISTANCE).sum(axis=0)
    merit = np.clip(explained / (1 - explained), *_MERIT_RANGE) / copies
    return merit / merit.sum()


def _read_raters(values: Variables) -> Facets:
    """Popularity is only a prior on the steps, so it folds back into them."""
    favour = np.diff(values["popularity"], axis=1) / values["consistency"][:, None]
    thresholds = values["severity"][:, None] + values["steps"] - favour
    severity = thresholds.mean(axis=1)
    return Facets.on_one_item(
        severity=severity,
        consistency=values["consistency"],
        steps=thresholds - severity[:, None],
    )
