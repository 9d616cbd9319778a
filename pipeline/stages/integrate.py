"""The integration stage: one method's scores for the test essays of every prompt and fold."""

import logging
from collections import defaultdict
from dataclasses import astuple
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from irt.toolchain import PROGRAMS
from pipeline.errors import UserError
from pipeline.integration import methods
from pipeline.integration.cell import Cell, Scores
from pipeline.integration.settings import StanSettings
from pipeline.running.fingerprint import code_in, digest
from pipeline.running.store import Store
from pipeline.running.workers import run_tasks
from pipeline.settings import Settings
from pipeline.stages.workspace import KEYS, Workspace, ratings_of, read, write

logger = logging.getLogger(__name__)

_FEW_ROWS = 4_000  # Stan finds their modes in a second or two


def integrate(name: str, scorers: list[str], settings: Settings, work: Workspace) -> None:
    method, prompts, store = settings.method(name), work.read_prompts(), Store("cells")
    rows = read(work.folds).query("split != 'train'").sort_values("essay_id", ignore_index=True)
    predictions = work.read_predictions(rows, scorers)
    code = code_in(*Path(methods.__file__).parent.glob("*.py"), *PROGRAMS.rglob("*.stan"))

    tasks, tested = {}, []
    for (prompt, fold), part in rows.groupby(["prompt", "fold"]):
        dev, test = part[part["split"] == "dev"], part[part["split"] == "test"]
        cell = Cell(
            scale=prompts[str(prompt)].scale,
            scorers=tuple(scorers),
            dev=predictions.loc[dev.index].to_numpy(float),
            test=predictions.loc[test.index].to_numpy(float),
            dev_human=dev["human"].to_numpy(float),
            dev_ratings=ratings_of(dev).dropna(axis="columns", how="all").to_numpy(float),
        )
        where = f"prompt {prompt!r}, fold {fold}"
        key = digest(name, method, settings.seed, code, where, *astuple(cell))
        tasks[key] = partial(_integrate_cell, key, where, name, cell, method, settings.seed)
        tested.append((where, test[KEYS], predictions.loc[dev.index].std(ddof=0)))
    missing = store.missing(tasks)
    pending = (task for key, task in tasks.items() if key in missing)
    is_brief = not isinstance(method, StanSettings) or (not method.nuts and len(rows) <= _FEW_ROWS)
    label = f"{name} cells"
    run_tasks(pending, store.write, results=len(missing), label=label, jobs=settings.jobs, is_brief=is_brief)

    tables, fits, places_of = [], [], defaultdict(list)
    for (where, test, spreads), scores in zip(tested, store.read(tasks), strict=True):
        tables.append(_table(test, scores))
        if scores.fitted:
            fits.append(scores.fitted.table(spreads).merge(test[["prompt", "fold"]].head(1), how="cross"))
        for note in scores.notes:
            places_of[note].append(where)
    for note, places in places_of.items():
        others = f" and {len(places) - 1} more" if places[1:] else ""
        logger.warning("%s, %s%s: %s", name, places[0], others, note)
    write(pd.concat(tables), work.scores(name))
    write(pd.concat(fits) if fits else pd.DataFrame(), work.fits(name))


def _integrate_cell(
    key: str, where: str, name: str, cell: Cell, method: BaseModel, seed: int
) -> dict[str, Scores]:
    try:
        return {key: methods.integrate(name, cell, method, seed)}
    except UserError as error:
        raise UserError(f"In {where}: {error}") from error


def _table(test: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    return test.assign(
        score=scores.score,
        probabilities=None if scores.probabilities is None else list(scores.probabilities),
    )
