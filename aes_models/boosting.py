"""Gradient-boosted trees over hand-made features (Liu, Xu and Zhu 2019)."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from xgboost import XGBRegressor

from aes_models.scorer import Dev, Scorer, settings
from aes_models.state import State
from aes_models.text.analysis import Analysed, Analysis, feature_matrix
from aes_models.text.ngrams import commonest, count_matrix
from aes_models.unit_range import UnitRange


@settings
class BoostedTrees(Scorer):
    """XGBoost with a logistic objective on scores in [0, 1].

    The counts of the `stems` commonest content words join the hand-made features. Each tree sees the share
    `subsample` of essays and of features. With `dev`, it stops after `patience` trees without a gain.
    """

    trees: PositiveInt = 1000
    learning_rate: PositiveFloat = 0.03
    depth: PositiveInt = 4
    gamma: NonNegativeFloat = 0.0
    subsample: Annotated[float, Field(gt=0, le=1)] = 0.5
    stems: NonNegativeInt = 300
    patience: PositiveInt = 100
    english: bool = True

    def representations(self) -> Sequence[Analysis]:
        return (Analysis(self.english),)

    def fit(self, texts: Sequence[str], scores: ArrayLike, *, dev: Dev | None = None) -> Self:
        sample = Analysis(self.english).sample(texts, self.random_state)
        self.range_ = UnitRange.of(scores)
        self.vocabulary_ = commonest([essay.content_stems for essay in sample], self.stems)
        target = self.range_.to_unit(scores)
        watched = dev and [(self._matrix(dev.texts), self.range_.to_unit(dev.scores))]
        self.booster_ = XGBRegressor(
            objective="reg:logistic",
            base_score=float(np.clip(target.mean(), 0.01, 0.99)),
            n_estimators=self.trees,
            learning_rate=self.learning_rate,
            max_depth=self.depth,
            gamma=self.gamma,
            subsample=self.subsample,
            colsample_bytree=self.subsample,
            max_bin=64,
            early_stopping_rounds=self.patience if dev else None,
            random_state=self.random_state,
        ).fit(self._matrix(texts), target, eval_set=watched, verbose=False)
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.range_.to_scores(self.booster_.predict(self._matrix(texts)))

    def state(self) -> State:
        trees = np.frombuffer(self.booster_.get_booster().save_raw("ubj"), dtype=np.uint8)
        return {"range": asdict(self.range_), "vocabulary": self.vocabulary_, "trees": trees}

    def restore(self, state: State) -> Self:
        self.range_, self.vocabulary_ = UnitRange(**state["range"]), state["vocabulary"]
        self.booster_ = XGBRegressor()
        self.booster_.load_model(bytearray(state["trees"]))
        return self

    def _matrix(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return Analysis(self.english).matrix(texts, self._rows)

    def _rows(self, essays: Sequence[Analysed]) -> NDArray[np.float64]:
        counts = count_matrix([essay.content_stems for essay in essays], self.vocabulary_)
        return np.hstack([feature_matrix(essays), counts.toarray()])
