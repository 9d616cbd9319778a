"""EASE (Phandi, Chai and Ng 2015): hand-made features and bags of words, under two regressors."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import PositiveInt
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import BayesianRidge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import KFold, cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils import gen_batches

from aes_models.scorer import Scorer, settings
from aes_models.standardise import ClippedScaler
from aes_models.state import State
from aes_models.text.analysis import Analysed, Analysis, feature_matrix
from aes_models.text.ngrams import Bag, commonest, count_matrix, essay_frequencies
from aes_models.text.shared import sampled_rows, take

ORIGINAL_FEATURES = ("characters", "words", "commas", "apostrophes", "sentence_ends", "word_length")
_USUAL_IN_ESSAYS = 3
_MOST_FOR_TUNING = 1_500
_MOST_FOR_SVR = 10_000  # its time grows with the square of the essays, or faster
_BATCH = 2_000


class EaseFeatures:
    """Length and punctuation, unusual parts of speech, overlap with the prompt, and two selected bags."""

    def __init__(
        self,
        *,
        all_features: bool,
        candidates: int,
        selected: int,
        prompt_text: str | None,
        english: bool = True,
    ) -> None:
        self.all_features = all_features
        self.candidates = candidates
        self.selected = selected
        self.prompt_text = prompt_text
        self.english = english

    def fit_transform(
        self, texts: Sequence[str], scores: NDArray[np.float64], seed: int
    ) -> NDArray[np.float64]:
        rows = sampled_rows(len(texts), seed)
        sample = self._fit(Analysis(self.english).of(take(texts, rows)), scores[rows])
        x = sample if len(rows) == len(texts) else self.transform(texts)
        x[rows] = sample
        return x

    def transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return Analysis(self.english).matrix(texts, self._rows)

    def state(self) -> State:
        usual = self.tags_.counts >= _USUAL_IN_ESSAYS
        return {
            "tags": {"hashes": self.tags_.hashes[usual], "counts": self.tags_.counts[usual]},
            "prompt_stems": self.prompt_stems_,
            "words": self.words_,
            "stems": self.stems_,
            "scaler": self.scaler_.state(),
        }

    def restore(self, state: State) -> Self:
        self.tags_, self.scaler_ = Bag(**state["tags"]), ClippedScaler().restore(state["scaler"])
        self.prompt_stems_, self.words_, self.stems_ = state["prompt_stems"], state["words"], state["stems"]
        return self

    def _fit(self, essays: Sequence[Analysed], scores: NDArray[np.float64]) -> NDArray[np.float64]:
        self.tags_ = essay_frequencies([essay.tags for essay in essays])
        self.prompt_stems_ = Analysis(self.english).compute(self.prompt_text or "").content_stems.hashes
        self.words_ = telling_ngrams([e.words for e in essays], scores, self.candidates, self.selected)
        self.stems_ = telling_ngrams([e.stems for e in essays], scores, self.candidates, self.selected)
        # A training essay must not vouch for its own n-grams, or they would look more usual than a new one's.
        dense = self._dense(essays, usual_in=_USUAL_IN_ESSAYS + 1)
        self.scaler_ = ClippedScaler().fit(dense)
        return np.hstack([self.scaler_.transform(dense), self._bags(essays)])

    def _rows(self, essays: Sequence[Analysed]) -> NDArray[np.float64]:
        dense = self._dense(essays, usual_in=_USUAL_IN_ESSAYS)
        return np.hstack([self.scaler_.transform(dense), self._bags(essays)])

    def _dense(self, essays: Sequence[Analysed], usual_in: int) -> NDArray[np.float64]:
        usual = self.tags_.hashes[self.tags_.counts >= usual_in]
        known_tags, all_tags = _hits([essay.tags for essay in essays], usual)
        shared, content = _hits([essay.content_stems for essay in essays], self.prompt_stems_)
        unusual = all_tags - known_tags
        shares = (unusual / np.maximum(all_tags, 1), shared / np.maximum(content, 1))
        made = feature_matrix(essays, None if self.all_features else ORIGINAL_FEATURES)
        return np.column_stack([made, np.sqrt(unusual), np.sqrt(shared), *shares])

    def _bags(self, essays: Sequence[Analysed]) -> NDArray[np.float64]:
        words = count_matrix([essay.words for essay in essays], self.words_)
        stems = count_matrix([essay.stems for essay in essays], self.stems_)
        return np.log1p(np.hstack([words.toarray(), stems.toarray()]))


def _hits(bags: Sequence[Bag], vocabulary: NDArray[np.uint32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How many of each essay's n-grams are in the vocabulary, and how many it has."""
    return count_matrix(bags, vocabulary).sum(axis=1), np.array([bag.counts.sum() for bag in bags])


def telling_ngrams(
    bags: Sequence[Bag], scores: NDArray[np.float64], candidates: int, selected: int
) -> NDArray[np.uint32]:
    """Of the commonest n-grams, those that best tell high from low scores by Fisher's exact test."""
    vocabulary = commonest(bags, candidates)
    present = count_matrix(bags, vocabulary).toarray() > 0
    # Many essays sit on the median: put them on the side that leaves the halves most even.
    median = np.median(scores)
    high = min(scores > median, scores >= median, key=lambda side: abs(side.mean() - 0.5))
    in_high = present[high].sum(axis=0)
    chance = stats.hypergeom(len(scores), high.sum(), present.sum(axis=0))
    smaller_tail = np.minimum(chance.cdf(in_high), chance.sf(in_high - 1))
    return np.sort(vocabulary[np.argsort(smaller_tail, kind="stable")[:selected]])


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
        return np.sort(np.random.default_rng(self.random_state).permutation(n_essays)[:_MOST_FOR_SVR])

    def _formula(self, fitted: SVR) -> dict[str, Any]:
        support = fitted.support_vectors_.astype(np.float32)
        return {"weights": fitted.dual_coef_[0], "support": support, "gamma": fitted.gamma}
