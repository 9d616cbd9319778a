"""The simulation of Patz et al. (2000), sections 4.1 and 5.1, repeated on new draws of the data."""

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table
from benchmarks.raters.measuring import as_table, parser
from irt.fit import Z_95
from irt.parameters import Hrm
from irt.simulate import simulate_hrm
from pipeline.raters.analysis import analyse_raters


def _four_steps(first_three: list[list[float]]) -> np.ndarray:
    return np.column_stack([first_three, -np.sum(first_three, axis=1)])


# Table 4: the true values, and the paper's posterior medians.
TRUTH = Hrm(
    shift=np.array([-0.07, -0.25, -0.02]),
    scale=np.array([0.43, 0.72, 0.06]),
    difficulty=np.arange(-2.0, 3),
    steps=_four_steps(
        [
            [-0.26, 0.25, 0.02],
            [-0.21, 0.58, 0.77],
            [0.34, 0.12, -0.07],
            [0.79, 0.03, -1.31],
            [0.13, 2.05, -0.36],
        ]
    ),
    theta_sd=2.0,
)
PAPER = Hrm(
    shift=np.array([-0.08, -0.26, 0.01]),
    scale=np.array([0.43, 0.73, 0.01]),
    difficulty=np.array([-1.96, -0.97, -0.16, 0.96, 2.13]),
    steps=_four_steps(
        [
            [-0.37, 0.34, -0.26],
            [-0.08, 0.66, 0.62],
            [0.27, 0.17, -0.04],
            [1.03, -0.14, -1.24],
            [-0.06, 2.21, -0.36],
        ]
    ),
    theta_sd=4.25**0.5,
)
KINDS = {
    "Item difficulties": ("difficulty", np.s_[:]),
    "Steps 1 to 3": ("steps", np.s_[:, :3]),
    "Theta's SD": ("theta_sd", ()),
    "Shifts of raters 1 and 2": ("shift", np.s_[:2]),
    "Scales of raters 1 and 2": ("scale", np.s_[:2]),
    "Shift of rater 3": ("shift", np.s_[2:]),
    "Scale of rater 3": ("scale", np.s_[2:]),
}


def main(n_sets: int, fit: str) -> None:
    errors, covered, models = {kind: [] for kind in KINDS}, {kind: [] for kind in KINDS}, []
    for seed in range(n_sets):
        ratings, theta = simulate_hrm(TRUTH, 500, seed=seed)
        hrm, mfrm = (
            analyse_raters(as_table(ratings), "hrm", fit=fit),
            analyse_raters(as_table(ratings), steps="item"),
        )
        for kind, (name, part) in KINDS.items():
            true, (lower, upper) = np.array(getattr(TRUTH, name))[part], hrm.fit.interval(name)
            errors[kind].append(np.array(getattr(hrm.fit.parameters, name))[part] - true)
            inside = np.ravel((lower[part] <= true) & (true <= upper[part]))
            covered[kind].extend(inside[np.ravel(np.isfinite(lower[part]))])
        for name, analysis in [("HRM", hrm), ("MFRM", mfrm)]:
            reach, miss = Z_95 * analysis.examinees["se"], abs(analysis.examinees["theta"] - theta)
            flagged = "near-perfect" in analysis.raters["flags"][2]
            models.append([name, analysis.models["bic"][0], 2 * reach.mean(), np.mean(miss < reach), flagged])
    rows = []
    for kind, (name, part) in KINDS.items():
        theirs = (np.array(getattr(PAPER, name)) - getattr(TRUTH, name))[part]
        rmse = (f"{np.sqrt(np.mean(np.square(x))):.3f}" for x in (theirs, errors[kind]))
        is_withheld = fit == "mode" and kind.endswith("rater 3")
        rows.append([kind, *rmse, "withheld" if is_withheld else f"{np.mean(covered[kind]):.0%}"])
    print_table(["", "RMSE in the paper", f"RMSE here ({fit}, {n_sets} sets)", "95% intervals cover"], rows)
    means = pd.DataFrame(models).groupby(0).mean()
    print_table(
        ["Model", "BIC", "Width of theta's 95% interval", "It covers", "Rater 3 flagged near-perfect"],
        ([name, f"{a:,.0f}", f"{b:.2f}", f"{c:.1%}", f"{d:.0%}"] for name, a, b, c, d in means.itertuples()),
    )


if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--sets", type=int, default=20)
    arguments.add_argument("--fit", choices=["mode", "nuts"], default="mode")
    given = arguments.parse_args()
    main(given.sets, given.fit)
