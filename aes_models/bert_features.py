"""A pretrained transformer joined to hand-made features (Uto, Xie and Ueno 2020)."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, PositiveFloat, PositiveInt

from aes_models.gaussian_process import Blocks, KernelSum
from aes_models.neural import pretrained
from aes_models.neural.encoder_states import EncoderStates
from aes_models.neural.fine_tuning import FineTuned
from aes_models.neural.hardware import Device, Precision, pick_device, pick_dtype
from aes_models.neural.training import Schedule
from aes_models.scorer import Dev, Scorer, settings
from aes_models.standardise import ClippedScaler
from aes_models.state import State, in_order, numbered
from aes_models.text.analysis import Analysis
from aes_models.text.shared import Representation

_MOST_FOR_SCALERS = 10_000


@settings
class BertFeatures(Scorer):
    """A pretrained transformer's reading of the whole essay, joined to hand-made features.

    `encoder` is a Hugging Face name or a folder, of which the lowest `layers` are used. It reads the essay in
    windows of at most `window` word pieces. Frozen, its pooled states and the features go into a Gaussian
    process. With `fine_tune` it is trained under a linear layer instead, and only then do `epochs`,
    `batch_size` and `learning_rate` count.
    """

    encoder: str = "FacebookAI/roberta-base"
    layers: PositiveInt | Literal["all"] = 8
    window: Annotated[int, Field(ge=16)] = 256
    fine_tune: bool = False
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 3e-5
    device: Device = "auto"
    precision: Precision = "auto"
    english: bool = True

    def representations(self) -> Sequence[Representation[Any]]:
        analysis = Analysis(self.english)
        return (analysis,) if self.fine_tune else (analysis, self._states())

    def version(self) -> str:
        return f"{self._states()} {self._states().version()}"

    def wants_gpu(self) -> bool:
        return self.fine_tune and pick_device(self.device) != "cpu"

    def fit(self, texts: Sequence[str], scores: ArrayLike, *, dev: Dev | None = None) -> Self:
        y = np.asarray(scores, dtype=float)
        if self.fine_tune:
            self.fine_tuned_ = self._to_fine_tune().fit(texts, y, dev)
        else:
            blocks = self._blocks(texts)
            stride = len(y) // _MOST_FOR_SCALERS + 1
            self.scalers_ = [ClippedScaler().fit(block[::stride].astype(float)) for block in blocks]
            self.process_ = KernelSum(expand=self._standardised, random_state=self.random_state).fit(
                blocks, y
            )
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        if self.fine_tune:
            return self.fine_tuned_.predict(texts)
        return self.process_.predict(self._blocks(texts))

    def lasting_settings(self) -> dict[str, Any]:
        """What a saved model changes in the settings, so that another day or machine reads essays alike."""
        precision = str(self._states().dtype).removeprefix("torch.")
        return {"encoder": pretrained.pinned(self.encoder), "precision": precision, "device": "auto"}

    def state(self) -> State:
        if self.fine_tune:
            return self.fine_tuned_.state()
        return {
            "scalers": numbered([each.state() for each in self.scalers_]),
            "process": self.process_.state(),
        }

    def restore(self, state: State) -> Self:
        if self.fine_tune:
            self.fine_tuned_ = self._to_fine_tune().restore(state)
        else:
            self.scalers_ = [ClippedScaler().restore(each) for each in in_order(state["scalers"])]
            self.process_ = KernelSum(expand=self._standardised).restore(state["process"])
        return self

    def _to_fine_tune(self) -> FineTuned:
        reader = self._states()
        schedule = Schedule(
            self.epochs, self.batch_size, clip=1.0, decay=True, dtype=reader.dtype, seed=self.random_state
        )
        analysis = Analysis(self.english)
        return FineTuned(
            self.encoder, reader.layers, self.window, reader.device, self.learning_rate, schedule, analysis
        )

    def _states(self) -> EncoderStates:
        device = pick_device(self.device)
        layers = None if self.layers == "all" else self.layers
        return EncoderStates(self.encoder, layers, self.window, device, pick_dtype(self.precision, device))

    def _blocks(self, texts: Sequence[str]) -> Blocks:
        return [Analysis(self.english).features_of(texts), self._states().flattened(texts)]

    def _standardised(self, blocks: Blocks) -> Blocks:
        return [
            scaler.transform(block.astype(float)) for scaler, block in zip(self.scalers_, blocks, strict=True)
        ]
