"""The quick part of scoring: from one prompt's predictions, and any people's scores, to its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.deployment import review
from pipeline.deployment.human_scores import Rating, combined
from pipeline.deployment.manifest import PromptRecord
from pipeline.deployment.reader import Reading
from pipeline.deployment.reasons import Reason
from pipeline.evaluation.score_ranges import summary
from pipeline.integration.scoring_model import ScoringModel

_DECIMALS = 6  # beyond them, sums in a different order would show which essays shared a batch
_FARTHEST_OUTSIDE = 0.25  # in spans beyond the scale


@dataclass(frozen=True)
class PromptModel:
    record: PromptRecord
    integrator: ScoringModel

    def score(
        self, essays: pd.DataFrame, readings: Sequence[Reading], ratings: Mapping[object, list[Rating]]
    ) -> pd.DataFrame:
        """`essays` has `human` and any outside predictions, in the order of `readings`.

        The result has `score, expected, se, lower, upper, reasons, risk, machine_score`, and the scorers.
        """
        scale, names = self.record.scale, list(self.record.scorers)
        predictions = self._predictions(essays, readings)
        is_scored = np.asarray(np.isfinite(predictions).all(axis=1))
        reasons = [
            [Reason.SCORER_FAILED, *each.reasons]
            if each.predictions and not is_scored[place]
            else each.reasons
            for place, each in enumerate(readings)
        ]
        score = np.where([Reason.EMPTY in each for each in reasons], scale.low, np.nan)
        probabilities = np.full((len(essays), scale.n_categories), np.nan)
        scores = self.integrator.score(predictions[is_scored])
        score[is_scored], probabilities[is_scored] = scores.score, scores.probabilities
        machine_score, risk = score.copy(), review.risk(score, probabilities, scale).round(_DECIMALS)

        doubts = {
            Reason.UNCERTAIN: risk > self.record.most_risk,
            Reason.SCORERS_DISAGREE: review.disagreement(predictions) > self.record.most_disagreement,
        }
        for place, (row, human) in enumerate(essays["human"].items()):
            if row in ratings or not np.isnan(human):
                trusted = None if reasons[place] else predictions[place]
                score[place], probabilities[place] = combined(
                    self.integrator, trusted, human, ratings.get(row, [])
                )
                reasons[place], risk[place] = [], np.nan
            elif not reasons[place]:
                reasons[place] = [reason for reason, holds in doubts.items() if holds[place]]
        reported = summary(probabilities, scale.points)
        reported |= {name: reported[name].round(_DECIMALS) for name in ("expected", "se")}
        columns = {"score": score, **reported, "machine_score": machine_score}
        table = pd.DataFrame(columns | dict(zip(names, predictions.T, strict=True)), index=essays.index)
        return table.assign(reasons=pd.Series(reasons, index=essays.index), risk=risk)

    def _predictions(self, essays: pd.DataFrame, readings: Sequence[Reading]) -> NDArray[np.float64]:
        """Essays by scorers, NaN where there is none."""
        scorers = self.record.scorers
        read = np.array([bool(each.predictions) for each in readings])
        is_outside = np.array([each.kind == "outside" for each in scorers.values()])
        given = [[each.predictions[0], each.predictions[-1]] for each in readings if each.predictions]
        versions = np.full((len(essays), 2, len(scorers)), np.nan)
        if given:
            versions[np.ix_(read, np.arange(2), ~is_outside)] = given
        for column, name in enumerate(scorers):
            if is_outside[column]:
                versions[read, :, column] = self._on_scale(essays[f"outside {name}"]).to_numpy()[read, None]
        # Repeats earn nothing: an essay gets the lower of its scores with and without them.
        written, plain = versions[:, 0].round(_DECIMALS), versions[:, 1].round(_DECIMALS)
        rank = self.integrator.regression.theta_mean
        gains = rank(written) > rank(plain)
        written[gains] = plain[gains]
        return written

    def _on_scale(self, predictions: pd.Series) -> pd.Series:
        """A value well off the scale is a code for failure, and would pass for a sure extreme score."""
        return predictions.where(self.record.scale.is_near(predictions, _FARTHEST_OUTSIDE))
