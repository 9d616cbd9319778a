"""The training stage: one scorer's predictions for the dev and test essays of every prompt and fold."""

import numpy as np
import pandas as pd

from pipeline.data.outside import OutsidePredictions
from pipeline.fitting.cached_fits import run_fits
from pipeline.fitting.fit import Fit
from pipeline.fitting.languages import english_by_prompt, scorer_by_prompt
from pipeline.fitting.targets import steadier_target
from pipeline.settings import Settings
from pipeline.stages.workspace import KEYS, Workspace, ratings_of, read, write


def train(name: str, settings: Settings, work: Workspace) -> None:
    if outside := settings.outside(name):
        _join(name, outside, work)
        return
    # By id, so that the order of the user's rows changes no score.
    essays = read(work.essays).astype({"text": object})  # The folds then share each text, and don't copy it.
    rows = read(work.folds).merge(essays).sort_values("essay_id", ignore_index=True)
    scorers, prompts = (
        scorer_by_prompt(name, settings, english_by_prompt(rows, settings)),
        work.read_prompts(),
    )
    fits, held_out = [], []
    for (prompt, fold), cell in rows.groupby(["prompt", "fold"]):
        targets = _targets(cell).loc[cell.index] if settings.learns_from_ratings(name) else cell["human"]
        fits.append(
            Fit(
                where=f"{name}, prompt {prompt!r}, fold {fold}",
                scorer=scorers[str(prompt)],
                texts=cell["text"].tolist(),
                splits=cell["split"].to_numpy(str),
                targets=targets.to_numpy(float),
                prompt_text=prompts[str(prompt)].text,
            )
        )
        held_out.append(cell.loc[cell["split"] != "train", KEYS])
    predictions = np.concatenate(run_fits(name, fits, settings.jobs))
    write(pd.concat(held_out).assign(prediction=predictions), work.predictions(name))


def _join(name: str, outside: OutsidePredictions, work: Workspace) -> None:
    rows, prompts = read(work.folds).query("split != 'train'"), work.read_prompts()
    rows = rows.assign(prediction=outside.of(rows))
    for prompt, own in rows.groupby("prompt"):
        outside.check(own["prediction"], own["human"], str(prompt), prompts[str(prompt)].scale)
    write(rows[[*KEYS, "prediction"]], work.predictions(name))


def _targets(cell: pd.DataFrame) -> pd.Series:
    """Each split is transformed alone, so that dev labels have no say in the training targets."""
    parts = [
        pd.Series(
            steadier_target(part["human"].to_numpy(float), ratings_of(part).to_numpy(float)), part.index
        )
        for _, part in cell.groupby("split")
    ]
    return pd.concat(parts)
