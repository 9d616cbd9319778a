"""model.json: what a saved model is, how it was made and how good it is. See docs/saved-models.md."""

import platform
from importlib import metadata
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from pipeline.data.scale import Scale
from pipeline.running import fingerprint

FORMAT = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Validation(_Record):
    """Agreement on the training essays, each scored by scorers and an integrator that never saw it."""

    essays: int
    folds: int
    qwk: float
    lower: float  # of the 95% interval for QWK in the long run
    upper: float
    human_qwk: float | None  # one rater against another
    rater_qwk: float | None  # the model against one rater, on that rater's scale

    def interval(self, new_essays: int) -> tuple[float, float]:
        """The 95% interval for the QWK of so many new essays, which has sampling error of its own."""
        lower, centre, upper = np.arctanh(np.clip([self.lower, self.qwk, self.upper], -0.9999, 0.9999))
        reach = np.sqrt(1 + self.essays / new_essays) * (upper - lower) / 2
        return float(np.tanh(centre - reach)), float(np.tanh(centre + reach))


class RaterRecord(_Record):
    name: str
    ratings: int
    severity: float
    expected_rating: float  # of an average essay


class ScorerRecord(_Record):
    kind: Literal["built-in", "plugin", "outside"]
    settings: dict[str, Any] = {}
    source: str | None = None  # a plugin's FILE.py:Class, entry point or class; a table's column
    files: list[str] = []  # its fits, whose predictions are averaged
    probe_scores: list[float] = []  # its predictions for the probes on the day of training
    tolerance: float = 0.0  # how far they may move before the model is refused


class PromptRecord(_Record):
    scale: Scale
    english: bool
    validation: Validation
    scorers: dict[str, ScorerRecord]  # in the integrator's order
    raters: list[RaterRecord]  # in the integrator's order
    rating_scale: Scale | None
    decision: Literal["qwk", "likeliest"]
    most_risk: float  # above these an essay is flagged: the expected squared error of its score...
    most_disagreement: float  # ...and the standard deviation of the scorers' predictions
    file: str  # the integrator and the screen


class Manifest(_Record):
    format: int = FORMAT
    libraries: dict[str, str]
    settings: dict[str, Any]
    columns: dict[str, str]  # the training table's names for id, text and prompt, where the user gave them
    pooled: bool
    prompts: dict[str, PromptRecord]
    probes: list[str]
    checksums: dict[str, str]  # SHA-256 of each file that scoring needs
    reports: list[str] = []  # the other files that training wrote


def library_versions() -> dict[str, str]:
    ours = {name: each.version for name in ("aes-irt", "skops") for each in metadata.distributions(name=name)}
    return fingerprint.library_versions() | ours | {"python": platform.python_version()}
