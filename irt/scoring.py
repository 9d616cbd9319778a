"""Examinees' thetas from a fit, and from parameters that are already known. Neither needs CmdStan."""

from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from irt.fit import RaterFit
from irt.parameters import Facets, Hrm
from irt.probabilities import ThetaPosterior, theta_posterior
from irt.quadrature import GROWTH, Grid, fine_enough
from irt.ratings import Ratings

Known = TypeVar("Known", bound=Facets | Hrm)

_DRAWS_AVERAGED = 200


def held_fit(parameters: Known, ratings: Ratings) -> RaterFit[Known]:
    """The fit that estimates nothing."""
    grid = fine_enough(
        lambda on: theta_posterior(parameters, ratings, on).log_likelihood, Grid(), growth=GROWTH
    )
    return RaterFit(
        parameters=parameters,
        grid=grid,
        diagnostics=None,
        log_likelihood=float(theta_posterior(parameters, ratings, grid).log_likelihood.sum()),
        n_free=0,
        deviations={name: 0 * np.asarray(value)[..., None] for name, value in asdict(parameters).items()},
        draws=None,
    )


def theta_estimates(
    fit: RaterFit[Known], ratings: Ratings, posterior: ThetaPosterior
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Posterior means and standard deviations: averaged over NUTS's draws, or else those of `posterior`."""
    if not fit.draws:
        return posterior.mean, posterior.sd
    draws: dict[str, Any] = {name: np.concatenate(x) for name, x in fit.draws.posterior.items()}
    chosen = np.unique(np.linspace(0, len(draws["steps"]) - 1, _DRAWS_AVERAGED).astype(int))
    moments = np.zeros((2, ratings.n_examinees))
    for draw in chosen:
        parameters = type(fit.parameters)(**{name: x[draw] for name, x in draws.items()})
        given = theta_posterior(parameters, ratings, fit.grid)
        moments += given.mean, given.mean**2 + given.sd**2
    mean, square = moments / len(chosen)
    return mean, np.sqrt(square - mean**2)
