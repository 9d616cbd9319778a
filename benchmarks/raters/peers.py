"""The mode with standard errors against R's TAM and sirt: CPU seconds, and agreement with TAM."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_timed, print_table
from benchmarks.raters.measuring import DATA_SETS, ONE_CORE, as_table, parser, run_command, study_of
from irt.probabilities import theta_posterior
from pipeline.raters.settings import ModelName, StepsName
from pipeline.raters.study import Study

REPEATS = 3  # of our fit, of which the median counts


def run_peer(rscript: str, peer: str, study: Study) -> pd.Series:
    wide = as_table(study.ratings).pivot_table("score", ["essay_id", "rater"], "item").add_prefix("item_")
    wide = wide.rename(lambda rater: f"r{rater:03}", level="rater").rename(lambda n: n + 1, level="essay_id")
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "wide.csv"), Path(folder, "found.csv")
        wide.to_csv(given)
        subprocess.run(
            [rscript, Path(__file__).with_suffix(".R"), peer, given, found], env=ONE_CORE, check=True
        )
        return pd.read_csv(found, index_col="name")["value"]


def tam_steps(study: Study) -> StepsName:
    """As peers.R chooses."""
    return "shared" if len(set(study.scales.values())) == 1 else "item"


def fit_whole(study: Study, model: ModelName, steps: StepsName) -> tuple[object, ...]:
    """What the peers give: parameters with standard errors, and each examinee's theta with its own."""
    fit = study.fit(model, steps)
    posterior = theta_posterior(fit.parameters, study.ratings, fit.grid)
    return [fit.se(name) for name in fit.deviations], posterior.mean, posterior.sd


def speed(data: Path, rscript: str, name: str) -> Iterator[list[str]]:
    study, (path, columns) = study_of(data, name), DATA_SETS[name]
    options = [
        f"--{key}={value if isinstance(value, str) else ','.join(value)}" for key, value in columns.items()
    ]
    for peer, model, steps in [
        ("tam.mml.mfr", "mfrm", tam_steps(study)),
        ("rm.facets", "mfrm", "item"),
        ("rm.sdt", "hrm", "item"),
    ]:
        ours = np.median([cpu_timed(partial(fit_whole, study, model, steps))[1] for _ in range(REPEATS)])
        theirs = run_peer(rscript, peer, study)["seconds"]
        with tempfile.TemporaryDirectory() as out:
            command = partial(
                run_command, data / path, *options, "--model", model, "--steps", steps, "--out", out
            )
            whole = cpu_timed(command)[1]
        yield [
            name,
            f"{model}, {steps} steps",
            f"`{peer}`",
            f"{theirs:.2f}",
            f"{ours:.2f}",
            f"{theirs / ours:.1f}x",
            f"{whole:.1f}",
        ]


def agreement(data: Path, rscript: str, name: str) -> list[str]:
    study = study_of(data, name)
    ours, theirs = study.fit("mfrm", tam_steps(study)).parameters, run_peer(rscript, "tam.exact", study)
    gap = ours.severity - theirs.filter(like="r0").sort_index().to_numpy()
    gap, n = abs(gap - gap.mean()), study.ratings.rater_counts()
    return [
        name,
        f"{len(n)}",
        f"{n.min()}",
        f"{gap.max():.4f}",
        f"{ours.theta_sd**2:.3f}",
        f"{theirs['variance']:.3f}",
    ]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["speed", "agreement"])
    arguments.add_argument("--rscript", default="Rscript", help="of an R that has TAM and sirt")
    arguments.add_argument("--sets", default="sirt_ratings3,ELLIPSE")
    given = arguments.parse_args()
    names = given.sets.split(",")
    if given.table == "speed":
        header = ["Data", "Model", "Peer", "Peer, s", "aes-irt, s", "Ratio", "Whole command, s"]
        print_table(header, (row for name in names for row in speed(given.data, given.rscript, name)))
    else:
        header = ["Data", "Raters", "Fewest ratings", "Largest gap in severity", "Theta's variance", "TAM's"]
        print_table(header, (agreement(given.data, given.rscript, name) for name in names))
