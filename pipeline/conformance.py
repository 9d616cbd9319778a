"""Checking that a scorer keeps the contract, on synthetic essays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from aes_models.errors import ScorerError
from aes_models.plugins import Plugin
from aes_models.scorer import Dev
from aes_models.state import from_bytes
from aes_models.text.shared import Texts, take
from pipeline.data.synthetic import write_synthetic_corpus
from pipeline.deployment.kept_fit import to_bytes
from pipeline.deployment.stored_plugins import plugin_from
from pipeline.fitting.fit import fit_extras
from pipeline.integration.signal import correlations

_TRAIN, _DEV, _TEST = range(90), range(90, 120), range(120, 150)
_ODD_TEXTS = ["", " \n", "None", "?!", "zzxq qqzx", "\N{CJK UNIFIED IDEOGRAPH-4F5C}" * 9, "word " * 3000]
_ROUNDING = 1e-4  # in standard deviations of the scores


@dataclass(frozen=True)
class Finding:
    claim: str
    holds: bool
    required: bool  # if not, a miss is advice
    mend: str


def check_scorer(scorer: Any) -> Iterator[Finding]:
    """One finding after another. A scorer that cannot be fitted at all raises a `ScorerError`."""
    trial = _Trial(scorer)
    checks: list[tuple[str, Callable[[], bool], bool, str]] = [
        (
            "scores an essay alone as in a batch",
            trial.is_alone,
            True,
            "Fit and normalise nothing in predict.",
        ),
        ("repeats itself with the same seed", trial.repeats, True, "Take a random_state, and use it."),
        ("scores empty, odd and long texts", trial.scores_odd_texts, True, "Give each a finite score."),
        ("predicts on the scale it is given", trial.follows_scale, True, "Take the scale from fit's scores."),
        ("can be saved and loaded", trial.survives_saving, False, "`aes-irt train` needs that of it."),
        ("agrees with people", trial.agrees, False, "These essays are synthetic: try real ones."),
        ("gives unrounded scores", trial.is_unrounded, False, "Rounding loses what integration could use."),
        ("reads to the end of a long essay", trial.reads_to_the_end, False, "Cut no essay short."),
    ]
    for claim, check, required, mend in checks:
        try:
            yield Finding(claim, bool(check()), required, mend)
        except ScorerError as error:
            yield Finding(claim, False, required, str(error))


class _Trial:
    def __init__(self, scorer: Any) -> None:
        with TemporaryDirectory() as folder:
            write_synthetic_corpus(Path(folder, "essays.csv"))
            essays = pd.read_csv(Path(folder, "essays.csv")).query("prompt == 1")
        self.scorer, self.scores = scorer, essays["score"].to_numpy(float)
        self.texts = Texts(essays["text"]).remembering(scorer.representations())
        self.test = take(self.texts, _TEST)
        self.fitted = self._fit(self.scores)
        self.predictions = self.fitted.predict(self.test)

    def is_alone(self) -> bool:
        alone = [self.fitted.predict(take(self.test, [row]))[0] for row in reversed(range(len(self.test)))]
        return self._same(np.array(alone[::-1]), self.predictions)

    def repeats(self) -> bool:
        return self._same(self._fit(self.scores).predict(self.test), self.predictions)

    def scores_odd_texts(self) -> bool:
        return all(np.isfinite(self.fitted.predict([text])).all() for text in _ODD_TEXTS)

    def follows_scale(self) -> bool:
        moved = self.scores + 50
        return all(
            scores.min() <= np.median(predictions) <= scores.max()
            for scores, predictions in [
                (self.scores, self.predictions),
                (moved, self._fit(moved).predict(self.test)),
            ]
        )

    def survives_saving(self) -> bool:
        content = to_bytes(self.fitted, take(self.texts, _TRAIN))
        if isinstance(self.scorer, Plugin):
            loaded = plugin_from(content, {}, trusted=None)
        else:
            loaded = clone(self.scorer).restore(from_bytes(content))
        return self._same(loaded.predict(self.test), self.predictions)

    def agrees(self) -> bool:
        return correlations(self.predictions[:, None], self.scores[_TEST])[0] > 0.3

    def is_unrounded(self) -> bool:
        return (self.predictions % 1).any()

    def reads_to_the_end(self) -> bool:
        opening = " ".join(self.test[:12])
        ends = self.fitted.predict([opening, " ".join([opening, *self.test[12:]])])
        return ends[0] != ends[1]

    def _fit(self, scores: NDArray[np.float64]) -> Any:
        asked = fit_extras(self.scorer, Dev(take(self.texts, _DEV), scores[_DEV]), None)
        return clone(self.scorer).fit(take(self.texts, _TRAIN), scores[_TRAIN], **asked)

    def _same(self, first: NDArray[np.float64], second: NDArray[np.float64]) -> bool:
        return np.allclose(first, second, rtol=0, atol=_ROUNDING * self.scores.std())
