"""Laying out what training learnt of one prompt as a saved model's record and files."""

from collections.abc import Mapping

import numpy as np

from aes_models.registry import SCORERS
from aes_models.state import to_bytes
from irt.probabilities import facets_log_probabilities
from pipeline.deployment import review
from pipeline.deployment.calibration import Calibration
from pipeline.deployment.manifest import PromptRecord, RaterRecord, ScorerRecord, Validation
from pipeline.deployment.scorer_fits import FittedScorer
from pipeline.deployment.screening.screen import Screen
from pipeline.deployment.stored_integrator import integrator_state


def packed_prompt(
    stem: str,
    scorers: Mapping[str, FittedScorer],
    calibration: Calibration,
    screen: Screen,
    validation: Validation,
) -> tuple[PromptRecord, dict[str, bytes]]:
    """File names start with `stem`. They hold no name of the user's, which a file system might refuse."""
    given, integrator, predictions = (
        calibration.given,
        calibration.integrator,
        calibration.predictions.to_numpy(),
    )
    file = f"{stem}.safetensors"
    files = {file: to_bytes({"integrator": integrator_state(integrator), "screen": screen.state()})}
    records = {}
    for place, (name, scorer) in enumerate(scorers.items(), start=1):
        records[name], own = packed_scorer(f"{stem}-{name if name in SCORERS else f'plugin{place}'}", scorer)
        files |= own
    scores = integrator.score(predictions)
    risks = review.risk(scores.score, np.asarray(scores.probabilities), given.scale)
    record = PromptRecord(
        scale=given.scale,
        english=screen.english,
        validation=validation,
        scorers=records,
        raters=_raters(calibration),
        rating_scale=given.rating_scale,
        decision=integrator.decision,
        most_risk=float(np.quantile(risks, 1 - review.SHARE_UNCERTAIN)),
        most_disagreement=float(
            np.quantile(review.disagreement(predictions), 1 - review.SHARE_IN_DISAGREEMENT)
        ),
        file=file,
    )
    return record, files


def packed_scorer(stem: str, scorer: FittedScorer) -> tuple[ScorerRecord, dict[str, bytes]]:
    suffix = "skops" if scorer.record.kind == "plugin" else "safetensors"
    files = {f"{stem}-{number}.{suffix}": content for number, content in enumerate(scorer.fits, start=1)}
    return scorer.record.model_copy(update={"files": list(files)}), files


def _raters(calibration: Calibration) -> list[RaterRecord]:
    given, model = calibration.given, calibration.integrator.of_ratings
    if model is None or given.rating_scale is None:
        return []
    points = given.rating_scale.points
    expected = np.exp(facets_log_probabilities(model.raters, 0.0, 0, np.arange(len(given.raters)))) @ points
    counts = given.ratings["rater"].value_counts()
    return [
        RaterRecord(name=name, ratings=counts[name], severity=severity, expected_rating=rating)
        for name, severity, rating in zip(given.raters, model.raters.severity, expected, strict=True)
    ]
