"""The last stage, and the only one that reads test labels and groups."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from pipeline.csv_file import write_table
from pipeline.evaluation import evaluate as evaluation
from pipeline.evaluation.outputs import write_scores
from pipeline.logbook import recorded
from pipeline.report.background import Background
from pipeline.report.publish import publish
from pipeline.settings import Settings
from pipeline.stages.workspace import KEYS, Workspace, read


def evaluate(
    scorers: list[str], settings: Settings, work: Workspace, out: Path, background: Background
) -> evaluation.Evaluation:
    with recorded("evaluate") as entry:
        scales = {name: prompt.scale for name, prompt in work.read_prompts().items()}
        tests = read(work.test_labels)
        predictions = work.read_predictions(tests, scorers)
        rounded = predictions.copy()
        for prompt, rows in tests.groupby("prompt").groups.items():
            rounded.loc[rows] = scales[str(prompt)].nearest(predictions.loc[rows])
        tables = {name: tests.assign(score=rounded[name], prediction=predictions[name]) for name in scorers}
        tables |= {
            name: tests.merge(read(work.scores(name)), on=KEYS, how="left") for name in settings.methods
        }
        scores = pd.concat((table.assign(method=name) for name, table in tables.items()), ignore_index=True)
        result = evaluation.evaluate(
            scores, scales, seed=settings.seed, groups=work.read_groups(), limits=settings.limits
        )
        write_scores(result, out)
    background = replace(
        background,
        fits={name: read(work.fits(name)) for name in settings.methods},
        log=[*work.read_log(scorers, list(settings.methods)), entry],
    )
    publish(result, out, background)
    return result


def export_predictions(scorers: list[str], work: Workspace, out: Path) -> None:
    """The scorers' unrounded predictions, laid out for `aes-irt integrate`."""
    rows = read(work.folds).query("split != 'train'").set_index(KEYS)
    rows = rows.fillna(read(work.test_labels).set_index(KEYS)).reset_index()
    write_table(rows.join(work.read_predictions(rows, scorers)), out / "predictions.csv")
