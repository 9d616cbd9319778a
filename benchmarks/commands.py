"""Wall-clock seconds of each command, through each interface, on small, usual and large inputs.

python -m benchmarks.commands ellipse/essays.csv
"""

import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median

import pandas as pd
import yaml
from joblib.executor import get_memmapping_executor

from benchmarks.measuring import AES_IRT, cost_of, in_empty_folder, print_table, timed
from benchmarks.raters.measuring import as_table
from benchmarks.raters.scale import simulated
from benchmarks.spliced import ellipse_essays
from pipeline.audit import evaluate_scores
from pipeline.data.settings import DataSettings
from pipeline.deployment.estimator import EssayScorer
from pipeline.experiment import cross_validate, integrate_predictions
from pipeline.project import create_project
from pipeline.raters.analysis import analyse_raters
from pipeline.running.store import store_folder
from pipeline.settings import Settings

SIZES = (100, 500, 5_000)

Times = Iterator[tuple[str, str, float]]  # what, through which interface, and its seconds


def cold(work: Callable[[], object]) -> float:
    shutil.rmtree(store_folder(), ignore_errors=True)
    get_memmapping_executor(2).shutdown(wait=True)  # so that Python's calls start their workers too
    return timed(work)[1]


def command(arguments: str) -> float:
    return cold(lambda: cost_of(*AES_IRT, *arguments.split()))


def experiments() -> Times:
    yield "`cv`", "CLI", command("cv essays.csv --profile quick --out cv")
    yield "`cv`, again", "CLI", cost_of(*AES_IRT, "cv", "essays.csv", "--profile=quick", "--out=cv").seconds
    data, quick = DataSettings(essays=Path("essays.csv")), Settings(profile="quick")
    yield "`cv`", "Python", cold(lambda: cross_validate(data, "cv", quick))

    create_project(Path("project"))
    shutil.copy("essays.csv", "project/data")
    with chdir("project"):
        params = yaml.safe_load(Path("params.yaml").read_bytes()) | {"profile": "quick"}
        params["data"]["essays"] = "essays.csv"
        Path("params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
        yield "`dvc repro`", "DVC", cold(lambda: cost_of("dvc", "repro"))
        yield "`dvc repro`, again", "DVC", cost_of("dvc", "repro").seconds

    yield "`integrate`", "CLI", command("integrate cv/predictions.csv --out joined")
    yield "`integrate`", "Python", cold(lambda: integrate_predictions("cv/predictions.csv", "joined"))
    scores = pd.read_csv("cv/scores.csv").query("method == 'lr_gmfrm'")
    scores[["essay_id", "human"]].assign(system=scores["score"]).to_csv("audit.csv", index=False)
    yield "`evaluate`", "CLI", command("evaluate audit.csv --out audit")
    yield "`evaluate`", "Python", cold(lambda: evaluate_scores("audit.csv", "audit"))


def rater_analysis(n_essays: int) -> Times:
    as_table(simulated("gmfrm", n_essays, 20, 1, 2)[1]).to_csv("ratings.csv", index=False)
    yield "`raters`", "CLI", command("raters ratings.csv --model gmfrm --out raters")
    yield "`raters`", "Python", cold(lambda: analyse_raters(Path("ratings.csv"), "gmfrm").write("raters"))


def models(essays: pd.DataFrame, profile: str) -> Times:
    train, score = f"`train`, `{profile}`", f"`score`, `{profile}`"
    yield train, "CLI", command(f"train essays.csv --profile {profile} --out {profile}")
    yield train, "Python", cold(lambda: EssayScorer(profile=profile).fit(essays))
    yield score, "CLI", command(f"score {profile} essays.csv --out {profile}.csv")
    yield score, "Python", cold(lambda: EssayScorer.load(profile).assess(essays))

    essays[:1].to_csv("one.csv", index=False)
    yield f"{score}, one essay", "CLI", command(f"score {profile} one.csv --out one_{profile}.csv")
    scorer = EssayScorer.load(profile)
    calls = [timed(lambda text=text: scorer.predict([text]))[1] for text in essays["text"][:21]]
    yield f"{score}, one essay", "Python, after the first", median(calls[1:])


def times(ellipse: Path, size: int) -> Times:
    essays = ellipse_essays(ellipse, size)
    with in_empty_folder():
        essays.to_csv("essays.csv", index=False)
        yield "`--help`", "CLI", command("--help")
        yield from experiments()
        yield from rater_analysis(size)
        for profile in ["quick", "cpu"] if size == SIZES[0] else ["quick"]:
            yield from models(essays, profile)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for DVC
    given, sizes = Path(sys.argv[1]).absolute(), list(map(int, sys.argv[2:])) or SIZES
    print_table(
        ["Command", "Through", "Essays", "Seconds"],
        ([what, how, size, f"{taken:.2f}"] for size in sizes for what, how, taken in times(given, size)),
    )
