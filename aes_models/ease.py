"""EASE (Phandi, Chai and Ng 2015): hand-made features and bags of words, under two regressors."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import PositiveInt
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import BayesianRidge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils import gen_batches

from aes_models.ease_features import EaseFeatures
from aes_models.scorer import Scorer, settings
from aes_models.state import State
from aes_models.text.analysis import Analysis
from aes_models.text.shared import sampled_rows

_MOST_FOR_TUNING = 1_500
_MOST_FOR_SVR = 10_000  # its time grows with the square of the essays, or faster
_BATCH = 2_000


@dataclass(frozen=True)
class _Formula:
    """A fitted regressor: linear in the features, or, with `support` vectors, in its RBF kernel with them."""

    weights: NDArray[np.float64]
    intercept: float
    support: NDArray[np.float32] | None = None
    gamma: float | None = None

    def predict(self, x: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.support is None:
            return x @ self.weights + self.intercept
        if not len(self.support):
            return np.full(len(x), self.intercept)
        support = self.support.astype(float)
        kernels = (rbf_kernel(x[batch], support, self.gamma) for batch in gen_batches(len(x), _BATCH))
        return np.concatenate([kernel @ self.weights for kernel in kernels]) + self.intercept


@settings
class _Ease(Scorer):
    """Each bag keeps `selected` of its `candidates` commonest n-grams.

    `all_features` adds the other scorers' hand-made features to the original six.
    """

    all_features: bool = True
    candidates: PositiveInt = 750
    selected: PositiveInt = 200
    english: bool = True

    def representations(self) -> Sequence[Analysis]:
        return (Analysis(self.english),)

    def fit(self, texts: Sequence[str], scores: ArrayLike, *, prompt_text: str | None = None) -> Self:
        y = np.asarray(scores, dtype=float)
        self.features_ = self._features(prompt_text)
        x = self.features_.fit_transform(texts, y, self.random_state)
        regressor, rows = self._regressor(x, y), self._rows_to_fit(len(y))
        self.regressor_ = TransformedTargetRegressor(regressor, transformer=StandardScaler()).fit(
            x[rows], y[rows]
        )
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return np.asarray(self.regressor_.predict(self.features_.transform(texts)))

    def state(self) -> State:
        fitted, target = self.regressor_.regressor_, self.regressor_.transformer_
        formula = self._formula(fitted)
        formula["weights"] = formula["weights"] * target.scale_[0]
        formula["intercept"] = (fitted.intercept_ * target.scale_ + target.mean_).item()
        return {"features": self.features_.state(), "formula": formula}

    def restore(self, state: State) -> Self:
        self.features_ = self._features(None).restore(state["features"])
        self.regressor_ = _Formula(**state["formula"])
        return self

    def _features(self, prompt_text: str | None) -> EaseFeatures:
        return EaseFeatures(
            all_features=self.all_features,
            candidates=self.candidates,
            selected=self.selected,
            prompt_text=prompt_text,
            english=self.english,
        )

    def _rows_to_fit(self, n_essays: int) -> NDArray[np.int64]:
        return np.arange(n_essays)

    @abstractmethod
    def _formula(self, fitted: Any) -> dict[str, Any]:
        """The fields of a `_Formula` for standardised scores, apart from the intercept."""

    @abstractmethod
    def _regressor(self, x: NDArray[np.float64], y: NDArray[np.float64]) -> BaseEstimator:
        """An unfitted regressor for standardised scores."""


class EaseBlrr(_Ease):
    """EASE under Bayesian linear ridge regression."""

    def _regressor(self, x: NDArray[np.float64], y: NDArray[np.float64]) -> BaseEstimator:
        return BayesianRidge()

    def _formula(self, fitted: BayesianRidge) -> dict[str, Any]:
        return {"weights": fitted.coef_}


class EaseSvr(_Ease):
    """EASE under an RBF support vector regressor, with C and gamma cross-validated on train."""

    def _regressor(self, x: NDArray[np.float64], y: NDArray[np.float64]) -> BaseEstimator:
        rows = np.random.default_rng(self.random_state).permutation(len(y))[:_MOST_FOR_TUNING]
        distances = euclidean_distances(x[rows], squared=True)
        target = (y[rows] - y.mean()) / (y.std() or 1)
        typical = float(distances.mean()) or 1.0
        tried = []
        for gamma in np.array([0.1, 0.3, 1.0]) / typical:
            kernel = np.exp(-gamma * distances)
            for c in (0.3, 1.0, 3.0):
                svr = SVR(kernel="precomputed", C=c)
                fits = cross_val_score(svr, kernel, target, cv=KFold(3), scoring="neg_mean_squared_error")
                tried.append((fits.mean(), c, gamma))
        _, c, gamma = max(tried)
        return SVR(C=c, gamma=gamma)

    def _rows_to_fit(self, n_essays: int) -> NDArray[np.int64]:
        return sampled_rows(n_essays, self.random_state, _MOST_FOR_SVR)

    def _formula(self, fitted: SVR) -> dict[str, Any]:
        support = fitted.support_vectors_.astype(np.float32)
        return {"weights": fitted.dual_coef_[0], "support": support, "gamma": fitted.gamma}
