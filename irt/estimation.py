"""Running a Stan program to its posterior mode, and on to NUTS, with every result checked."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
from numpy.typing import NDArray

from irt.errors import ConvergenceError, ToolchainError
from irt.fit import SamplerDiagnostics
from irt.nuts import Nuts
from irt.quadrature import Grid
from irt.toolchain import executable

GRID_TOLERANCE = 1e-3  # the mean change in an examinee's log likelihood on the next finer grid
MAX_NODES = 4000
MAX_ITERATIONS = 10_000
MAX_R_HAT = 1.05
MIN_BULK_ESS = 100
MAX_DIVERGENT_SHARE = 0.01
MODE_FAILURE = "The search for the posterior mode did not converge. Tighten the priors, or add ratings."
_STUCK = "Stan could not start from, or move from, its first guess. Check the ratings and the priors."
_SIGNIFICANT_FIGURES = 17  # with fewer, a mode read back fails sum_to_zero_vector's check


@dataclass(frozen=True)
class Run:
    """A compiled program, a seed and a folder for its output."""

    model: cmdstanpy.CmdStanModel
    seed: int
    folder: str

    def optimize(self, data: Mapping[str, Any], inits: Any, **settings: Any) -> cmdstanpy.CmdStanMLE:
        """The caller checks whether it converged."""
        with self._checked(_STUCK):
            return self.model.optimize(
                inits=inits,
                jacobian=True,  # keeps the mode off the bounds, and is what the Laplace metric needs
                algorithm="lbfgs",
                history_size=50,
                iter=MAX_ITERATIONS,
                refresh=MAX_ITERATIONS,
                require_converged=False,
                **settings,
                **self.options(data),
            )

    def sample(self, data: Mapping[str, Any], nuts: Nuts, **settings: Any) -> cmdstanpy.CmdStanMCMC:
        """The warm-up tunes the step size alone."""
        with self._checked("NUTS failed to run. Fit the mode instead, or tighten the priors."):
            return self.model.sample(
                chains=nuts.chains,
                parallel_chains=min(nuts.jobs, nuts.chains),
                iter_warmup=nuts.warmup,
                iter_sampling=nuts.draws,
                adapt_delta=nuts.target_acceptance,
                show_progress=False,
                **settings,
                **self.options(data),
            )

    def options(self, data: Mapping[str, Any]) -> dict[str, Any]:
        # cmdstanpy names its files by the second, so each call needs a folder of its own.
        output = tempfile.mkdtemp(dir=self.folder)
        path = Path(output, "data.json")
        # Several times quicker than cmdstanpy's own writer.
        path.write_text(json.dumps(data, default=lambda array: array.tolist()), encoding="ascii")
        return {"data": path, "seed": self.seed, "output_dir": output, "sig_figs": _SIGNIFICANT_FIGURES}

    @contextmanager
    def _checked(self, failure: str) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise ConvergenceError(failure) from error
        finally:
            # On a full disk Stan cuts its output short, and says nothing.
            with tempfile.TemporaryFile(dir=self.folder) as proof_of_room:
                proof_of_room.write(bytes(2**16))


@contextmanager
def stan_run(program: str, seed: int) -> Iterator[Run]:
    # cmdstanpy logs failures that are retried here, or raised with their mend.
    with cmdstanpy.disable_logging(), tempfile.TemporaryDirectory() as folder:
        path = executable(program)
        try:
            model = cmdstanpy.CmdStanModel(exe_file=path)
            model.exe_info()
        except (RuntimeError, ValueError) as error:
            raise ToolchainError(
                f"{path} does not start. Delete it, and it will be compiled again."
            ) from error
        try:
            yield Run(model, seed % 2**31, folder)
        except OSError as error:
            raise ToolchainError(
                f"Stan cannot write in {folder}: {error.strerror}. Free some space, or set TMPDIR elsewhere."
            ) from error


def fine_enough(
    log_likelihoods: Callable[[Grid], NDArray[np.float64]],
    grid: Grid,
    *,
    growth: float,
    most: float = np.inf,
    count: NDArray[np.int64] | None = None,
) -> Grid:
    """`grid` if the examinees' log likelihoods on it agree with the next finer one's, or else a finer one.

    A fit on a coarse grid can lean on its nodes and seem far sharper than it is, so `most` limits the growth
    before a refit.
    """
    coarse, limit = log_likelihoods(grid), most * (grid.n_nodes - 1)
    while grid.n_nodes < limit:
        fine = log_likelihoods(grid.finer(growth))
        if np.average(np.abs(fine - coarse), weights=count) < GRID_TOLERANCE:
            break
        grid, coarse = check_grid(grid.finer(growth)), fine
    return grid


def check_grid(grid: Grid) -> Grid:
    if grid.n_nodes > MAX_NODES:
        raise ConvergenceError(
            "The ratings fix theta too sharply to integrate over it. "
            "Drop raters that copy each other, or lower the prior's max_consistency."
        )
    return grid


def mixing(draws: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """R-hat and bulk ESS for (quantities, chains, draws); NaN for those that constraints or anchors fix."""
    from arviz_stats.base import array_stats  # slow to import, and the mode does not need it

    found = np.full((2, len(draws)), np.nan)
    if (varies := np.ptp(draws, axis=(1, 2)) > 1e-12).any():
        found[:, varies] = array_stats.rhat(draws[varies]), array_stats.ess(draws[varies])
    return found[0], found[1]


def diagnose(draws: NDArray[np.float64], divergent_share: float) -> SamplerDiagnostics:
    r_hat, ess = mixing(draws)
    if np.isnan(ess).all():
        return SamplerDiagnostics(np.inf, 0.0, divergent_share)
    return SamplerDiagnostics(float(np.nanmax(r_hat)), float(np.nanmin(ess)), divergent_share)


def complaint(found: SamplerDiagnostics) -> str:
    """Empty if NUTS converged."""
    if (
        found.r_hat <= MAX_R_HAT
        and found.bulk_ess >= MIN_BULK_ESS
        and found.divergent_share <= MAX_DIVERGENT_SHARE
    ):
        return ""
    return (
        f"NUTS did not converge: R-hat {found.r_hat:.3f} (at most {MAX_R_HAT}), "
        f"bulk ESS {found.bulk_ess:.0f} (at least {MIN_BULK_ESS}), "
        f"{found.divergent_share:.1%} divergent (at most {MAX_DIVERGENT_SHARE:.0%}). "
        "Raise draws, or target_acceptance against divergences, or fit the mode instead."
    )
