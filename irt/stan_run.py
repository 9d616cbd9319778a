"""Running a Stan program to its posterior mode, or with NUTS."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy

from irt.errors import ConvergenceError, ToolchainError
from irt.nuts import Nuts
from irt.toolchain import executable

MAX_ITERATIONS = 10_000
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
