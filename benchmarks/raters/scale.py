"""Time and memory of the whole command on large simulated designs, and on a tenth of each."""

import resource
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_timed, print_table
from benchmarks.raters.coverage import draw_truth
from benchmarks.raters.measuring import as_table, parser
from irt import laplace
from irt.facets import fit_gmfrm, fit_mfrm
from irt.parameters import Facets, Hrm
from irt.ratings import Ratings
from irt.simulate import simulate_facets, simulate_hrm
from pipeline.raters.analysis import analyse_raters

# Examinees, raters, items, and raters for each examinee.
DESIGNS = {
    "million": [(10_000, 200, 1, 10), (100_000, 200, 1, 10)],
    "crowd": [(3_600, 1_100, 1, 2), (36_000, 11_000, 1, 2)],
    "hrm": [(10_000, 200, 5, 2), (100_000, 200, 5, 2), (36_000, 1_490, 1, 2)],
}


def simulated(
    model: str, n_examinees: int, n_raters: int, n_items: int, each: int
) -> tuple[Facets | Hrm, Ratings]:
    truth = draw_truth(model, np.random.default_rng(1), n_items, n_raters)
    if isinstance(truth, Hrm):
        return truth, simulate_hrm(truth, n_examinees, seed=0, raters_each=each)[0]
    truth = replace(truth, steps=truth.steps[:1])
    return truth, simulate_facets(truth, n_examinees, seed=0, raters_each=each)[0]


def analyse(folder: Path, model: str) -> tuple[float, float]:
    """CPU seconds, and the peak gigabytes of Python and of Stan added up, though they never peak together."""
    steps = "item" if model == "hrm" else "shared"
    seconds = cpu_timed(lambda: analyse_raters(folder / "ratings.csv", model, steps=steps).write(folder))[1]
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return seconds, sum(peaks) / 2**20


def rows(design: str) -> Iterator[list[str]]:
    for model in ["hrm"] if design == "hrm" else ["mfrm", "gmfrm"]:
        for size in DESIGNS[design]:
            truth, ratings = simulated(model, *size)
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("forkserver")) as fresh,
            ):
                as_table(ratings).to_csv(Path(folder, "ratings.csv"), index=False)
                seconds, gigabytes = fresh.submit(analyse, Path(folder), model).result()
                raters = pd.read_csv(Path(folder, "raters.csv"), index_col="rater")
            name = "shift" if model == "hrm" else "severity"
            true = getattr(truth, name)[raters.index]
            inside = ((raters[f"{name}_lower"] < true) & (true < raters[f"{name}_upper"]))[
                raters[f"{name}_se"].notna()
            ]
            counts = (f"{count:,}" for count in (len(ratings.score), *size[:3]))
            yield [model, *counts, f"{seconds:.0f}", f"{gigabytes:.2f}", f"{inside.mean():.0%}"]


def sampled_errors() -> Iterator[list[str]]:
    """On a design that is small enough for both."""
    for model, fit_model in [("mfrm", fit_mfrm), ("gmfrm", fit_gmfrm)]:
        ratings = simulated(model, *DESIGNS["crowd"][0])[1]
        exact = fit_model(ratings, steps="shared").se("severity")
        limit, laplace.MAX_DENSE = laplace.MAX_DENSE, 0
        ratio = fit_model(ratings, steps="shared").se("severity") / exact
        laplace.MAX_DENSE = limit
        yield [model, f"{ratio.mean():.3f}", f"{ratio.std():.3f}", f"{ratio.min():.2f} to {ratio.max():.2f}"]


if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--designs", default=",".join(DESIGNS))
    names = arguments.parse_args().designs.split(",")
    header = [
        "Model",
        "Ratings",
        "Examinees",
        "Raters",
        "Items",
        "CPU s",
        "Peak GB",
        "Raters' 95% intervals cover",
    ]
    print_table(header, (row for name in names for row in rows(name)))
    if "crowd" in names:
        print_table(["Sampled SE over exact SE, 1,100 raters", "Mean", "SD", "Range"], sampled_errors())
