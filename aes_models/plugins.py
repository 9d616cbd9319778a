"""Someone else's scorer, made to keep the contract in `scorer.py`.

A plugin is anything with `fit(texts, scores)` and `predict(texts)`. Both are also handed these, if they
name them: `features` and `states`, the shared hand-made features and encoder states, a row per essay.
"""

import copy
import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier

from aes_models.errors import ScorerError
from aes_models.plugin_sources import Source, blamed
from aes_models.scorer import Dev, Scorer, settings
from aes_models.text.analysis import Analysis
from aes_models.text.shared import Representation


@dataclass(frozen=True)
class PluginDev(Dev):
    """The dev essays, with their features and states if `fit` names those too."""

    features: NDArray[np.float64] | None = None
    states: NDArray[np.float64] | None = None


@settings
class Plugin(Scorer):
    """The scorer at `source`, built with `options`. It is loaded wherever it is used, so workers get it."""

    source: Source
    options: dict[str, Any]
    english: bool = True
    reader: dict[str, Any] = field(default_factory=dict)  # the settings of `BertFeatures` behind `states`

    def __sklearn_clone__(self) -> Self:
        return replace(self)

    def representations(self) -> Sequence[Representation[Any]]:
        estimator = self.build()
        asked = [self._shared(name, estimator) for name in _asked(estimator.fit) | _asked(estimator.predict)]
        inherited = estimator.representations() if isinstance(estimator, Scorer) else ()
        # One that the plugin's own file defines could not be sent to a worker.
        ours = [each for each in inherited if type(each).__module__.startswith("aes_models.")]
        return sorted({*asked, *ours}, key=repr)

    def version(self) -> str:
        return f"{self.source.version()} {self.own_version()}"

    def own_version(self) -> str:
        """What the author says of whatever else it reads."""
        with blamed("version"):
            own = getattr(self.build(), "version", "")
            return str(own() if callable(own) else own)

    def wants_gpu(self) -> bool:
        own = getattr(self.build(), "wants_gpu", False)
        return bool(own() if callable(own) else own)

    def lasting_settings(self) -> dict[str, Any]:
        """As `BertFeatures.lasting_settings`, if the plugin asks for states."""
        estimator = self.build()
        return {"reader": self._reader(estimator).lasting_settings()} if _asks_for_states(estimator) else {}

    def reads_default_encoder(self) -> bool:
        """Whether the plugin asks for states, and leaves the choice of encoder to us."""
        estimator = self.build()
        return _asks_for_states(estimator) and not isinstance(getattr(estimator, "encoder", None), str)

    def build(self) -> Any:
        """The author's own estimator, unfitted."""
        found, options = self.source.load(), copy.deepcopy(self.options)
        with blamed("building it"):
            if isinstance(found, type) or not hasattr(found, "fit"):
                seeded = {"random_state": self.random_state} if _names(found, "random_state") else {}
                estimator = found(**seeded | options)
            else:
                estimator = copy.deepcopy(found)
                if options:
                    estimator.set_params(**options)
            if isinstance(estimator, BaseEstimator):
                unseeded = (key for key, value in estimator.get_params().items() if value is None)
                estimator.set_params(**{k: self.random_state for k in unseeded if k.endswith("random_state")})
        for method in ("fit", "predict"):
            if not callable(getattr(estimator, method, None)):
                raise ScorerError(f"{self.source} has no {method} method. A scorer needs fit and predict.")
        return estimator

    def fit(
        self,
        texts: Sequence[str],
        scores: ArrayLike,
        *,
        dev: Dev | None = None,
        prompt_text: str | None = None,
    ) -> Self:
        _seed_everything(self.random_state)
        self.estimator_ = self.build()
        _seed_everything(self.random_state)  # Building it may have imported torch.
        fit, targets = self.estimator_.fit, np.array(scores, dtype=float)
        self.classes_ = None
        if isinstance(self.estimator_, BaseEstimator) and is_classifier(self.estimator_):
            # scikit-learn's classifiers refuse labels such as 2.5.
            self.classes_, targets = np.unique(targets, return_inverse=True)
        extras = self._arrays(fit, texts)
        if _names(fit, "prompt_text"):
            extras["prompt_text"] = prompt_text
        if _names(fit, "dev"):
            extras["dev"] = dev and PluginDev(
                self._handed(dev.texts), dev.scores.copy(), **self._arrays(fit, dev.texts)
            )
        with blamed("fit"):
            fit(self._handed(texts), targets, **extras)
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        extras = self._arrays(self.estimator_.predict, texts)
        with blamed("predict"):
            if self.classes_ is None:
                given = self.estimator_.predict(self._handed(texts), **extras)
            elif hasattr(self.estimator_, "predict_proba") and not extras:
                given = self.estimator_.predict_proba(self._handed(texts)) @ self.classes_
            else:
                given = self.classes_[self.estimator_.predict(self._handed(texts), **extras)]
        return _one_score_each(given, len(texts))

    def _handed(self, texts: Sequence[str]) -> Sequence[str]:
        return texts if isinstance(self.estimator_, Scorer) else list(texts)

    def _arrays(self, method: Callable[..., Any], texts: Sequence[str]) -> dict[str, Any]:
        kinds = {name: self._shared(name, self.estimator_) for name in _asked(method)}
        return {
            name: kind.features_of(texts) if name == "features" else kind.flattened(texts).astype(float)
            for name, kind in kinds.items()
        }

    def _shared(self, name: str, estimator: Any) -> Any:
        return Analysis(self.english) if name == "features" else self._reader(estimator).representations()[-1]

    def _reader(self, estimator: Any) -> Any:
        from aes_models.bert_features import BertFeatures  # Only a plugin that asks for states loads torch.

        chosen = (
            {"encoder": estimator.encoder} if isinstance(getattr(estimator, "encoder", None), str) else {}
        )
        return BertFeatures(**chosen | self.reader)


def _names(function: Callable[..., Any], parameter: str) -> bool:
    return parameter in signature(function).parameters


def _asked(method: Callable[..., Any]) -> set[str]:
    # The first parameter is the texts, whatever its name.
    return {"features", "states"} & set(list(signature(method).parameters)[1:])


def _asks_for_states(estimator: Any) -> bool:
    return "states" in _asked(estimator.fit) | _asked(estimator.predict)


def _seed_everything(seed: int) -> None:
    """A fit then depends neither on its worker nor on the fits before it."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _one_score_each(given: Any, n_essays: int) -> NDArray[np.float64]:
    try:
        scores = np.asarray(given, dtype=float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ScorerError(
            f"predict returned a {type(given).__name__} that is not numbers: {error}"
        ) from error
    if scores.shape not in {(n_essays,), (n_essays, 1)}:
        what = "None" if given is None else f"shape {scores.shape}"
        raise ScorerError(f"predict returned {what} for {n_essays} essays. It must return one score each.")
    if missing := (~np.isfinite(scores)).sum():
        raise ScorerError(f"predict returned NaN or infinity for {missing} of {n_essays} essays.")
    return scores.ravel()
