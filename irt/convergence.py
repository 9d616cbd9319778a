"""Whether NUTS's draws can be trusted."""

import numpy as np
from numpy.typing import NDArray

from irt.fit import SamplerDiagnostics

MAX_R_HAT = 1.05
MIN_BULK_ESS = 100
MAX_DIVERGENT_SHARE = 0.01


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
        "Raise draws, or fit the mode instead."
    )
