"""NUTS against textbook Stan programs with the same model and priors: the least bulk ESS per CPU second."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cmdstanpy
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.measuring import cpu_timed, print_table
from benchmarks.raters.measuring import parser, study_of
from benchmarks.raters.patz import TRUTH
from benchmarks.raters.uto import AUTHORS_PRIORS
from irt.convergence import mixing
from irt.facets import fit_gmfrm
from irt.hrm import fit_hrm
from irt.nuts import Nuts
from irt.priors import FacetsPriors, HrmPriors
from irt.ratings import Ratings
from irt.simulate import simulate_hrm
from irt.steps import smoothing_root
from irt.toolchain import executable
from pipeline.data.scale import Scale

DRAWS = 1000  # on each side
TEXTBOOK_WARMUP = 500  # half of Stan's default, which favours the textbook
SCORERS = ["ease_svr", "ease_blrr", "xgboost", "lstm", "bert_features"]


def cell_ratings(rows: pd.DataFrame, scorers: list[str]) -> Ratings:
    """One cell as the `gmfrm` method sees it: the scorers, and the human on the dev essays."""
    scale = Scale.spanning(rows["human"].unique())
    human = np.where(rows["split"] == "dev", scale.category(rows["human"]), np.nan)
    return Ratings.from_table(np.column_stack([human, scale.category(rows[scorers])]), scale.n_categories)


def asap_cell(data: Path, prompt: int) -> Ratings:
    rows = pd.read_csv(data / "ensemble" / "predictions.csv").query("prompt == @prompt and fold == 0")
    return cell_ratings(rows, SCORERS)


def textbook_sampler(
    ratings: Ratings, priors: FacetsPriors | HrmPriors, warmup: int, draws: int
) -> Callable[[], cmdstanpy.CmdStanMCMC]:
    """One chain, compiled and ready to run."""
    name = "textbook_hrm" if isinstance(priors, HrmPriors) else "textbook_gmfrm"
    program = cmdstanpy.CmdStanModel(exe_file=executable(name, Path(__file__).parent / "stan"))
    data = {
        **{column: getattr(ratings, column) + 1 for column in ("examinee", "item", "rater", "score")},
        **dict(zip(["n_examinees", "n_items", "n_raters"], ratings.shape, strict=True)),
        **asdict(priors),
        "n_ratings": len(ratings.score),
        "K": ratings.n_categories,
        "steps_root": smoothing_root(ratings.n_categories - 1, priors),
    }
    settings = {"chains": 1, "iter_warmup": warmup, "iter_sampling": draws, "inits": 0.5, "seed": 0}
    return partial(program.sample, data, show_progress=False, **settings)


def compare(name: str, ratings: Ratings, priors: FacetsPriors | HrmPriors) -> list[str]:
    is_hrm = isinstance(priors, HrmPriors)
    fit_model, names = (
        (fit_hrm, ["shift", "scale"]) if is_hrm else (fit_gmfrm, ["severity", "consistency", "steps"])
    )
    fit, our_seconds = cpu_timed(lambda: fit_model(ratings, priors=priors, nuts=Nuts(draws=DRAWS // 2)))
    sampler = textbook_sampler(ratings, priors, TEXTBOOK_WARMUP, DRAWS)
    with cmdstanpy.disable_logging():
        sample, their_seconds = cpu_timed(sampler)

    def flat(draws: dict) -> NDArray[np.float64]:
        return np.hstack([draws[name].reshape(DRAWS, -1) for name in names]).T.reshape(-1, 2, DRAWS // 2)

    ours, theirs = flat(fit.draws.posterior), flat(sample.stan_variables())
    our_ess, their_ess = mixing(ours)[1], mixing(theirs)[1]
    error = np.sqrt(ours.var(axis=(1, 2)) / our_ess + theirs.var(axis=(1, 2)) / their_ess)
    gap = np.abs(ours.mean(axis=(1, 2)) - theirs.mean(axis=(1, 2))) / error
    our_rate, their_rate = our_ess.min() / our_seconds, their_ess.min() / their_seconds
    return [
        name,
        f"{their_rate:.2f} ({their_ess.min():.0f} in {their_seconds:.0f} s)",
        f"{our_rate:.0f} ({our_ess.min():.0f} in {our_seconds:.1f} s)",
        f"{our_rate / their_rate:.0f}x",
        f"{gap.max():.1f}",
    ]


def rows(data: Path, cases: list[str]) -> Iterator[list[str]]:
    mixing(np.random.default_rng(0).normal(size=(1, 2, 10)))  # its import is no part of sampling
    for case in cases:
        if case == "uto":
            yield compare("g-MFRM, `uto_reference`", study_of(data, "uto_reference").ratings, AUTHORS_PRIORS)
        elif case == "uto-hrm":
            yield compare("HRM, `uto_reference`", study_of(data, "uto_reference").ratings, HrmPriors())
        elif case == "patz":
            yield compare("HRM, Patz et al.'s simulation", simulate_hrm(TRUTH, 500, seed=0)[0], HrmPriors())
        else:
            yield compare(f"g-MFRM, ASAP prompt {case}, fold 0", asap_cell(data, int(case)), FacetsPriors())


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--cases", default="uto,3,5,patz", help="of uto, uto-hrm, patz and ASAP's prompts")
    given = arguments.parse_args()
    header = ["Model and data", "Textbook", "aes-irt", "Ratio", "Largest gap in means, in Monte Carlo SEs"]
    print_table(header, rows(given.data, given.cases.split(",")))
