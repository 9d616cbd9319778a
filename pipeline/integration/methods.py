"""Running an integration method by name."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import numpy as np
from pydantic import BaseModel

from irt.errors import IrtError
from pipeline.errors import UserError
from pipeline.integration.cell import Cell, Scores
from pipeline.integration.notes import scorer_notes
from pipeline.integration.settings import StanSettings
from pipeline.integration.signal import has_signal

# Each method is the function of its name in one of these modules, which is imported only when it is
# asked for: the averages and controls then never load cmdstanpy.
_MODULES = {
    "mean": "averages",
    "voting": "averages",
    "mfrm": "machine_raters",
    "gmfrm": "machine_raters",
    "hrm": "machine_raters",
    "lr_gmfrm": "lr_gmfrm",
    "best_scaled": "controls",
    "mean_scaled": "controls",
    "stacking_scaled": "controls",
}


def integrate(name: str, cell: Cell, settings: BaseModel, seed: int) -> Scores:
    """Score a cell's test essays, on one core. `settings` is an instance of `METHOD_SETTINGS[name]`."""
    _check(name, cell)
    method: Callable[..., Scores] = getattr(import_module(f"{__package__}.{_MODULES[name]}"), name)
    try:
        scores = method(cell, settings, seed) if isinstance(settings, StanSettings) else method(cell)
    except IrtError as error:
        raise UserError(f"{name}: {error}") from error
    notes = scorer_notes(cell)
    if len(cell.dev) and not has_signal(cell.dev, cell.dev_human):
        notes += (f"On the {len(cell.dev)} dev essays, no scorer agrees with the humans beyond chance.",)
    return replace(scores, notes=notes + scores.notes)


def _check(name: str, cell: Cell) -> None:
    finite = np.isfinite(np.vstack([cell.dev, cell.test])).all(axis=0)
    if not finite.all():
        scorer = cell.scorers[finite.argmin()]
        raise UserError(f"{scorer} has missing or infinite predictions. Fill them in, or leave it out.")
    if _MODULES[name] == "averages":
        return
    if not len(cell.dev) or not np.isfinite(cell.dev_human).all():
        raise UserError(f"{name} needs dev essays, each with a human score. Add some, or use mean or voting.")
    if cell.scale.n_categories < 2:
        raise UserError(f"{name} needs a scale of two scores or more. Declare the prompt's whole scale.")
