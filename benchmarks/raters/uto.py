"""g-MFRM against the posterior means that Uto and Aramaki published with their ratings."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.measuring import print_table
from benchmarks.raters.measuring import DATA_SETS, parser
from irt.nuts import Nuts
from irt.priors import FacetsPriors
from pipeline.raters.analysis import Analysis, analyse_raters

# With no ladder, four steps of roughness 2 are N(0, 1).
AUTHORS_PRIORS = FacetsPriors(
    severity_sd=1, median_consistency=1.7, log_consistency_sd=0.5, step_span_sd=1e-6, step_roughness=2
)


def published(data: Path, analysis: Analysis) -> dict[str, NDArray[np.float64]]:
    def read(name: str, ids: pd.Series) -> NDArray[np.float64]:
        table = pd.read_csv(data / "ratings" / "uto_reference" / f"gmfrm_{name}.csv", index_col=0)
        return table.loc[ids.astype(int)].to_numpy().ravel()

    raters = analysis.raters["rater"]
    return {
        "severity": read("beta", raters),
        "consistency": 1.7 * read("alpha", raters),
        "steps": read("d", raters),
        "theta": read("theta", analysis.examinees["essay_id"]),
    }


def main(data: Path) -> None:
    path = data / DATA_SETS["uto_reference"][0]
    sampled = analyse_raters(path, "gmfrm", fit=Nuts(chains=4, draws=1000), priors=vars(AUTHORS_PRIORS))
    theirs, rows = published(data, sampled), []
    for name in ("severity", "consistency", "steps"):
        draws = sampled.fit.draws.posterior[name].reshape(4000, -1)
        gap = draws.mean(axis=0) - theirs[name]
        ess = sampled.steps["step_ess"] if name == "steps" else sampled.raters[f"{name}_ess"]
        z = gap / (draws.std(axis=0) / np.sqrt(ess))
        rows.append(
            [
                name,
                f"{abs(gap).max():.3f}",
                f"{abs(gap / draws.std(axis=0)).max():.3f}",
                f"{np.sqrt(np.mean(z**2)):.2f}",
            ]
        )
    gap = sampled.examinees["theta"] - theirs["theta"]
    rows.append(["theta", f"{abs(gap).max():.3f}", f"{abs(gap / sampled.examinees['se']).max():.3f}", ""])
    print_table(
        ["Authors' priors, NUTS", "Largest gap", "In posterior SDs", "RMS gap in our Monte Carlo SEs"], rows
    )

    mode = analyse_raters(path, "gmfrm")
    pairs = {
        "severity": (mode.raters["severity"], theirs["severity"]),
        "log consistency": (np.log(mode.raters["consistency"]), np.log(theirs["consistency"])),
        "theta": (mode.examinees["theta"], theirs["theta"]),
    }
    print_table(
        ["Our defaults", "Correlation"], ([name, f"{np.corrcoef(*x)[0, 1]:.4f}"] for name, x in pairs.items())
    )


if __name__ == "__main__":
    main(parser(__doc__).parse_args().data)
