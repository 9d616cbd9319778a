"""Estimating the latent regression, whose parameters are named and constrained in its Stan program."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import cmdstanpy
import numpy as np
from numpy.typing import NDArray

from irt.convergence import complaint, diagnose
from irt.errors import ConvergenceError
from irt.fit import Fit, SamplerDiagnostics
from irt.nuts import Nuts
from irt.parameters import LatentRegression
from irt.probabilities import ThetaPosterior
from irt.quadrature import Grid, fine_enough
from irt.stan_run import MODE_FAILURE, Run, stan_run

Variables = Mapping[str, NDArray[np.float64]]

PROGRAM = "latent_regression"
_OPTIMISER_ATTEMPTS = 3


@dataclass(frozen=True)
class Problem:
    """The Stan program's data, and the NumPy side of the same model."""

    data: Mapping[str, Any]  # all but the grid
    start: Variables
    read: Callable[[Variables], LatentRegression]
    posterior: Callable[[LatentRegression, Grid], ThetaPosterior]

    def data_on(self, grid: Grid) -> dict[str, Any]:
        return {**self.data, "n_nodes": grid.n_nodes, "nodes": grid.nodes}


def estimate(problem: Problem, nuts: Nuts | None, seed: int) -> Fit[LatentRegression]:
    """Find the mode, on finer grids until one is fine enough; then sample if `nuts` is given."""
    with stan_run(PROGRAM, seed) as run:
        values = problem.start
        grid = _next_grid(problem, values, Grid())
        while True:
            mode = _find_mode(run, problem.data_on(grid), values)
            values = _variables(mode)
            if (needed := _next_grid(problem, values, grid)) == grid:
                break
            grid = needed
        diagnostics = None
        while nuts:
            values, diagnostics = _sample(run, problem.data_on(grid), mode, nuts)
            if (needed := _next_grid(problem, values, grid)) == grid:
                break
            grid = needed
    return Fit(problem.read(values), grid, diagnostics)


def _next_grid(problem: Problem, values: Variables, grid: Grid) -> Grid:
    parameters = problem.read(values)
    return fine_enough(lambda on: problem.posterior(parameters, on).log_likelihood, grid, growth=2, most=4)


def _find_mode(run: Run, data: Mapping[str, Any], start: Variables) -> cmdstanpy.CmdStanMLE:
    for _ in range(_OPTIMISER_ATTEMPTS):
        if (mode := run.optimize(data, start)).converged:
            return mode
        start = _variables(mode)  # a stalled search often recovers once it forgets its history
    raise ConvergenceError(MODE_FAILURE)


def _variables(mode: cmdstanpy.CmdStanMLE) -> Variables:
    return {name: np.asarray(value) for name, value in mode.stan_variables().items()}


def _sample(
    run: Run, data: Mapping[str, Any], mode: cmdstanpy.CmdStanMLE, nuts: Nuts
) -> tuple[Variables, SamplerDiagnostics]:
    sample = run.sample(
        data,
        nuts,
        inits=_variables(mode),
        inv_metric=_laplace_covariance(run, data, mode),
        adapt_init_phase=0,
        adapt_metric_window=0,
        adapt_step_size=nuts.warmup,
    )
    is_parameter = [not name.endswith("__") for name in sample.column_names]
    found = diagnose(sample.draws().T[is_parameter], float(sample.method_variables()["divergent__"].mean()))
    if problem := complaint(found):
        raise ConvergenceError(f"{problem} Against divergences, raise target_acceptance.")
    return {name: draws.mean(axis=0) for name, draws in sample.stan_variables().items()}, found


def _laplace_covariance(run: Run, data: Mapping[str, Any], mode: cmdstanpy.CmdStanMLE) -> NDArray[np.float64]:
    laplace = run.model.laplace_sample(mode=mode, draws=1, save_diagnostics=True, **run.options(data))
    curvature, directions = np.linalg.eigh(-np.asarray(laplace.hessian))
    # A metric must be positive definite; in a flat direction finite differences need not be.
    covariance = (directions / np.maximum(np.abs(curvature), 1e-2)) @ directions.T
    return (covariance + covariance.T) / 2
