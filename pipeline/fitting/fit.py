"""One fit of one scorer, as a worker runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from aes_models.errors import ScorerError
from aes_models.scorer import Dev
from aes_models.text.shared import take
from pipeline.errors import UserError


@dataclass(frozen=True)
class Fit:
    """A scorer and the essays of one prompt and fold, with a value of `splits` and `targets` for each."""

    where: str
    scorer: Any
    texts: Sequence[str]  # as `Texts`, they know where their representations are
    splits: NDArray[np.str_]
    targets: NDArray[np.float64]  # NaN for test essays
    prompt_text: str | None

    def __call__(self) -> Any:
        return self.run()[1]

    def inputs(self) -> tuple[object, ...]:
        """All that decides the result, besides the scorer."""
        return self.prompt_text, self.splits, self.targets, *self.texts

    def run(self) -> tuple[Any, NDArray[np.float64]]:
        """The fitted scorer, and its predictions for the essays that are not train."""
        train, dev, held_out = map(
            np.flatnonzero, (self.splits == "train", self.splits == "dev", self.splits != "train")
        )
        scorer = clone(self.scorer)
        stopping = Dev(take(self.texts, dev), self.targets[dev]) if len(dev) else None
        asked = fit_extras(scorer, stopping, self.prompt_text)
        try:
            scorer.fit(take(self.texts, train), self.targets[train], **asked)
            predictions = np.asarray(scorer.predict(take(self.texts, held_out)), dtype=float)
        except (ScorerError, ValueError, ArithmeticError, RuntimeError, MemoryError) as error:
            raise UserError(f"{self.where}: {error}\nMend its settings, or leave this scorer out.") from error
        if predictions.shape != held_out.shape or not np.isfinite(predictions).all():
            raise UserError(f"{self.where} did not give one finite score per essay. Leave this scorer out.")
        return scorer, predictions


def fit_extras(scorer: Any, dev: Dev | None, prompt_text: str | None) -> dict[str, Any]:
    """Those that its `fit` names."""
    offered = {"dev": dev, "prompt_text": prompt_text}
    return {name: value for name, value in offered.items() if has_fit_parameter(scorer, name)}
