"""Fitting a rater model: Stan finds the mode and samples, and NumPy's derivatives steer and check it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from irt import laplace
from irt.convergence import complaint, diagnose
from irt.errors import ConvergenceError, SizeError
from irt.fit import Draws, Parameters, Quantities, RaterFit, SamplerDiagnostics
from irt.model import Model
from irt.nuts import Nuts
from irt.quadrature import GROWTH, Grid, check_grid, fine_enough
from irt.stan_run import MODE_FAILURE, Run, stan_run

MAX_DISTANCE = 0.1  # from any parameter to the mode on the next finer grid, in standard errors
_COARSEST = Grid(25)
_MAX_SEARCHES = 10
_NUDGE = 1e-5  # in standard errors, for the delta method
_RETRY_ACCEPTANCE = (0.97, 0.995)
_SAMPLE_STATS = {"divergent__": "diverging", "lp__": "lp", "energy__": "energy", "n_leapfrog__": "n_steps"}


@dataclass(frozen=True)
class _Mode:
    values: NDArray[np.float64]
    root: NDArray[np.float64]  # of the Laplace covariance
    grid: Grid


def fit_model(model: Model[Parameters], nuts: Nuts | None, seed: int) -> RaterFit[Parameters]:
    if nuts and model.n_free > laplace.MAX_DENSE:
        raise SizeError(
            f"NUTS takes up to {laplace.MAX_DENSE:,} free parameters, and this model has {model.n_free:,}. "
            "Fit the mode instead."
        )
    with stan_run(model.likelihood.program, seed) as run:
        mode = _find_mode(run, model)
        draws, diagnostics, grid = _sample(run, model, mode, nuts) if nuts else (None, None, mode.grid)
    if draws:
        pooled = {name: np.moveaxis(np.concatenate(x), 0, -1) for name, x in draws.posterior.items()}
        estimates = {name: np.median(x, axis=-1) for name, x in pooled.items()}
        deviations = {
            name: (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.shape[-1] - 1)
            for name, x in pooled.items()
        }
    else:
        estimates = {name: x[..., 0] for name, x in model.quantities(mode.values[:, None]).items()}
        nudged = model.quantities(_moved(mode.values, _NUDGE * mode.root))
        deviations = {name: (x - estimates[name][..., None]) / _NUDGE for name, x in nudged.items()}
    likelihood = model.likelihood
    return RaterFit(
        parameters=model.kind(**{name: x if x.ndim else float(x) for name, x in estimates.items()}),
        grid=grid,
        diagnostics=diagnostics,
        log_likelihood=float(
            likelihood.count @ likelihood.posterior(mode.values, grid.finer(GROWTH)).log_likelihood
        ),
        n_free=model.n_free,
        deviations=deviations,
        draws=draws,
    )


def _next_grid(model: Model[Parameters], values: NDArray[np.float64], grid: Grid) -> Grid:
    def log_likelihoods(on: Grid) -> NDArray[np.float64]:
        return model.likelihood.posterior(values, on).log_likelihood

    return fine_enough(log_likelihoods, grid, growth=GROWTH, most=4, count=model.likelihood.count)


def _moved(values: NDArray[np.float64], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """(values, draws), from (free values, draws) steps."""
    return values[:, None] + np.insert(steps, 0, 0, axis=0)


def _find_mode(run: Run, model: Model[Parameters]) -> _Mode:
    """Stan's own test of convergence is not trusted: a Newton step on a finer grid must be negligible."""
    values, grid = model.start, _next_grid(model, model.start, _COARSEST)
    information = None
    for _ in range(_MAX_SEARCHES):
        if information is None:
            information = model.derivatives(values, grid, observed=False).complete
        whitening, information = laplace.whitening(information), None
        found = run.optimize(model.stan_data(values, whitening, grid), 0, init_alpha=0.5)
        values = _moved(values, whitening @ found.optimized_params_np[-model.n_free :, None])[:, 0]
        if (needed := _next_grid(model, values, grid)) != grid:
            grid = needed
        elif found.converged:
            at_mode = model.derivatives(values, grid.finer(GROWTH), observed=True)
            if (root := laplace.covariance_root(at_mode.observed)) is not None:
                distance = root @ (at_mode.gradient @ root) / np.linalg.norm(root, axis=1)
                if np.abs(distance).max() < MAX_DISTANCE:
                    return _Mode(values, root, grid)
                information = at_mode.observed
            grid = check_grid(grid.finer(GROWTH))
    raise ConvergenceError(MODE_FAILURE)


def _sample(
    run: Run, model: Model[Parameters], mode: _Mode, nuts: Nuts
) -> tuple[Draws, SamplerDiagnostics, Grid]:
    """Where the posterior is far from normal, later tries take smaller steps and the draws' covariance."""
    origin, grid, plateaus = mode.values, mode.grid, model.plateaus(mode.values, mode.grid)
    root = plateaus.root(mode.root, origin)
    retries = [target for target in _RETRY_ACCEPTANCE if target > nuts.target_acceptance]
    while True:
        data = model.stan_data(origin, csr_array(root), grid, plateaus)
        sample = run.sample(data, nuts, inits=1.0, metric="unit_e", step_size=0.5)
        free = sample.stan_variable("free").reshape(-1, model.n_free)
        values = plateaus.values(_moved(origin, root @ free.T), origin)
        origin = values.mean(axis=1)
        origin[plateaus.places] = mode.values[plateaus.places]  # the root is scaled for there
        if (needed := _next_grid(model, origin, grid)) != grid:
            grid = needed
            continue
        posterior = _by_chain(model.quantities(values), nuts.chains)
        stats = {new: sample.method_variables()[old].T for old, new in _SAMPLE_STATS.items()}
        flat = np.concatenate([x.reshape(nuts.chains, nuts.draws, -1) for x in posterior.values()], axis=2)
        diagnostics = diagnose(flat.transpose(2, 0, 1), float(stats["diverging"].mean()))
        if not (problem := complaint(diagnostics)):
            return Draws(posterior, stats | {"diverging": stats["diverging"] > 0}), diagnostics, grid
        if not retries:
            raise ConvergenceError(problem)
        nuts = replace(nuts, target_acceptance=retries.pop(0))
        trust = len(free) / (len(free) + 10 * model.n_free)
        spread = np.atleast_2d(np.cov(free.T))
        root = root @ np.linalg.cholesky(trust * spread + (1 - trust) * np.diag(spread.diagonal() + 0.01))


def _by_chain(quantities: Quantities, n_chains: int) -> Quantities:
    return {
        name: np.moveaxis(x, -1, 0).reshape(n_chains, -1, *x.shape[:-1]) for name, x in quantities.items()
    }
